// Streams, events and graphs behave as CUDA documents. Prints each expectation that fails, and then "done".
#include <cooperative_groups.h>
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

#define EXPECT(condition) ((condition) || printf("line %d: %s\n", __LINE__, #condition))
#define GIVES(status, call) gives((int)(status), (int)(call), __LINE__)
#define OK(call) GIVES(0, call)
#define INVALID(call) GIVES(cudaErrorInvalidValue, call)

void gives(int expected, int found, int line) {
    if (found != expected) printf("line %d: status %d, not %d\n", line, found, expected);
    cudaGetLastError();
}

__global__ void set(volatile int* word, int value) { *word = value; }
__global__ void add(int* word, int value) { *word += value; }
__global__ void spin(volatile int* word) { while (!*word) {} }
__global__ void fail() { __trap(); }
__global__ void choose(cudaGraphConditionalHandle handle, int* value) { cudaGraphSetConditional(handle, *value); }
__global__ void count_down(cudaGraphConditionalHandle handle, int* left) { cudaGraphSetConditional(handle, --*left); }
__global__ void print_late(int trips) {
    unsigned value = 1;
    for (int trip = 0; trip < trips; trip++) value = value * value + 3;
    printf("from the device%s\n", value == 2 ? "?" : "");
}
__global__ void count_blocks(int* counts) {
    atomicAdd(counts, 1);
    cooperative_groups::this_grid().sync();
    if (*(volatile int*)counts == gridDim.x) atomicAdd(counts + 1, 1);
}
// Appends a digit to a decimal number, so that the number tells the order of the launches.
__global__ void note(int* number, int digit) { *number = *number * 10 + digit; }
__global__ void launch_graph(cudaGraphExec_t graph, cudaStream_t where, int* status) { *status += cudaGraphLaunch(graph, where); }
__global__ void relaunch(int* left, int* trips) {
    if (cudaGetCurrentGraphExec() && (++*trips, --*left)) cudaGraphLaunch(cudaGetCurrentGraphExec(), cudaStreamGraphTailLaunch);
}
__global__ void take_turns(volatile int* turn, int place) {
    for (int mine = place; mine < 6; mine += 3) {
        while (*turn != mine) {}
        *turn = mine + 1;
    }
}
__global__ void say(int number) { printf("device %d\n", number); }

int* words;  // pinned
cudaStream_t stream, other;
bool is_cpu;
const char* program;

void shut(cudaStream_t where, int* gate) {
    *gate = 0;
    OK(cudaLaunchHostFunc(where, [](void* gate) { while (!*(volatile int*)gate) usleep(200); }, gate));
}

