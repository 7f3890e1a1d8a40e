// An ordinary HIP program, which knows nothing of cksim. It exits with 0 if every result is right.
// With the argument "overrun", its kernel writes past the end of an array, and with "assert" one
// fails an assertion.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define EXPECT(condition)                                            \
    if (!(condition)) {                                              \
        std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
        std::exit(1);                                                \
    }
#define HIP(call) EXPECT((call) == hipSuccess)

constexpr int count = 1000;

__constant__ float weights[4];
__device__ unsigned visits = 5;
__managed__ int shared_total = 7;

template <typename T> __global__ void scale(T *data, T factor, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        data[i] = data[i] * factor + weights[i % 4];
    }
}

struct Matrix {
    int rows, columns;
    size_t pitch;
    short *data;
};

__global__ void transpose(Matrix in, short *out) {
    __shared__ short tile[16][17];
    const int x = blockIdx.x * 16, y = blockIdx.y * 16;
    if (x + threadIdx.x < in.columns && y + threadIdx.y < in.rows) {
        tile[threadIdx.y][threadIdx.x] =
            in.data[(y + threadIdx.y) * in.pitch / 2 + x + threadIdx.x];
    }
    __syncthreads();
    if (x + threadIdx.y < in.columns && y + threadIdx.x < in.rows) {
        out[(x + threadIdx.y) * in.rows + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
    }
}

__global__ void reduce(const float *data, int n, double *sum) {
    extern __shared__ float partial[];
    float own = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        own += data[i];
    }
    for (int step = warpSize / 2; step > 0; step /= 2) {
        own += __shfl_down(own, step);
    }
    if (threadIdx.x % warpSize == 0) {
        partial[threadIdx.x / warpSize] = own;
    }
    if (__syncthreads_count(threadIdx.x < 3) == 3 && threadIdx.x == 0) {
        atomicAdd(sum, double(partial[0]) + partial[1]);
        atomicAdd(&visits, 1);
        atomicAdd(&shared_total, 2);
    }
}

constexpr int functions = 14;

template <typename T> __host__ __device__ T evaluate(int which, T x) {
    switch (which) {
    case 0:
        return sin(x);
    case 1:
        return cos(x * T(1e15));
    case 2:
        return tan(x);
    case 3:
        return exp(x);
    case 4:
        return log(x);
    case 5:
        return pow(x, T(2.7));
    case 6:
        return erf(x);
    case 7:
        return tanh(x);
    case 8:
        return atan2(x, T(-3));
    case 9:
        return cbrt(x);
    case 10:
        return fmod(x * 1000, T(7.3));
    case 11:
        return log1p(x);
    case 12:
        return hypot(x, T(5));
    default:
        return sqrt(x) / (x + 1);
    }
}

template <typename T> __global__ void tabulate(const T *in, T *out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = evaluate(blockIdx.x, in[threadIdx.x]);
}

__global__ void halves(__half2 *data) {
    data[threadIdx.x] = __hfma2(data[threadIdx.x], __floats2half2_rn(2, 3), __float2half2_rn(1));
}

__global__ void speak(int limit) {
    assert(threadIdx.x < limit);
    if (threadIdx.x % 64 == 5 && blockIdx.x == 7) {
        printf("%s, in a format that needs more than one packet: %-3d|%5.2f|%*x|%lld|%c|100%%\n",
               "a kernel", -2, 2.5F, 4, 255U, 1LL << 40, 'z');
    }
}

template <typename T> void check_mathematics(T epsilon) {
    T *in, *out;
    HIP(hipMallocManaged(&in, 128 * sizeof(T)));
    HIP(hipHostMalloc(&out, functions * 128 * sizeof(T)));
    for (int i = 0; i < 128; ++i) {
        in[i] = T(std::pow(1.1, i - 90));
    }
    hipLaunchKernelGGL(tabulate<T>, functions, 128, 0, nullptr, in, out);
    HIP(hipDeviceSynchronize());
    for (int i = 0; i < functions * 128; ++i) {
        const T expected = evaluate(i / 128, in[i % 128]);
        EXPECT(std::fabs(out[i] - expected) <= 4 * epsilon * std::fabs(expected));
    }
    HIP(hipFree(in));
    HIP(hipHostFree(out));
}

void check_halves() {
    unsigned *data;
    HIP(hipMallocManaged(&data, sizeof *data));
    *data = 0x40003c00; // 1 and 2
    halves<<<1, 1>>>(reinterpret_cast<__half2 *>(data));
    HIP(hipDeviceSynchronize());
    EXPECT(*data == 0x47004200); // 3 and 7
    HIP(hipFree(data));
}

