/* A wave as its instructions see it, and all that they may ask of the machine around it. */
#ifndef SIM_ISA_WAVE_H
#define SIM_ISA_WAVE_H

#include "core/arch.h"
#include "core/error.h"
#include "isa/inst.h"

/* One dword in each lane. */
typedef uint32_t sim_plane[SIM_LANES];

typedef enum { SIM_RUNNING, SIM_AT_BARRIER, SIM_ENDED, SIM_FAULTED } sim_wave_state;

/* Fields of the MODE register. */
enum {
    SIM_MODE_F32_DENORMAL_INPUTS = 1 << 4,
    SIM_MODE_F32_DENORMAL_RESULTS = 1 << 5,
    SIM_MODE_DX10_CLAMP = 1 << 8,
    SIM_MODE_IEEE = 1 << 9,
    SIM_MODE_FP16_OVERFLOW = 1 << 23,
    SIM_MODE_INDEXING = 1 << 27,
};

struct sim_wave {
    uint32_t s[SIM_V0];
    uint32_t mode;
    sim_wave_state state;
    uint64_t lanes;       /* a bit for each that it has */
    sim_plane *v;         /* v0 to v255, then a0 to a255 */
    const sim_inst *inst; /* the one being executed */
    const sim_inst *next;
    sim_inst indexed; /* see sim_wave_resolve() */
    const sim_arch *arch;
    uint64_t module_address;
    uint64_t clock; /* instructions so far */
    bool portable;  /* use none of the host's optional vector instructions */
    bool is_twin;   /* see check/unwritten.h */
    unsigned index; /* in its workgroup */
    unsigned xcd;   /* Workgroups go to the XCDs round-robin, in the grid's order. */
    uint8_t *scratch;
    struct sim_group *group;
    struct sim_wave_checks *checks;
};

#define SIM_ALL_LANES UINT64_MAX
// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is declared here
#define SIM_EACH_LANE(lane, mask)                                                \
    for (uint64_t lane##_left = (mask), lane = 0;                                \
         lane##_left && ((lane) = (uint64_t)__builtin_ctzll(lane##_left), true); \
         lane##_left &= lane##_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint64_t sim_pair(const sim_wave *wave, unsigned reg) {
    return wave->s[reg] | (uint64_t)wave->s[reg + 1] << 32;
}

static inline void sim_set_pair(sim_wave *wave, unsigned reg, uint64_t value) {
    wave->s[reg] = (uint32_t)value;
    wave->s[reg + 1] = (uint32_t)(value >> 32);
}

static inline uint64_t sim_exec(const sim_wave *wave) {
    return sim_pair(wave, SIM_EXEC) & wave->lanes;
}

static inline uint64_t sim_vcc(const sim_wave *wave) {
    return sim_pair(wave, SIM_VCC) & wave->lanes;
}

/* How many lanes a loop must cover to reach all of those in the mask. */
static inline unsigned sim_lane_span(uint64_t mask) {
    return (mask >> 32 ? 2U : 1U) * (SIM_LANES / 2);
}

static inline bool sim_is_vector(const sim_operand *operand) {
    return operand->reg >= SIM_V0;
}

/* A vector operand's registers. Corrupt code may name a scalar there: it gets v0. */
static inline sim_plane *sim_planes(const sim_wave *wave, const sim_operand *operand) {
    return &wave->v[sim_is_vector(operand) ? operand->reg - SIM_V0 : 0];
}

/* A constant, or one or two scalar registers. */
static inline uint64_t sim_scalar(const sim_wave *wave, const sim_operand *operand) {
    if (operand->kind != SIM_OPERAND_REGISTER || sim_is_vector(operand)) {
        return operand->value;
    }
    return operand->count > 1 ? sim_pair(wave, operand->reg) : wave->s[operand->reg];
}

static inline void sim_set_scalar(sim_wave *wave, const sim_operand *operand, uint64_t value) {
    for (unsigned i = 0; i < operand->count && i < 2 && !sim_is_vector(operand); ++i) {
        wave->s[operand->reg + i] = (uint32_t)(value >> 32 * i);
    }
}

/* isa/indexing.c: a copy of `inst` in `wave->indexed`, whose registers are those that M0 picks. */
const sim_inst *sim_wave_apply_index(sim_wave *wave, const sim_inst *inst);

/* The instruction as it runs now. Its place in the code is still that of `inst`. */
static inline const sim_inst *sim_wave_resolve(sim_wave *wave, const sim_inst *inst) {
    return wave->mode & SIM_MODE_INDEXING || inst->flags & SIM_RELATIVE
               ? sim_wave_apply_index(wave, inst)
               : inst;
}

/* Copies the lanes in `mask`. */
void sim_plane_merge(sim_plane to, const sim_plane from, uint64_t mask);

