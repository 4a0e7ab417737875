// A product between two kernels, in a graph. The declarations are those of cublas_v2.h, which is in a very large wheel.
#include <cstdio>

extern "C" int cublasCreate_v2(void **);
extern "C" int cublasDestroy_v2(void *);
extern "C" int cublasSetStream_v2(void *, cudaStream_t);
extern "C" int cublasSgemm_v2(void *, int, int, int, int, int, const float *, const float *, int, const float *, int,
                              const float *, float *, int);

__global__ void count(float *to) { to[threadIdx.x] = threadIdx.x + 1; }
__global__ void twice(float *values) { values[threadIdx.x] *= 2; }

int main() {
    void *handle;
    float *factors, *product, one = 1, zero = 0, result[4];
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaMalloc(&factors, 8 * sizeof(float));
    cudaMalloc(&product, sizeof result);
    cudaStreamCreate(&stream);
    if (cublasCreate_v2(&handle) || cublasSetStream_v2(handle, stream)) return 1;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    count<<<1, 8, 0, stream>>>(factors);
    if (cublasSgemm_v2(handle, 0, 0, 2, 2, 2, &one, factors, 2, factors + 4, 2, &zero, product, 2)) return 2;
    one = 100;  // the graph has a copy
    twice<<<1, 4, 0, stream>>>(product);
    if (cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&executable, graph)) return 3;
    cudaGraphLaunch(executable, stream);
    if (cudaMemcpy(result, product, sizeof result, cudaMemcpyDeviceToHost)) return 4;
    printf("%g %g %g %g\n", result[0], result[1], result[2], result[3]);
    return cublasDestroy_v2(handle);
}
