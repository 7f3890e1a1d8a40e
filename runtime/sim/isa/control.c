/* Branches, barriers, waits and hardware registers. */
#include "isa/bits.h"
#include "isa/wave.h"

enum { ALWAYS, IF_SCC0, IF_SCC1, IF_VCCZ, IF_VCCNZ, IF_EXECZ, IF_EXECNZ };
enum { HWREG_MODE = 1, HWREG_APERTURES = 15, HWREG_XCC_ID = 20 };
enum { HWREG_CYCLES = 29, HWREG_CYCLES_HIGH = 30 }; /* RDNA's */
enum { MESSAGE_FREE_REGISTERS = 3, MESSAGE_GET_TIME = 131, WORKGROUP_BARRIER = 0xffff };

/* Every access is complete at once, so a wait or a hint matters only to the checks. */
static void nothing(sim_wave *wave, const sim_inst *inst) {
    (void)wave;
    (void)inst;
}

static void sleep_wave(sim_wave *wave, const sim_inst *inst) {
    (void)inst;
    sim_wave_sleep(wave);
}

static void change_state(sim_wave *wave, const sim_inst *inst) {
    wave->state = (sim_wave_state)inst->opcode->variant;
}

/* RDNA4's barrier has two halves. A wave stops at the second, and check/check.c notes the first. */
static void split_barrier(sim_wave *wave, const sim_inst *inst) {
    if (inst->operands[0].kind != SIM_OPERAND_CONSTANT ||
        (uint16_t)inst->operands[0].value != WORKGROUP_BARRIER) {
        sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE,
                      "of the barriers, cksim models only the workgroup's, which is -1");
        return;
    }
    change_state(wave, inst);
}

static void send_message(sim_wave *wave, const sim_inst *inst) {
    const unsigned message = inst->words[0] & 0xff;
    if (inst->results && message == MESSAGE_GET_TIME) {
        sim_set_scalar(wave, &inst->operands[0], wave->clock);
    } else if (inst->results || message != MESSAGE_FREE_REGISTERS || !sim_is_rdna(wave->arch)) {
        sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE,
                      "cksim does not model this message");
    }
}

static void trap(sim_wave *wave, const sim_inst *inst) {
    (void)inst;
    sim_wave_fail(wave, SIM_FAULT_TRAP, SIM_NO_LANE, "the kernel trapped");
}

static bool is_taken(const sim_wave *wave, uint32_t condition) {
    switch (condition) {
    case IF_SCC0:
    case IF_SCC1:
        return (wave->s[SIM_SCC] != 0) == (condition == IF_SCC1);
    case IF_VCCZ:
    case IF_VCCNZ:
        return (sim_vcc(wave) != 0) == (condition == IF_VCCNZ);
    case IF_EXECZ:
    case IF_EXECNZ:
        return (sim_exec(wave) != 0) == (condition == IF_EXECNZ);
    default:
        return true;
    }
}

static void branch(sim_wave *wave, const sim_inst *inst) {
    if (!is_taken(wave, inst->opcode->variant)) {
        return;
    }
    if (inst->target) {
        wave->next = inst->target;
    } else {
        sim_wave_jump(wave, sim_branch_offset(inst));
    }
}

static void get_pc(sim_wave *wave, const sim_inst *inst) {
    sim_set_scalar(wave, &inst->operands[0], wave->module_address + inst->offset + inst->bytes);
}

static void set_pc(sim_wave *wave, const sim_inst *inst) {
    const uint64_t address = sim_scalar(wave, &inst->operands[inst->results]);
    if (inst->results) {
        get_pc(wave, inst);
    }
    sim_wave_jump(wave, address - wave->module_address);
}

static void call(sim_wave *wave, const sim_inst *inst) {
    get_pc(wave, inst);
    branch(wave, inst);
}

