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

/* These are fitted to 15083 times of sm_90a, measured on NVIDIA H100 80GB HBM3. */
static const TargetRates sm_90a = {
    "sm_90a", {
        [LOOP_MULTISTAGE] = {
            .matrix = 1.09, .vector = 1.84, .issue = 1.85, .mma_issue = 7.53, .lds_read = 0.826,
            .sparse_read = 1, .lds_write = 0.667, .lds_path = 0.5, .l1 = 1.35, .gather = 4,
            .scale_load = 8.2, .l2 = 0.571, .l2_thin = 0.483, .split = 0.0485, .received = 0.32,
            .cluster_n = 0.08, .group_cluster = 0.08, .repeated = 0.3, .scale_miss = 0.296,
            .group_miss = 0.293, .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64,
            .straddling = 0.25, .contention = 0.0819, .exposed_vector = 0.228, .exposed_lds = 0.127,
            .exposed_l2 = 0.0859, .serial = 0.498, .serial_memory = 0.502, .exposed_write = 1,
            .unpinned = 0.00891, .barrier_busy = 25.3, .barrier = 28, .wave_barrier = 40.1,
            .wave_lds = 0.0909, .wave_fetch = 0.0502, .wave_scale = 9.65, .interference = 0.0887,
            .uncovered = 0.279, .drain = 150, .read_latency = 29.8, .copy_latency = 870,
            .thin_latency = 1410, .load_latency = 693, .packed_latency = 999, .queueing = 0.499,
            .tile_busy = 196, .tile_latency = 1750, .split_start = 101, .ordered_start = 101,
            .stream_start = 0.1, .group_start = 0.1, .first_fetch = 0.523, .prologue_fetch = 0.101,
            .prologue_load = 10.4, .direct_store = 8.25, .cshuffle_store = 4.48, .tma_store = 5,
            .sector_store = 9, .store_access = 0.143, .narrow_store = 0.303, .subtile = 104,
            .late_strip = 400, .lds_store = 207, .wave_sum = 101, .wave_partial = 4.12,
            .epilogue = 7.99, .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05,
            .launch = 4970, .round = 50.9, .last_store = 0.989, .cluster_start = 50,
            .pingpong_start = 350, .crowding = 887, .cluster_crowding = 143, .unhidden = 0.179,
            .idle_gain = 0.101, .memory = 1.03, .short_rows = 0.035, .memory_write = 0.499,
            .narrow_write = 0.0999, .refetch_a = 0.0871, .refetch_b = 0.0954, .unshared = 0.5,
            .realign = 4000, .separate_partial = 4.83, .ordered_partial = 4.77,
            .cluster_partial = 3.7, .separate_latency = 1550, .ordered_latency = 3710,
            .cluster_latency = 300, .partial_sum = 20,
        },
        [LOOP_SPECIALISED] = {
            .matrix = 0.824, .vector = 1.45, .issue = 1.98, .mma_issue = 13.8, .lds_read = 0.641,
            .sparse_read = 1.85, .lds_write = 0.173, .lds_path = 0.5, .l1 = 1.7, .gather = 3.12,
            .scale_load = 2.53, .l2 = 0.57, .l2_thin = 0.468, .split = 0.0986, .received = 0.165,
            .cluster_n = 0.109, .group_cluster = 0.119, .repeated = 0.3, .scale_miss = 0.083,
            .group_miss = 0.101, .l2_shared = 0.558, .ragged = 0.41, .ragged_rows = 64,
            .straddling = 0.267, .contention = 0.0244, .exposed_vector = 0.353,
            .exposed_lds = 0.235, .exposed_l2 = 0.0125, .serial = 1.16, .serial_memory = 0.107,
            .exposed_write = 1, .unpinned = 0.00653, .barrier_busy = 3.91, .barrier = 11.6,
            .wave_barrier = 4.15, .wave_lds = 0.0197, .wave_fetch = 0.0104, .wave_scale = 8.79,
            .interference = 0.568, .uncovered = 0.0498, .drain = 107, .read_latency = 47.5,
            .copy_latency = 1880, .thin_latency = 1590, .load_latency = 108, .packed_latency = 1600,
            .queueing = 0.604, .tile_busy = 362, .tile_latency = 419, .split_start = 50.8,
            .ordered_start = 51.5, .stream_start = 579, .group_start = 1160, .first_fetch = 0.0538,
            .prologue_fetch = 0.0295, .prologue_load = 10, .direct_store = 8.17,
            .cshuffle_store = 3.64, .tma_store = 3.76, .sector_store = 8.89, .store_access = 0.28,
            .narrow_store = 0.209, .subtile = 69.7, .late_strip = 400, .lds_store = 52.5,
            .wave_sum = 100, .wave_partial = 4, .epilogue = 6.09, .deferred = 0.9,
            .drifting = 0.994, .pingpong_exposed = 0.128, .launch = 4950, .round = 1240,
            .last_store = 3.23, .cluster_start = 49, .pingpong_start = 166, .crowding = 231,
            .cluster_crowding = 85.7, .unhidden = 0.186, .idle_gain = 0.0965, .memory = 0.923,
            .short_rows = 0.045, .memory_write = 0.9, .narrow_write = 0.121, .refetch_a = 0.0241,
            .refetch_b = 0.188, .unshared = 0.371, .realign = 3920, .separate_partial = 4.75,
            .ordered_partial = 7.53, .cluster_partial = 1.85, .separate_latency = 453,
            .ordered_latency = 3800, .cluster_latency = 1090, .partial_sum = 102,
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
