/* What the files behind compiler.h share. */
#ifndef CKRT_JIT_TOOLCHAIN_H
#define CKRT_JIT_TOOLCHAIN_H

#include "jit/compiler.h"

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

/* Given a kind and a path, these fill in the name and the version. They fail with
 * CKRT_COMPILE_FAILED where ckrt_find_obstacle() does, and else with CKRT_NO_COMPILER. */
ckrt_status ckrt_identify_program(ckrt_compiler *compiler);
ckrt_status ckrt_identify_library(ckrt_compiler *compiler);

ckrt_status ckrt_compile_by_program(const ckrt_compiler *compiler, const char *file,
                                    const char *source, ckrt_object *object);
ckrt_status ckrt_compile_by_library(const ckrt_compiler *compiler, const char *file,
                                    const char *source, ckrt_object *object);

/* Refuses an identified compiler that is too old for its arch, too new for the device's driver, or
 * cannot compile. The statuses are as for identifying it. The device may be NULL. */
ckrt_status ckrt_try_compiler(const ckrt_compiler *compiler, const ckrt_device *device);

/* Refuses a folder for temporary files that cannot be written, or is nearly full. */
ckrt_status ckrt_check_room(void);
/* After a compiler has failed with this log: whether the machine is why, for want of memory or of
 * room for temporary files, say. If so, ckrt_last_error() names the cause. */
bool ckrt_find_obstacle(const char *log);
/* Adds ckrt_last_error() to the log of a compiler that has failed, and then any obstacle. */
void ckrt_explain_failure(ckrt_object *object);
/* The status and sentence for a compiler that has failed a test. `verdict` is for its own fault. */
ckrt_status ckrt_reject_compiler(const ckrt_object *object, const char *verdict);

/* "install ...", for a sentence. */
void ckrt_advise_compiler(const ckrt_search *search, char *text, size_t size);

#endif
