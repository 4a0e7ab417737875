// array.

namespace metal {

template <typename T, size_t N>
struct array {
  using value_type = T;
  using size_type = size_t;

  T __elements[N ? N : 1];

  constexpr size_t size() const { return N; }
  constexpr size_t max_size() const { return N; }
  constexpr bool empty() const { return N == 0; }

  // With an explicit object parameter, the results keep the array's address space.
  constexpr auto& operator[](this auto&& self, size_t i) { return self.__elements[i]; }
  constexpr auto& front(this auto&& self) { return self[0]; }
  constexpr auto& back(this auto&& self) { return self[N - 1]; }
  constexpr auto* data(this auto&& self) { return &self[0]; }
  constexpr auto* begin(this auto&& self) { return self.data(); }
  constexpr auto* end(this auto&& self) { return self.data() + N; }
};

}  // namespace metal
