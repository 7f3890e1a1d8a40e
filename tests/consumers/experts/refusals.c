/* The calls that a layer and its router refuse, and some that they must not. CKRT_CHECK is set. */
#include "tiny.h"

#define __HIP_PLATFORM_AMD__ 1
#include <hip/hip_runtime_api.h>

#include <stdio.h>
#include <string.h>

enum { TOKENS = 5, BYTES = 1 << 18 };

static tiny_library *lib;
static int failures;

/* With no words, the call has to succeed. */
static void judge(int line, ckrt_status status, const char *words) {
    if (words ? status != CKRT_BAD_ARGUMENT || !strstr(tiny_last_error(), words)
              : status != CKRT_OK) {
        printf("line %d: status %d, after '%s'\n", line, status, tiny_last_error());
        ++failures;
    }
}

#define TRY(type, call, right, change, words)           \
    do {                                                \
        type args = right;                              \
        (void)(change);                                 \
        judge(__LINE__, call(lib, &args, NULL), words); \
    } while (0)
#define LAYER(change, words) TRY(tiny_experts_args, tiny_experts, layer, change, words)
#define ROUTE(change, words) TRY(ckrt_route_args, tiny_experts_route, route, change, words)

static void *filled(int byte) {
    void *device = NULL;
    failures +=
        hipMalloc(&device, BYTES) != hipSuccess || hipMemset(device, byte, BYTES) != hipSuccess;
    return device;
}

static void try_layer(void) {
    tiny_experts_args layer = {.size = sizeof layer,
                               .tokens = TOKENS,
                               .x = filled(0),
                               .ids = filled(0),
                               .weights = filled(0),
                               .w1 = filled(0),
                               .w2 = filled(0),
                               .out = filled(0),
                               .workspace = filled(0)};
    judge(__LINE__, tiny_experts_workspace(lib, &layer, &layer.workspace_bytes), NULL);
    LAYER(0, NULL);
    LAYER(args.out = (void *)args.x, NULL);
    LAYER(args.add = args.out, NULL);
    LAYER(args.stride_w1 = CKRT_BROADCAST, NULL);
    LAYER((args = (tiny_experts_args){.size = sizeof args}), NULL);
    LAYER(args.tokens = -1, "tokens is -1");
    LAYER(args.x = NULL, "x is NULL");
    LAYER(args.ld_x = 63, "the ld of x is 63");
    LAYER(args.ids = NULL, "set either ids");
    LAYER(args.ids64 = filled(0), "set either ids");
    LAYER(args.weights = NULL, "weights is NULL");
    LAYER(args.w2 = NULL, "w2 is NULL");
    LAYER(args.ld_w1 = 3, "ld_w1 is 3");
    LAYER(args.stride_w2 = -2, "stride_w2 is -2");
    LAYER(args.global_experts = 16, "expert_map must say");
    LAYER(args.expert_map = filled(0), "the length of expert_map");
    LAYER(--args.workspace_bytes, "ask tiny_experts_workspace()");
    LAYER(args.out = (void *)args.w2, "out is written, but overlaps w2");
    LAYER(args.workspace = (void *)args.x, "workspace is written, but overlaps x");
    LAYER(args.add = (float *)args.out + 1, "not exactly out");
    LAYER(args.ids = filled(1), "ids[0] is 16843009, but there are only 8");
    LAYER((args.expert_map = filled(1), args.global_experts = 3), "expert_map[0] is 16843009");
    LAYER(args.ld_out = BYTES, "its allocation ends");

    size_t bound = 0;
    layer.tokens = 3000;
    judge(__LINE__, tiny_experts_workspace_bound(lib, &layer, &bound), NULL);
    for (; layer.tokens > 0; --layer.tokens) {
        judge(__LINE__, tiny_experts_workspace(lib, &layer, &layer.workspace_bytes), NULL);
        failures += layer.workspace_bytes > bound;
    }
    judge(__LINE__, tiny_experts_workspace_bound(lib, &layer, &bound), "tokens is 0");
}

static void try_router(void) {
    const ckrt_route_args route = {.size = sizeof route,
                                   .tokens = TOKENS,
                                   .logits = filled(0),
                                   .scoring = CKRT_SIGMOID,
                                   .ids = filled(0),
                                   .weights = filled(0)};
    ROUTE(args.logits = filled(0xff), NULL);
    int32_t ids[2] = {-1, -1};
    failures += hipMemcpy(ids, route.ids, sizeof ids, hipMemcpyDeviceToHost) != hipSuccess;
    failures += ids[0] != 0 || ids[1] != 1; /* Even NaN gives experts that exist, each once. */
    ROUTE(args.scoring = 0, "CKRT_SOFTMAX or CKRT_SIGMOID");
    ROUTE(args.logits_f16 = args.logits, "set one of logits");
    ROUTE(args.weights = NULL, "weights is NULL");
    ROUTE(args.weights = (float *)args.ids, "weights is written, but overlaps ids");
    ROUTE(args.global_experts = 1, "from top_k, 2");
    ROUTE(args.groups = 3, "must divide the 8 experts");
    ROUTE(args.groups = 4, "top_groups is 0");
    ROUTE((args.groups = 8, args.top_groups = 1), "from 2 to 8");
}

int main(void) {
    judge(__LINE__, tiny_open(0, NULL, &lib), NULL);
    try_layer();
    try_router();
    failures += hipDeviceSynchronize() != hipSuccess;
    tiny_close(lib);
    printf("%d failures\n", failures);
    return failures != 0;
}
