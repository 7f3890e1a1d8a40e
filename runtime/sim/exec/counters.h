/* What a launch counts. docs/simulator.md defines each. */
#ifndef SIM_EXEC_COUNTERS_H
#define SIM_EXEC_COUNTERS_H

/* The first follow the order of sim_unit. */
#define SIM_COUNTERS(X)                                        \
    X(CONTROL_INSTRUCTIONS, "control_instructions")            \
    X(BRANCH_INSTRUCTIONS, "branch_instructions")              \
    X(SALU_INSTRUCTIONS, "scalar_alu_instructions")            \
    X(SMEM_INSTRUCTIONS, "scalar_memory_instructions")         \
    X(VALU_INSTRUCTIONS, "vector_alu_instructions")            \
    X(MATRIX_INSTRUCTIONS, "matrix_instructions")              \
    X(LDS_INSTRUCTIONS, "lds_instructions")                    \
    X(VMEM_INSTRUCTIONS, "vector_memory_instructions")         \
    X(WORKGROUPS, "workgroups")                                \
    X(LDS_CYCLES, "lds_cycles")                                \
    X(LDS_CONFLICT_CYCLES, "lds_conflict_cycles")              \
    X(BYTES_READ, "global_bytes_read")                         \
    X(BYTES_WRITTEN, "global_bytes_written")                   \
    X(DISTINCT_BYTES_READ, "global_bytes_read_distinct")       \
    X(DISTINCT_BYTES_WRITTEN, "global_bytes_written_distinct") \
    X(LINE_BYTES, "global_bytes_in_cache_lines")               \
    X(SCRATCH_BYTES, "scratch_bytes")                          \
    X(MODELLED_CYCLES, "modelled_cycles")                      \
    X(MODELLED_NANOSECONDS, "modelled_nanoseconds")            \
    X(MODELLED_LOOP_CYCLES, "modelled_loop_cycles")            \
    X(MODELLED_MATRIX_CYCLES, "modelled_loop_matrix_cycles")

#define SIM_COUNTER_ENUMERATOR(name, text) SIM_COUNT_##name,
typedef enum { SIM_COUNTERS(SIM_COUNTER_ENUMERATOR) SIM_COUNTER_COUNT } sim_counter;

#endif
