/* Instructions are told apart by their names, so that it works for any target that LLVM decodes. */
#include "inspect/inspect.h"

#include "isa/decode.h"
#include "isa/disassembler.h"
#include "isa/matrix.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { MAX_CODE_BYTES = 1 << 26, CYCLES_A_PASS = 4 };

typedef struct {
    const sim_arch *arch;
    sim_error *error;
    sim_reader code;
    uint64_t address;
    sim_step *steps;
    int count;
    uint64_t unsupported;
    int padding; /* how many of the last steps only fill the space up to the next kernel */
} listing;

/* The first pattern that matches counts. */
static cksim_kind kind_of(const char *name) {
    static const struct {
        const char *pattern;
        cksim_kind kind;
    } kinds[] = {
        {"v_*mfma*", CKSIM_MATRIX},
        {"v_*wmma*", CKSIM_MATRIX},
        {"v_accvgpr*", CKSIM_ACCUMULATOR_MOVE},
        {"v_nop*", CKSIM_HINT},
        {"v_*", CKSIM_VECTOR_ALU},
        {"s_wait*", CKSIM_WAIT},
        {"s_barrier*", CKSIM_BARRIER},
        {"s_*branch*", CKSIM_BRANCH},
        {"s_s[ew]*pc_*", CKSIM_BRANCH},
        {"s_call*", CKSIM_BRANCH},
        {"s_endpgm*", CKSIM_BRANCH},
        {"s_nop", CKSIM_HINT},
        {"s_setprio*", CKSIM_HINT},
        {"s_sleep*", CKSIM_HINT},
        {"s_delay_alu", CKSIM_HINT},
        {"s_clause", CKSIM_HINT},
        {"s_*prefetch*", CKSIM_HINT},
        {"s_code_end", CKSIM_HINT},
        {"s_*", CKSIM_SCALAR},
        {"ds_read*", CKSIM_LDS_READ},
        {"ds_load*", CKSIM_LDS_READ},
        {"ds_write*", CKSIM_LDS_WRITE},
        {"ds_store*", CKSIM_LDS_WRITE},
        {"ds_*", CKSIM_OTHER},
        {"scratch_*", CKSIM_SCRATCH},
        {"*_load*", CKSIM_GLOBAL_LOAD},
        {"*_store*", CKSIM_GLOBAL_STORE},
        {"*_atomic*", CKSIM_GLOBAL_STORE},
    };
    for (size_t i = 0; i < SIM_COUNT(kinds); ++i) {
        const char *pattern = kinds[i].pattern;
        if ((*pattern == '*' || *pattern == *name) && fnmatch(pattern, name, 0) == 0) {
            return kinds[i].kind;
        }
    }
    return CKSIM_OTHER;
}

static void describe_flow(sim_step *step, const char *name, sim_reader bytes) {
    const bool direct = strstr(name, "branch") != NULL;
    if (direct) {
        const int16_t dwords = (int16_t)sim_read_number(&bytes, 2);
        step->branch_address = step->address + 4 + (uint64_t)(4 * (int64_t)dwords);
    }
    step->falls_through = strstr(name, "cbranch") || strstr(name, "swap") || strstr(name, "call");
}

/* False if memory runs out. */
static bool describe_timing(listing *self, sim_step *step, sim_listing_line line,
                            sim_reader bytes) {
    const uint32_t word = (uint32_t)sim_read_number(&bytes, 4);
    sim_inst inst = {.text = line.text, .words = {word}};
    if (!sim_inst_decode(&inst, self->arch)) {
        return false;
    }
    if (inst.problem) {
        self->unsupported += *line.text && word; /* zeros fill the space between kernels */
    } else if (inst.opcode->matrix) {
        step->matrix_cycles = CYCLES_A_PASS * sim_matrix_passes(&inst, self->arch);
    } else if (step->kind == CKSIM_WAIT) {
        step->vmcnt = inst.modifiers.vmcnt;
    }
    step->in_vmcnt &= !sim_is_rdna(self->arch) || inst.results || inst.problem;
    free(inst.pair);
    return true;
}

