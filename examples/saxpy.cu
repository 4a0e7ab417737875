// y = a * x + y. From a shell:
//   pumice run saxpy.cu 1000 2.5 x.npy y.npy:result.npy --grid 4 --block 256
extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}
