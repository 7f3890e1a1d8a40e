/* ckgen merge REPORT... */
#include "cli/reports.h"

#include "sweep/report_json.h"

/* What the shards found against their own baseline gives way to a new comparison. */
static void print_report(Report *report, bool will_compare) {
    for (size_t a = 0; a < report->arch_count; ++a) {
        const ArchReport *arch = &report->archs[a];
        for (size_t i = 0; i < arch->entry_count; ++i) {
            arch->entries[i].regression = will_compare ? NULL : arch->entries[i].regression;
            if (report_verdict(&arch->entries[i]) == OUTCOME_FAILED) {
                report_print_entry(&arch->entries[i], stdout);
            }
        }
        if (arch->entry_count > 0) {
            report_print_arch(arch, stdout);
        }
    }
}

Status cli_merge(const Invocation *invocation) {
    const size_t count = invocation->operand_count;
    const Report *baseline = NULL;
    Report **shards = ARENA_NEW(invocation->arena, Report *, count);
    bool sound = cli_prepare_reports(invocation, &baseline);
    for (size_t i = 0; i < count; ++i) {
        shards[i] = report_load(invocation->arena, invocation->operands[i], invocation->diag);
        sound = sound && shards[i];
    }
    if (!sound) {
        return STATUS_BAD_INPUT;
    }
    Report *whole =
        report_merge(invocation->arena, shards, invocation->operands, count, invocation->diag);
    if (!whole) {
        return STATUS_WRONG;
    }
    print_report(whole, baseline != NULL);
    bool delivered = false;
    return cli_deliver_reports(invocation, whole, baseline, &delivered);
}