static bool add_step(void *context, const sim_listing_line *line) {
    listing *self = context;
    char name[64] = "";
    const char *text = line->text + strspn(line->text, " \t");
    strncat(name, text, strcspn(text, " \t") % sizeof name);
    sim_step *step = &self->steps[self->count++];
    *step = (sim_step){.address = self->address,
                       .falls_through = true,
                       .kind = kind_of(name),
                       .vmcnt = SIM_NO_WAIT};
    sim_reader bytes = sim_read_part(&self->code, line->bytes);
    self->address += line->bytes;
    if (step->kind == CKSIM_BRANCH) {
        describe_flow(step, name, bytes);
    }
    step->in_vmcnt = step->kind >= CKSIM_GLOBAL_LOAD && step->kind <= CKSIM_SCRATCH;
    if (self->arch && !describe_timing(self, step, *line, bytes)) {
        return sim_fail_memory(self->error);
    }
    const bool fills = step->kind == CKSIM_HINT || sim_read_number(&bytes, 4) == 0;
    self->padding = fills ? self->padding + 1 : 0;
    return true;
}

/* The matrix cycles from the load at `from` to the wait that covers it, taking the loop's steps in
 * the order of their addresses. vmcnt counts to 63 at most. -1 if no wait does. */
static int64_t cover_of_load(const sim_step *body, int size, int from) {
    int64_t cycles = 0;
    int younger = 0;
    for (int at = (from + 1) % size; younger < 64; at = (at + 1) % size) {
        const sim_step *step = &body[at];
        if (step->vmcnt != SIM_NO_WAIT && step->vmcnt <= younger) {
            return cycles;
        }
        cycles += step->matrix_cycles;
        younger += step->in_vmcnt;
    }
    return -1;
}

static void count_loop(listing *self, int head, cksim_loop *loop) {
    loop->address = self->steps[head].address;
    int size = 0;
    for (int i = 0; i < self->count; ++i) {
        if (self->steps[i].in_loop) {
            ++loop->counts[self->steps[i].kind];
            loop->matrix_cycles += self->steps[i].matrix_cycles;
            self->steps[size++] = self->steps[i];
        }
    }
    loop->instructions = (uint64_t)size;
    for (int i = 0; i < size; ++i) {
        const int64_t cover = self->steps[i].kind == CKSIM_GLOBAL_LOAD && self->steps[i].in_vmcnt
                                  ? cover_of_load(self->steps, size, i)
                                  : -1;
        if (cover >= 0 && (loop->load_cover_cycles < 0 || cover < loop->load_cover_cycles)) {
            loop->load_cover_cycles = cover;
        }
    }
}

bool sim_count_mix(const sim_elf *elf, const sim_kernel *kernel, cksim_kernel_facts *facts,
                   sim_error *error) {
    const size_t bytes = kernel->code.bytes / 4 * 4;
    if (bytes > MAX_CODE_BYTES) {
        return sim_fail(error, hipErrorInvalidImage, "kernel %s has over %d bytes of code",
                        kernel->name, MAX_CODE_BYTES);
    }
    listing self = {.arch = elf->arch,
                    .error = error,
                    .code = kernel->code,
                    .address = kernel->entry,
                    .steps = calloc(bytes / 4 + 1, sizeof(sim_step))};
    if (!self.steps) {
        return sim_fail_memory(error);
    }
    int head = SIM_NO_STEP;
    const bool listed =
        sim_disassemble(&elf->target, kernel->code.data, bytes, add_step, &self, error) &&
        (sim_find_main_loop(self.steps, self.count, &head) || sim_fail_memory(error));
    facts->instructions = (uint64_t)(self.count - self.padding);
    facts->code_bytes = bytes - 4 * (uint64_t)self.padding;
    facts->unsupported = self.unsupported;
    if (head != SIM_NO_STEP) {
        count_loop(&self, head, &facts->loop);
    }
    free(self.steps);
    return listed;
}
