/* Fetches a grouped call's counts and indices, and checks the rows that they pick. */
#include "driver/audit.h"

#include <inttypes.h>
#include <stdlib.h>

/* An index's element number `position` picks `row`. */
typedef struct ckrt_picked {
    int32_t row, position;
} ckrt_picked;

/* The rows that an index picks, in rising order, but for those that are skipped. */
typedef struct ckrt_route {
    const char *name;
    ckrt_picked *picked;
    size_t count;
} ckrt_route;

/* The given rows of a tensor; or, with none given, all of its region. */
typedef struct ckrt_touched {
    const char *name;
    ckrt_region region;
    int axis;
    const char *index_name;
    const ckrt_picked *picked;
    size_t count;
} ckrt_touched;

static ckrt_status fetch_list(const ckrt_audit *audit, uint32_t operand, size_t count,
                              int32_t **list) {
    void *fetched = NULL;
    const ckrt_status status = ckrt_audit_fetch(audit, operand, count, sizeof **list, &fetched);
    *list = fetched;
    return status;
}

static ckrt_status fetch_counts(const ckrt_audit *audit, int32_t **counts) {
    uint32_t operand = 0;
    while (audit->operation->operands[operand].form != CKRT_FORM_PER_GROUP) {
        ++operand;
    }
    return fetch_list(audit, operand, (size_t)audit->problem->batch, counts);
}

static ckrt_status add_up_counts(const ckrt_audit *audit, const int32_t *counts, int64_t *sum) {
    const ckrt_problem *problem = audit->problem;
    const ckrt_dim dim = audit->operation->grouped_k ? CKRT_K : CKRT_M;
    const char *name = dim == CKRT_K ? "depths" : "rows";
    for (int64_t group = 0; counts != NULL && group < problem->batch; ++group) {
        *sum += counts[group];
        if (counts[group] < 0) {
            return ckrt_fail(CKRT_BAD_ARGUMENT,
                             "%s[%" PRId64 "] is %" PRId32 "; a count must not be negative", name,
                             group, counts[group]);
        }
    }
    if (*sum > problem->extent[dim]) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s adds up to %" PRId64 ", but %c is %" PRId64
                         "; %s holds each group's own count, and %c must be at least their sum",
                         name, *sum, ckrt_dim_letter(dim), problem->extent[dim], name,
                         ckrt_dim_letter(dim));
    }
    return CKRT_OK;
}

static int compare_picked(const void *left, const void *right) {
    const ckrt_picked *a = left;
    const ckrt_picked *b = right;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row)
                            : (a->position > b->position) - (a->position < b->position);
}

/* A negative number in either index skips the row. */
static ckrt_status make_route(const int32_t *own, const int32_t *other, int32_t count,
                              ckrt_route *route) {
    void *list = NULL;
    const ckrt_status status = ckrt_audit_allocate((size_t)count, sizeof *route->picked, &list);
    if (status != CKRT_OK) {
        return status;
    }
    route->picked = list;
    for (int32_t r = 0; r < count; ++r) {
        if (own[r] >= 0 && (other == NULL || other[r] >= 0)) {
            route->picked[route->count++] = (ckrt_picked){own[r], r};
        }
    }
    qsort(route->picked, route->count, sizeof *route->picked, compare_picked);
    return CKRT_OK;
}

/* The first route is A's, and the second C's. */
static ckrt_status fetch_routes(const ckrt_audit *audit, int32_t count, ckrt_route routes[2]) {
    const ckrt_operand *operands = audit->operation->operands;
    const uint32_t indices[2] = {operands[CKRT_A].index, operands[CKRT_C].index};
    int32_t *lists[2] = {NULL, NULL};
    ckrt_status status = CKRT_OK;
    for (int i = 0; status == CKRT_OK && i < 2; ++i) {
        routes[i].name = operands[indices[i]].name;
        status = fetch_list(audit, indices[i], (size_t)count, &lists[i]);
    }
    for (int i = 0; status == CKRT_OK && i < 2; ++i) {
        status = lists[i] != NULL ? make_route(lists[i], lists[1 - i], count, &routes[i]) : CKRT_OK;
    }
    free(lists[0]);
    free(lists[1]);
    return status;
}

