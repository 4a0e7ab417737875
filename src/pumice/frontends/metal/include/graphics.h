// Only kernels are compiled, but a file may also have helpers for its fragment functions. These declarations let
// those helpers pass. They have no definitions, so a kernel that calls one is refused.

namespace metal {

template <typename T>
T dfdx(T);
template <typename T>
T dfdy(T);
template <typename T>
T fwidth(T);
void discard_fragment();

}  // namespace metal
