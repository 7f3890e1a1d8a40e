#include "device/inspect.h"

#include "device/device.h"
#include "driver/system.h"
#include "hw/spellings.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { HIP_INVALID_IMAGE = 200, SIMDS_A_CU = 4 };

static const struct {
    const char *key, *words;
} kinds[CKSIM_KINDS] = {
    [CKSIM_MATRIX] = {"matrix", "matrix"},
    [CKSIM_LDS_READ] = {"lds_reads", "LDS reads"},
    [CKSIM_LDS_WRITE] = {"lds_writes", "LDS writes"},
    [CKSIM_GLOBAL_LOAD] = {"global_loads", "global loads"},
    [CKSIM_GLOBAL_STORE] = {"global_stores", "global stores and atomics"},
    [CKSIM_SCRATCH] = {"scratch", "scratch loads and stores"},
    [CKSIM_VECTOR_ALU] = {"vector_alu", "vector ALU"},
    [CKSIM_ACCUMULATOR_MOVE] = {"accumulator_moves", "accumulator moves"},
    [CKSIM_SCALAR] = {"scalar", "scalar"},
    [CKSIM_BRANCH] = {"branches", "branches"},
    [CKSIM_WAIT] = {"waits", "waits"},
    [CKSIM_BARRIER] = {"barriers", "barriers"},
    [CKSIM_HINT] = {"hints", "no-ops and hints"},
    [CKSIM_OTHER] = {"other", "other"},
};

typedef struct Collector {
    const InspectRequest *request;
    Inspection result;
} Collector;

static bool is_listed(const char *list, const char *word) {
    for (const char *at = list; *at; at += strspn(at, ",; ")) {
        const size_t size = strcspn(at, ",; ");
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)size, at);
        /* A code object may be for an arch that is no target of ours. */
        const Target *target = spelling_target(name);
        name[strcspn(name, ":")] = '\0';
        if (strcmp(target ? target->name : name, word) == 0) {
            return true;
        }
        at += size;
    }
    return false;
}

static int wants(void *context, const char *arch, const char *name) {
    Collector *collector = context;
    const InspectRequest *request = collector->request;
    const bool wanted = (!request->archs || is_listed(request->archs, arch)) &&
                        (!request->kernel || fnmatch(request->kernel, name, 0) == 0);
    collector->result.passed_over += !wanted;
    return wanted;
}

/* A code object's names are its author's, and may hold what would steer a terminal. */
static const char *printable(Arena *arena, const char *name) {
    char *copy = arena_format(arena, "%s", name);
    for (char *c = copy; *c; ++c) {
        if ((unsigned char)*c < ' ' || *c == 0x7f) {
            *c = '?';
        }
    }
    return copy;
}

static void take(void *context, const cksim_kernel_facts *facts) {
    Collector *collector = context;
    Arena *arena = collector->request->arena;
    cksim_kernel_facts copy = {.wave_lanes = 64, .cu_name = "CU"};
    memcpy(&copy, facts, facts->size < sizeof copy ? facts->size : sizeof copy);
    copy.name = printable(arena, facts->name);
    copy.arch = printable(arena, facts->arch);
    copy.limited_by = facts->limited_by ? printable(arena, facts->limited_by) : NULL;
    copy.cu_name = copy.cu_name ? printable(arena, copy.cu_name) : NULL;
    ARENA_PUSH(arena, collector->result.kernels, collector->result.count, copy);
}

Inspection inspect_image(const InspectRequest *request) {
    const char *path = device_find_simulator(request->arena, request->program);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const ckrt_function inspect = library ? ckrt_find_function(library, "cksim_inspect") : NULL;
    const ckrt_function report = inspect ? ckrt_find_function(library, "cksim_last_report") : NULL;
    Collector collector = {.request = request};
    if (!report) {
        diag_error(request->diag, NOWHERE,
                   "cannot load cksim (%s); build it with LLVM, or set CKGEN_SIM to its path",
                   library ? arena_format(request->arena, "%s lacks cksim_inspect", path)
                           : dlerror());
        collector.result.status = STATUS_NO_TOOL;
    } else {
        const int error = ((__typeof__(&cksim_inspect))inspect)(
            request->image, request->bytes, &(cksim_inspector){wants, take, &collector});
        if (error) {
            diag_error(request->diag, NOWHERE, "%s: %s", request->path,
                       printable(request->arena, ((const char *(*)(void))report)()));
            collector.result.status =
                error == HIP_INVALID_IMAGE ? STATUS_BAD_INPUT : STATUS_NO_TOOL;
        }
    }
    if (library) {
        dlclose(library);
    }
    return collector.result;
}

double inspect_overhead(const cksim_loop *loop) {
    const uint64_t others = loop->instructions - loop->counts[CKSIM_MATRIX];
    return loop->matrix_cycles ? 16 * (double)others / (double)loop->matrix_cycles : NAN;
}

static double others_per_matrix_instruction(const cksim_loop *loop) {
    const uint64_t matrix = loop->counts[CKSIM_MATRIX];
    return matrix ? (double)(loop->instructions - matrix) / (double)matrix : NAN;
}

static double waves_per_simd(const cksim_kernel_facts *kernel) {
    return kernel->groups_per_cu * ceil((double)kernel->threads / kernel->wave_lanes) / SIMDS_A_CU;
}