static ckrt_status check_distinct(const ckrt_route *route) {
    for (size_t i = 1; i < route->count; ++i) {
        const ckrt_picked *pair = &route->picked[i - 1];
        if (pair[0].row == pair[1].row) {
            return ckrt_fail(
                CKRT_BAD_ARGUMENT,
                "%s[%" PRId32 "] and %s[%" PRId32 "] are both %" PRId32
                "; each row of c may be written once, and a negative index skips a row",
                route->name, pair[0].position, route->name, pair[1].position, pair[0].row);
        }
    }
    return CKRT_OK;
}

/* The rows from `first` to `last` of a tensor that has an index. */
static ckrt_region rows_of(const ckrt_touched *touched, int32_t first, int32_t last) {
    ckrt_region region = touched->region;
    region.start += (uint64_t)first * region.axes[touched->axis].pitch_bytes;
    region.axes[touched->axis].count = (uint64_t)(last - first) + 1;
    return region;
}

/* Refuses a row that the tensor's distances or its allocation have no room for. */
static ckrt_status check_last_row(const ckrt_device *device, const ckrt_touched *touched) {
    const ckrt_picked last = touched->picked[touched->count - 1];
    const ckrt_region region = rows_of(touched, 0, last.row);
    const uint64_t offset = ckrt_times((uint64_t)last.row, region.axes[touched->axis].pitch_bytes);
    const uintptr_t first_end = ckrt_region_span(&touched->region).end;
    ckrt_status status = CKRT_OK;
    if (offset > ckrt_min(INT64_MAX - (first_end - region.start), UINTPTR_MAX - first_end)) {
        status = ckrt_fail(CKRT_BAD_ARGUMENT, "%s does not fit in memory", touched->name);
    } else if (ckrt_region_overlaps_itself(&region)) {
        status =
            ckrt_fail(CKRT_BAD_ARGUMENT,
                      "the columns of %s, whose starts are %" PRIu64 " elements apart, overlap",
                      touched->name,
                      region.axes[CKRT_AXIS_INNER + CKRT_AXIS_OUTER - touched->axis].pitch_bytes /
                          region.element_bytes);
    } else {
        status = ckrt_audit_span(device, touched->name, ckrt_region_span(&region));
    }
    return status == CKRT_OK
               ? CKRT_OK
               : ckrt_fail(status, "%s[%" PRId32 "] is %" PRId32 ", and with that row %s",
                           touched->index_name, last.position, last.row, ckrt_last_error());
}

static ckrt_region hull_of(const ckrt_touched *touched) {
    return touched->picked == NULL
               ? touched->region
               : rows_of(touched, touched->picked[0].row, touched->picked[touched->count - 1].row);
}

static void spell_touched(char *text, size_t size, const ckrt_touched *touched) {
    if (touched->picked != NULL) {
        ckrt_append(text, size, "row %" PRId32 " (%s[%" PRId32 "]) of ", touched->picked->row,
                    touched->index_name, touched->picked->position);
    }
    ckrt_append(text, size, "%s", touched->name);
}

/* Halves the lists of rows for as long as their hulls overlap. */
static ckrt_status check_apart(ckrt_touched written, ckrt_touched other) {
    const ckrt_region hulls[] = {hull_of(&written), hull_of(&other)};
    if (!ckrt_regions_overlap(&hulls[0], &hulls[1])) {
        return CKRT_OK;
    }
    ckrt_touched *longer = written.count > other.count ? &written : &other;
    if (longer->count == 1) {
        char names[2][256] = {"", ""};
        spell_touched(names[0], sizeof names[0], &written);
        spell_touched(names[1], sizeof names[1], &other);
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s is written, but overlaps %s", names[0], names[1]);
    }
    const size_t count = longer->count;
    longer->count = count / 2;
    const ckrt_status status = check_apart(written, other);
    longer->picked += count / 2;
    longer->count = count - count / 2;
    return status == CKRT_OK ? check_apart(written, other) : status;
}

