/* What the files behind ckrt_compiler.h share. */
#ifndef CKRT_TOOLCHAIN_H
#define CKRT_TOOLCHAIN_H

#include "ckrt_compiler.h"

enum { CKRT_MOST_FLAGS = 24 };

/* Everything on a compiler's command line that does not name a file. Not to be copied. */
typedef struct ckrt_flags {
    const char *words[CKRT_MOST_FLAGS];
    size_t count;
    char arch_word[64];
} ckrt_flags;

void ckrt_compiler_flags(const ckrt_compiler *compiler, ckrt_flags *flags);

static inline bool ckrt_is_library(ckrt_compiler_kind kind) {
    return kind == CKRT_HIPRTC || kind == CKRT_NVRTC;
}

static inline ckrt_api ckrt_kind_api(ckrt_compiler_kind kind) {
    return kind == CKRT_NVCC || kind == CKRT_NVRTC ? CKRT_API_CUDA : CKRT_API_HIP;
}

ckrt_compiler_kind ckrt_kind_of_file(const char *path);

/* Reads "MAJOR.MINOR..." from after `marker` in a compiler's report of itself into its numbers, and
 * the report's line into its `version`. Returns where the number starts, or NULL. */
const char *ckrt_read_version(ckrt_compiler *compiler, const char *report, const char *marker);

/* Given a kind and a path, these fill in the name and the version. */
ckrt_status ckrt_identify_program(ckrt_compiler *compiler);
ckrt_status ckrt_identify_library(ckrt_compiler *compiler);

ckrt_status ckrt_compile_by_program(const ckrt_compiler *compiler, const char *file,
                                    const char *source, ckrt_object *object);
ckrt_status ckrt_compile_by_library(const ckrt_compiler *compiler, const char *file,
                                    const char *source, ckrt_object *object);

/* Refuses an identified compiler that is too old for its arch, or cannot compile for it. */
ckrt_status ckrt_try_compiler(const ckrt_compiler *compiler);

/* "install ...", for a sentence. */
void ckrt_advise_compiler(ckrt_api api, const char *arch, char *text, size_t size);

#endif
