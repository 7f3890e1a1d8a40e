/* The matrix instructions. Each computes D += A x B, with A of m x k and B of k x n. */
#ifndef HW_INSTRUCTIONS_H
#define HW_INSTRUCTIONS_H

#include "hw/targets.h"
#include "hw/types.h"
#include "layout/lanes.h"

typedef enum Family {
    FAMILY_MFMA,
    FAMILY_MMA_SYNC,
    FAMILY_WGMMA, /* four warps issue it together, and it reads A and B from LDS by itself */
} Family;

enum { WGMMA_WARPS = 4, WGMMA_N_STEP = 8 };

typedef enum Form {
    INSTRUCTION_DENSE,
    INSTRUCTION_SPARSE, /* A has two values in each four along K, and their positions beside */
    INSTRUCTION_SCALED, /* takes a power of two for each 32 along K, which may be left at 1 */
} Form;

typedef struct Instruction {
    const char *name;
    unsigned targets; /* TargetBits */
    Family family;
    TypeId a, b, d;
    int m, n, k; /* wgmma has a form for each multiple of WGMMA_N_STEP up to n */
    int cycles;  /* for which it holds a SIMD's matrix unit */
    /* MFMA: its builtin, after "__builtin_amdgcn_", and the C type in whose vectors that takes A
     * and B. Others: the types that end its name in PTX. */
    const char *spelling;
    const char *carrier;
    int carrier_bytes;
    Form form;
} Instruction;

typedef enum Role { ROLE_A, ROLE_B, ROLE_D } Role;

/* All of them, for every target. */
size_t instruction_count(void);
const Instruction *instruction_get(size_t index);

static inline bool instruction_on(const Instruction *instruction, const Target *target) {
    return (instruction->targets & target->bit) != 0;
}

/* The targets, as TargetBits, that can multiply these types: with `a` sparse, or both dense. With
 * INSTRUCTION_DENSE, scaled instructions count too. */
unsigned instruction_targets(TypeId a, TypeId b, Form form);
bool instruction_multiplies(const Instruction *instruction, TypeId a, TypeId b, Form form);

/* The form of a wgmma with this n. */
Instruction instruction_narrowed(const Instruction *instruction, int n);

/* Where one wave holds an operand. A warp holds 16 rows of a wgmma's D, and none of its A and B:
 * those maps have no digits. A sparse A is mapped as its kept values, m x k/2. */
LaneMap instruction_map(const Instruction *instruction, Role role);

#endif
