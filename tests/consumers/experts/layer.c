/* Captures a router and its layer of experts in one graph, and replays that with new logits. */
#include "tiny.h"

#define __HIP_PLATFORM_AMD__ 1
#include <hip/hip_runtime_api.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TOKENS = 20, EXPERTS = 8, TOP_K = 2, HIDDEN = 64, INTERMEDIATE = 32 };

static uint16_t x[TOKENS][HIDDEN];
static uint16_t w1[EXPERTS][2 * INTERMEDIATE][HIDDEN]; /* The gates come first. */
static uint16_t w2[EXPERTS][HIDDEN][INTERMEDIATE];
static float logits[TOKENS][EXPERTS], out[TOKENS][HIDDEN];

static void need(bool done, const char *what) {
    if (!done) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static float draw(void) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (float)(state >> 8) / (1 << 24) - 0.5F;
}

static float from_bf16(uint16_t bits) {
    float value = 0;
    memcpy(&value, &(uint32_t){(uint32_t)bits << 16}, sizeof value);
    return value;
}

static void *allocate(size_t bytes) {
    void *device = NULL;
    need(hipMalloc(&device, bytes) == hipSuccess, "hipMalloc");
    return device;
}

static void *draw_bf16(void *host, size_t bytes) {
    for (size_t i = 0; i < bytes / 2; ++i) {
        uint32_t bits = 0;
        memcpy(&bits, &(float){draw()}, sizeof bits);
        ((uint16_t *)host)[i] = (uint16_t)(bits >> 16);
    }
    void *device = allocate(bytes);
    need(hipMemcpy(device, host, bytes, hipMemcpyHostToDevice) == hipSuccess, "hipMemcpy");
    return device;
}

static float dot(const uint16_t *one, const uint16_t *other) {
    float sum = 0;
    for (int k = 0; k < HIDDEN; ++k) {
        sum += from_bf16(one[k]) * from_bf16(other[k]);
    }
    return sum;
}

static void add_expert(int token, int expert, float weight, float *sums) {
    for (int j = 0; j < INTERMEDIATE; ++j) {
        const float gate = dot(x[token], w1[expert][j]);
        const float between =
            gate / (1 + expf(-gate)) * dot(x[token], w1[expert][INTERMEDIATE + j]);
        for (int n = 0; n < HIDDEN; ++n) {
            sums[n] += weight * between * from_bf16(w2[expert][n][j]);
        }
    }
}

/* The layer rounds to bf16 between its products. */
static int count_wrong(int token) {
    int best[TOP_K] = {0, -1};
    for (int expert = 1; expert < EXPERTS; ++expert) {
        const bool first = logits[token][expert] > logits[token][best[0]];
        if (first || best[1] < 0 || logits[token][expert] > logits[token][best[1]]) {
            best[1] = first ? best[0] : expert;
            best[0] = first ? expert : best[0];
        }
    }
    const float weight = 1 / (1 + expf(logits[token][best[1]] - logits[token][best[0]]));
    float sums[HIDDEN] = {0};
    add_expert(token, best[0], weight, sums);
    add_expert(token, best[1], 1 - weight, sums);
    int wrong = 0;
    for (int n = 0; n < HIDDEN; ++n) {
        wrong += !(fabsf(out[token][n] - sums[n]) < 0.005F);
    }
    return wrong;
}

int main(void) {
    float *device_logits = allocate(sizeof logits);
    const ckrt_route_args route = {.size = sizeof route,
                                   .tokens = TOKENS,
                                   .logits = device_logits,
                                   .scoring = CKRT_SOFTMAX,
                                   .renormalize = true,
                                   .ids = allocate(sizeof(int32_t[TOKENS][TOP_K])),
                                   .weights = allocate(sizeof(float[TOKENS][TOP_K]))};
    tiny_experts_args args = {.size = sizeof args,
                              .tokens = TOKENS,
                              .x = draw_bf16(x, sizeof x),
                              .ids = route.ids,
                              .weights = route.weights,
                              .w1 = draw_bf16(w1, sizeof w1),
                              .w2 = draw_bf16(w2, sizeof w2),
                              .out = allocate(sizeof out)};
    tiny_library *lib = NULL;
    if (tiny_open(0, NULL, &lib) != CKRT_OK ||
        tiny_experts_workspace(lib, &args, &args.workspace_bytes) != CKRT_OK) {
        need(false, tiny_last_error());
    }
    args.workspace = allocate(args.workspace_bytes);

    hipStream_t stream = NULL;
    hipGraph_t graph = NULL;
    hipGraphExec_t replay = NULL;
    need(hipStreamCreate(&stream) == hipSuccess, "hipStreamCreate");
    need(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal) == hipSuccess, "capturing");
    if (tiny_experts_route(lib, &route, stream) != CKRT_OK ||
        tiny_experts(lib, &args, stream) != CKRT_OK) {
        need(false, tiny_last_error());
    }
    need(hipStreamEndCapture(stream, &graph) == hipSuccess, "hipStreamEndCapture");
    need(hipGraphInstantiateWithFlags(&replay, graph, 0) == hipSuccess, "instantiating");

    int wrong = 0;
    for (int step = 0; step < 3; ++step) {
        for (int i = 0; i < TOKENS * EXPERTS; ++i) {
            logits[i / EXPERTS][i % EXPERTS] = 4 * draw();
        }
        need(hipMemcpy(device_logits, logits, sizeof logits, hipMemcpyHostToDevice) == hipSuccess &&
                 hipGraphLaunch(replay, stream) == hipSuccess &&
                 hipStreamSynchronize(stream) == hipSuccess &&
                 hipMemcpy(out, args.out, sizeof out, hipMemcpyDeviceToHost) == hipSuccess,
             "replaying");
        for (int token = 0; token < TOKENS; ++token) {
            wrong += count_wrong(token);
        }
    }
    need(hipGraphExecDestroy(replay) == hipSuccess && hipGraphDestroy(graph) == hipSuccess,
         "destroying the graph");
    tiny_close(lib);
    printf("%d elements are wrong\n", wrong);
    return wrong != 0;
}
