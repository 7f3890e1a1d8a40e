/* `ckfit fit` wrote this file from the timings in fitter/. Do not edit it. */
#include "model/rates.h"

/* clang-format off */
/* These are fitted to 3582 times of gfx942, modelled by cksim. */
static const TargetRates gfx942 = {
    "gfx942", {
        [LOOP_MULTISTAGE] = {
            .matrix = 0.923, .vector = 5.14, .issue = 7.47, .mma_issue = 3.1, .lds_read = 0.991,
            .sparse_read = 0.823, .lds_write = 0.861, .lds_path = 1.49, .l1 = 1.14,
            .scale_load = 11, .l2 = 0.654, .l2_thin = 0.697, .split = 0.0283, .received = 0.32,
            .cluster_n = 0.08, .repeated = 0.332, .scale_miss = 0.347, .group_miss = 0.812,
            .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64, .straddling = 0.386,
            .contention = 0.259, .exposed_vector = 0.189, .exposed_lds = 0.202,
            .exposed_l2 = 0.0536, .serial = 0.114, .serial_memory = 0.0874, .exposed_write = 0.87,
            .unpinned = 0.171, .barrier_busy = 7.36, .barrier = 33.7, .wave_barrier = 86.4,
            .wave_lds = 0.111, .wave_fetch = 0.116, .wave_scale = 12.6, .interference = 0.0933,
            .uncovered = 0.196, .drain = 150, .read_latency = 74, .copy_latency = 901,
            .thin_latency = 586, .load_latency = 607, .packed_latency = 538, .queueing = 0.14,
            .tile_busy = 700, .tile_latency = 485, .split_start = 823, .ordered_start = 222,
            .first_fetch = 0.392, .prologue_fetch = 0.1, .prologue_load = 24.4,
            .direct_store = 9.83, .cshuffle_store = 3, .tma_store = 5, .sector_store = 9,
            .store_access = 0.13, .narrow_store = 0.138, .subtile = 98.5, .late_strip = 400,
            .lds_store = 418, .wave_sum = 199, .wave_partial = 19.9, .epilogue = 11.8,
            .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05, .launch = 3870,
            .round = 52.2, .last_store = 0.92, .cluster_start = 50, .pingpong_start = 350,
            .crowding = 1200, .cluster_crowding = 150, .unhidden = 0.125, .idle_gain = 0.256,
            .memory = 0.999, .short_rows = 0.0342, .memory_write = 0.458, .narrow_write = 0.16,
            .refetch_a = 0.0505, .refetch_b = 0.0857, .unshared = 0.312, .realign = 4000,
            .separate_partial = 5.52, .ordered_partial = 9.8, .cluster_partial = 3.7,
            .separate_latency = 3690, .ordered_latency = 6070, .cluster_latency = 300,
            .partial_sum = 270,
        },
    },
};

/* These are fitted to 3781 times of gfx950, modelled by cksim. */
static const TargetRates gfx950 = {
    "gfx950", {
        [LOOP_MULTISTAGE] = {
            .matrix = 0.909, .vector = 5.03, .issue = 6.64, .mma_issue = 4.65, .lds_read = 0.936,
            .sparse_read = 0.856, .lds_write = 1.71, .lds_path = 2.4, .l1 = 1.48,
            .scale_load = 18.2, .l2 = 0.86, .l2_thin = 0.768, .split = 0.0274, .received = 0.32,
            .cluster_n = 0.08, .repeated = 0.3, .scale_miss = 0.963, .group_miss = 1.49,
            .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64, .straddling = 0.329,
            .contention = 0.0411, .exposed_vector = 0.106, .exposed_lds = 0.119,
            .exposed_l2 = 0.0649, .serial = 0.164, .serial_memory = 0.076, .exposed_write = 0.372,
            .unpinned = 0.0958, .barrier_busy = 10.3, .barrier = 16.2, .wave_barrier = 37.6,
            .wave_lds = 0.124, .wave_fetch = 0.129, .wave_scale = 38.1, .interference = 0.0727,
            .uncovered = 0.319, .drain = 150, .read_latency = 78.6, .copy_latency = 609,
            .thin_latency = 500, .load_latency = 467, .packed_latency = 571, .queueing = 0.573,
            .tile_busy = 324, .tile_latency = 586, .split_start = 641, .ordered_start = 244,
            .first_fetch = 0.956, .prologue_fetch = 0.123, .prologue_load = 23,
            .direct_store = 11.8, .cshuffle_store = 3.41, .tma_store = 5, .sector_store = 9,
            .store_access = 0.126, .narrow_store = 0.172, .subtile = 55.7, .late_strip = 400,
            .lds_store = 323, .wave_sum = 216, .wave_partial = 12.7, .epilogue = 13,
            .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05, .launch = 5610,
            .round = 53.7, .last_store = 0.955, .cluster_start = 50, .pingpong_start = 350,
            .crowding = 1200, .cluster_crowding = 150, .unhidden = 0.35, .idle_gain = 0.0432,
            .memory = 0.805, .short_rows = 0.0232, .memory_write = 0.55, .narrow_write = 0.178,
            .refetch_a = 0.0314, .refetch_b = 0.141, .unshared = 0.338, .realign = 4000,
            .separate_partial = 11.1, .ordered_partial = 10.5, .cluster_partial = 3.7,
            .separate_latency = 4230, .ordered_latency = 2180, .cluster_latency = 300,
            .partial_sum = 109,
        },
    },
};

