/* The probes of memory, of the grid and of the driver. */
#include "survey/probe.h"

#include "device/stopwatch.h"
#include "driver/backend.h"

#include <string.h>

enum { PATTERN = 0x44332211, PATTERN_WORDS = 256 };

static const uint32_t *launch_on_pattern(ProbeRun *run) {
    uint32_t pattern[PATTERN_WORDS];
    for (size_t i = 0; i < PATTERN_WORDS; ++i) {
        pattern[i] = PATTERN;
    }
    return probe_launch(run, 1, pattern, sizeof pattern, PATTERN_WORDS);
}

/* The words are spelt out where none of the probe's answers fits. */
static const char *spell_words(const ProbeRun *run, const uint32_t *words) {
    return arena_format(run->arena, "%08x %08x %08x %08x", words[0], words[1], words[2], words[3]);
}

static ckrt_status scalar_offset_range(ProbeRun *run) {
    const uint32_t *words = launch_on_pattern(run);
    if (!words) {
        return CKRT_DRIVER_FAILED;
    }
    const char *found = words[0] == PATTERN ? "does not count" : spell_words(run, words);
    return probe_conclude(run, words[0] == 0 ? "counts" : found, "counts");
}

/* The buffer holds two bytes of the second dword. */
static ckrt_status partial_dword(ProbeRun *run) {
    const uint32_t *words = launch_on_pattern(run);
    if (!words) {
        return CKRT_DRIVER_FAILED;
    }
    const char *found = words[0] != PATTERN || words[2] != 0 ? spell_words(run, words)
                        : words[1] == 0                      ? "reads 0"
                        : words[1] == PATTERN                ? "reads all of it"
                        : words[1] == (PATTERN & 0xffff)     ? "reads the bytes in range"
                                                             : spell_words(run, words);
    return probe_conclude(run, found, "reads 0");
}

static ckrt_status conclude_on_words(ProbeRun *run, const uint32_t *expected, const char *meaning) {
    const uint32_t *words = launch_on_pattern(run);
    if (!words) {
        return CKRT_DRIVER_FAILED;
    }
    const bool same = memcmp(words, expected, PATTERN_WORDS * sizeof *words) == 0;
    return probe_conclude(run, same ? meaning : spell_words(run, words), meaning);
}

/* Of 16 bytes, the load has 8 in range and the store has 12. Each stored word has its low bit set.
 */
static ckrt_status vector_range(ProbeRun *run) {
    static const uint32_t expected[PATTERN_WORDS] = {PATTERN, PATTERN, 1};
    return conclude_on_words(run, expected, "each dword is checked");
}

static ckrt_status lds_load_range(ProbeRun *run) {
    static const uint32_t expected[PATTERN_WORDS] = {PATTERN};
    return conclude_on_words(run, expected, "writes 0");
}

static const char *spell_round_robin(Arena *arena, uint32_t xcds) {
    return arena_format(arena, "round-robin over %u", xcds);
}

static ckrt_status xcd_order(ProbeRun *run) {
    const uint32_t count = 4 * run->device->ckrt.cus;
    const uint32_t *xcds = probe_launch(run, count, NULL, 0, count);
    if (!xcds) {
        return CKRT_DRIVER_FAILED;
    }
    uint32_t period = 0;
    for (uint32_t seen = 0; period < count && !(seen >> xcds[period] % 32 & 1); ++period) {
        seen |= 1U << xcds[period] % 32;
    }
    bool regular = true;
    Text first = {0};
    for (uint32_t i = 0; i < count; ++i) {
        regular &= i < period || xcds[i] == xcds[i - period];
        if (i < 32) {
            text_format(&first, "%s%u", i ? " " : "begins ", xcds[i]);
        }
    }
    const char *irregular = text_finish(&first, run->arena);
    return probe_conclude(run, regular ? spell_round_robin(run->arena, period) : irregular,
                          spell_round_robin(run->arena, (uint32_t)run->target->xcds));
}

/* Pinned memory is fine-grained unless its flags say otherwise. */
static ckrt_status float_atomics(ProbeRun *run) {
    enum { WORKGROUPS = 64 };
    Device *device = run->device;
    const size_t bytes = (size_t)run->target->wave_lanes * sizeof(float);
    void *pinned = NULL;
    ckrt_status status = DEVICE_CALL(device, pin, &pinned, bytes);
    if (status != CKRT_OK || !pinned) {
        return CKRT_DRIVER_FAILED;
    }
    run->argument = (ProbeArgument){.out = memset(pinned, 0, bytes), .workgroups = WORKGROUPS};
    if ((status = probe_enqueue(run, 0)) == CKRT_OK &&
        (status = device_finish(device)) == CKRT_OK) {
        bool kept = true;
        for (int lane = 0; lane < run->target->wave_lanes; ++lane) {
            kept &= ((const float *)pinned)[lane] == WORKGROUPS;
        }
        probe_conclude(run, kept ? "kept" : "lost",
                       run->target->loses_float_atomics ? "lost" : "kept");
        run->holds |= kept;
    }
    run->argument.out = NULL;
    if (!device->lost) {
        device->driver.unpin(pinned);
    }
    return status;
}

enum { FILL_BYTES = 1 << 16, FILL_REPLAYS = 8 };

