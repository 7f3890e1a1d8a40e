/* What the writers of a library's files share: the rendering of pieces, and where each thing goes.
 *
 * A part is what NAME.c or NAME_code.c holds for one kernel or one operation. In an ordinary folder
 * it stands in place, so those files are whole, and bare copies of the sources and code objects lie
 * beside them. In a vendored folder it is a file that they include, and nothing is stored twice.
 * Only #include finds a file from any working directory, and tells every compiler cache of it. */
#ifndef EMIT_EMITTER_H
#define EMIT_EMITTER_H

#include "emit/depfile.h"
#include "emit/output.h"
#include "emit/request.h"

/* A file that is written through the macros of one template. */
typedef struct HostFile {
    const char *template_path;
    OutputFile *file;
    ckrt_hasher *hasher; /* is shown every piece, unless it is NULL */
} HostFile;

typedef struct Emitter {
    const EmitRequest *request;
    const LibraryPlan *plan;
    Arena arena;
    Arena scratch;
    Output *output;
    HostFile table, code;
    Text source, literal, piece;
    ckrt_digest **digests; /* of each target's sources */
    Depfile depfile;
    Text rule;
    bool quotes_sources; /* some kernel has no code object */
    bool failed;
} Emitter;

typedef struct Part {
    OutputFile *whole;
    OutputFile *own; /* NULL where the part stands in place */
    ckrt_hasher hasher;
} Part;

/* Each is NULL where there is no such file. */
typedef struct KernelPaths {
    const char *source, *object; /* the bare bytes */
    const char *row_part, *code_part;
} KernelPaths;

bool emitter_is_going_well(const Emitter *emitter);
bool emitter_vendors(const Emitter *emitter);
/* NULL if the kernel was not compiled. */
const EmitObject *emitter_object(const Emitter *emitter, size_t target, size_t kernel);
/* What ckrt_hash() would return, without reading the bytes a second time. */
uint64_t emitter_short_hash(const ckrt_digest *digest);

/* Paths are in `scratch`. An operation has files of its own only in a vendored folder; elsewhere
 * its path is NULL. */
KernelPaths emitter_kernel_paths(Emitter *emitter, size_t target, size_t kernel);
const char *emitter_operation_path(Emitter *emitter, size_t operation, const char *name);

/* The values that every piece may read. This empties `scratch`. */
Value *emitter_globals(Emitter *emitter);
/* Leaves the text in `piece`. After any failure, this and the next do nothing. */
bool emitter_render(Emitter *emitter, const char *path, const char *macro, const Value *globals);
void emitter_write(Emitter *emitter, HostFile host, const char *macro, const Value *globals);

/* Returns where the part's pieces go: to `path`, or to `whole` if that is NULL. */
HostFile emitter_begin_part(Emitter *emitter, Part *part, HostFile whole, const char *path);
/* Returns the hash of its text. */
uint64_t emitter_end_part(Emitter *emitter, Part *part);

#endif