/* These are adapted from those that are fitted to 3582 times of gfx942, modelled by cksim. */
static const TargetRates rdna = {
    "rdna", {
        [LOOP_MULTISTAGE] = {
            .matrix = 1, .vector = 1, .issue = 2, .mma_issue = 1, .lds_read = 0.991,
            .sparse_read = 0.823, .lds_write = 0.861, .lds_path = 0.5, .l1 = 1.14, .scale_load = 11,
            .l2 = 0.654, .l2_thin = 0.697, .split = 0.0283, .received = 0.32, .cluster_n = 0.08,
            .repeated = 0.332, .scale_miss = 0.347, .group_miss = 0.812, .l2_shared = 0.6,
            .ragged = 0.02, .ragged_rows = 64, .straddling = 0.386, .contention = 0.259,
            .exposed_vector = 1, .exposed_lds = 0.202, .exposed_l2 = 0.0536, .serial = 1,
            .serial_memory = 0.0874, .exposed_write = 0.87, .unpinned = 0.171, .barrier_busy = 7.36,
            .barrier = 33.7, .wave_barrier = 86.4, .wave_lds = 0.111, .wave_fetch = 0.116,
            .wave_scale = 12.6, .interference = 0.0933, .uncovered = 0.196, .drain = 150,
            .read_latency = 74, .copy_latency = 1500, .thin_latency = 1800, .load_latency = 1000,
            .packed_latency = 1800, .queueing = 0.14, .tile_busy = 700, .tile_latency = 485,
            .split_start = 823, .ordered_start = 222, .first_fetch = 0.392, .prologue_fetch = 0.1,
            .prologue_load = 6, .direct_store = 9.83, .cshuffle_store = 3, .tma_store = 5,
            .sector_store = 9, .store_access = 0.13, .narrow_store = 0.138, .subtile = 98.5,
            .late_strip = 400, .lds_store = 418, .wave_sum = 199, .wave_partial = 5, .epilogue = 3,
            .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05, .launch = 6500,
            .round = 52.2, .last_store = 0.92, .cluster_start = 50, .pingpong_start = 350,
            .crowding = 1200, .cluster_crowding = 150, .unhidden = 0.125, .idle_gain = 0.256,
            .memory = 0.999, .short_rows = 0.0342, .memory_write = 0.458, .narrow_write = 0.16,
            .refetch_a = 0.0505, .refetch_b = 0.0857, .unshared = 0.312, .realign = 4000,
            .separate_partial = 5.52, .ordered_partial = 9.8, .cluster_partial = 3.7,
            .separate_latency = 6500, .ordered_latency = 6070, .cluster_latency = 300,
            .partial_sum = 270,
        },
    },
};