/* Its count is 0 if the call touches none of it. */
static ckrt_touched touched_of(const ckrt_audit *audit, const ckrt_route routes[2],
                               uint32_t index) {
    const ckrt_operand *operand = &audit->operation->operands[index];
    if (audit->problem->tensors[index].data == NULL) {
        return (ckrt_touched){0};
    }
    ckrt_touched touched = {.name = operand->name,
                            .region = ckrt_operand_region(audit->operation, audit->problem, index),
                            .count = 1};
    if (ckrt_is_indexed(operand, audit->problem)) {
        const ckrt_route *route =
            &routes[operand->index == audit->operation->operands[CKRT_C].index];
        touched.axis = operand->outer == CKRT_M ? CKRT_AXIS_OUTER : CKRT_AXIS_INNER;
        touched.index_name = route->name;
        touched.picked = route->picked;
        touched.count = route->count;
    }
    return touched;
}

/* A group's own tensors are only read, so they may overlap each other. */
static ckrt_status check_pointees_apart(const ckrt_audit *audit, ckrt_touched written,
                                        const ckrt_pointees *pointees) {
    ckrt_status status = CKRT_OK;
    for (size_t i = 0; status == CKRT_OK && i < pointees->count; ++i) {
        const ckrt_pointee *pointee = &pointees->items[i];
        const ckrt_pointee_name name = ckrt_name_pointee(audit, pointee);
        status = check_apart(
            written, (ckrt_touched){.name = name.text, .region = pointee->region, .count = 1});
    }
    return status;
}

/* The workspace comes after the operands. */
static ckrt_status check_routes(const ckrt_audit *audit, const ckrt_route routes[2],
                                const ckrt_pointees *pointees) {
    const ckrt_operation *operation = audit->operation;
    const uint32_t count = operation->operand_count;
    ckrt_touched touched[CKRT_MAX_OPERANDS + 1];
    touched[count] = (ckrt_touched){
        .name = "the workspace",
        .region = ckrt_region_of_bytes(audit->problem->workspace, audit->workspace_bytes),
        .count = audit->workspace_bytes != 0};
    ckrt_status status = check_distinct(&routes[1]);
    for (uint32_t i = 0; status == CKRT_OK && i < count; ++i) {
        touched[i] = touched_of(audit, routes, i);
        if (touched[i].picked != NULL && touched[i].count != 0) {
            status = check_last_row(&audit->library->device, &touched[i]);
        }
    }
    for (uint32_t w = CKRT_C; status == CKRT_OK && w <= count; ++w) {
        const bool written =
            touched[w].count != 0 && (w == count || operation->operands[w].written);
        for (uint32_t i = 0; status == CKRT_OK && written && i < count; ++i) {
            if (i != w && touched[i].count != 0 &&
                !(w == CKRT_C && ckrt_is_in_place(operation, audit->problem, i))) {
                status = check_apart(touched[w], touched[i]);
            }
        }
        if (status == CKRT_OK && written) {
            status = check_pointees_apart(audit, touched[w], pointees);
        }
    }
    return status;
}

static ckrt_status check_groups(const ckrt_audit *audit, const int32_t *rows, int32_t sum) {
    ckrt_route routes[2] = {{0}, {0}};
    ckrt_pointees pointees = {0};
    ckrt_status status = fetch_routes(audit, sum, routes);
    if (status == CKRT_OK && audit->operation->batch_pointers) {
        status = ckrt_fetch_pointees(audit, rows, &pointees);
    }
    if (status == CKRT_OK) {
        status = check_routes(audit, routes, &pointees);
    }
    free(pointees.items);
    free(routes[0].picked);
    free(routes[1].picked);
    return status;
}

ckrt_status ckrt_audit_groups(const ckrt_audit *audit) {
    int32_t *counts = NULL;
    int64_t sum = 0;
    ckrt_status status = fetch_counts(audit, &counts);
    if (status == CKRT_OK) {
        status = add_up_counts(audit, counts, &sum);
    }
    if (status == CKRT_OK && sum != 0 && audit->operation->grouped) {
        status = check_groups(audit, counts, (int32_t)sum);
    }
    free(counts);
    return status;
}
