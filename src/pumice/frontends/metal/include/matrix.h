// Matrices, which are arrays of columns.

namespace metal {

template <typename T, int Columns, int Rows = Columns>
struct matrix {
  using Column = vec<T, Rows>;
  using Row = vec<T, Columns>;

  Column columns[Columns];

  matrix() = default;

  template <typename U, enable_if_t<__metal::is_scalar_number<U>, int> = 0>
  constexpr explicit matrix(U diagonal) : columns{} {
    for (int i = 0; i < Columns && i < Rows; i++) columns[i][i] = T(diagonal);
  }

  template <typename... Vectors, enable_if_t<sizeof...(Vectors) == Columns && (is_vector_v<Vectors> && ...), int> = 0>
  constexpr matrix(Vectors... vectors) : columns{Column(vectors)...} {}

  // These take columns that are themselves written in braces.
  constexpr matrix(Column a, Column b) requires(Columns == 2) : columns{a, b} {}
  constexpr matrix(Column a, Column b, Column c) requires(Columns == 3) : columns{a, b, c} {}
  constexpr matrix(Column a, Column b, Column c, Column d) requires(Columns == 4) : columns{a, b, c, d} {}
  constexpr matrix(initializer_list<Column> list) : columns{} {
    for (int i = 0; i < Columns; i++)
      if (i < int(list.size())) columns[i] = list.begin()[i];
  }

  // The scalars fill one column after another.
  constexpr matrix(initializer_list<T> list) : columns{} {
    for (int i = 0; i < Columns * Rows; i++)
      if (i < int(list.size())) columns[i / Rows][i % Rows] = list.begin()[i];
  }
  template <typename... Scalars, enable_if_t<sizeof...(Scalars) == Columns * Rows, long> = 0>
  constexpr matrix(Scalars... scalars) : matrix(initializer_list<T>{T(scalars)...}) {}

  template <typename U>
  constexpr explicit matrix(matrix<U, Columns, Rows> other) : columns{} {
    for (int i = 0; i < Columns; i++) columns[i] = Column(other[i]);
  }

  constexpr auto& operator[](this auto&& self, int i) { return self.columns[i]; }

#define _METAL_BY_COLUMN(op, Operand, column)                  \
  constexpr matrix& operator op##=(Operand other) {            \
    for (int i = 0; i < Columns; i++) columns[i] op##= column; \
    return *this;                                              \
  }                                                            \
  friend constexpr matrix operator op(matrix a, Operand b) { return a op##= b; }

  _METAL_BY_COLUMN(+, matrix, other[i])
  _METAL_BY_COLUMN(-, matrix, other[i])
  _METAL_BY_COLUMN(*, T, other)
  _METAL_BY_COLUMN(/, T, other)
  friend constexpr matrix operator*(T factor, matrix m) { return m * factor; }
  friend constexpr matrix operator-(matrix m) { return m * T(-1); }

  friend constexpr Column operator*(matrix m, Row v) {
    Column sum = m[0] * v[0];
    for (int i = 1; i < Columns; i++) sum += m[i] * v[i];
    return sum;
  }
  friend Row operator*(Column v, matrix m) {
    Row result;
    for (int i = 0; i < Columns; i++) result[i] = dot(v, m[i]);
    return result;
  }
  friend Column& operator*=(Column& v, matrix m) { return v = v * m; }

  template <int K>
  friend constexpr matrix<T, K, Rows> operator*(matrix a, matrix<T, K, Columns> b) {
    matrix<T, K, Rows> result{};
    for (int i = 0; i < K; i++) result[i] = a * b[i];
    return result;
  }
  constexpr matrix& operator*=(matrix<T, Columns, Columns> other) { return *this = *this * other; }
};

template <typename T, int Columns, int Rows>
constexpr matrix<T, Rows, Columns> transpose(matrix<T, Columns, Rows> m) {
  matrix<T, Rows, Columns> result{};
  for (int column = 0; column < Columns; column++)
    for (int row = 0; row < Rows; row++) result[row][column] = m[column][row];
  return result;
}

template <typename T>
T determinant(matrix<T, 2, 2> m) { return m[0][0] * m[1][1] - m[1][0] * m[0][1]; }
template <typename T>
T determinant(matrix<T, 3, 3> m) { return dot(m[0], cross(m[1], m[2])); }
// This is Laplace's expansion by the minors of the first two columns and of the last two.
template <typename T>
T determinant(matrix<T, 4, 4> m) {
  auto minor = [&](int column, int a, int b) {
    return m[column][a] * m[column + 1][b] - m[column][b] * m[column + 1][a];
  };
  return minor(0, 0, 1) * minor(2, 2, 3) - minor(0, 0, 2) * minor(2, 1, 3) + minor(0, 0, 3) * minor(2, 1, 2) +
         minor(0, 1, 2) * minor(2, 0, 3) - minor(0, 1, 3) * minor(2, 0, 2) + minor(0, 2, 3) * minor(2, 0, 1);
}

#define _METAL_MATRICES_OF_WIDTH(T, C) \
  using T##C##x2 = matrix<T, C, 2>;    \
  using T##C##x3 = matrix<T, C, 3>;    \
  using T##C##x4 = matrix<T, C, 4>;
#define _METAL_MATRIX_TYPES(T, ...) \
  _METAL_MATRICES_OF_WIDTH(T, 2) _METAL_MATRICES_OF_WIDTH(T, 3) _METAL_MATRICES_OF_WIDTH(T, 4)
_METAL_FLOATS(_METAL_MATRIX_TYPES)

}  // namespace metal
