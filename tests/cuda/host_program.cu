// A native program that checks, in each of its modes, that CUDA calls leave its process alone.
#include <atomic>
#include <cfenv>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <unistd.h>

#ifdef __x86_64__
#include <xmmintrin.h>
unsigned float_control() { return _mm_getcsr(); }
void flush_subnormals() { _mm_setcsr(_mm_getcsr() | 0x8040); }  // flush-to-zero and denormals-are-zero
#else
#include <fpu_control.h>
unsigned float_control() { fpu_control_t control; _FPU_GETCW(control); return control; }
void flush_subnormals() { _FPU_SETCW(float_control() | 1 << 24); }  // ARM64's flush-to-zero
#endif

__global__ void arithmetic(const float* in, float* out) {
  out += 4 * blockIdx.x;
  out[0] = in[0] * in[1];  // a subnormal
  out[1] = in[2] + in[3];  // rounds down
  out[2] = in[2] / in[4];  // divides by zero
  out[3] = __fadd_rn(1.0f, 0x1p-30f);  // is folded by the compiler
}

__global__ void wait_for(volatile int* flag, int* done) {
  while (!*flag) {}
  *done = 1;
}

int float_mode() {
  const int blocks = 256;
  fesetround(FE_UPWARD);
  feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW);
  flush_subnormals();
  const unsigned before = float_control();
  const float in[] = {0x1p-126f, 0.5f, 1.0f, 0x1p-30f, 0.0f};
  const unsigned right[] = {0x00400000, 0x3f800000, 0x7f800000, 0x3f800000};
  float* memory;
  unsigned out[4 * blocks];
  cudaMalloc(&memory, sizeof out + sizeof in);
  cudaMemcpy(memory + 4 * blocks, in, sizeof in, cudaMemcpyHostToDevice);
  arithmetic<<<blocks, 1>>>(memory + 4 * blocks, memory);
  cudaMemcpy(out, memory, sizeof out, cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < 4 * blocks; i++) wrong += out[i] != right[i % 4];
  printf("%d wrong, mode %s\n", wrong, float_control() == before && fegetround() == FE_UPWARD ? "kept" : "lost");
  return 0;
}

int dispositions() {
  float* memory;
  cudaMalloc(&memory, 64);
  arithmetic<<<2, 1>>>(memory + 8, memory);
  cudaDeviceSynchronize();
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_DFL || sigismember(&blocked, number)) printf("signal %d, ", number);
  }
  printf("locale %s, LC_CTYPE %s\n", setlocale(LC_ALL, nullptr), getenv("LC_CTYPE") ? "set" : "unset");
  return 0;
}

long resident_kilobytes() {
  long pages = 0;
  FILE* file = fopen("/proc/self/statm", "r");
  if (fscanf(file, "%*d %ld", &pages) != 1) abort();
  fclose(file);
  return pages * getpagesize() / 1024;
}

int threads() {
  std::atomic<int> forgotten{0};
  long before = 0;
  for (int i = 0; i < 3200; i++) {
    if (i == 200) before = resident_kilobytes();
    std::thread([&] {
      forgotten += cudaGetLastError() != cudaSuccess;
      cudaSetDevice(99);
      forgotten += cudaPeekAtLastError() != cudaErrorInvalidDevice;
    }).join();
  }
  printf("%d %ld\n", forgotten.load(), resident_kilobytes() - before);
  return 0;
}

int* flags;
volatile sig_atomic_t presses;

int ctrl_c(std::string handler) {
  cudaMallocManaged(&flags, 8);
  flags[0] = 1;
  wait_for<<<1, 1>>>(flags, flags + 1);
  cudaDeviceSynchronize();
  flags[0] = flags[1] = 0;
  if (handler == "exit") signal(SIGINT, [](int) { exit(7); });
  if (handler == "count") signal(SIGINT, [](int) { presses = presses + 1, flags[0] = 1; });
  if (handler == "ignore") {
    signal(SIGINT, SIG_IGN);
    std::thread([] { usleep(600000), flags[0] = 1; }).detach();
  }
  puts("ready");
  fflush(stdout);
  wait_for<<<1, 1>>>(flags, flags + 1);
  cudaError_t status = cudaDeviceSynchronize();
  usleep(200000);  // a second signal would arrive by now
  printf("status %d, done %d, presses %d\n", status, flags[1], presses);
  return 0;
}

int exit_during_calls() {
  signal(SIGINT, [](int) { cudaDeviceReset(), exit(7); });
  puts("ready");
  fflush(stdout);
  for (int count;;) cudaGetDeviceCount(&count);
}

volatile sig_atomic_t alarms;

// Some of the signals arrive while a call is on its way into Python, or out of it.
int calls_in_handlers() {
  int count;
  cudaGetDeviceCount(&count);
  signal(SIGALRM, [](int) {
    int count;
    cudaGetDeviceCount(&count);
    alarms = alarms + 1;
  });
  ualarm(200, 200);
  while (alarms < 2000) cudaGetDeviceCount(&count);
  ualarm(0, 0);
  puts("done");
  return 0;
}

int main(int, char** arguments) {
  std::string mode = arguments[1];
  if (mode == "float-mode") return float_mode();
  if (mode == "dispositions") return dispositions();
  if (mode == "threads") return threads();
  if (mode == "exit-during-calls") return exit_during_calls();
  if (mode == "calls-in-handlers") return calls_in_handlers();
  return ctrl_c(mode);
}
