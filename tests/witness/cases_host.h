/* The host's side of programs/cases.h. */
#ifndef TESTS_WITNESS_CASES_HOST_H
#define TESTS_WITNESS_CASES_HOST_H

#include "hw/types.h"
#include "programs/cases.h"

/* A scalar, or a short vector of them. */
typedef struct CaseType {
    unsigned element_bits, elements;
    enum { CASE_INTEGER, CASE_FLOAT, CASE_TAME } kind;
} CaseType;

typedef struct CaseTarget {
    unsigned lanes;
    bool fnuz;
} CaseTarget;

typedef struct Case {
    const char *kernel;
    CaseType result, operands[3];
    unsigned ulps;
    bool has_uniform_pass;
    /* `inputs` points at the thread's a; b and c are each CASE_INPUTS further. */
    u64 (*expect)(const u64 *inputs, u32 thread, const CaseTarget *target);
} Case;

/* Each ends with a row that has no kernel. */
extern const Case common_cases[], cdna_cases[], rdna_cases[], rdna4_cases[], fp8_cases[],
    gfx950_cases[];

#endif
