// Checks for the programs that test CUDA's interface. Each prints the line of a check that fails, and goes on.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#define EXPECT(condition) ((condition) || printf("line %d: %s\n", __LINE__, #condition))
#define GIVES(status, call) gives(status, call, __LINE__)
#define OK(call) GIVES(cudaSuccess, call)
#define INVALID(call) GIVES(cudaErrorInvalidValue, call)

inline void gives(int expected, int status, int line) {
    if (status != expected) printf("line %d: status %d, not %d\n", line, status, expected);
    cudaGetLastError();
}