static ckrt_status enqueue_fill(void *context, int index) {
    typedef int HipFill(void *, int, size_t, void *);
    typedef int CudaFill(void *, unsigned char, size_t, void *);
    const ProbeRun *run = context;
    const Device *device = run->device;
    const bool cuda = device->ckrt.api == CKRT_API_CUDA;
    const char *symbol = cuda ? "cuMemsetD8Async" : "hipMemsetAsync";
    const ckrt_function fill = ckrt_device_symbol(&device->ckrt, symbol);
    (void)index;
    if (!fill) {
        return device_lacks(symbol);
    }
    void *to = run->argument.out;
    return ckrt_device_check(&device->ckrt, symbol,
                             cuda ? ((CudaFill *)fill)(to, 0, FILL_BYTES, device->stream)
                                  : ((HipFill *)fill)(to, 0, FILL_BYTES, device->stream));
}

/* Other launches come between the replays, since a faulty driver lets them reuse the memory that
 * holds the fill's pattern. */
static ckrt_status replay_fill(ProbeRun *run, const Runner *runner, bool *clears) {
    enum { LAUNCHES_BETWEEN = 512 };
    Device *device = run->device;
    unsigned char *bytes = memset(arena_alloc(run->arena, FILL_BYTES, 1), 0xa5, FILL_BYTES);
    ckrt_status status = DEVICE_CALL(device, upload, run->argument.out, bytes, FILL_BYTES);
    for (int i = 0; status == CKRT_OK && i < (device->ckrt.simulated ? 1 : LAUNCHES_BETWEEN); ++i) {
        status = probe_enqueue(run, 0);
    }
    if (status == CKRT_OK &&
        (status = DEVICE_CALL(device, replay, runner->replay, device->stream)) == CKRT_OK &&
        (status = device_finish(device)) == CKRT_OK) {
        status = DEVICE_CALL(device, download, bytes, run->argument.out, FILL_BYTES);
    }
    for (size_t i = 0; i < FILL_BYTES; ++i) {
        *clears &= bytes[i] == 0;
    }
    return status;
}

/* Our kernels clear their own counters, so they rely on neither answer. */
static ckrt_status captured_memset(ProbeRun *run) {
    const ckrt_device *device = &run->device->ckrt;
    Runner runner = {0};
    bool clears = true;
    run->argument = (ProbeArgument){.steps = ~0U, .mask = ~0U, .workgroups = 1};
    ckrt_status status = probe_allocate(run, NULL, 0, FILL_BYTES);
    if (status == CKRT_OK) {
        status = stopwatch_capture(run->device, enqueue_fill, run, 1, &runner);
    }
    for (int i = 0; status == CKRT_OK && i < FILL_REPLAYS; ++i) {
        status = replay_fill(run, &runner, &clears);
    }
    stopwatch_release(run->device, &runner);
    const bool faulty = device->api == CKRT_API_HIP && device->release == CKRT_RELEASE(7, 0);
    probe_conclude(run, clears ? "clears" : "leaves garbage", faulty ? "leaves garbage" : "clears");
    run->holds |= clears;
    return status;
}

/* How many CUs clusters of each size can fill, with one workgroup on a CU. */
static ckrt_status cluster_fill(ProbeRun *run) {
    typedef int CountClusters(int *, void *, const ckrt_cuda_launch *);
    static const char symbol[] = "cuOccupancyMaxActiveClusters";
    const ckrt_device *device = &run->device->ckrt;
    const ckrt_cluster_fill *table = &run->target->cluster_fill;
    const uint32_t lds_bytes = (uint32_t)run->target->lds_bytes;
    CountClusters *count = (CountClusters *)ckrt_device_symbol(device, symbol);
    ckrt_status status = count ? device->driver->backend->find(device, run->module, PROBE_KERNEL,
                                                               lds_bytes, &run->function)
                               : device_lacks(symbol);
    const char *found = "";
    const char *expected = "";
    for (uint32_t size = 2; count && status == CKRT_OK && size <= CKRT_MAX_CLUSTER; ++size) {
        ckrt_cuda_attribute attribute = {CKRT_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {size, 1, 1}};
        const ckrt_cuda_launch launch = {.grid = {size * device->cus, 1, 1},
                                         .block = {probe_threads(run->probe, run->target), 1, 1},
                                         .lds_bytes = lds_bytes,
                                         .attributes = &attribute,
                                         .attribute_count = 1};
        int clusters = 0;
        status = ckrt_device_check(device, symbol, count(&clusters, run->function, &launch));
        const char *gap = *found ? " " : "";
        found = arena_format(run->arena, "%s%s%u", found, gap, (uint32_t)clusters * size);
        expected = arena_format(run->arena, "%s%s%u", expected, gap,
                                table->filled[size] ? table->filled[size] : table->cus);
    }
    probe_conclude(run, found, expected);
    return status;
}

static bool has_buffers(const Target *target) {
    return target->buffer_loads;
}

static bool loads_into_lds(const Target *target) {
    return target->buffer_loads && !target->isa.rdna;
}

static bool has_xcds(const Target *target) {
    return target->xcds > 1;
}

static bool has_clusters(const Target *target) {
    return target->max_cluster > 1;
}

const Probe fact_probes[] = {
    {"scalar_offset_range", "scalar_offset_range", scalar_offset_range, has_buffers,
     .provokes = true},
    {"partial_dword", "partial_dword", partial_dword, has_buffers, .provokes = true},
    {"vector_range", "vector_range", vector_range, .suits = has_buffers},
    {"lds_load_range", "lds_load_range", lds_load_range, .suits = loads_into_lds},
    {"xcd_order", "xcd_order", xcd_order, .suits = has_xcds},
    {"pinned_float_atomics", "float_atomics", float_atomics, .provokes = true},
    {"captured_memset", "empty", .run = captured_memset},
    {"cluster_fill", "empty", cluster_fill, .suits = has_clusters},
    {0},
};