static void describe_loop(const cksim_loop *loop, Text *text) {
    text_format(text, "  main loop  %" PRIu64 " instructions from 0x%" PRIx64 "\n",
                loop->instructions, loop->address);
    for (size_t kind = 0; kind < CKSIM_KINDS; ++kind) {
        if (loop->counts[kind]) {
            text_format(text, "    %6" PRIu64 "   %s\n", loop->counts[kind], kinds[kind].words);
        }
    }
    if (!loop->matrix_cycles) {
        return;
    }
    text_format(text, "    %6" PRIu64 "   matrix cycles\n", loop->matrix_cycles);
    text_format(text, "    %6.2f   other instructions for each 16 matrix cycles\n",
                inspect_overhead(loop));
    if (loop->load_cover_cycles >= 0) {
        text_format(text,
                    "    %6" PRId64 "   matrix cycles, at least, from a global load to its wait\n",
                    loop->load_cover_cycles);
    }
    text_format(text, "    %6.2f   other instructions for each matrix instruction\n",
                others_per_matrix_instruction(loop));
}

void inspect_describe(const cksim_kernel_facts *kernel, Text *text) {
    text_format(text, "%s (%s)\n", kernel->name, kernel->arch);
    text_format(text,
                "  registers  %" PRIu32 " vector, %" PRIu32 " accumulator, %" PRIu32 " scalar\n",
                kernel->vector_registers, kernel->accumulator_registers, kernel->scalar_registers);
    text_format(text,
                "  spills     %" PRIu32 " vector, %" PRIu32 " scalar; %" PRIu32
                " bytes of scratch a lane\n",
                kernel->vector_spills, kernel->scalar_spills, kernel->scratch_bytes);
    text_format(text, "  LDS        %" PRIu32 " bytes\n", kernel->lds_bytes);
    if (kernel->limited_by) {
        text_format(text,
                    "  occupancy  %" PRIu32 " x %" PRIu32
                    " threads a %s, or %g wave%s a SIMD; limited by %s\n",
                    kernel->groups_per_cu, kernel->threads, kernel->cu_name, waves_per_simd(kernel),
                    waves_per_simd(kernel) == 1 ? "" : "s", kernel->limited_by);
    } else {
        text_format(text, "  occupancy  not known for %s\n", kernel->arch);
    }
    if (!kernel->instructions) {
        text_format(text, "  code       %" PRIu64 " bytes, not decoded\n", kernel->code_bytes);
        return;
    }
    text_format(text, "  code       %" PRIu64 " bytes, %" PRIu64 " instructions",
                kernel->code_bytes, kernel->instructions);
    if (kernel->unsupported) {
        text_format(text, ", of which cksim cannot execute %" PRIu64, kernel->unsupported);
    }
    text_add(text, kernel->loop.instructions ? "\n" : "\n  main loop  none\n");
    if (kernel->loop.instructions) {
        describe_loop(&kernel->loop, text);
    }
}

static void known_or_null(Json *json, const char *key, bool known, int64_t number) {
    if (known) {
        json_int(json, key, number);
    } else {
        json_string(json, key, NULL);
    }
}

static void loop_json(const cksim_loop *loop, Json *json) {
    if (!loop->instructions) {
        json_string(json, "main_loop", NULL);
        return;
    }
    json_begin_object(json, "main_loop");
    json_int(json, "address", (int64_t)loop->address);
    json_int(json, "instructions", (int64_t)loop->instructions);
    for (size_t kind = 0; kind < CKSIM_KINDS; ++kind) {
        json_int(json, kinds[kind].key, (int64_t)loop->counts[kind]);
    }
    known_or_null(json, "matrix_cycles", loop->matrix_cycles || !loop->counts[CKSIM_MATRIX],
                  (int64_t)loop->matrix_cycles);
    json_double(json, "others_per_16_matrix_cycles", inspect_overhead(loop));
    json_double(json, "others_per_matrix_instruction", others_per_matrix_instruction(loop));
    known_or_null(json, "load_cover_cycles", loop->load_cover_cycles >= 0, loop->load_cover_cycles);
    json_end_object(json);
}

void inspect_json(const cksim_kernel_facts *kernel, Json *json) {
    const bool simulated = kernel->limited_by != NULL;
    json_string(json, "name", kernel->name);
    json_string(json, "arch", kernel->arch);
    json_int(json, "threads", kernel->threads);
    json_int(json, "vector_registers", kernel->vector_registers);
    json_int(json, "accumulator_registers", kernel->accumulator_registers);
    json_int(json, "scalar_registers", kernel->scalar_registers);
    json_int(json, "vector_spills", kernel->vector_spills);
    json_int(json, "scalar_spills", kernel->scalar_spills);
    json_int(json, "scratch_bytes", kernel->scratch_bytes);
    json_int(json, "lds_bytes", kernel->lds_bytes);
    known_or_null(json, "workgroups_per_cu", simulated, kernel->groups_per_cu);
    json_double(json, "waves_per_simd", simulated ? waves_per_simd(kernel) : NAN);
    json_string(json, "limited_by", kernel->limited_by);
    json_int(json, "code_bytes", (int64_t)kernel->code_bytes);
    known_or_null(json, "instructions", kernel->instructions > 0, (int64_t)kernel->instructions);
    known_or_null(json, "unsupported_instructions", simulated, (int64_t)kernel->unsupported);
    loop_json(&kernel->loop, json);
}