template <class Body>
cudaGraph_t captured(Body body) {
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    body();
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

template <class Body>
void capture_into(cudaGraph_t graph, Body body) {
    OK(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    body();
    OK(cudaStreamEndCapture(stream, &graph));
}

cudaGraphExec_t instantiated(cudaGraph_t graph) {
    cudaGraphExec_t executable = nullptr;
    OK(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
}

void run(cudaGraphExec_t executable) {
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
}

cudaGraphNode_t node_at(cudaGraph_t graph, int index) {
    cudaGraphNode_t nodes[8];
    size_t count = 8;
    OK(cudaGraphGetNodes(graph, nodes, &count));
    return nodes[index];
}

void events() {
    cudaEvent_t start, end;
    cudaStream_t doomed;
    float milliseconds;
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    OK(cudaStreamCreate(&doomed));
    GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, end));
    OK(cudaEventRecord(start, doomed));
    shut(doomed, words);
    set<<<1, 1, 0, doomed>>>(words + 1, 5);
    OK(cudaEventRecord(end, doomed));
    EXPECT(cudaEventQuery(end) == cudaErrorNotReady && cudaGetLastError() == cudaSuccess);
    GIVES(cudaErrorNotReady, cudaEventElapsedTime(&milliseconds, start, end));
    OK(cudaStreamDestroy(doomed));
    GIVES(cudaErrorNotReady, cudaStreamQuery(0));
    usleep(20000);
    EXPECT(words[1] == 0);
    words[0] = 1;
    OK(cudaDeviceSynchronize());
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    EXPECT(words[1] == 5 && milliseconds >= 20);

    OK(cudaLaunchHostFunc(stream, [](void* status) { *(int*)status = cudaStreamSynchronize(stream); }, words));
    OK(cudaStreamSynchronize(stream));
    EXPECT(words[0] == cudaErrorNotPermitted);
}

void values() {
    unsigned* word;
    OK(cudaMalloc(&word, 8));
    CUdeviceptr address = (CUdeviceptr)word;
    OK(cuStreamWriteValue64(stream, address, 0xFFFFFFF0, 0));
    OK(cuStreamWaitValue32(stream, address, 2, CU_STREAM_WAIT_VALUE_GEQ));  // the comparison is cyclic
    set<<<1, 1, 0, stream>>>(words, 1);
    usleep(20000);
    EXPECT(words[0] == 0);
    OK(cuStreamWriteValue32(other, address, 3, 0));
    OK(cuStreamWaitValue32(stream, address, 2, CU_STREAM_WAIT_VALUE_AND));
    OK(cuStreamWaitValue64(stream, address, 3, CU_STREAM_WAIT_VALUE_EQ));
    OK(cudaStreamSynchronize(stream));
    EXPECT(words[0] == 1);
    INVALID(cuStreamWriteValue32(stream, address + 1, 0, 0));
    INVALID(cuStreamWaitValue32(stream, address, 0, 4));
}

void interprocess_events() {
    cudaEvent_t event, opened;
    cudaIpcEventHandle_t handle;
    OK(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming));
    OK(cudaIpcGetEventHandle(&handle, event));
    EXPECT(cudaIpcOpenEventHandle(&opened, handle) != cudaSuccess);
    shut(stream, words);
    OK(cudaEventRecord(event, stream));
    std::ofstream("handle").write((char*)&handle, sizeof handle);
    FILE* child = popen((std::string(program) + " wait-for-event").c_str(), "r");
    EXPECT(fgetc(child) == 'w');
    words[0] = 1;
    EXPECT(fgetc(child) == 'd');
    EXPECT(pclose(child) == 0);
}

int wait_for_event() {
    cudaEvent_t event;
    cudaIpcEventHandle_t handle;
    std::ifstream("handle").read((char*)&handle, sizeof handle);
    OK(cudaIpcOpenEventHandle(&event, handle));
    OK(cudaStreamWaitEvent(0, event));
    GIVES(cudaErrorNotReady, cudaStreamQuery(0));
    putchar('w');
    fflush(stdout);
    OK(cudaDeviceSynchronize());
    putchar('d');
    return 0;
}

