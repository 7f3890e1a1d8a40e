/* bench_compile CONFIG [COMPILER]: the CPU time and the memory that each kernel takes to compile.
 * Exits with 1 if the worst misses the target. */
#define _GNU_SOURCE 1
#include "build/resources.h"
#include "emit/kernel/kernel.h"
#include "emit/templates.h"
#include "setup.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define TARGET_SECONDS 1.5
#define TARGET_MB 200.0

typedef struct Usage {
    double seconds;
    double mb;
} Usage;

static int compile_and_describe(const ckrt_compiler *compiler, ckrt_api api, const char *name,
                                const char *source) {
    ckrt_object object;
    Resources used;
    if (ckrt_compile(compiler, name, source, &object) != CKRT_OK ||
        !build_read_resources(api, &object, &used)) {
        fputs(ckrt_object_log(&object), stderr);
        return 1;
    }
    printf("  %-52s %4d registers %4d spilled %7zu bytes", name, used.registers,
           used.spilled_registers, object.size);
    return fflush(stdout) != 0;
}

/* In a process of its own, whose peak is that of its largest descendant. */
static bool measure(const ckrt_compiler *compiler, ckrt_api api, const char *name,
                    const char *source, Usage *usage) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        _exit(compile_and_describe(compiler, api, name, source));
    }
    int result = 1;
    struct rusage used;
    if (child < 0 || wait4(child, &result, 0, &used) < 0 || result != 0) {
        return false;
    }
    usage->seconds = (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                     (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
    usage->mb = (double)used.ru_maxrss * 1024 / 1e6;
    printf(" %5.2f s %4.0f MB\n", usage->seconds, usage->mb);
    return true;
}

static Status bench_target(Arena *arena, Templates *templates, const TargetPlan *target,
                           const char *path) {
    ckrt_search search = {.api = target->table->api, .arch = target->table->arch, .path = path};
    ckrt_compiler compiler;
    if (ckrt_compiler_find(&search, &compiler) != CKRT_OK) {
        printf("skipped: %s\n", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    printf("%s, with %s\n", search.arch, compiler.name);
    Usage worst = {0};
    for (size_t i = 0; i < target->kernel_count; ++i) {
        const Plan *plan = target->kernels[i];
        Text source = {0};
        Usage usage;
        Arena scratch = {0}; /* A child's peak starts at its parent's size. */
        bool rendered = emit_kernel(templates, plan, &scratch, &source);
        arena_free(&scratch);
        const char *text = text_finish(&source, arena);
        if (!rendered || !measure(&compiler, search.api, plan->entry.name, text, &usage)) {
            return STATUS_WRONG;
        }
        worst.seconds = usage.seconds > worst.seconds ? usage.seconds : worst.seconds;
        worst.mb = usage.mb > worst.mb ? usage.mb : worst.mb;
    }
    bool met = worst.seconds < TARGET_SECONDS && worst.mb < TARGET_MB;
    printf("  worst: %.2f s of CPU time and %.0f MB; the target of %.1f s and %.0f MB is %s\n",
           worst.seconds, worst.mb, TARGET_SECONDS, TARGET_MB, met ? "met" : "MISSED");
    return met ? STATUS_DONE : STATUS_WRONG;
}

static Status bench_targets(ContextRequest *request, char **argv) {
    const LibraryPlan *plan = request->plan;
    Templates *templates = emit_open_templates(NULL, request->diag);
    Status overall = STATUS_NO_TOOL;
    for (size_t i = 0; i < plan->target_count; ++i) {
        Status status = bench_target(request->arena, templates, &plan->targets[i], argv[2]);
        if (status != STATUS_NO_TOOL && overall != STATUS_WRONG) {
            overall = status;
        }
    }
    templates_close(templates);
    return overall;
}

int main(int argc, char **argv) {
    return bench_main(argc, argv, "CONFIG [COMPILER]", 1, 2, bench_targets);
}