void check_transpose() {
    Matrix matrix = {37, 21};
    std::vector<short> in(37 * 21), out(in.size());
    for (size_t i = 0; i < in.size(); ++i) {
        in[i] = short(i);
    }
    short *result;
    HIP(hipMallocPitch(reinterpret_cast<void **>(&matrix.data), &matrix.pitch, 42, 37));
    HIP(hipMalloc(&result, 2 * out.size()));
    HIP(hipMemcpy2D(matrix.data, matrix.pitch, in.data(), 42, 42, 37, hipMemcpyHostToDevice));
    transpose<<<dim3(2, 3), dim3(16, 16)>>>(matrix, result);
    HIP(hipMemcpy(out.data(), result, 2 * out.size(), hipMemcpyDeviceToHost));
    for (size_t i = 0; i < out.size(); ++i) {
        EXPECT(out[i] == in[i % 37 * 21 + i / 37]);
    }
    HIP(hipFree(result));
    HIP(hipFree(matrix.data));
}

// Two streams scale a half each, and the first then adds all up.
void check_graph(float *data) {
    hipStream_t first, second;
    hipEvent_t fork, join;
    double *sum, result = -1;
    HIP(hipStreamCreate(&first));
    HIP(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    HIP(hipEventCreate(&fork));
    HIP(hipEventCreate(&join));
    HIP(hipMalloc(&sum, sizeof *sum));

    hipGraph_t graph;
    hipGraphExec_t instance;
    HIP(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
    HIP(hipMemsetAsync(sum, 0, sizeof *sum, first));
    HIP(hipEventRecord(fork, first));
    HIP(hipStreamWaitEvent(second, fork, 0));
    scale<<<4, 128, 0, first>>>(data, 2.F, count / 2);
    scale<<<4, 128, 0, second>>>(data + count / 2, 2.F, count / 2);
    HIP(hipEventRecord(join, second));
    HIP(hipStreamWaitEvent(first, join, 0));
    reduce<<<3, 128, 2 * sizeof(float), first>>>(data, count, sum);
    HIP(hipMemcpyAsync(&result, sum, sizeof result, hipMemcpyDeviceToHost, first));
    HIP(hipStreamEndCapture(first, &graph));
    HIP(hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
    HIP(hipGraphDestroy(graph));
    EXPECT(result == -1);

    float milliseconds = 0;
    HIP(hipEventRecord(fork, first));
    HIP(hipGraphLaunch(instance, first));
    HIP(hipGraphLaunch(instance, first));
    HIP(hipEventRecord(join, first));
    HIP(hipEventSynchronize(join));
    HIP(hipEventElapsedTime(&milliseconds, fork, join));
    EXPECT(milliseconds > 0 && result == 3 * 2.5 * count);

    unsigned seen = 0;
    HIP(hipMemcpyFromSymbol(&seen, HIP_SYMBOL(visits), sizeof seen));
    EXPECT(seen == 5 + 6 && shared_total == 7 + 12);
    HIP(hipGraphExecDestroy(instance));
    HIP(hipEventDestroy(fork));
    HIP(hipEventDestroy(join));
    HIP(hipStreamDestroy(first));
    HIP(hipStreamDestroy(second));
    HIP(hipFree(sum));
}

int main(int argc, char **argv) {
    hipDeviceProp_t device;
    hipFuncAttributes attributes;
    int groups = 0, threads = 0, resident = 0;
    HIP(hipGetDeviceProperties(&device, 0));
    HIP(hipFuncGetAttributes(&attributes, reinterpret_cast<const void *>(transpose)));
    HIP(hipOccupancyMaxPotentialBlockSize(&groups, &threads, transpose));
    EXPECT(attributes.sharedSizeBytes == 16 * 17 * 2 && device.warpSize == 64);
    HIP(hipOccupancyMaxActiveBlocksPerMultiprocessor(&resident, transpose, threads, 0));
    EXPECT(resident > 0 && groups == resident * device.multiProcessorCount);
    std::printf("%s\n", device.gcnArchName);

    const float values[] = {1, 2, 3, 4};
    float *data;
    HIP(hipMalloc(&data, count * sizeof *data));
    HIP(hipMemset(data, 0, count * sizeof *data));
    HIP(hipMemcpyToSymbol(HIP_SYMBOL(weights), values, sizeof values));
    if (argc > 1 && std::strcmp(argv[1], "overrun") == 0) {
        scale<<<8, 128>>>(data, 1.F, count + 1);
        HIP(hipDeviceSynchronize());
    }
    speak<<<9, 128>>>(argc > 1 ? 127 : 128);
    HIP(hipDeviceSynchronize());
    check_graph(data);
    check_transpose();
    check_halves();
    check_mathematics(0x1p-23F);
    check_mathematics(0x1p-52);
    HIP(hipFree(data));
    HIP(hipGetLastError());
    std::puts("right");
}
