// An extension that keeps the GIL while it waits for other threads' calls, in each of the usual ways.
#include <atomic>
#include <future>
#include <mutex>
#include <thread>

__global__ void add(int* sum) { ++*sum; }

static int count_on_device(int launches) {
    int *sum, result = 0;
    cudaMalloc(&sum, 4);
    cudaMemset(sum, 0, 4);
    for (int launch = 0; launch < launches; launch++) add<<<1, 1>>>(sum);
    cudaMemcpy(&result, sum, 4, cudaMemcpyDeviceToHost);
    return result;
}

extern "C" int wait_in_three_ways() {
    int total = 0;
    std::thread([&] { total += count_on_device(1000); }).join();
    total += std::async(std::launch::async, count_on_device, 20).get();
    std::mutex lock;
    std::atomic<bool> is_locked(false);
    std::thread worker([&] {
        std::lock_guard<std::mutex> guard(lock);
        is_locked = true;
        total += count_on_device(3);
    });
    while (!is_locked) {}
    lock.lock();
    worker.join();
    return total;
}
