/* `ckfit fit` wrote this file from the timings in fitter/. Do not edit it. */
#include "model/rates.h"

/* clang-format off */
/* These are fitted to 3582 times of gfx942, modelled by cksim. */
static const TargetRates gfx942 = {
    "gfx942", {
        [LOOP_MULTISTAGE] = {
            .matrix = 0.923, .vector = 5.14, .issue = 7.47, .mma_issue = 3.1, .lds_read = 0.991,
            .sparse_read = 0.823, .lds_write = 0.861, .lds_path = 1.49, .l1 = 1.14, .gather = 4,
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
            .stream_start = 0.1, .group_start = 0.1, .first_fetch = 0.392, .prologue_fetch = 0.1,
            .prologue_load = 24.4, .direct_store = 9.83, .cshuffle_store = 3, .tma_store = 5,
            .sector_store = 9, .store_access = 0.13, .narrow_store = 0.138, .subtile = 98.5,
            .late_strip = 400, .lds_store = 418, .wave_sum = 199, .wave_partial = 19.9,
            .epilogue = 11.8, .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05,
            .launch = 3870, .round = 52.2, .last_store = 0.92, .cluster_start = 50,
            .pingpong_start = 350, .crowding = 1200, .cluster_crowding = 150, .unhidden = 0.125,
            .idle_gain = 0.256, .memory = 0.999, .short_rows = 0.0342, .memory_write = 0.458,
            .narrow_write = 0.16, .refetch_a = 0.0505, .refetch_b = 0.0857, .unshared = 0.312,
            .realign = 4000, .separate_partial = 5.52, .ordered_partial = 9.8,
            .cluster_partial = 3.7, .separate_latency = 3690, .ordered_latency = 6070,
            .cluster_latency = 300, .partial_sum = 270,
        },
    },
};

