/* What can be read off a code object without running it. docs/tune.md defines each figure. */
#ifndef CKSIM_INSPECT_H
#define CKSIM_INSPECT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every instruction is of one kind. */
typedef enum cksim_kind {
    CKSIM_MATRIX,
    CKSIM_LDS_READ,
    CKSIM_LDS_WRITE,
    CKSIM_GLOBAL_LOAD,
    CKSIM_GLOBAL_STORE,
    CKSIM_SCRATCH,
    CKSIM_VECTOR_ALU,
    CKSIM_ACCUMULATOR_MOVE,
    CKSIM_SCALAR,
    CKSIM_BRANCH,
    CKSIM_WAIT,
    CKSIM_BARRIER,
    CKSIM_HINT,
    CKSIM_OTHER,
    CKSIM_KINDS,
} cksim_kind;

typedef struct cksim_loop {
    uint64_t address;      /* of its first instruction */
    uint64_t instructions; /* 0 if the kernel has no loop */
    uint64_t counts[CKSIM_KINDS];
    uint64_t matrix_cycles; /* 0 for a target that cksim does not simulate */
    /* The fewest matrix cycles between a global load and the wait for it; -1 if none is waited for.
     */
    int64_t load_cover_cycles;
} cksim_loop;

/* Later versions add members only at the end; `size` says how many there are. */
typedef struct cksim_kernel_facts {
    size_t size;
    const char *name, *arch;
    uint32_t threads; /* the most in a workgroup */
    uint32_t vector_registers, accumulator_registers, scalar_registers;
    uint32_t vector_spills, scalar_spills;
    uint32_t lds_bytes, scratch_bytes;
    uint32_t groups_per_cu; /* on RDNA, for each workgroup processor */
    const char *limited_by; /* NULL for a target that cksim does not simulate */
    uint64_t code_bytes;
    uint64_t instructions; /* 0 for a target that cksim cannot name */
    uint64_t unsupported;  /* of those, how many cksim cannot execute */
    cksim_loop loop;
    uint32_t wave_lanes; /* 0 for a target that cksim does not simulate */
    const char *cu_name; /* "CU", or "WGP" on RDNA; NULL for such a target */
} cksim_kernel_facts;

/* The strings live only during the call. */
typedef struct cksim_inspector {
    /* Nonzero for the kernels that `take` is to get. NULL takes all. */
    int (*wants)(void *context, const char *arch, const char *name);
    void (*take)(void *context, const cksim_kernel_facts *facts);
    void *context;
} cksim_inspector;

/* `image` is a code object, an offload bundle, or a program or library that holds bundles. Returns
 * a hipError_t, which cksim_last_report() explains. */
int cksim_inspect(const void *image, size_t bytes, const cksim_inspector *inspector);

#ifdef __cplusplus
}
#endif

#endif
