/* bench_generate CKGEN CONFIG: the CPU time and the memory that `ckgen generate` takes, for a real
 * config and for matrices of two sizes. Exits with 1 if a target is missed. */
#define _GNU_SOURCE 1
#include "base/diag.h"
#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define TARGET_MS 1.0
#define TARGET_MB 200.0

enum { RUNS = 3, LARGE_KERNELS = 10000 };

#define SMALL_MATRIX                                                                     \
    "[library]\nname = matrix\narch = gfx90a, gfx942\n[gemm.op]\ntype = f16, bf16\n"     \
    "tile = 64..256 step 64 x 64..256 step 64 x 32..64 step 32\nwaves = 2x2, 1x4, 4x2\n" \
    "mma = 16x16x16, 32x32x8\nstages = 1, 2\n"
#define LARGE_MATRIX SMALL_MATRIX "pad_m = yes, no\npad_k = yes, no\nvector_c = 1, 2, 4\n"

typedef struct Usage {
    double user_ms, system_ms, mb;
    long kernels;
} Usage;

static double milliseconds(struct timeval time) {
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

/* Into an empty folder, so that every file is written. */
static bool generate(const char *program, const char *config, Usage *usage) {
    files_remove_tree("out");
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        if (freopen("summary", "w", stdout)) {
            execl(program, program, config, (char *)NULL);
        }
        _exit(1);
    }
    int result = 1;
    struct rusage used;
    Text summary = {0};
    if (child < 0 || wait4(child, &result, 0, &used) < 0 || result != 0 ||
        files_read("summary", FILES_NO_LIMIT, &summary) != 0) {
        return false;
    }
    const char *count = text_string(&summary) + strcspn(text_string(&summary), " ");
    *usage = (Usage){milliseconds(used.ru_utime), milliseconds(used.ru_stime),
                     (double)used.ru_maxrss * 1024 / 1e6, strtol(count, NULL, 10)};
    text_free(&summary);
    return usage->kernels > 0;
}

static bool measure(const char *program, const char *what, const char *config, long least_kernels) {
    Usage best = {0};
    for (int run = 0; run < RUNS; ++run) {
        Usage usage;
        if (!generate(program, config, &usage)) {
            return false;
        }
        if (run == 0 || usage.user_ms + usage.system_ms < best.user_ms + best.system_ms) {
            best = usage;
        }
    }
    const double each_ms = (best.user_ms + best.system_ms) / (double)best.kernels;
    const bool met = each_ms < TARGET_MS && best.mb < TARGET_MB && best.kernels >= least_kernels;
    printf("%-14s %6ld kernels %8.0f ms user %6.0f ms system %6.3f ms a kernel %5.0f MB  %s\n",
           what, best.kernels, best.user_ms, best.system_ms, each_ms, best.mb,
           met ? "met" : "MISSED");
    return met;
}

static bool measure_matrix(const char *program, const char *what, const char *text, long least) {
    return files_write("matrix.ini", text, strlen(text)) == 0 &&
           measure(program, what, "matrix.ini", least);
}

int main(int argc, char **argv) {
    char program[4096];
    char config[4096];
    char folder[] = "/tmp/ckgen-bench-XXXXXX";
    if (argc != 3 || !realpath(argv[1], program) || !realpath(argv[2], config) ||
        !mkdtemp(folder) || chdir(folder) != 0) {
        fprintf(stderr, "usage: %s CKGEN CONFIG\n", argv[0]);
        return STATUS_BAD_INPUT;
    }
    printf("the best of %d runs; the targets are %.0f ms a kernel and %.0f MB\n", RUNS, TARGET_MS,
           TARGET_MB);
    bool met = measure(program, strrchr(config, '/') + 1, config, 1);
    met &= measure_matrix(program, "small matrix", SMALL_MATRIX, 1);
    met &= measure_matrix(program, "large matrix", LARGE_MATRIX, LARGE_KERNELS);
    files_remove_tree(folder);
    return met ? STATUS_DONE : STATUS_WRONG;
}
