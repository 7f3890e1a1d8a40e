/* Fetches a call's arrays of pointers, and checks what those point to. */
#include "driver/audit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* As a pointee's operand, this stands for the workspace. */
enum { POINTEE_WORKSPACE = CKRT_MAX_OPERANDS };

ckrt_pointee_name ckrt_name_pointee(const ckrt_audit *audit, const ckrt_pointee *pointee) {
    const ckrt_operand *operands = audit->operation->operands;
    ckrt_pointee_name name;
    if (pointee->operand == POINTEE_WORKSPACE) {
        snprintf(name.text, sizeof name.text, "the workspace");
    } else if (pointee->batch < 0) {
        snprintf(name.text, sizeof name.text, "the array %s", operands[pointee->operand].name);
    } else {
        snprintf(name.text, sizeof name.text, "%s[%" PRId32 "]", operands[pointee->operand].name,
                 pointee->batch);
    }
    return name;
}

static const ckrt_pointee *add_pointee(ckrt_pointees *pointees, ckrt_region region,
                                       uint32_t operand, int32_t batch, bool written) {
    ckrt_pointee *pointee = &pointees->items[pointees->count++];
    *pointee = (ckrt_pointee){region, ckrt_region_span(&region), operand, batch, written};
    return pointee;
}

static ckrt_status check_pointee(const ckrt_audit *audit, const ckrt_pointee *pointee) {
    const ckrt_operand *operand = &audit->operation->operands[pointee->operand];
    const uint32_t alignment = ckrt_pointer_alignment(operand, audit->problem);
    const ckrt_pointee_name name = ckrt_name_pointee(audit, pointee);
    void *start = (void *)pointee->span.begin;
    if (start == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s is NULL", name.text);
    }
    if (!ckrt_is_multiple(pointee->span.begin, alignment)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s (%p) is not aligned to %" PRIu32 " bytes, as %s",
                         name.text, start, alignment,
                         operand->form == CKRT_FORM_PACKED ? "a packed or sparse operand must be"
                         : alignment * 8 == operand->element_bits ? "its elements must be"
                                                                  : "pointer_alignment promises");
    }
    if (pointee->span.end < pointee->span.begin) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s (%p) does not fit in memory", name.text, start);
    }
    return ckrt_audit_span(&audit->library->device, name.text, pointee->span);
}

static ckrt_status add_array(const ckrt_audit *audit, uint32_t index, const int32_t *rows,
                             ckrt_pointees *pointees) {
    const ckrt_operand *operand = &audit->operation->operands[index];
    const ckrt_size size = ckrt_size_of(audit->operation, audit->problem);
    ckrt_tensor tensor = audit->problem->tensors[index];
    void *list = NULL;
    ckrt_status status = ckrt_audit_fetch(audit, index, (size_t)size.batch, sizeof(void *), &list);
    const void *const *pointers = list;
    for (int32_t i = 0; status == CKRT_OK && pointers != NULL && i < size.batch; ++i) {
        if (rows == NULL || rows[i] != 0) {
            tensor.data = pointers[i];
            const ckrt_region region = ckrt_region_of(operand, &size, false, &tensor);
            status =
                check_pointee(audit, add_pointee(pointees, region, index, i, operand->written));
        }
    }
    free(list);
    return status;
}

/* The list also has room for the arrays themselves, and for the workspace. */
ckrt_status ckrt_fetch_pointees(const ckrt_audit *audit, const int32_t *rows,
                                ckrt_pointees *pointees) {
    const ckrt_operation *operation = audit->operation;
    const size_t most = operation->operand_count * ((size_t)audit->problem->batch + 1) + 1;
    void *items = NULL;
    ckrt_status status = ckrt_audit_allocate(most, sizeof(ckrt_pointee), &items);
    *pointees = (ckrt_pointees){items, 0};
    for (uint32_t i = 0; items != NULL && status == CKRT_OK && i < operation->operand_count; ++i) {
        status = operation->operands[i].by_pointer ? add_array(audit, i, rows, pointees) : CKRT_OK;
    }
    return status;
}

