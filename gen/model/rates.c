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

/* These are fitted to 13079 times of sm_90a, measured on NVIDIA H100 80GB HBM3. */
static const TargetRates sm_90a = {
    "sm_90a", {
        [LOOP_MULTISTAGE] = {
            .matrix = 1.09, .vector = 2.02, .issue = 2.35, .mma_issue = 7.42, .lds_read = 0.763,
            .sparse_read = 1, .lds_write = 0.763, .lds_path = 0.5, .l1 = 1.4, .scale_load = 8.18,
            .l2 = 0.588, .l2_thin = 0.698, .split = 0.0477, .received = 0.32, .cluster_n = 0.08,
            .group_cluster = 0.08, .repeated = 0.3, .scale_miss = 0.305, .group_miss = 0.322,
            .l2_shared = 0.6, .ragged = 0.02, .ragged_rows = 64, .straddling = 0.25,
            .contention = 0.0838, .exposed_vector = 0.246, .exposed_lds = 0.134,
            .exposed_l2 = 0.0916, .serial = 0.496, .serial_memory = 0.487, .exposed_write = 1,
            .unpinned = 0.00964, .barrier_busy = 26.5, .barrier = 30.3, .wave_barrier = 39.3,
            .wave_lds = 0.104, .wave_fetch = 0.0497, .wave_scale = 9.89, .interference = 0.103,
            .uncovered = 0.255, .drain = 150, .read_latency = 30.2, .copy_latency = 980,
            .thin_latency = 1220, .load_latency = 854, .packed_latency = 1110, .queueing = 0.507,
            .tile_busy = 187, .tile_latency = 2840, .split_start = 101, .ordered_start = 101,
            .group_start = 0.1, .first_fetch = 0.59, .prologue_fetch = 0.103, .prologue_load = 10.6,
            .direct_store = 8.32, .cshuffle_store = 4.32, .tma_store = 5, .sector_store = 9,
            .store_access = 0.144, .narrow_store = 0.307, .subtile = 105, .late_strip = 400,
            .lds_store = 204, .wave_sum = 102, .wave_partial = 4.14, .epilogue = 8.01,
            .deferred = 0.3, .drifting = 0.8, .pingpong_exposed = 0.05, .launch = 3310,
            .round = 50.6, .last_store = 0.993, .cluster_start = 50, .pingpong_start = 350,
            .crowding = 1180, .cluster_crowding = 150, .unhidden = 0.158, .idle_gain = 0.0953,
            .memory = 1.04, .short_rows = 0.0348, .memory_write = 0.502, .narrow_write = 0.1,
            .refetch_a = 0.0959, .refetch_b = 0.0958, .unshared = 0.5, .realign = 4000,
            .separate_partial = 5.36, .ordered_partial = 5.04, .cluster_partial = 3.7,
            .separate_latency = 1750, .ordered_latency = 3920, .cluster_latency = 300,
            .partial_sum = 20,
        },
        [LOOP_SPECIALISED] = {
            .matrix = 0.917, .vector = 2.15, .issue = 2.28, .mma_issue = 15.8, .lds_read = 0.713,
            .sparse_read = 2.13, .lds_write = 0.218, .lds_path = 0.5, .l1 = 1.88,
            .scale_load = 2.84, .l2 = 0.447, .l2_thin = 0.432, .split = 0.257, .received = 0.228,
            .cluster_n = 0.226, .group_cluster = 0.0735, .repeated = 0.3, .scale_miss = 0.078,
            .group_miss = 0.107, .l2_shared = 0.541, .ragged = 0.336, .ragged_rows = 64,
            .straddling = 0.596, .contention = 0.0936, .exposed_vector = 0.211,
            .exposed_lds = 0.0531, .exposed_l2 = 0.00683, .serial = 0.463, .serial_memory = 0.111,
            .exposed_write = 1, .unpinned = 0.00612, .barrier_busy = 5.48, .barrier = 12.3,
            .wave_barrier = 4.57, .wave_lds = 0.022, .wave_fetch = 0.00776, .wave_scale = 10.8,
            .interference = 0.235, .uncovered = 0.0497, .drain = 97.1, .read_latency = 50.5,
            .copy_latency = 1770, .thin_latency = 1700, .load_latency = 111, .packed_latency = 1600,
            .queueing = 0.708, .tile_busy = 257, .tile_latency = 362, .split_start = 50.4,
            .ordered_start = 52.2, .group_start = 1520, .first_fetch = 0.0487,
            .prologue_fetch = 0.0248, .prologue_load = 10, .direct_store = 6.93,
            .cshuffle_store = 3.16, .tma_store = 3.04, .sector_store = 7.55, .store_access = 0.264,
            .narrow_store = 0.209, .subtile = 112, .late_strip = 397, .lds_store = 50.9,
            .wave_sum = 100, .wave_partial = 4, .epilogue = 5.58, .deferred = 0.924,
            .drifting = 0.982, .pingpong_exposed = 0.0745, .launch = 5040, .round = 1360,
            .last_store = 3.16, .cluster_start = 53.5, .pingpong_start = 181, .crowding = 226,
            .cluster_crowding = 89, .unhidden = 0.172, .idle_gain = 0.109, .memory = 0.945,
            .short_rows = 0.0415, .memory_write = 0.813, .narrow_write = 0.124, .refetch_a = 0.0242,
            .refetch_b = 0.149, .unshared = 0.38, .realign = 3900, .separate_partial = 5.01,
            .ordered_partial = 5.84, .cluster_partial = 1.55, .separate_latency = 460,
            .ordered_latency = 3610, .cluster_latency = 1270, .partial_sum = 20,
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