/* These are fitted to 9348 times of sm_90a, measured on NVIDIA H100 80GB HBM3. */
static const TargetRates sm_90a = {
    "sm_90a", {
        [LOOP_MULTISTAGE] = {
            .matrix = 1.09, .vector = 1.02, .issue = 3.61, .mma_issue = 7.42, .lds_read = 0.84,
            .sparse_read = 1, .lds_write = 0.841, .lds_path = 0.5, .l1 = 1.52, .scale_load = 8,
            .l2 = 0.575, .l2_thin = 0.525, .split = 0.0488, .received = 0.32, .cluster_n = 0.08,
            .repeated = 0.3, .scale_miss = 0.298, .group_miss = 0.3, .l2_shared = 0.6,
            .ragged = 0.02, .ragged_rows = 64, .straddling = 0.25, .contention = 0.0744,
            .exposed_vector = 0.256, .exposed_lds = 0.145, .exposed_l2 = 0.0859, .serial = 0.51,
            .serial_memory = 0.504, .exposed_write = 1, .unpinned = 0.0097, .barrier_busy = 25.4,
            .barrier = 29.3, .wave_barrier = 40.6, .wave_lds = 0.0983, .wave_fetch = 0.0522,
            .wave_scale = 9.98, .interference = 0.098, .uncovered = 0.25, .drain = 150,
            .read_latency = 30.8, .copy_latency = 953, .thin_latency = 999, .load_latency = 904,
            .packed_latency = 1000, .queueing = 0.523, .tile_busy = 186, .tile_latency = 2310,
            .split_start = 102, .ordered_start = 101, .first_fetch = 0.541, .prologue_fetch = 0.102,
            .prologue_load = 11.5, .direct_store = 7.82, .cshuffle_store = 4.47, .tma_store = 5,
            .sector_store = 9, .store_access = 0.14, .narrow_store = 0.308, .subtile = 117,
            .late_strip = 400, .lds_store = 218, .wave_sum = 100, .wave_partial = 4.08,
            .epilogue = 8.04, .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05,
            .launch = 1980, .round = 50.4, .last_store = 0.977, .cluster_start = 50,
            .pingpong_start = 350, .crowding = 873, .cluster_crowding = 142, .unhidden = 0.208,
            .idle_gain = 0.0915, .memory = 1.03, .short_rows = 0.0326, .memory_write = 0.503,
            .narrow_write = 0.1, .refetch_a = 0.0776, .refetch_b = 0.0944, .unshared = 0.5,
            .realign = 4000, .separate_partial = 6.95, .ordered_partial = 5.1,
            .cluster_partial = 3.7, .separate_latency = 1090, .ordered_latency = 3920,
            .cluster_latency = 300, .partial_sum = 20,
        },
        [LOOP_SPECIALISED] = {
            .matrix = 0.959, .vector = 1.99, .issue = 0.983, .mma_issue = 19, .lds_read = 0.791,
            .sparse_read = 2.43, .lds_write = 0.198, .lds_path = 0.5, .l1 = 1, .scale_load = 2.48,
            .l2 = 0.638, .l2_thin = 0.671, .split = 0.0638, .received = 0.187, .cluster_n = 0.145,
            .repeated = 0.3, .scale_miss = 0.288, .group_miss = 0.1, .l2_shared = 0.843,
            .ragged = 0.35, .ragged_rows = 64, .straddling = 0.32, .contention = 0.0524,
            .exposed_vector = 0.0707, .exposed_lds = 0.0415, .exposed_l2 = 0.0167, .serial = 0.1,
            .serial_memory = 0.0994, .exposed_write = 1, .unpinned = 0.0113, .barrier_busy = 4.74,
            .barrier = 11.3, .wave_barrier = 4.96, .wave_lds = 0.02, .wave_fetch = 0.00953,
            .wave_scale = 6.41, .interference = 0.308, .uncovered = 0.0495, .drain = 85.9,
            .read_latency = 30, .copy_latency = 2070, .thin_latency = 1810, .load_latency = 184,
            .packed_latency = 1600, .queueing = 0.337, .tile_busy = 253, .tile_latency = 448,
            .split_start = 57.4, .ordered_start = 49.7, .first_fetch = 0.0482,
            .prologue_fetch = 0.0228, .prologue_load = 10, .direct_store = 7.12,
            .cshuffle_store = 5.52, .tma_store = 3.51, .sector_store = 6.79, .store_access = 0.328,
            .narrow_store = 0.198, .subtile = 43.6, .late_strip = 444, .lds_store = 46.5,
            .wave_sum = 100, .wave_partial = 4, .epilogue = 4.92, .deferred = 0.762,
            .drifting = 0.805, .pingpong_exposed = 0.0782, .launch = 4630, .round = 2330,
            .last_store = 3.4, .cluster_start = 49.9, .pingpong_start = 247, .crowding = 267,
            .cluster_crowding = 91.7, .unhidden = 0.121, .idle_gain = 0.135, .memory = 0.963,
            .short_rows = 0.0552, .memory_write = 0.746, .narrow_write = 0.107, .refetch_a = 0.034,
            .refetch_b = 0.161, .unshared = 0.396, .realign = 3920, .separate_partial = 6.3,
            .ordered_partial = 6.63, .cluster_partial = 2.64, .separate_latency = 961,
            .ordered_latency = 4100, .cluster_latency = 1310, .partial_sum = 20,
        },
    },
};

const TargetRates *const target_rates[] = {
    &gfx942, /* gfx908 */
    &gfx942, /* gfx90a */
    &gfx942, /* gfx942 */
    &gfx950, /* gfx950 */
    &rdna, /* gfx1100 */
    &rdna, /* gfx1101 */
    &rdna, /* gfx1102 */
    &rdna, /* gfx1103 */
    &rdna, /* gfx1150 */
    &rdna, /* gfx1151 */
    &rdna, /* gfx1152 */
    &rdna, /* gfx1153 */
    &rdna, /* gfx1200 */
    &rdna, /* gfx1201 */
    &sm_90a, /* sm_80 */
    &sm_90a, /* sm_90a */
};
/* clang-format on */