void parameters_and_updates() {
    int* device;
    OK(cudaMalloc(&device, 16));
    auto body = [&](int amount) {
        return captured([&] {
            cudaMemsetAsync(device, 0, 16, stream);
            add<<<1, 1, 0, stream>>>(device, amount);
            cudaMemcpyAsync(words, device, 4, cudaMemcpyDeviceToHost, stream);
        });
    };
    cudaGraph_t graph = body(3);
    cudaGraphNode_t kernel = node_at(graph, 1), copy = node_at(graph, 2);
    cudaMemsetParams fill;
    cudaKernelNodeParams launch;
    cudaMemcpy3DParms transfer;
    OK(cudaGraphMemsetNodeGetParams(node_at(graph, 0), &fill));
    EXPECT(fill.dst == device && fill.width * fill.elementSize == 16 && fill.height == 1);
    OK(cudaGraphKernelNodeGetParams(kernel, &launch));
    EXPECT(launch.func == (void*)add && launch.blockDim.y == 1 && *(int*)launch.kernelParams[1] == 3);
    OK(cudaGraphMemcpyNodeGetParams(copy, &transfer));
    EXPECT(transfer.dstPtr.ptr == words && transfer.extent.width == 4 && transfer.kind == cudaMemcpyDeviceToHost);
    OK(cudaGraphMemcpyNodeSetParams(copy, &transfer));
    INVALID(cudaGraphKernelNodeGetParams(copy, &launch));

    // An update does not reach a launch that is already queued.
    cudaGraphExec_t executable = instantiated(graph);
    cudaGraphExecUpdateResultInfo report;
    shut(stream, words + 1);
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecUpdate(executable, body(4), &report));
    words[1] = 1;
    OK(cudaStreamSynchronize(stream));
    EXPECT(words[0] == 3);
    run(executable);
    EXPECT(words[0] == 4);
    OK(cudaGraphNodeSetEnabled(executable, kernel, 0));
    run(executable);
    EXPECT(words[0] == 0);
    INVALID(cudaGraphExecMemcpyNodeSetParams1D(executable, copy, device + 1, device, 4, cudaMemcpyDefault));

    cudaGraph_t clone;
    cudaGraphNode_t cloned;
    cudaLaunchAttributeValue attribute = {};
    attribute.cooperative = 1;
    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphNodeFindInClone(&cloned, kernel, clone));
    OK(cudaGraphKernelNodeSetAttribute(cloned, cudaLaunchAttributeCooperative, &attribute));
    OK(cudaGraphKernelNodeGetAttribute(kernel, cudaLaunchAttributeCooperative, &attribute));
    EXPECT(attribute.cooperative == 0);
    GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, clone, &report));
    EXPECT(report.result == cudaGraphExecUpdateErrorAttributesChanged && report.errorNode == cloned);

    cudaGraph_t parent;
    cudaGraphNode_t child;
    OK(cudaGraphCreate(&parent, 0));
    OK(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, graph));
    OK(cudaGraphDestroy(graph));
    executable = instantiated(parent);
    run(executable);
    EXPECT(words[0] == 3);
    OK(cudaGraphExecChildGraphNodeSetParams(executable, child, body(9)));
    run(executable);
    EXPECT(words[0] == 9);

    OK(cudaGraphDebugDotPrint(parent, "graph.dot", cudaGraphDebugDotFlagsVerbose));
    std::stringstream text;
    text << std::ifstream("graph.dot").rdbuf();
    EXPECT(text.str().find("_Z3addPii") != std::string::npos && text.str().find("->") != std::string::npos);
}

void edges() {
    cudaGraph_t graph = captured([] { for (int value : {1, 2}) set<<<1, 1, 0, stream>>>(words, value); });
    cudaGraphNode_t first = node_at(graph, 0), second = node_at(graph, 1), from[2], to[2];
    cudaGraphEdgeData data = {cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic}, found[2];
    size_t count = 2;
    INVALID(cudaGraphRemoveDependencies(graph, &first, &second, &data, 1));
    OK(cudaGraphRemoveDependencies(graph, &first, &second, nullptr, 1));
    OK(cudaGraphAddDependencies(graph, &second, &first, &data, 1));
    GIVES(cudaErrorLossyQuery, cudaGraphGetEdges(graph, from, to, nullptr, &count));
    OK(cudaGraphGetEdges(graph, from, to, found, &count));
    EXPECT(count == 1 && from[0] == second && to[0] == first && !to[1] && found[0].type == data.type);
    run(instantiated(graph));
    EXPECT(words[0] == 1);

    cudaGraphExec_t executable;
    cudaGraphInstantiateParams outcome = {};
    OK(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
    INVALID(cudaGraphInstantiateWithParams(&executable, graph, &outcome));
    EXPECT(outcome.result_out == cudaGraphInstantiateInvalidStructure);
    OK(cudaGraphDestroyNode(first));
    run(instantiated(graph));
    EXPECT(words[0] == 2);
}

void ordering_of_launches() {
    cudaEvent_t event;
    OK(cudaEventCreate(&event));
    cudaGraphExec_t executable = instantiated(captured([&] {
        add<<<1, 1, 0, stream>>>(words, 1);
        cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal);
    }));
    shut(stream, words + 1);
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphLaunch(executable, other));
    usleep(20000);
    GIVES(cudaErrorNotReady, cudaEventQuery(event));
    EXPECT(words[0] == 0);
    words[1] = 1;
    OK(cudaEventSynchronize(event));
    EXPECT(words[0] == 2);

    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    GIVES(cudaErrorStreamCaptureIsolation, cudaStreamWaitEvent(stream, event));
    GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));

    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    GIVES(cudaErrorStreamCaptureUnsupported, cudaEventQuery(event));
    GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));

    run(instantiated(captured([&] {
        spin<<<1, 1, 0, stream>>>(words + 2);
        cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies);
        set<<<1, 1, 0, stream>>>(words + 2, 1);
    })));
}

