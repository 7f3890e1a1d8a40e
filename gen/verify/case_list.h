/* A kernel's list of cases, and how a size becomes one: varied, spaced out, and kept if the kernel
 * accepts it. */
#ifndef VERIFY_CASE_LIST_H
#define VERIFY_CASE_LIST_H

#include "device/case.h"

typedef enum Spacing {
    TIGHT,  /* lines as close as the kernel's alignment allows */
    PADDED, /* a gap after each line, and nothing better aligned than the kernel asks */
} Spacing;

typedef struct CaseList {
    Arena *arena;
    const Plan *plan;
    const OperationPlan *operation;
    int64_t tile[CKRT_DIMS];
    int64_t block[2]; /* the extents of a cluster's tiles */
    int64_t multiple[CKRT_DIMS];
    Case *cases;
    size_t count;
    double cost;
    size_t kind_start; /* the count when this kind of case began */
} CaseList;

Shape case_fit_shape(const Problem *problem, Shape shape);

Case case_sketch(const CaseList *list, int64_t m, int64_t n, int64_t k);

/* A kernel that refuses a variation still gets the case. */
void case_place(CaseList *list, Spacing spacing, Case test);

void case_add(CaseList *list, Spacing spacing, int64_t m, int64_t n, int64_t k);

/* In elements. */
int64_t case_alignment(const CaseList *list, uint32_t operand);

void case_keep(CaseList *list, const Case *test);

void case_space_out(const CaseList *list, Spacing spacing, Case *test);

#endif
