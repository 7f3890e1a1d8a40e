/* Sets of registers, and their names. */
#ifndef SIM_CHECK_REGISTERS_H
#define SIM_CHECK_REGISTERS_H

#include "isa/inst.h"

#include <stdio.h>

static inline bool sim_sets_meet(const sim_register_set *a, const sim_register_set *b) {
    uint64_t common = 0;
    for (size_t i = 0; i < SIM_SET_WORDS; ++i) {
        common |= a->words[i] & b->words[i];
    }
    return common != 0;
}

/* Bit i of the result stands for register span.first + i. */
static inline uint64_t sim_set_within(const sim_register_set *set, sim_span span) {
    const uint64_t *words = &set->words[span.first / 64];
    const unsigned shift = span.first % 64;
    return (words[0] >> shift | words[1] << 1 << (63 - shift)) & ((1ULL << span.count) - 1);
}

static inline bool sim_set_meets(const sim_register_set *set, const sim_span *spans,
                                 unsigned count) {
    uint64_t found = 0;
    for (unsigned i = 0; i < count; ++i) {
        found |= sim_set_within(set, spans[i]);
    }
    return found != 0;
}

static inline bool sim_set_has(const sim_register_set *set, uint64_t reg) {
    return set->words[reg / 64] >> reg % 64 & 1;
}

static inline void sim_set_put(sim_register_set *set, uint64_t reg, bool member) {
    uint64_t *word = &set->words[reg / 64];
    *word = (*word & ~(1ULL << reg % 64)) | (uint64_t)member << reg % 64;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `reg` is declared here
#define SIM_EACH_REGISTER(reg, spans, span_count)                               \
    for (const sim_span *span = (spans); span < (spans) + (span_count); ++span) \
        for (unsigned reg = span->first; (reg) < (unsigned)span->first + span->count; ++(reg))
// NOLINTEND(bugprone-macro-parentheses)

/* Empty for a constant. */
static inline sim_span sim_span_of(const sim_operand *operand) {
    return (sim_span){.first = operand->reg, .count = operand->count};
}

static inline bool sim_spans_overlap(sim_span a, sim_span b) {
    return a.count && b.count && a.first < b.first + b.count && b.first < a.first + a.count;
}

typedef struct {
    char text[24];
} sim_register_name;

static inline sim_register_name sim_name_register(uint64_t reg) {
    const char *special = reg / 2 == SIM_VCC / 2    ? "vcc"
                          : reg / 2 == SIM_EXEC / 2 ? "exec"
                          : reg == SIM_M0           ? "m0"
                          : reg == SIM_SCC          ? "scc"
                                                    : NULL;
    sim_register_name name;
    if (special) {
        snprintf(name.text, sizeof name.text, "%s", special);
    } else {
        snprintf(name.text, sizeof name.text, "%c%u", "sva"[(reg >= SIM_V0) + (reg >= SIM_A0)],
                 (unsigned)(reg < SIM_V0 ? reg : (reg - SIM_V0) % 256));
    }
    return name;
}

#endif
