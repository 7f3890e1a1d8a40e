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

/* These are fitted to 9958 times of sm_90a, measured on NVIDIA H100 80GB HBM3. */
static const TargetRates sm_90a = {
    "sm_90a", {
        [LOOP_MULTISTAGE] = {
            .matrix = 1.09, .vector = 1.16, .issue = 4.44, .mma_issue = 6.62, .lds_read = 0.793,
            .sparse_read = 1, .lds_write = 0.931, .lds_path = 0.5, .l1 = 1.59, .scale_load = 8,
            .l2 = 0.539, .l2_thin = 0.561, .split = 0.0482, .received = 0.32, .cluster_n = 0.08,
            .group_cluster = 0.08, .repeated = 0.3, .scale_miss = 0.292, .group_miss = 0.309,
            .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64, .straddling = 0.25,
            .contention = 0.0859, .exposed_vector = 0.289, .exposed_lds = 0.147,
            .exposed_l2 = 0.095, .serial = 0.476, .serial_memory = 0.48, .exposed_write = 1,
            .unpinned = 0.0105, .barrier_busy = 24.9, .barrier = 28.9, .wave_barrier = 32.3,
            .wave_lds = 0.106, .wave_fetch = 0.0464, .wave_scale = 10.2, .interference = 0.117,
            .uncovered = 0.254, .drain = 150, .read_latency = 28.9, .copy_latency = 1060,
            .thin_latency = 1060, .load_latency = 1050, .packed_latency = 1000, .queueing = 0.525,
            .tile_busy = 186, .tile_latency = 2470, .split_start = 104, .ordered_start = 102,
            .group_start = 0.1, .first_fetch = 0.573, .prologue_fetch = 0.104,
            .prologue_load = 11.3, .direct_store = 8.12, .cshuffle_store = 4.42, .tma_store = 5,
            .sector_store = 9, .store_access = 0.145, .narrow_store = 0.313, .subtile = 110,
            .late_strip = 400, .lds_store = 213, .wave_sum = 98.8, .wave_partial = 4.02,
            .epilogue = 8.02, .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05,
            .launch = 1860, .round = 50.1, .last_store = 0.983, .cluster_start = 50,
            .pingpong_start = 350, .crowding = 928, .cluster_crowding = 144, .unhidden = 0.173,
            .idle_gain = 0.089, .memory = 1.05, .short_rows = 0.0329, .memory_write = 0.503,
            .narrow_write = 0.1, .refetch_a = 0.0818, .refetch_b = 0.0966, .unshared = 0.5,
            .realign = 4000, .separate_partial = 7.75, .ordered_partial = 5.4,
            .cluster_partial = 3.7, .separate_latency = 1090, .ordered_latency = 4090,
            .cluster_latency = 300, .partial_sum = 20,
        },
        [LOOP_SPECIALISED] = {
            .matrix = 0.95, .vector = 2.66, .issue = 2.04, .mma_issue = 18.5, .lds_read = 0.622,
            .sparse_read = 2.57, .lds_write = 0.32, .lds_path = 0.5, .l1 = 0.937, .scale_load = 3.3,
            .l2 = 0.61, .l2_thin = 0.654, .split = 0.0893, .received = 0.218, .cluster_n = 0.134,
            .group_cluster = 0.08, .repeated = 0.3, .scale_miss = 0.155, .group_miss = 0.0981,
            .l2_shared = 0.846, .ragged = 0.35, .ragged_rows = 64, .straddling = 0.298,
            .contention = 0.0709, .exposed_vector = 0.0528, .exposed_lds = 0.0343,
            .exposed_l2 = 0.0114, .serial = 0.106, .serial_memory = 0.104, .exposed_write = 1,
            .unpinned = 0.0198, .barrier_busy = 5.01, .barrier = 19.9, .wave_barrier = 5.12,
            .wave_lds = 0.0145, .wave_fetch = 0.00777, .wave_scale = 10.6, .interference = 0.15,
            .uncovered = 0.0499, .drain = 93, .read_latency = 35.4, .copy_latency = 2030,
            .thin_latency = 1860, .load_latency = 163, .packed_latency = 1600, .queueing = 0.367,
            .tile_busy = 252, .tile_latency = 354, .split_start = 55.5, .ordered_start = 50.7,
            .group_start = 800, .first_fetch = 0.0452, .prologue_fetch = 0.0236,
            .prologue_load = 10, .direct_store = 7.36, .cshuffle_store = 6.24, .tma_store = 4.14,
            .sector_store = 6.97, .store_access = 0.291, .narrow_store = 0.212, .subtile = 51.8,
            .late_strip = 421, .lds_store = 50.4, .wave_sum = 100, .wave_partial = 4,
            .epilogue = 4.87, .deferred = 0.786, .drifting = 0.785, .pingpong_exposed = 0.0677,
            .launch = 5270, .round = 1690, .last_store = 3.86, .cluster_start = 54.9,
            .pingpong_start = 214, .crowding = 227, .cluster_crowding = 69.1, .unhidden = 0.102,
            .idle_gain = 0.133, .memory = 0.991, .short_rows = 0.0461, .memory_write = 0.722,
            .narrow_write = 0.107, .refetch_a = 0.0306, .refetch_b = 0.16, .unshared = 0.4,
            .realign = 3920, .separate_partial = 6.54, .ordered_partial = 6.7,
            .cluster_partial = 2.59, .separate_latency = 764, .ordered_latency = 4210,
            .cluster_latency = 1220, .partial_sum = 20,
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