// Returns an executable that chooses by words[0], and whose body number n adds n + 1 to words[1].
cudaGraphExec_t conditional(cudaGraphConditionalNodeType type, int bodies) {
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t second;
    cudaGraphNodeParams plan = {cudaGraphNodeTypeConditional};
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphConditionalHandleCreate(&plan.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
    INVALID(cudaGraphInstantiate(&second, graph, 0));
    plan.conditional.type = type;
    plan.conditional.size = bodies;
    bool is_loop = type == cudaGraphCondTypeWhile;
    if (!is_loop) capture_into(graph, [&] { choose<<<1, 1, 0, stream>>>(plan.conditional.handle, words); });
    cudaGraphNode_t chooser = node_at(graph, 0);
    OK(cudaGraphAddNode(&node, graph, &chooser, nullptr, is_loop ? 0 : 1, &plan));
    for (int body = 0; body < bodies; body++)
        capture_into(plan.conditional.phGraph_out[body], [&] {
            add<<<1, 1, 0, stream>>>(words + 1, body + 1);
            if (is_loop) count_down<<<1, 1, 0, stream>>>(plan.conditional.handle, words);
        });
    cudaGraphExec_t executable = instantiated(graph);
    GIVES(cudaErrorNotSupported, cudaGraphInstantiate(&second, graph, 0));
    OK(cudaGraphDestroy(graph));
    return executable;
}

int outcome_of(cudaGraphExec_t executable, int value) {
    words[0] = value;
    words[1] = 0;
    run(executable);
    return words[1];
}

void conditionals() {
    cudaGraphExec_t only_if = conditional(cudaGraphCondTypeIf, 1), if_else = conditional(cudaGraphCondTypeIf, 2);
    cudaGraphExec_t loop = conditional(cudaGraphCondTypeWhile, 1), cases = conditional(cudaGraphCondTypeSwitch, 3);
    EXPECT(outcome_of(only_if, 7) == 1 && outcome_of(only_if, 0) == 0);
    EXPECT(outcome_of(if_else, 7) == 1 && outcome_of(if_else, 0) == 2);
    EXPECT(outcome_of(loop, 5) == 5 && outcome_of(loop, 2) == 2);
    EXPECT(outcome_of(cases, 0) == 1 && outcome_of(cases, 2) == 3 && outcome_of(cases, 3) == 0);
}

size_t graph_bytes(cudaGraphMemAttributeType which) {
    size_t bytes;
    OK(cudaDeviceGetGraphMemAttribute(0, which, &bytes));
    return bytes;
}

void memory_nodes() {
    cudaGraph_t allocating, freeing;
    cudaGraphNode_t allocation, node;
    cudaMemAllocNodeParams plan = {};
    plan.poolProps.allocType = cudaMemAllocationTypePinned;
    plan.poolProps.location.type = cudaMemLocationTypeDevice;
    plan.bytesize = 4096;
    OK(cudaGraphCreate(&allocating, 0));
    OK(cudaGraphCreate(&freeing, 0));
    OK(cudaGraphAddMemAllocNode(&allocation, allocating, nullptr, 0, &plan));
    OK(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, plan.dptr));
    INVALID(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, plan.dptr));
    INVALID(cudaGraphAddMemFreeNode(&node, allocating, &allocation, 1, plan.dptr));
    INVALID(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, words));
    GIVES(cudaErrorNotSupported, cudaGraphDestroyNode(allocation));
    cudaGraphExec_t allocate = instantiated(allocating), release = instantiated(freeing);
    INVALID(cudaGraphLaunch(release, stream));
    EXPECT(graph_bytes(cudaGraphMemAttrUsedMemCurrent) == 0);
    for (int round = 0; round < 2; round++) {
        run(allocate);
        OK(cudaDeviceGraphMemTrim(0));
        EXPECT(graph_bytes(cudaGraphMemAttrUsedMemCurrent) == 4096);
        run(release);
    }
    OK(cudaDeviceGraphMemTrim(0));
    EXPECT(graph_bytes(cudaGraphMemAttrReservedMemCurrent) == 0 && graph_bytes(cudaGraphMemAttrUsedMemHigh) == 4096);
}

