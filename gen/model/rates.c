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
            .cluster_n = 0.08, .group_cluster = 0.08, .repeated = 0.332, .scale_miss = 0.347,
            .group_miss = 0.812, .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64,
            .straddling = 0.386, .contention = 0.259, .exposed_vector = 0.189, .exposed_lds = 0.202,
            .exposed_l2 = 0.0536, .serial = 0.114, .serial_memory = 0.0874, .exposed_write = 0.87,
            .unpinned = 0.171, .barrier_busy = 7.36, .barrier = 33.7, .wave_barrier = 86.4,
            .wave_lds = 0.111, .wave_fetch = 0.116, .wave_scale = 12.6, .interference = 0.0933,
            .uncovered = 0.196, .drain = 150, .read_latency = 74, .copy_latency = 901,
            .thin_latency = 586, .load_latency = 607, .packed_latency = 538, .queueing = 0.14,
            .tile_busy = 700, .tile_latency = 485, .split_start = 823, .ordered_start = 222,
            .group_start = 0.1, .first_fetch = 0.392, .prologue_fetch = 0.1, .prologue_load = 24.4,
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
            .cluster_n = 0.08, .group_cluster = 0.08, .repeated = 0.3, .scale_miss = 0.963,
            .group_miss = 1.49, .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64,
            .straddling = 0.329, .contention = 0.0411, .exposed_vector = 0.106,
            .exposed_lds = 0.119, .exposed_l2 = 0.0649, .serial = 0.164, .serial_memory = 0.076,
            .exposed_write = 0.372, .unpinned = 0.0958, .barrier_busy = 10.3, .barrier = 16.2,
            .wave_barrier = 37.6, .wave_lds = 0.124, .wave_fetch = 0.129, .wave_scale = 38.1,
            .interference = 0.0727, .uncovered = 0.319, .drain = 150, .read_latency = 78.6,
            .copy_latency = 609, .thin_latency = 500, .load_latency = 467, .packed_latency = 571,
            .queueing = 0.573, .tile_busy = 324, .tile_latency = 586, .split_start = 641,
            .ordered_start = 244, .group_start = 0.1, .first_fetch = 0.956, .prologue_fetch = 0.123,
            .prologue_load = 23, .direct_store = 11.8, .cshuffle_store = 3.41, .tma_store = 5,
            .sector_store = 9, .store_access = 0.126, .narrow_store = 0.172, .subtile = 55.7,
            .late_strip = 400, .lds_store = 323, .wave_sum = 216, .wave_partial = 12.7,
            .epilogue = 13, .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05,
            .launch = 5610, .round = 53.7, .last_store = 0.955, .cluster_start = 50,
            .pingpong_start = 350, .crowding = 1200, .cluster_crowding = 150, .unhidden = 0.35,
            .idle_gain = 0.0432, .memory = 0.805, .short_rows = 0.0232, .memory_write = 0.55,
            .narrow_write = 0.178, .refetch_a = 0.0314, .refetch_b = 0.141, .unshared = 0.338,
            .realign = 4000, .separate_partial = 11.1, .ordered_partial = 10.5,
            .cluster_partial = 3.7, .separate_latency = 4230, .ordered_latency = 2180,
            .cluster_latency = 300, .partial_sum = 109,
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
            .group_cluster = 0.08, .repeated = 0.332, .scale_miss = 0.347, .group_miss = 0.812,
            .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64, .straddling = 0.386,
            .contention = 0.259, .exposed_vector = 1, .exposed_lds = 0.202, .exposed_l2 = 0.0536,
            .serial = 1, .serial_memory = 0.0874, .exposed_write = 0.87, .unpinned = 0.171,
            .barrier_busy = 7.36, .barrier = 33.7, .wave_barrier = 86.4, .wave_lds = 0.111,
            .wave_fetch = 0.116, .wave_scale = 12.6, .interference = 0.0933, .uncovered = 0.196,
            .drain = 150, .read_latency = 74, .copy_latency = 1500, .thin_latency = 1800,
            .load_latency = 1000, .packed_latency = 1800, .queueing = 0.14, .tile_busy = 700,
            .tile_latency = 485, .split_start = 823, .ordered_start = 222, .group_start = 0.1,
            .first_fetch = 0.392, .prologue_fetch = 0.1, .prologue_load = 6, .direct_store = 9.83,
            .cshuffle_store = 3, .tma_store = 5, .sector_store = 9, .store_access = 0.13,
            .narrow_store = 0.138, .subtile = 98.5, .late_strip = 400, .lds_store = 418,
            .wave_sum = 199, .wave_partial = 5, .epilogue = 3, .deferred = 0.3, .drifting = 0.8,
            .pingpong_exposed = 0.05, .launch = 6500, .round = 52.2, .last_store = 0.92,
            .cluster_start = 50, .pingpong_start = 350, .crowding = 1200, .cluster_crowding = 150,
            .unhidden = 0.125, .idle_gain = 0.256, .memory = 0.999, .short_rows = 0.0342,
            .memory_write = 0.458, .narrow_write = 0.16, .refetch_a = 0.0505, .refetch_b = 0.0857,
            .unshared = 0.312, .realign = 4000, .separate_partial = 5.52, .ordered_partial = 9.8,
            .cluster_partial = 3.7, .separate_latency = 6500, .ordered_latency = 6070,
            .cluster_latency = 300, .partial_sum = 270,
        },
    },
};

