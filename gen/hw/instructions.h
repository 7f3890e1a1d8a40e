/* The matrix instructions. Each computes D += A x B, with A of m x k and B of k x n. */
#ifndef HW_INSTRUCTIONS_H
#define HW_INSTRUCTIONS_H

#include "hw/targets.h"
#include "hw/types.h"
#include "layout/layout.h"

typedef enum Family {
    FAMILY_MFMA,
    FAMILY_WMMA,
    FAMILY_MMA_SYNC,
    FAMILY_WGMMA, /* Four warps issue it together, and it reads A and B from LDS by itself. */
} Family;

enum { WGMMA_WARPS = 4, WGMMA_N_STEP = 8 };

typedef enum Form {
    INSTRUCTION_DENSE,
    INSTRUCTION_SPARSE, /* A has two values in each four along K, and their positions beside */
    INSTRUCTION_SCALED, /* It takes a power of two for each 32 along K, which may be 1. */
} Form;

/* A sparse or scaled instruction takes a companion beside its operands: positions, or scales. */
typedef enum Role { ROLE_A, ROLE_B, ROLE_D, ROLE_COMPANION, ROLE_COUNT } Role;

typedef struct Instruction {
    const char *name;
    unsigned targets; /* TargetBits */
    Family family;
    TypeId a, b, d;
    int m, n, k; /* wgmma has a form for each multiple of WGMMA_N_STEP up to n */
    int cycles;  /* It holds a SIMD's matrix unit for so long. */
    /* An MFMA or WMMA has its builtin here, after "__builtin_amdgcn_", and the C type in whose
     * vectors that takes A and B. The others have the types that end their names in PTX. */
    const char *spelling;
    const char *carrier;
    int carrier_bytes;
    Form form;
    /* These say where it takes each operand, or are NULL for one that no lane holds.
     * - A is m x k, and B is n x k. A sparse A is mapped as its kept values, m x k/2.
     * - D is m x n. Where n can vary, the map is that of the narrowest form.
     * - The companion's map gives the row, and the first k, of each scale or word of positions that
     *   a lane needs. */
    const Layout *maps[ROLE_COUNT];
} Instruction;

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

/* Returns a map in its shortest spelling, with D as wide as this form's n. Where no lane holds the
 * operand, the map has no digits. */
Layout instruction_map(const Instruction *instruction, Role role);

/* Whether clang compiles it, from a builtin, and so keeps the order that a kernel asks for. */
static inline bool instruction_is_amds(const Instruction *instruction) {
    return instruction->family == FAMILY_MFMA || instruction->family == FAMILY_WMMA;
}

/* Whether both halves of a wave must hold the same A, and the same B. */
static inline bool instruction_repeats_inputs(const Instruction *instruction) {
    return instruction->targets == ON_RDNA3;
}

/* Whether it fetches A and B from LDS by itself. */
static inline bool instruction_reads_lds(const Instruction *instruction) {
    return !instruction->maps[ROLE_B];
}

/* Counts the waves that issue it together. */
static inline int instruction_waves(const Instruction *instruction) {
    return digits_size(&instruction->maps[ROLE_D]->wave);
}

#endif
