/* ckgen build: generates, compiles, and reports what each kernel uses. */
#include "build/build.h"
#include "cli/cli.h"

#include <string.h>

static void print_kernel(const BuiltKernel *kernel, int name_width) {
    const Resources *resources = &kernel->reading.resources;
    printf("  %-*s %4d registers", name_width, kernel->code->kernel, resources->registers);
    if (resources->scalar_registers > 0) {
        printf(", %3d scalar", resources->scalar_registers);
    }
    if (resources->spilled_scalar_registers > 0) {
        printf(" (%d more in vector lanes)", resources->spilled_scalar_registers);
    }
    if (reading_spills(&kernel->reading)) {
        printf("; SPILLS %d registers, %d bytes of scratch", resources->spilled_registers,
               resources->scratch_bytes);
    }
    if (kernel->reading.loop.accumulator_moves > 0) {
        printf("; %d accumulator moves in its main loop", kernel->reading.loop.accumulator_moves);
    }
    printf("\n");
}

static void print_passed_over(Arena *arena, const LibraryPlan *plan, const TargetPlan *target) {
    for (size_t i = 0; i < plan->config->operation_count; ++i) {
        const OperationPlan *operation = &target->operations[i];
        size_t count = 0;
        const Finding **passed = plan_passed_over(arena, target, operation, &count);
        for (size_t k = 0; k < count; ++k) {
            printf("  %s passed over %s: %s\n", operation->operation->name,
                   passed[k]->plan->entry.name, passed[k]->flaw);
        }
    }
}

/* Returns how many of its kernels spill. */
static size_t print_target(const BuiltTarget *target) {
    size_t count = target->plan->table->kernel_count;
    size_t reused = 0;
    size_t spilling = 0;
    int name_width = 0;
    for (size_t i = 0; i < count; ++i) {
        const BuiltKernel *kernel = &target->kernels[i];
        int width = (int)strlen(kernel->code->kernel);
        name_width = width > name_width ? width : name_width;
        reused += kernel->reused;
        spilling += reading_spills(&kernel->reading);
    }
    if (count > 0) {
        printf("%s, with %s: %zu compiled, %zu unchanged\n", target->plan->target->name,
               target->compiler, count - reused, reused);
    }
    for (size_t i = 0; i < count; ++i) {
        print_kernel(&target->kernels[i], name_width);
    }
    return spilling;
}

Status cli_build(const Invocation *invocation) {
    EmitOptions options;
    const LibraryPlan *plan =
        cli_emit_options(invocation, "build", &options) ? cli_plan(invocation) : NULL;
    if (plan == NULL) {
        return STATUS_BAD_INPUT;
    }
    BuildRequest request = {
        .plan = plan,
        .settles = true,
        .output = cli_output_folder(invocation),
        .options = options,
        .templates = invocation->templates,
        .compiler = invocation->compiler,
        .jobs = invocation->jobs,
        .need_every_target = true,
    };
    Build build;
    Status status = build_library(invocation->arena, &request, invocation->diag, &build);
    if (status != STATUS_DONE) {
        return status;
    }
    if (options.check) {
        printf("%s is up to date\n", request.output);
        return STATUS_DONE;
    }
    size_t kernels = 0;
    size_t spilling = 0;
    for (size_t i = 0; i < build.target_count; ++i) {
        kernels += build.targets[i].plan->table->kernel_count;
        spilling += print_target(&build.targets[i]);
        print_passed_over(invocation->arena, build.plan, build.targets[i].plan);
    }
    printf("built %zu kernel%s in %s%s\n", kernels, kernels == 1 ? "" : "s", request.output,
           spilling == 0 ? ", with no spills" : "");
    cli_note_subnormals(invocation, build.plan);
    if (spilling > 0) {
        fflush(stdout);
        diag_note(invocation->diag, NOWHERE, "%zu of them spill to memory, which is right but slow",
                  spilling);
    }
    return STATUS_DONE;
}
