/* Written by `bench_timing --fit`. timing/model.h says what each constant is. */
#include "timing/model.h"

/* clang-format off */
#define SHARED \
    .start_cycles = 71, \
    .dispatch_cycles = 1.37, \
    .fetch_ns = 43.6, \
    .argument_ns = 239, \
    .jump_cycles = 10.7, \
    .barrier_cycles = 11.7, \
    .matrix_issue_cycles = 5.32, \
    .scalar_cycles = 50, \
    .lds_cycles = 55, \
    .lds_write_cycles = 3.96, \
    .lds_queue_cycles = 87.3, \
    .l1_queue_cycles = 116, \
    .line_cycles = 1.35, \
    .store_cycles = 0.93, \
    .atomic_cycles = 6.75, \
    .narrow_cycles = 9.82, \
    .lines_in_flight = 188, \
    .sharing = 0.137, \
    .drift = 0.0241, \
    .queueing_ns = 217, \
    .lone_line_cost = 0.145, \
    .lone_line_ns = 286, \
    .coherent_ns = 122, \
    .atomic_cost = 1.45, \
    .write_buffer_bytes = 77300, \
    .staggering = 0.218, \
    .write_mix = 0.34, \
    .streaming_gain = 1.077, \
    .load_vector = 0.268, \
    .load_lds = 0.531, \
    .load_l2 = 0.363, \
    .onset_ns = 3250

const sim_model sim_devices[SIM_DEVICES] = {
    {.name = "MI100", .generation = SIM_CDNA1, .cus = 120, SHARED,
     .megahertz = 1502, .droop = 0.2, .load_8_bit = 0.9,
     .load_4_bit = 2.2, .launch_ns = 1570, .l1_cycles = 133,
     .l2_cycles = 213, .fabric_ns = 0, .hbm_ns = 254,
     .l2_bytes_a_cycle = 15.8, .fabric_bytes_a_ns = 2700, .hbm_bytes_a_ns = 1000,
     .write_bytes_a_ns = 800,
     .bias = {0.000, 0.000, 0.000}},
    {.name = "MI210", .generation = SIM_CDNA2, .cus = 104, SHARED,
     .megahertz = 1700, .droop = 0.2, .load_8_bit = 0.9,
     .load_4_bit = 2.2, .launch_ns = 1570, .l1_cycles = 133,
     .l2_cycles = 250, .fabric_ns = 0, .hbm_ns = 251,
     .l2_bytes_a_cycle = 28, .fabric_bytes_a_ns = 4950, .hbm_bytes_a_ns = 1370,
     .write_bytes_a_ns = 1510,
     .bias = {0.000, 0.000, 0.000}},
    {.name = "MI300X", .generation = SIM_CDNA3, .cus = 304, SHARED,
     .megahertz = 2100, .droop = 0.592, .load_8_bit = 1.08,
     .load_4_bit = 1, .launch_ns = 1300, .l1_cycles = 119,
     .l2_cycles = 213, .fabric_ns = 119, .hbm_ns = 201,
     .l2_bytes_a_cycle = 25.6, .fabric_bytes_a_ns = 7330, .hbm_bytes_a_ns = 4390,
     .write_bytes_a_ns = 4850,
     .bias = {0.924, 0.997, 1.115}},
    {.name = "MI308X", .generation = SIM_CDNA3, .cus = 80, SHARED,
     .megahertz = 1420, .droop = 0.0251, .load_8_bit = 1,
     .load_4_bit = 1, .launch_ns = 1160, .l1_cycles = 119,
     .l2_cycles = 213, .fabric_ns = 118, .hbm_ns = 204,
     .l2_bytes_a_cycle = 42.8, .fabric_bytes_a_ns = 3760, .hbm_bytes_a_ns = 3000,
     .write_bytes_a_ns = 3050,
     .bias = {1.116, 1.010, 0.945}},
    {.name = "MI355X", .generation = SIM_CDNA4, .cus = 256, SHARED,
     .megahertz = 2400, .droop = 0.322, .load_8_bit = 1.02,
     .load_4_bit = 1.97, .launch_ns = 1190, .l1_cycles = 119,
     .l2_cycles = 213, .fabric_ns = 111, .hbm_ns = 188,
     .l2_bytes_a_cycle = 35.9, .fabric_bytes_a_ns = 12000, .hbm_bytes_a_ns = 6600,
     .write_bytes_a_ns = 3670,
     .bias = {1.059, 1.025, 0.983}},
};
/* clang-format on */