void user_objects() {
    static std::atomic<int> destroyed;
    cudaUserObject_t object;
    cudaGraph_t graph = captured([] { set<<<1, 1, 0, stream>>>(words, 1); });
    OK(cudaUserObjectCreate(&object, nullptr, [](void*) { destroyed++; }, 1, cudaUserObjectNoDestructorSync));
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    cudaGraphExec_t executable = instantiated(graph);
    OK(cudaGraphDestroy(graph));
    shut(stream, words + 1);
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecDestroy(executable));
    usleep(20000);
    EXPECT(destroyed == 0);
    words[1] = 1;
    for (int tries = 0; tries < 1000 && !destroyed; tries++) usleep(5000);
    EXPECT(destroyed == 1);
}

void cooperative_launches() {
    int multiprocessors, each;
    int* counts = words;
    void* arguments[] = {&counts};
    OK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, count_blocks, 1, 0));
    int most = multiprocessors * each, blocks = std::min(most, 108);
    GIVES(cudaErrorCooperativeLaunchTooLarge, cudaLaunchCooperativeKernel((void*)count_blocks, most + 1, 1, arguments));
    OK(cudaLaunchCooperativeKernel((void*)count_blocks, blocks, 1, arguments, 0, stream));
    counts += 2;
    OK(cudaLaunchCooperativeKernel((void*)count_blocks, blocks, 1, arguments, 0, other));
    OK(cudaDeviceSynchronize());
    EXPECT(words[1] == blocks && words[3] == blocks);
}

// Each GPU has its own default stream, and an event orders work across them.
cudaGraphExec_t for_device(cudaGraph_t graph) {
    cudaGraphExec_t executable = nullptr;
    OK(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagDeviceLaunch));
    OK(cudaGraphUpload(executable, stream));
    return executable;
}

void launches_from_the_device() {
    int *order = words, *status = words + 1;
    auto noting = [&](int digit, cudaGraphExec_t tail = nullptr) {
        return for_device(captured([&] {
            if (tail) launch_graph<<<1, 1, 0, stream>>>(tail, cudaStreamGraphTailLaunch, status);
            note<<<1, 1, 0, stream>>>(order, digit);
        }));
    };
    cudaGraphExec_t fired = noting(2, noting(3)), first_tail = noting(4, noting(5)), second_tail = noting(6);
    run(instantiated(captured([&] {
        note<<<1, 1, 0, stream>>>(order, 1);
        launch_graph<<<1, 1, 0, stream>>>(first_tail, cudaStreamGraphTailLaunch, status);
        launch_graph<<<1, 1, 0, stream>>>(second_tail, cudaStreamGraphTailLaunch, status);
        launch_graph<<<1, 1, 0, stream>>>(fired, cudaStreamGraphFireAndForget, status);
    })));
    EXPECT(*order == 123456 && *status == 0);

    cudaGraph_t loop = captured([&] { relaunch<<<1, 1, 0, stream>>>(words + 2, words + 3); });
    words[2] = 1100;
    run(instantiated(loop));
    EXPECT(words[3] == 0);
    run(for_device(loop));
    EXPECT(words[3] == 1100);

    cudaGraphExec_t for_host = instantiated(loop);
    run(instantiated(captured([&] { launch_graph<<<1, 1, 0, stream>>>(for_host, cudaStreamGraphTailLaunch, status); })));
    EXPECT(*status == cudaErrorInvalidValue);
    cudaGraph_t with_host_node = captured([&] { note<<<1, 1, 0, stream>>>(order, 1), shut(stream, words + 4); });
    INVALID(cudaGraphInstantiate(&for_host, with_host_node, cudaGraphInstantiateFlagDeviceLaunch));
}

