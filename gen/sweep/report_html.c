/* The page is the JSON report, and a script that draws it. */
#include "emit/report/page.h"
#include "sweep/report_json.h"

/* The page shows only failures in full, and passed cases would be most of its bytes. */
static ArchReport without_passed_cases(Arena *arena, ArchReport arch, Json *counts) {
    Entry *entries = ARENA_NEW(arena, Entry, arch.entry_count);
    json_begin_array(counts, NULL);
    for (size_t i = 0; i < arch.entry_count; ++i) {
        const Entry *whole = &arch.entries[i];
        entries[i] = *whole;
        entries[i].counter_count = 0;
        entries[i].cases = NULL;
        entries[i].case_count = 0;
        for (size_t c = 0; c < whole->case_count; ++c) {
            if (whole->cases[c].outcome != OUTCOME_PASSED) {
                ARENA_PUSH(arena, entries[i].cases, entries[i].case_count, whole->cases[c]);
            }
        }
        json_int(counts, NULL, (int64_t)(whole->case_count - entries[i].case_count));
    }
    json_end_array(counts);
    arch.entries = entries;
    return arch;
}

bool report_html(const Report *report, Diagnostics *diag, Text *out) {
    Arena arena = {0};
    Text data = {0};
    Report brief = *report;
    brief.archs = ARENA_NEW(&arena, ArchReport, report->arch_count);
    text_add(&data, "{\"passed_cases\": ");
    Json counts = {.out = &data};
    json_begin_array(&counts, NULL);
    json_inline(&counts);
    for (size_t i = 0; i < report->arch_count; ++i) {
        brief.archs[i] = without_passed_cases(&arena, report->archs[i], &counts);
    }
    json_end_array(&counts);
    text_add(&data, ", \"report\": ");
    report_json(&brief, &data);
    text_add(&data, "}");
    const bool sound = emit_page("sweep", arena_format(&arena, "%s: verify", report->library),
                                 text_finish(&data, &arena), diag, out);
    arena_free(&arena);
    return sound;
}