/* These are fitted to 15083 times of sm_90a, measured on NVIDIA H100 80GB HBM3. */
static const TargetRates sm_90a = {
    "sm_90a", {
        [LOOP_MULTISTAGE] = {
            .matrix = 1.09, .vector = 2.02, .issue = 2, .mma_issue = 7.35, .lds_read = 0.806,
            .sparse_read = 1, .lds_write = 0.672, .lds_path = 0.5, .l1 = 1.32, .scale_load = 8.19,
            .l2 = 0.569, .l2_thin = 0.477, .split = 0.0472, .received = 0.32, .cluster_n = 0.08,
            .group_cluster = 0.08, .repeated = 0.3, .scale_miss = 0.298, .group_miss = 0.299,
            .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64, .straddling = 0.25,
            .contention = 0.0852, .exposed_vector = 0.235, .exposed_lds = 0.133,
            .exposed_l2 = 0.0815, .serial = 0.495, .serial_memory = 0.502, .exposed_write = 1,
            .unpinned = 0.00916, .barrier_busy = 25.4, .barrier = 27.8, .wave_barrier = 37,
            .wave_lds = 0.095, .wave_fetch = 0.048, .wave_scale = 9.7, .interference = 0.0988,
            .uncovered = 0.275, .drain = 150, .read_latency = 29.4, .copy_latency = 921,
            .thin_latency = 1420, .load_latency = 735, .packed_latency = 995, .queueing = 0.45,
            .tile_busy = 191, .tile_latency = 1840, .split_start = 102, .ordered_start = 101,
            .group_start = 0.1, .first_fetch = 0.528, .prologue_fetch = 0.101,
            .prologue_load = 10.4, .direct_store = 8.04, .cshuffle_store = 4.42, .tma_store = 5,
            .sector_store = 9, .store_access = 0.141, .narrow_store = 0.301, .subtile = 103,
            .late_strip = 400, .lds_store = 206, .wave_sum = 101, .wave_partial = 4.13,
            .epilogue = 7.99, .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05,
            .launch = 4900, .round = 51, .last_store = 0.988, .cluster_start = 50,
            .pingpong_start = 350, .crowding = 885, .cluster_crowding = 143, .unhidden = 0.182,
            .idle_gain = 0.101, .memory = 1.04, .short_rows = 0.0353, .memory_write = 0.498,
            .narrow_write = 0.0999, .refetch_a = 0.0858, .refetch_b = 0.0955, .unshared = 0.5,
            .realign = 4000, .separate_partial = 4.71, .ordered_partial = 4.77,
            .cluster_partial = 3.7, .separate_latency = 1470, .ordered_latency = 3700,
            .cluster_latency = 300, .partial_sum = 20,
        },
        [LOOP_SPECIALISED] = {
            .matrix = 0.913, .vector = 1.77, .issue = 2.37, .mma_issue = 14.6, .lds_read = 0.684,
            .sparse_read = 2.31, .lds_write = 0.217, .lds_path = 0.5, .l1 = 2.06,
            .scale_load = 2.52, .l2 = 0.519, .l2_thin = 0.471, .split = 0.185, .received = 0.267,
            .cluster_n = 0.149, .group_cluster = 0.0883, .repeated = 0.3, .scale_miss = 0.0771,
            .group_miss = 0.104, .l2_shared = 0.593, .ragged = 0.317, .ragged_rows = 64,
            .straddling = 0.334, .contention = 0.0502, .exposed_vector = 0.356,
            .exposed_lds = 0.0445, .exposed_l2 = 0.00966, .serial = 0.618, .serial_memory = 0.102,
            .exposed_write = 1, .unpinned = 0.0066, .barrier_busy = 5.03, .barrier = 14.2,
            .wave_barrier = 6.39, .wave_lds = 0.027, .wave_fetch = 0.0123, .wave_scale = 11.4,
            .interference = 0.319, .uncovered = 0.0491, .drain = 106, .read_latency = 64.8,
            .copy_latency = 1850, .thin_latency = 1660, .load_latency = 104, .packed_latency = 1600,
            .queueing = 0.646, .tile_busy = 251, .tile_latency = 368, .split_start = 51.4,
            .ordered_start = 57, .group_start = 1370, .first_fetch = 0.0487,
            .prologue_fetch = 0.0241, .prologue_load = 10, .direct_store = 6.92,
            .cshuffle_store = 3.77, .tma_store = 3.67, .sector_store = 8.37, .store_access = 0.261,
            .narrow_store = 0.235, .subtile = 96.9, .late_strip = 400, .lds_store = 44.3,
            .wave_sum = 100, .wave_partial = 4, .epilogue = 5.88, .deferred = 0.967,
            .drifting = 0.972, .pingpong_exposed = 0.0871, .launch = 4910, .round = 1280,
            .last_store = 3.23, .cluster_start = 47.2, .pingpong_start = 173, .crowding = 232,
            .cluster_crowding = 80.1, .unhidden = 0.176, .idle_gain = 0.132, .memory = 0.928,
            .short_rows = 0.0473, .memory_write = 0.94, .narrow_write = 0.122, .refetch_a = 0.0227,
            .refetch_b = 0.177, .unshared = 0.366, .realign = 3920, .separate_partial = 5.21,
            .ordered_partial = 7.56, .cluster_partial = 1.78, .separate_latency = 512,
            .ordered_latency = 4260, .cluster_latency = 1090, .partial_sum = 20,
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