static void add_arrays_and_workspace(const ckrt_audit *audit, ckrt_pointees *pointees) {
    const ckrt_problem *problem = audit->problem;
    for (uint32_t i = 0; i < audit->operation->operand_count; ++i) {
        if (problem->tensors[i].data != NULL) {
            const ckrt_operand *operand = &audit->operation->operands[i];
            add_pointee(pointees, ckrt_operand_region(audit->operation, problem, i), i, -1,
                        operand->written && !operand->by_pointer);
        }
    }
    if (audit->workspace_bytes != 0) {
        add_pointee(pointees, ckrt_region_of_bytes(problem->workspace, audit->workspace_bytes),
                    POINTEE_WORKSPACE, -1, true);
    }
}

/* A tie goes by the operand and then the batch, so that a refusal always names the same two. */
static int compare_pointees(const void *left, const void *right) {
    const ckrt_pointee *a = left;
    const ckrt_pointee *b = right;
    if (a->span.begin != b->span.begin) {
        return a->span.begin < b->span.begin ? -1 : 1;
    }
    return a->operand != b->operand ? (a->operand > b->operand) - (a->operand < b->operand)
                                    : (a->batch > b->batch) - (a->batch < b->batch);
}

static ckrt_status check_pointee_pair(const ckrt_audit *audit, const ckrt_pointee *written,
                                      const ckrt_pointee *other) {
    const bool in_place = written->operand == CKRT_C && other->batch == written->batch &&
                          other->span.begin == written->span.begin &&
                          ckrt_lies_as_c(audit->operation, audit->problem, other->operand);
    if (in_place || !ckrt_regions_overlap(&written->region, &other->region)) {
        return CKRT_OK;
    }
    return ckrt_fail(CKRT_BAD_ARGUMENT,
                     "%s (%p) is written, but overlaps %s (%p); give each memory of its own",
                     ckrt_name_pointee(audit, written).text, (void *)written->span.begin,
                     ckrt_name_pointee(audit, other).text, (void *)other->span.begin);
}

/* Each pointee meets those that begin within its span. One that is only read meets only those that
 * are written, so repeated inputs cost nothing. `outputs` lists their places. */
static ckrt_status check_sorted_pointees(const ckrt_audit *audit, const ckrt_pointees *pointees,
                                         const size_t *outputs, size_t output_count) {
    ckrt_status status = CKRT_OK;
    size_t next_output = 0;
    for (size_t i = 0; status == CKRT_OK && i < pointees->count; ++i) {
        const ckrt_pointee *own = &pointees->items[i];
        const size_t end = own->written ? pointees->count : output_count;
        next_output += own->written;
        for (size_t j = own->written ? i + 1 : next_output; status == CKRT_OK && j < end; ++j) {
            const ckrt_pointee *later = &pointees->items[own->written ? j : outputs[j]];
            if (later->span.begin >= own->span.end) {
                break;
            }
            status = own->written ? check_pointee_pair(audit, own, later)
                                  : check_pointee_pair(audit, later, own);
        }
    }
    return status;
}

static ckrt_status check_pointee_overlaps(const ckrt_audit *audit, ckrt_pointees *pointees) {
    void *list = NULL;
    ckrt_status status = ckrt_audit_allocate(pointees->count, sizeof(size_t), &list);
    size_t *outputs = list;
    if (outputs != NULL) {
        size_t output_count = 0;
        qsort(pointees->items, pointees->count, sizeof *pointees->items, compare_pointees);
        for (size_t i = 0; i < pointees->count; ++i) {
            if (pointees->items[i].written) {
                outputs[output_count++] = i;
            }
        }
        status = check_sorted_pointees(audit, pointees, outputs, output_count);
    }
    free(list);
    return status;
}

ckrt_status ckrt_audit_pointers(const ckrt_audit *audit) {
    ckrt_pointees pointees;
    ckrt_status status = ckrt_fetch_pointees(audit, NULL, &pointees);
    if (status == CKRT_OK && pointees.items != NULL) {
        add_arrays_and_workspace(audit, &pointees);
        status = check_pointee_overlaps(audit, &pointees);
    }
    free(pointees.items);
    return status;
}