// Three kernels in three streams take turns, in the reverse of the order in which they were launched.
void kernels_that_wait_for_kernels() {
    cudaStream_t third;
    int* turn;
    OK(cudaStreamCreateWithFlags(&third, cudaStreamNonBlocking));
    OK(cudaMalloc(&turn, 4));
    OK(cudaMemcpy(turn, words, 4, cudaMemcpyHostToDevice));
    int place = 2;
    for (cudaStream_t each : {stream, other, third}) take_turns<<<1, 1, 0, each>>>(turn, place--);
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(words, turn, 4, cudaMemcpyDeviceToHost));
    EXPECT(words[0] == 6);

    spin<<<20, 1, 0, stream>>>(words + 1);
    usleep(50000);
    set<<<1, 1, 0, other>>>(words + 1, 1);
    OK(cudaDeviceSynchronize());
}

void recaptures() {
#if CUDART_VERSION >= 13030
    int* scratch;
    auto body = [&](int value, size_t size) {
        cudaError_t status = cudaMallocAsync(&scratch, size, stream);
        if (status) return status;
        set<<<1, 1, 0, stream>>>(scratch, value);
        cudaMemcpyAsync(words, scratch, 4, cudaMemcpyDefault, stream);
        return cudaFreeAsync(scratch, stream);
    };
    cudaGraph_t graph = captured([&] { body(1, 4); }), result;
    cudaGraphExec_t executable = instantiated(graph);
    cudaGraphRecaptureCallbackData callback = {
        [](void* seen, cudaGraphNode_t, const cudaGraphNodeParams* before, const cudaGraphNodeParams* after, cudaGraphRecaptureStatus status) {
            if (status == cudaGraphRecaptureEligibleForUpdate)
                *(int*)seen += 10 * *(int*)before->kernel.kernelParams[1] + *(int*)after->kernel.kernelParams[1];
            return cudaSuccess;
        },
        words + 1};
    OK(cudaStreamBeginRecaptureToGraph(stream, cudaStreamCaptureModeGlobal, graph, &callback));
    OK(body(2, 4));
    OK(cudaStreamEndCapture(stream, &result));
    cudaGraphExecUpdateResultInfo report;
    OK(cudaGraphExecUpdate(executable, graph, &report));
    run(executable);
    EXPECT(result == graph && words[0] == 2 && words[1] == 12);

    OK(cudaStreamBeginRecaptureToGraph(stream, cudaStreamCaptureModeGlobal, graph));
    GIVES(cudaErrorGraphRecaptureFailure, cudaStreamEndCapture(stream, &result));
    OK(cudaStreamBeginRecaptureToGraph(stream, cudaStreamCaptureModeGlobal, graph));
    GIVES(cudaErrorGraphRecaptureFailure, body(2, 8));
    GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &result));
#endif
}

void peers_of_allocation_nodes() {
    cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite};
    cudaMemAllocNodeParams wanted = {}, found;
    wanted.poolProps.allocType = cudaMemAllocationTypePinned;
    wanted.poolProps.location = {cudaMemLocationTypeDevice, 0};
    wanted.accessDescs = &access;
    wanted.accessDescCount = 1;
    wanted.bytesize = 4;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    OK(cudaSetDevice(0));
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &wanted));
    OK(cudaGraphMemAllocNodeGetParams(node, &found));
    EXPECT(found.accessDescCount == 1 && found.accessDescs->location.id == 1);
    run(instantiated(graph));
    OK(cudaSetDevice(1));
    set<<<1, 1>>>((int*)wanted.dptr, 7);
    OK(cudaMemcpy(words, wanted.dptr, 4, cudaMemcpyDefault));
    EXPECT(words[0] == 7);
}

