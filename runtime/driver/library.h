/* An open library. Only its atomic members change between ckrt_open() and ckrt_close(). */
#ifndef CKRT_DRIVER_LIBRARY_H
#define CKRT_DRIVER_LIBRARY_H

#include "driver/backend.h"
#include "driver/banks.h"
#include "driver/object.h"

#include <stdatomic.h>

enum { CKRT_MEMOS = 256 };

typedef struct ckrt_slot {
    bool used;          /* some operation names the kernel */
    ckrt_object object; /* HIP may read it for as long as the module is loaded */
    const char *ptx;    /* the program's, which the driver compiles in place of an object */
    void *module;
    void **functions; /* one for each of the kernel's launches */
} ckrt_slot;

struct ckrt_library {
    const ckrt_table *table;
    const ckrt_target *target;
    const char *arch; /* that code objects must be for; see ckrt_device_arch_for() */
    ckrt_device device;
    ckrt_slot *slots; /* one for each of the target's kernels */
    /* The cheapest kernel for sizes met before, each under a hash of its size: see memo.c. */
    _Atomic uint64_t *memos;
    ckrt_banks banks;
    bool checks, logs; /* CKRT_CHECK and CKRT_LOG */
    atomic_bool has_met_capture;
};

/* Refuses a target whose numbers would take a launch out of bounds. */
ckrt_status ckrt_check_target(const ckrt_table *table, const ckrt_target *target, bool tensor_maps);

/* Refuses a NULL library, and an operation that its device lacks. */
ckrt_status ckrt_find_operation(const ckrt_library *library, uint32_t index,
                                const ckrt_operation **operation);

/* ckrt_choose(), through the memos, and within the problem's workspace if any kernel can be. */
struct ckrt_choosing;
ckrt_status ckrt_choose_for_call(const ckrt_library *library, const ckrt_operation *operation,
                                 const ckrt_problem *problem, struct ckrt_choosing *choosing);

/* These write a line of CKRT_LOG, before the kernel is enqueued. An empty call has no kernel.
 */
void ckrt_log_launch(const ckrt_library *library, const ckrt_operation *operation,
                     const ckrt_problem *problem, const ckrt_kernel *kernel,
                     const ckrt_geometry *geometry);
void ckrt_log_helper(const ckrt_library *library, const ckrt_operation *operation,
                     const ckrt_operand *operand, const ckrt_kernel *kernel);
void ckrt_log_layer(const ckrt_library *library, const ckrt_layer *layer, const ckrt_kernel *kernel,
                    uint64_t workgroups);
/* Returns `status`. If that is a failure and the library logs, it first writes its sentence. */
ckrt_status ckrt_log_failure(const ckrt_library *library, uint32_t operation, ckrt_status status);

/* Gives each used slot its embedded code. One that has none is left to the table's `jit`, and is
 * refused if there is no such function or no source. */
ckrt_status ckrt_take_embedded(ckrt_library *library, const ckrt_code_list *code);

#endif
