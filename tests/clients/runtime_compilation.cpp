// Compiles kernels as it runs: to a cubin with NVRTC, and through LTO IR with nvJitLink.
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

// From <nvJitLink.h>, which gives each name the suffix of its release.
extern "C" {
int __nvJitLinkCreate_13_0(void **, unsigned, const char **);
int __nvJitLinkAddData_13_0(void *, int, const void *, size_t, const char *);
int __nvJitLinkComplete_13_0(void *);
int __nvJitLinkGetLinkedCubinSize_13_0(void *, size_t *);
int __nvJitLinkGetLinkedCubin_13_0(void *, void *);
int __nvJitLinkGetErrorLog_13_0(void *, char *);
int __nvJitLinkDestroy_13_0(void **);
}
const int INPUT_LTOIR = 3;

#define CHECK(condition) ((condition) ? 0 : (printf("line %d\n", __LINE__), exit(1), 0))

std::string compile(const char *text, const char *option, decltype(nvrtcGetPTXSize) size_of, decltype(nvrtcGetPTX) get) {
  nvrtcProgram program;
  size_t size;
  CHECK(!nvrtcCreateProgram(&program, text, "k.cu", 0, nullptr, nullptr));
  CHECK(!nvrtcCompileProgram(program, 1, &option) && !size_of(program, &size));
  std::string code(size, 0);
  CHECK(!get(program, code.data()) && !nvrtcDestroyProgram(&program));
  return code;
}

int run(const std::string &image) {
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr out;
  void *arguments[] = {&out};
  int result;
  CHECK(!cuModuleLoadData(&module, image.data()) && !cuModuleGetFunction(&kernel, module, "k") && !cuMemAlloc(&out, 4));
  CHECK(!cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0) && !cuMemcpyDtoH(&result, out, 4));
  return result;
}

int main() {
  CUcontext context;
  CHECK(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0) && !cuCtxSetCurrent(context));
  const char *alone = "extern \"C\" __global__ void k(int *out) { *out = __CUDA_ARCH__; }";
  CHECK(run(compile(alone, "-arch=sm_80", nvrtcGetCUBINSize, nvrtcGetCUBIN)) == 800);

  void *link;
  const char *options[] = {"-lto", "-arch=sm_80", "-ftz=1"};
  CHECK(!__nvJitLinkCreate_13_0(&link, 2, options));
  for (const char *text : {"__device__ int twice(int); extern \"C\" __global__ void k(int *out) { *out = twice(21); }",
                           "__device__ int twice(int x) { return 2 * x; }"}) {
    std::string code = compile(text, "-dlto", nvrtcGetLTOIRSize, nvrtcGetLTOIR);
    CHECK(!__nvJitLinkAddData_13_0(link, INPUT_LTOIR, code.data(), code.size(), nullptr));
  }
  size_t size;
  CHECK(!__nvJitLinkComplete_13_0(link) && !__nvJitLinkGetLinkedCubinSize_13_0(link, &size));
  std::string linked(size, 0);
  CHECK(!__nvJitLinkGetLinkedCubin_13_0(link, linked.data()) && !__nvJitLinkDestroy_13_0(&link));
  CHECK(run(linked) == 42);

  char log[200];
  CHECK(__nvJitLinkCreate_13_0(&link, 3, options) && !__nvJitLinkGetErrorLog_13_0(link, log) && strstr(log, "-ftz=1"));
  puts("done");
}