static inline uint64_t sim_branch_offset(const sim_inst *inst) {
    return inst->offset + 4 + (uint64_t)(4 * (int64_t)(int16_t)inst->words[0]);
}

/* Only s_nop stands for more than one. Its immediate holds the count less one. */
static inline unsigned sim_wait_states(const sim_inst *inst) {
    return inst->words[0] >> 16 == 0xbf80 ? (inst->words[0] & 15) + 1 : 1;
}

typedef enum {
    SIM_FAULT_INSTRUCTION,
    SIM_FAULT_TRAP,
    SIM_FAULT_BOUNDS,
    SIM_FAULT_LIMIT,
    SIM_FAULT_DEADLOCK,
    /* The rest come from checks that can be turned off. */
    SIM_FAULT_LDS_BOUNDS,
    SIM_FAULT_UNWRITTEN,
    SIM_FAULT_WAITCNT,
    SIM_FAULT_LDS_RACE,
    SIM_FAULT_BARRIER,
    SIM_FAULT_HAZARD,
    SIM_FAULT_WAVE_RACE,
    SIM_FAULT_RACE,
    SIM_FAULT_STREAM_RACE,
    SIM_FAULT_STALE,
    SIM_FAULT_HOST_ATOMIC,
    SIM_FAULT_PACKED_F32,
    SIM_FAULT_OPERANDS,
    /* From here on they are strict: no device is known to go wrong, and shipped kernels do it. */
    SIM_FAULT_RANGE,
    SIM_FAULT_LDS_BOUNDS_STRICT,
    SIM_FAULT_LDS_RACE_STRICT,
    SIM_FAULT_HAZARD_STRICT,
    SIM_FAULT_PACKED_F32_STRICT,
    SIM_FAULTS,
} sim_fault;

enum { SIM_STRICT_CHECKS = (1 << SIM_FAULTS) - (1 << SIM_FAULT_RANGE) };

enum { SIM_NO_LANE = SIM_LANES };

/* Stops the launch with a report on the current instruction, and returns false. If that check is
 * off, it does nothing and returns true. */
bool sim_wave_fail(sim_wave *wave, sim_fault fault, uint64_t lane, const char *format, ...)
    SIM_PRINTF(4, 5);

/* Continues at `offset` from the start of the module. */
void sim_wave_jump(sim_wave *wave, uint64_t offset);

typedef enum { SIM_GLOBAL, SIM_LDS, SIM_SCRATCH } sim_space;
typedef enum { SIM_LOAD, SIM_STORE, SIM_UPDATE } sim_access_kind;

/* An atomic's new value. `other` is its second data operand, such as what a swap compares with. */
typedef uint64_t sim_update(uint64_t old, uint64_t data, uint64_t other);

/* Each lane in `lanes` moves `bytes` bytes between its address and its dwords of `data`. A load of
 * less than a dword is zero-extended. An update leaves the old value in `data`. */
typedef struct {
    sim_space space;
    sim_access_kind kind;
    unsigned bytes; /* 1, 2, 4, 8, 12 or 16 */
    uint64_t lanes;
    const uint64_t *addresses;
    sim_plane *data;
    sim_update *update;
    sim_plane *other;
} sim_transfer;

/* Calls function(bytes, ...) with a constant for `bytes`, so that each width is compiled apart. */
#define SIM_BY_WIDTH(function, bytes, ...) \
    switch (bytes) {                       \
    case 1:                                \
        function(1, __VA_ARGS__);          \
        break;                             \
    case 2:                                \
        function(2, __VA_ARGS__);          \
        break;                             \
    case 4:                                \
        function(4, __VA_ARGS__);          \
        break;                             \
    case 8:                                \
        function(8, __VA_ARGS__);          \
        break;                             \
    case 12:                               \
        function(12, __VA_ARGS__);         \
        break;                             \
    default:                               \
        function(16, __VA_ARGS__);         \
        break;                             \
    }

/* The only way to memory. An instruction changes no register before its last access. False if the
 * wave has faulted. */
bool sim_access(sim_wave *wave, const sim_transfer *transfer);

/* RDNA has two caches before L2: each of its own CUs has an L0, and several WGPs share an L1. */
typedef enum {
    SIM_WRITE_BACK_L2,
    SIM_INVALIDATE_L0,
    SIM_INVALIDATE_SHARED_L1,
    SIM_INVALIDATE_L1,
    SIM_INVALIDATE_ALL,
    SIM_INVALIDATE_SCALAR,
} sim_fence;

void sim_wave_fence(sim_wave *wave, sim_fence fence);

/* Lets the host answer the calls that waves wait for. */
void sim_wave_sleep(sim_wave *wave);

#endif