void printing() {
    say<<<1, 1>>>(1);
    while (cudaStreamQuery(0)) usleep(200);
    puts("host 1");
    OK(cudaDeviceSynchronize());
    say<<<1, 1>>>(2);
    puts("host 2");
    OK(cudaMemcpy(words, words + 1, 4, cudaMemcpyDefault));
    say<<<1, 1>>>(3);
    puts("host 3");
}

void two_gpus() {
    cudaEvent_t event;
    OK(cudaStreamCreate(&stream));
    OK(cudaEventCreate(&event));
    shut(0, words);
    OK(cudaEventRecord(event, 0));
    OK(cudaSetDevice(1));
    set<<<1, 1>>>(words + 1, 1);
    OK(cudaDeviceSynchronize());
    set<<<1, 1, 0, stream>>>(words + 1, 2);
    GIVES(cudaErrorInvalidResourceHandle, cudaGetLastError());
    GIVES(cudaErrorInvalidResourceHandle, cudaEventRecord(event, 0));
    OK(cudaStreamWaitEvent(0, event));
    GIVES(cudaErrorNotReady, cudaStreamQuery(0));
    words[0] = 1;
    OK(cudaDeviceSynchronize());
    EXPECT(words[1] == 1);

    OK(cudaSetDevice(0));
    run(instantiated(captured([&] {
        add<<<1, 1, 0, stream>>>(words + 1, 2);
        cudaEventRecord(event, stream);
        cudaSetDevice(1);
        cudaStreamCreate(&other);
        cudaStreamWaitEvent(other, event);
        add<<<1, 1, 0, other>>>(words + 1, 4);
        cudaEventCreate(&event);
        cudaEventRecord(event, other);
        cudaSetDevice(0);
        cudaStreamWaitEvent(stream, event);
    })));
    EXPECT(words[1] == 7);
}

// The context is of no use after this, so it comes last.
void faults() {
    shut(stream, words);
    fail<<<1, 1, 0, stream>>>();
    if (is_cpu) set<<<1, 1, 0, stream>>>(words + 1, 1);  // Vulkan has taken this kernel before the fault is known
    OK(cudaMemsetAsync(words + 1, 1, 4, stream));
    OK(cudaLaunchHostFunc(stream, [](void* word) { *(int*)word = 1; }, words + 2));
    OK(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t status, void* word) { *(int*)word = status; }, words + 3, 0));
    OK(cuStreamWaitValue32(other, (CUdeviceptr)(words + 1), 1, 0));
    OK(cudaGetLastError());
    words[0] = 1;
    GIVES(cudaErrorLaunchFailure, cudaDeviceSynchronize());
    GIVES(cudaErrorLaunchFailure, cudaStreamQuery(other));
    while (!*(volatile int*)(words + 3)) usleep(200);
    EXPECT(words[1] == 0 && words[2] == 0 && words[3] == cudaErrorLaunchFailure);
}

int main(int count, char** arguments) {
    program = arguments[0];
    std::string mode = count > 1 ? arguments[1] : "";
    if (mode == "wait-for-event") return wait_for_event();
    OK(cudaMallocHost(&words, 64));
    memset(words, 0, 64);
    if (mode == "leave") {
        OK(cudaLaunchHostFunc(0, [](void*) { usleep(100000); }, nullptr));
        print_late<<<1, 1>>>(1000);
        fail<<<1, 1>>>();
        return 0;
    }
    if (mode == "abandon") {
        spin<<<1, 1>>>(words);
        return 0;
    }
    if (mode == "two-gpus") {
        two_gpus();
        peers_of_allocation_nodes();
        return 0;
    }
    if (mode == "print") {
        printing();
        return 0;
    }
    is_cpu = mode == "cpu";
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    for (auto check : {events, values, interprocess_events, parameters_and_updates, edges, ordering_of_launches,
                       conditionals, memory_nodes, user_objects, cooperative_launches, launches_from_the_device,
                       kernels_that_wait_for_kernels, recaptures, faults}) {
        OK(cudaDeviceSynchronize());
        memset(words, 0, 64);
        check();
        fflush(stdout);
    }
    puts("done");
}