/* These are fitted to 3781 times of gfx950, modelled by cksim. */
static const TargetRates gfx950 = {
    "gfx950", {
        [LOOP_MULTISTAGE] = {
            .matrix = 0.909, .vector = 5.03, .issue = 6.64, .mma_issue = 4.65, .lds_read = 0.936,
            .sparse_read = 0.856, .lds_write = 1.71, .lds_path = 2.4, .l1 = 1.48, .gather = 4,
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
            .ordered_start = 244, .stream_start = 0.1, .group_start = 0.1, .first_fetch = 0.956,
            .prologue_fetch = 0.123, .prologue_load = 23, .direct_store = 11.8,
            .cshuffle_store = 3.41, .tma_store = 5, .sector_store = 9, .store_access = 0.126,
            .narrow_store = 0.172, .subtile = 55.7, .late_strip = 400, .lds_store = 323,
            .wave_sum = 216, .wave_partial = 12.7, .epilogue = 13, .deferred = 0.3, .drifting = 0.8,
            .pingpong_exposed = 0.05, .launch = 5610, .round = 53.7, .last_store = 0.955,
            .cluster_start = 50, .pingpong_start = 350, .crowding = 1200, .cluster_crowding = 150,
            .unhidden = 0.35, .idle_gain = 0.0432, .memory = 0.805, .short_rows = 0.0232,
            .memory_write = 0.55, .narrow_write = 0.178, .refetch_a = 0.0314, .refetch_b = 0.141,
            .unshared = 0.338, .realign = 4000, .separate_partial = 11.1, .ordered_partial = 10.5,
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
            .sparse_read = 0.823, .lds_write = 0.861, .lds_path = 0.5, .l1 = 1.14, .gather = 4,
            .scale_load = 11, .l2 = 0.654, .l2_thin = 0.697, .split = 0.0283, .received = 0.32,
            .cluster_n = 0.08, .group_cluster = 0.08, .repeated = 0.332, .scale_miss = 0.347,
            .group_miss = 0.812, .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64,
            .straddling = 0.386, .contention = 0.259, .exposed_vector = 1, .exposed_lds = 0.202,
            .exposed_l2 = 0.0536, .serial = 1, .serial_memory = 0.0874, .exposed_write = 0.87,
            .unpinned = 0.171, .barrier_busy = 7.36, .barrier = 33.7, .wave_barrier = 86.4,
            .wave_lds = 0.111, .wave_fetch = 0.116, .wave_scale = 12.6, .interference = 0.0933,
            .uncovered = 0.196, .drain = 150, .read_latency = 74, .copy_latency = 1500,
            .thin_latency = 1800, .load_latency = 1000, .packed_latency = 1800, .queueing = 0.14,
            .tile_busy = 700, .tile_latency = 485, .split_start = 823, .ordered_start = 222,
            .stream_start = 0.1, .group_start = 0.1, .first_fetch = 0.392, .prologue_fetch = 0.1,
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

/* These are fitted to 16365 times of sm_90a, measured on NVIDIA H100 80GB HBM3. */
static const TargetRates sm_90a = {
    "sm_90a", {
        [LOOP_MULTISTAGE] = {
            .matrix = 1.09, .vector = 1.62, .issue = 2.18, .mma_issue = 7.49, .lds_read = 0.775,
            .sparse_read = 1, .lds_write = 0.687, .lds_path = 0.5, .l1 = 1.37, .gather = 4,
            .scale_load = 8.12, .l2 = 0.569, .l2_thin = 0.489, .split = 0.0489, .received = 0.32,
            .cluster_n = 0.08, .group_cluster = 0.08, .repeated = 0.3, .scale_miss = 0.308,
            .group_miss = 0.289, .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64,
            .straddling = 0.25, .contention = 0.0815, .exposed_vector = 0.243, .exposed_lds = 0.134,
            .exposed_l2 = 0.0852, .serial = 0.508, .serial_memory = 0.503, .exposed_write = 1,
            .unpinned = 0.00981, .barrier_busy = 24.8, .barrier = 30.3, .wave_barrier = 40.3,
            .wave_lds = 0.1, .wave_fetch = 0.0506, .wave_scale = 9.89, .interference = 0.0978,
            .uncovered = 0.269, .drain = 150, .read_latency = 30.2, .copy_latency = 959,
            .thin_latency = 1320, .load_latency = 886, .packed_latency = 989, .queueing = 0.538,
            .tile_busy = 189, .tile_latency = 2430, .split_start = 101, .ordered_start = 101,
            .stream_start = 0.1, .group_start = 0.1, .first_fetch = 0.539, .prologue_fetch = 0.102,
            .prologue_load = 10.6, .direct_store = 13.3, .cshuffle_store = 4.07, .tma_store = 5,
            .sector_store = 9, .store_access = 0.149, .narrow_store = 0.38, .subtile = 98.5,
            .late_strip = 400, .lds_store = 199, .wave_sum = 98.7, .wave_partial = 4.03,
            .epilogue = 8, .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05,
            .launch = 4200, .round = 50.9, .last_store = 0.988, .cluster_start = 50,
            .pingpong_start = 350, .crowding = 920, .cluster_crowding = 144, .unhidden = 0.214,
            .idle_gain = 0.105, .memory = 1.05, .short_rows = 0.0339, .memory_write = 0.493,
            .narrow_write = 0.0997, .refetch_a = 0.0861, .refetch_b = 0.095, .unshared = 0.5,
            .realign = 4000, .separate_partial = 4.7, .ordered_partial = 4.82,
            .cluster_partial = 3.7, .separate_latency = 1530, .ordered_latency = 3730,
            .cluster_latency = 300, .partial_sum = 20,
        },
        [LOOP_SPECIALISED] = {
            .matrix = 0.841, .vector = 1.1, .issue = 1.81, .mma_issue = 16.6, .lds_read = 0.552,
            .sparse_read = 2, .lds_write = 0.283, .lds_path = 0.5, .l1 = 1.63, .gather = 3.19,
            .scale_load = 2.23, .l2 = 0.578, .l2_thin = 0.461, .split = 0.0502, .received = 0.115,
            .cluster_n = 0.155, .group_cluster = 0.0699, .repeated = 0.3, .scale_miss = 0.0991,
            .group_miss = 0.0894, .l2_shared = 0.596, .ragged = 0.334, .ragged_rows = 64,
            .straddling = 0.249, .contention = 0.0457, .exposed_vector = 0.711,
            .exposed_lds = 0.202, .exposed_l2 = 0.0144, .serial = 1.1, .serial_memory = 0.0854,
            .exposed_write = 1, .unpinned = 0.0101, .barrier_busy = 7, .barrier = 8.9,
            .wave_barrier = 5.11, .wave_lds = 0.0202, .wave_fetch = 0.0103, .wave_scale = 14.6,
            .interference = 0.43, .uncovered = 0.05, .drain = 112, .read_latency = 82.8,
            .copy_latency = 1840, .thin_latency = 1870, .load_latency = 133, .packed_latency = 1600,
            .queueing = 0.52, .tile_busy = 301, .tile_latency = 301, .split_start = 56,
            .ordered_start = 53.8, .stream_start = 998, .group_start = 1650, .first_fetch = 0.0466,
            .prologue_fetch = 0.0259, .prologue_load = 10, .direct_store = 8.02,
            .cshuffle_store = 3.84, .tma_store = 4.14, .sector_store = 9.29, .store_access = 0.295,
            .narrow_store = 0.167, .subtile = 100, .late_strip = 451, .lds_store = 50.6,
            .wave_sum = 100, .wave_partial = 4, .epilogue = 6.58, .deferred = 0.976,
            .drifting = 0.704, .pingpong_exposed = 0.154, .launch = 4860, .round = 1410,
            .last_store = 4.02, .cluster_start = 39.3, .pingpong_start = 164, .crowding = 236,
            .cluster_crowding = 81.1, .unhidden = 0.156, .idle_gain = 0.124, .memory = 0.929,
            .short_rows = 0.0528, .memory_write = 0.616, .narrow_write = 0.107, .refetch_a = 0.0253,
            .refetch_b = 0.193, .unshared = 0.363, .realign = 3960, .separate_partial = 5.33,
            .ordered_partial = 6.8, .cluster_partial = 1.74, .separate_latency = 398,
            .ordered_latency = 3490, .cluster_latency = 1210, .partial_sum = 107,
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
