// Callbacks that are set by their addresses, and that use the program's variables. The stand-in needs no header.
#include <cstdio>

extern "C" {
int cufftPlanMany(int *, int, int *, int *, int, int, int *, int, int, int, int);
int cufftXtSetCallback(int, void **, int, void **);
int cufftXtSetCallbackSharedSize(int, int, size_t);
int cufftXtClearCallback(int, int);
int cufftExecR2C(int, void *, void *);
}
enum { R2C = 0x2a, LOAD_REAL = 2, STORE_COMPLEX = 4 };

__constant__ float gain;

__device__ float widen(void *data, size_t offset, void *, void *shared) {
    float *own = (float *)shared + threadIdx.x;
    *own = gain * ((signed char *)data)[offset];
    return *own;
}
__device__ void power(void *data, size_t offset, float2 x, void *info, void *) {
    ((float *)data)[offset] = x.x * x.x + x.y * x.y + *(float *)info;
}
__device__ void *callbacks[] = {(void *)widen, (void *)power};

int main() {
    signed char *samples;
    float *powers, *bias, two = 2;
    cudaMallocManaged(&samples, 16);
    cudaMallocManaged(&powers, 6 * sizeof(float));
    cudaMallocManaged(&bias, sizeof(float));
    for (int i = 0; i < 16; i++) samples[i] = i;
    *bias = 0.5;
    cudaMemcpyToSymbol(gain, &two, sizeof two);
    void *addresses[2];
    cudaMemcpyFromSymbol(addresses, callbacks, sizeof addresses);

    int plan, length = 4;
    int failures = cufftPlanMany(&plan, 1, &length, &length, 2, 8, &length, 1, 3, R2C, 2);
    failures += !cufftXtSetCallback(plan, &addresses[1], LOAD_REAL, nullptr);
    failures += cufftXtSetCallback(plan, &addresses[0], LOAD_REAL, nullptr);
    failures += cufftXtSetCallbackSharedSize(plan, LOAD_REAL, 4096);
    failures += cufftXtSetCallback(plan, &addresses[1], STORE_COMPLEX, (void **)&bias);
    failures += cufftExecR2C(plan, samples, powers);
    failures += cudaDeviceSynchronize();
    for (int i = 0; i < 6; i++) printf("%g ", powers[i]);
    failures += cufftXtClearCallback(plan, LOAD_REAL);
    failures += !cufftExecR2C(plan, samples, powers);  // the samples are too few to be floats
    return failures;
}
