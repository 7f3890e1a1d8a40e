/* The C type that an opcode list's expression sees for each operand type. Halves are computed in
 * a wider type, and rounded once when they are stored. */
#ifndef SIM_ISA_TYPES_H
#define SIM_ISA_TYPES_H

#include <stdbool.h>
#include <stdint.h>

typedef int sim_none;
typedef uint16_t sim_u16;
typedef int16_t sim_i16;
typedef double sim_f16;
typedef float sim_bf16;
typedef uint32_t sim_u32;
typedef int32_t sim_i32;
typedef float sim_f32;
typedef uint64_t sim_u64;
typedef int64_t sim_i64;
typedef double sim_f64;
typedef bool sim_mask;

#endif