/* The immediate holds the register in bits 5:0, a first bit in 10:6 and a width less one above. */
static bool find_field(sim_wave *wave, const sim_inst *inst, unsigned *first, uint32_t *mask) {
    const unsigned which = inst->words[0] & 63;
    *first = inst->words[0] >> 6 & 31;
    *mask = (uint32_t)(sim_low_bits((inst->words[0] >> 11 & 31) + 1) << *first);
    const bool readable =
        which == HWREG_APERTURES ||
        (sim_is_rdna(wave->arch) && (which == HWREG_CYCLES || which == HWREG_CYCLES_HIGH)) ||
        (which == HWREG_XCC_ID && wave->arch->xcds > 1);
    return which == HWREG_MODE || (readable && inst->results) ||
           sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE,
                         "of the hardware registers, cksim models only MODE, SH_MEM_BASES, XCC_ID "
                         "and SHADER_CYCLES");
}

static void get_register(sim_wave *wave, const sim_inst *inst) {
    const unsigned which = inst->words[0] & 63;
    const uint32_t value = which == HWREG_MODE     ? wave->mode
                           : which == HWREG_XCC_ID ? wave->xcd
                           : which >= HWREG_CYCLES
                               ? (uint32_t)(wave->clock >> 32 * (which == HWREG_CYCLES_HIGH))
                               : SIM_LDS_APERTURE | SIM_SCRATCH_APERTURE >> 16;
    unsigned first = 0;
    uint32_t mask = 0;
    if (find_field(wave, inst, &first, &mask)) {
        sim_set_scalar(wave, &inst->operands[0], (value & mask) >> first);
    }
}

static void set_mode(sim_wave *wave, uint32_t mask, uint64_t value) {
    mask &= sim_is_rdna(wave->arch) ? ~(uint32_t)SIM_MODE_INDEXING : UINT32_MAX;
    wave->mode = (wave->mode & ~mask) | ((uint32_t)value & mask);
    if (wave->mode & 15) {
        sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE,
                      "of the rounding modes, cksim models only nearest-even");
    }
}

static void set_register(sim_wave *wave, const sim_inst *inst) {
    unsigned first = 0;
    uint32_t mask = 0;
    const uint64_t value = inst->bytes > 4 ? inst->words[1] : sim_scalar(wave, &inst->operands[0]);
    if (find_field(wave, inst, &first, &mask)) {
        set_mode(wave, mask, value << first);
    }
}

/* Sets the four bits of MODE from bit `variant` on. */
static void set_mode_field(sim_wave *wave, const sim_inst *inst) {
    set_mode(wave, 15U << inst->opcode->variant, inst->words[0] << inst->opcode->variant);
}

#define WAIT(name, counters) \
    {name, nothing, SIM_UNIT_CONTROL, .flags = SIM_WAITS, .variant = (counters)}
#define MESSAGE(name, unit, count) \
    {name, send_message, unit, .results = (count), .flags = SIM_RAW_OPERANDS}
#define HINT(name) {name, nothing, SIM_UNIT_CONTROL, .flags = SIM_RAW_OPERANDS}
#define BRANCH(name, condition, reads) \
    {name, branch, SIM_UNIT_BRANCH, .flags = (reads), .variant = (condition)}

