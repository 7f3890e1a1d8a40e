/* Writes a manifest, a section at a time. docs/commands.md describes it. */
#ifndef EMIT_REPORT_MANIFEST_H
#define EMIT_REPORT_MANIFEST_H

#include "base/json.h"
#include "jit/hash.h"
#include "search/library.h"

/* A compiled kernel. The counts come from its machine code, and are for one thread. */
typedef struct EmitObject {
    const void *bytes; /* NULL where the kernel was not compiled */
    size_t size;
    const char *ptx; /* or NULL */
    int registers;
    int scalar_registers;
    int spilled_registers;
    int scratch_bytes;
    int accumulator_moves; /* in the main loop */
} EmitObject;

typedef struct ManifestPlace {
    const char *path;
    bool is_literal; /* the file is C, and has the bytes as a string */
} ManifestPlace;

typedef struct ManifestKernel {
    const char *name;
    const Plan *plan; /* NULL for a helper */
    ManifestPlace source_place;
    ckrt_digest source_digest;
    const EmitObject *object; /* NULL if there is none */
    ManifestPlace object_place;
} ManifestKernel;

void manifest_begin(Json *json, const LibraryPlan *plan);
/* `compiler` may be NULL. */
void manifest_begin_target(Json *json, const TargetPlan *target, const char *compiler);
void manifest_add_kernel(Json *json, Arena *scratch, const ManifestKernel *kernel);
/* The kernels that are added after this are helpers. */
void manifest_begin_helpers(Json *json);
void manifest_begin_operations(Json *json);
void manifest_begin_operation(Json *json, const TargetPlan *target, const OperationPlan *operation);
void manifest_add_skipped(Json *json, Arena *scratch, const OperationPlan *operation,
                          const Skipped *skipped);
void manifest_end_operation(Json *json, Arena *scratch, const TargetPlan *target,
                            const OperationPlan *operation);
void manifest_end_target(Json *json);
void manifest_end(Json *json);

#endif
