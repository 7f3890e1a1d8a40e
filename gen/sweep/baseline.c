/* Compares each entry with the one of the same arch and name in a saved report. */
#include "sweep/report.h"

#include "base/map.h"

#include <inttypes.h>
#include <string.h>

typedef struct Saved {
    const ArchReport *arch;
    const Entry *entry;
} Saved;

static const char *key_of(Arena *arena, const ArchReport *arch, const Entry *entry) {
    return arena_format(arena, "%s %s", arch->arch, report_title(arena, entry));
}

static bool is_same(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

static double loop_load(const Entry *entry) {
    return entry->loop_matrix_cycles > 0
               ? (double)entry->loop_instructions / (double)entry->loop_matrix_cycles
               : 0;
}

/* Whether both are known, and `more` exceeds `less` by over the slack. */
static bool exceeds(double more, double less, double slack_percent) {
    return less > 0 && more > less * (1 + slack_percent / 100);
}

/* A time on the same device outweighs the loop's length and dispatch's rougher model. */
static void compare_speed(const ArchReport *arch, const Entry *now, Saved saved, double slack,
                          Text *out) {
    const Entry *old = saved.entry;
    const bool alike = is_same(now->speed_shape, old->speed_shape) && arch->cus == saved.arch->cus;
    if (alike && is_same(arch->device, saved.arch->device) && report_tflops(now) > 0 &&
        report_tflops(old) > 0) {
        if (exceeds(report_tflops(old), report_tflops(now), slack)) {
            text_format(out, "slower: %.4g TFLOP/s at %s, down from %.4g (%s)\n",
                        report_tflops(now), now->speed_shape, report_tflops(old),
                        arch->simulated ? "modelled" : "measured");
        }
        return;
    }
    if (exceeds(loop_load(now), loop_load(old), slack)) {
        text_format(out,
                    "slower: its main loop has %" PRId64 " instructions for %" PRId64
                    " matrix cycles, where it had %" PRId64 " for %" PRId64 " (counted)\n",
                    now->loop_instructions, now->loop_matrix_cycles, old->loop_instructions,
                    old->loop_matrix_cycles);
    }
    if (alike && exceeds(old->modelled_flops_per_cycle, now->modelled_flops_per_cycle, slack)) {
        text_format(out, "slower: %.6g FLOP a cycle at %s, down from %.6g (modelled)\n",
                    now->modelled_flops_per_cycle, now->speed_shape, old->modelled_flops_per_cycle);
    }
}

static const char *find_regression(Arena *arena, const ArchReport *arch, const Entry *now,
                                   const Saved *saved, double slack) {
    Text text = {0};
    const int64_t spilled = saved ? saved->entry->spilled_registers : 0;
    const int64_t scratch = saved ? saved->entry->scratch_bytes : 0;
    if (now->spilled_registers > spilled || now->scratch_bytes > scratch) {
        text_format(&text,
                    "a new spill: %" PRId64 " registers and %" PRId64
                    " bytes of scratch, up from %" PRId64 " and %" PRId64 "\n",
                    now->spilled_registers, now->scratch_bytes, spilled, scratch);
    }
    if (saved) {
        compare_speed(arch, now, *saved, slack, &text);
    }
    return text.size > 0 ? text_finish(&text, arena) : NULL;
}

size_t report_compare(Arena *arena, Report *report, const Report *baseline, double slack_percent) {
    Map saved = {0};
    for (size_t a = 0; a < baseline->arch_count; ++a) {
        const ArchReport *arch = &baseline->archs[a];
        for (size_t i = 0; i < arch->entry_count; ++i) {
            if (arch->entries[i].outcome != OUTCOME_SKIPPED) {
                Saved *one = ARENA_NEW(arena, Saved, 1);
                *one = (Saved){.arch = arch, .entry = &arch->entries[i]};
                map_add(&saved, arena, key_of(arena, arch, one->entry), one);
            }
        }
    }
    size_t compared = 0;
    for (size_t a = 0; a < report->arch_count; ++a) {
        const ArchReport *arch = &report->archs[a];
        for (size_t i = 0; i < arch->entry_count; ++i) {
            Entry *entry = &arch->entries[i];
            const Saved *old = map_get(&saved, key_of(arena, arch, entry));
            entry->regression = find_regression(arena, arch, entry, old, slack_percent);
            compared += old && entry->outcome != OUTCOME_SKIPPED;
        }
    }
    return compared;
}