const sim_opcode sim_control_opcodes[] = {
    HINT("s_nop"),
    HINT("s_waitcnt"),
    {"s_sleep", sleep_wave, SIM_UNIT_CONTROL, .flags = SIM_RAW_OPERANDS},
    HINT("s_wakeup"),
    HINT("s_setprio"),
    HINT("s_icache_inv"),
    HINT("s_incperflevel"),
    HINT("s_decperflevel"),
    HINT("s_ttracedata"),
    HINT("v_nop"),
    {"s_barrier", change_state, SIM_UNIT_CONTROL, .flags = SIM_ARRIVES, .variant = SIM_AT_BARRIER},
    {"s_endpgm", change_state, SIM_UNIT_CONTROL, .variant = SIM_ENDED},
    {"s_trap", trap, .unit = SIM_UNIT_CONTROL},
    BRANCH("s_branch", ALWAYS, 0),
    BRANCH("s_cbranch_scc0", IF_SCC0, SIM_READS_SCC),
    BRANCH("s_cbranch_scc1", IF_SCC1, SIM_READS_SCC),
    BRANCH("s_cbranch_vccz", IF_VCCZ, SIM_READS_VCC),
    BRANCH("s_cbranch_vccnz", IF_VCCNZ, SIM_READS_VCC),
    BRANCH("s_cbranch_execz", IF_EXECZ, SIM_READS_EXEC),
    BRANCH("s_cbranch_execnz", IF_EXECNZ, SIM_READS_EXEC),
    {"s_getpc_b64", get_pc, SIM_UNIT_SALU, .results = 1},
    {"s_setpc_b64", set_pc, .unit = SIM_UNIT_BRANCH},
    {"s_swappc_b64", set_pc, SIM_UNIT_BRANCH, .results = 1, .flags = SIM_CALLS},
    {"s_call_b64", call, SIM_UNIT_BRANCH, .results = 1, .flags = SIM_CALLS},
    {"s_getreg_b32", get_register, SIM_UNIT_SALU, .results = 1, .flags = SIM_RAW_OPERANDS},
    {"s_setreg_b32", set_register, SIM_UNIT_SALU, .flags = SIM_RAW_OPERANDS},
    {"s_setreg_imm32_b32", set_register, SIM_UNIT_SALU, .flags = SIM_RAW_OPERANDS},
    /* RDNA's. s_delay_alu only tunes the issue of instructions: no result depends on it. */
    HINT("s_delay_alu"),
    HINT("s_clause"),
    HINT("s_version"),
    HINT("s_set_inst_prefetch_distance"),
    HINT("s_prefetch_inst"),
    HINT("s_prefetch_inst_pc_rel"),
    HINT("s_prefetch_data"),
    HINT("s_prefetch_data_pc_rel"),
    HINT("s_buffer_prefetch_data"),
    HINT("s_ttracedata_imm"),
    HINT("v_pipeflush"),
    HINT("v_permlane64_b32"), /* in a wave of 32 */
    HINT("s_waitcnt_expcnt"),
    HINT("s_wait_expcnt"),
    HINT("s_wait_samplecnt"),
    HINT("s_wait_bvhcnt"),
    WAIT("s_waitcnt_vmcnt", SIM_WAIT_LOADS),
    WAIT("s_waitcnt_vscnt", SIM_WAIT_STORES),
    WAIT("s_waitcnt_lgkmcnt", SIM_WAIT_LDS | SIM_WAIT_SCALAR),
    WAIT("s_wait_loadcnt", SIM_WAIT_LOADS),
    WAIT("s_wait_storecnt", SIM_WAIT_STORES),
    WAIT("s_wait_dscnt", SIM_WAIT_LDS),
    WAIT("s_wait_kmcnt", SIM_WAIT_SCALAR),
    WAIT("s_wait_loadcnt_dscnt", SIM_WAIT_LOADS | SIM_WAIT_LDS),
    WAIT("s_wait_storecnt_dscnt", SIM_WAIT_STORES | SIM_WAIT_LDS),
    WAIT("s_wait_idle", SIM_WAIT_LOADS | SIM_WAIT_STORES | SIM_WAIT_LDS | SIM_WAIT_SCALAR),
    {"s_waitcnt_depctr", nothing, SIM_UNIT_CONTROL, .flags = SIM_RAW_OPERANDS | SIM_WAITS_FOR_ALU},
    {"s_sleep_var", sleep_wave, .unit = SIM_UNIT_CONTROL},
    {"s_barrier_signal", split_barrier, SIM_UNIT_CONTROL, .flags = SIM_ARRIVES,
     .variant = SIM_RUNNING},
    {"s_barrier_wait", split_barrier, SIM_UNIT_CONTROL, .variant = SIM_AT_BARRIER},
    {"s_round_mode", set_mode_field, SIM_UNIT_CONTROL, .variant = 0},
    {"s_denorm_mode", set_mode_field, SIM_UNIT_CONTROL, .variant = 4},
    MESSAGE("s_sendmsg", SIM_UNIT_CONTROL, 0),
    MESSAGE("s_sendmsg_rtn_b32", SIM_UNIT_SMEM, 1),
    MESSAGE("s_sendmsg_rtn_b64", SIM_UNIT_SMEM, 1),
    {"s_code_end", trap, .unit = SIM_UNIT_CONTROL},
    {0},
};
