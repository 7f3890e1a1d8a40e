/* Tells when a compiler has failed through no fault of its own or of the source. */
#define _GNU_SOURCE 1
#include "dispatch/common.h"
#include "jit/toolchain.h"

#include <string.h>
#include <sys/statvfs.h>

/* With less room than this for temporary files, hipRTC is not run, and another compiler's failure
 * that explains nothing is put down to it. */
enum { ROOMY_BYTES = 16 << 20 };

/* What clang, nvcc, the dynamic linker and ckrt_scratch_run() say of each. */
static const struct {
    const char *signs[4];
    const char *cause;
} ckrt_obstacles[] = {
    {{"killed by signal 9 ", "command: Killed", "due to signal 9", "Killed\n"},
     "the compiler was killed, as happens when memory runs out"},
    {{"killed by signal 15 ", "command: Terminated", "due to signal 15", "Terminated\n"},
     "the compiler was told to terminate"},
    {{"out of memory", "Cannot allocate memory", "failed to map segment", "std::bad_alloc"},
     "the compiler ran out of memory"},
    {{"File size limit exceeded", "File too large"},
     "the compiler passed the limit on a file's size (ulimit -f)"},
    {{"CPU time limit exceeded"}, "the compiler passed the limit on CPU time (ulimit -t)"},
    {{"Too many open files"}, "there are too many open files (ulimit -n)"},
    {{"Resource temporarily unavailable"}, "no more processes or threads can start (ulimit -u)"},
};

/* Whether it faults a line of the source, the arch, or a missing part of the compiler. */
static bool explains_itself(const char *log) {
    static const char *const signs[] = {".hip:", ".cu(", "invalid target ID", "nsupported",
                                        "doesn't exist"};
    bool found = false;
    for (size_t i = 0; i < CKRT_COUNT_OF(signs); ++i) {
        found = found || strstr(log, signs[i]) != NULL;
    }
    return found;
}

ckrt_status ckrt_check_room(void) {
    ckrt_scratch scratch;
    ckrt_status status = ckrt_scratch_open(&scratch);
    if (status != CKRT_OK) {
        return status;
    }
    status = ckrt_scratch_write(&scratch, "probe", "probe");
    struct statvfs disk;
    if (status == CKRT_OK && fstatvfs(scratch.folder, &disk) == 0 && disk.f_blocks > 0 &&
        (uint64_t)disk.f_bavail * disk.f_frsize < ROOMY_BYTES) {
        status = ckrt_scratch_refuse("there is too little space left");
    }
    ckrt_scratch_close(&scratch);
    return status;
}

bool ckrt_find_obstacle(const char *log) {
    for (size_t i = 0; i < CKRT_COUNT_OF(ckrt_obstacles); ++i) {
        for (size_t j = 0; j < CKRT_COUNT_OF(ckrt_obstacles[i].signs); ++j) {
            const char *sign = ckrt_obstacles[i].signs[j];
            if (sign != NULL && strstr(log, sign) != NULL) {
                ckrt_fail(CKRT_COMPILE_FAILED, "%s", ckrt_obstacles[i].cause);
                return true;
            }
        }
    }
    if (strstr(log, "No space left on device") != NULL || strstr(log, "quota exceeded") != NULL) {
        ckrt_scratch_refuse(strstr(log, "quota exceeded") != NULL ? "Disk quota exceeded"
                                                                  : "No space left on device");
        return true;
    }
    /* A compiler removes its files as it fails, and on a full disk it cannot even say why. */
    return !explains_itself(log) && ckrt_check_room() != CKRT_OK;
}
