/* The names and the checks of a layer's fields. */
#ifndef CKRT_LAYER_FIELDS_H
#define CKRT_LAYER_FIELDS_H

#include "driver/audit.h"

typedef struct ckrt_field_name {
    char text[96];
} ckrt_field_name;

/* What a layer calls a product's operand or scalar: the second's "b_scale" is "w2_scale". */
ckrt_field_name ckrt_layer_field(uint32_t product, const char *name);

/* Makes a product's failure name the layer's fields, and returns `status`. */
ckrt_status ckrt_refuse_product(const ckrt_operation *operation, uint32_t product,
                                ckrt_problem problem, ckrt_status status);

/* The memory that a call touches. */
typedef struct ckrt_layer_memory {
    struct {
        const char *name;
        uint32_t product; /* 1 + its number, if the name is a product's; or 0 */
        ckrt_region region;
    } items[8 + CKRT_PRODUCTS * CKRT_MAX_OPERANDS];
    uint32_t count;
} ckrt_layer_memory;

/* A row-major matrix of the layer's own, with at least one element. */
typedef struct ckrt_matrix {
    const char *name;
    int64_t rows, columns;
    uint32_t element_bytes;
} ckrt_matrix;

/* Checks it, replaces an ld of 0, and adds it to what is touched. */
ckrt_status ckrt_take_matrix(ckrt_matrix matrix, ckrt_tensor *tensor, ckrt_layer_memory *touched);

/* Refuses an item that shares a byte with any before `end`. */
ckrt_status ckrt_check_apart(const ckrt_layer_memory *touched, uint32_t item, uint32_t end);

/* Holds each item to its allocation, on a device that has been entered. */
ckrt_status ckrt_audit_touched(const ckrt_device *device, const ckrt_layer_memory *touched);

#endif
