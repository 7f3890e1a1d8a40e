/* Calls a generated function on HIP's memory and stream, and checks every element. */
#include "llama.h"

#define __HIP_PLATFORM_AMD__ 1
#include <hip/hip_runtime_api.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { M = 100, N = 256, K = 192 };

static void need(bool done, const char *what) {
    if (!done) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

/* Exact for small integers. */
static uint16_t bf16(int number) {
    const float value = (float)number;
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)(bits >> 16);
}

/* -1, 0 or 1. */
static int element(int index) {
    return (int)(((uint32_t)index * 2654435761U >> 16) % 3) - 1;
}

static void *make_matrix(int first, int count) {
    static uint16_t host[N * K];
    for (int i = 0; i < count; ++i) {
        host[i] = bf16(element(first + i));
    }
    void *device = NULL;
    const size_t bytes = (size_t)count * sizeof *host;
    need(hipMalloc(&device, bytes) == hipSuccess, "hipMalloc");
    need(hipMemcpy(device, host, bytes, hipMemcpyHostToDevice) == hipSuccess, "hipMemcpy");
    return device;
}

static int count_wrong(const uint16_t *y) {
    int wrong = 0;
    for (int i = 0; i < M * N; ++i) {
        int sum = 0;
        for (int k = 0; k < K; ++k) {
            sum += element(i / N * K + k) * element(M * K + i % N * K + k);
        }
        wrong += y[i] != bf16(sum);
    }
    return wrong;
}

int main(void) {
    void *x = make_matrix(0, M * K);
    void *w = make_matrix(M * K, N * K);
    void *y = make_matrix(0, M * N);
    hipStream_t stream = NULL;
    need(hipStreamCreate(&stream) == hipSuccess, "hipStreamCreate");

    llama_library *lib = NULL;
    llama_mlp_up_args args = {.size = sizeof args, .m = M, .n = N, .k = K, .a = x, .b = w, .c = y};
    if (llama_open(0, NULL, &lib) != CKRT_OK ||
        llama_mlp_up_workspace(lib, &args, &args.workspace_bytes) != CKRT_OK) {
        need(false, llama_last_error());
    }
    need(hipMalloc(&args.workspace, args.workspace_bytes) == hipSuccess, "hipMalloc");
    if (llama_mlp_up(lib, &args, stream) != CKRT_OK) {
        need(false, llama_last_error());
    }
    need(hipStreamSynchronize(stream) == hipSuccess, "hipStreamSynchronize");
    llama_close(lib);

    static uint16_t result[M * N];
    need(hipMemcpy(result, y, sizeof result, hipMemcpyDeviceToHost) == hipSuccess, "hipMemcpy");
    const int wrong = count_wrong(result);
    printf("%d of %d elements are wrong\n", wrong, M * N);
    return wrong != 0;
}
