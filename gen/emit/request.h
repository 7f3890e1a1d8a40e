/* What is to be written, and how. */
#ifndef EMIT_REQUEST_H
#define EMIT_REQUEST_H

#include "emit/claims.h"
#include "emit/report/manifest.h"
#include "template/template.h"

typedef struct EmitBuilt {
    const char *compiler; /* "clang 22.1.0"; NULL if this target was not compiled */
    const char *compiler_path;
    const EmitObject *objects; /* in the order of the target's kernels; may be NULL likewise */
} EmitBuilt;

/* Zero is the default for each but `claims`. */
typedef struct EmitOptions {
    Claims *claims; /* of the whole command */
    bool check;     /* writes nothing, and reports the files that are out of date */
    /* The command line. If it is given, the folder also gets its own ckrt, licence and README. */
    const char *vendor_command;
    bool python; /* A vendored folder also gets its own binding. */
    const char *depfile;
    const char *program; /* ckgen's path, for the depfile */
} EmitOptions;

typedef struct EmitRequest {
    const LibraryPlan *plan;
    Templates *templates;
    const char *folder;
    const EmitBuilt *built; /* one for each of the plan's targets; NULL if nothing was compiled */
    EmitOptions options;
} EmitRequest;

#endif
