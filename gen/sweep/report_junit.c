/* JUnit XML, as CI systems read it: a suite for each arch, and a test case for each entry. */
#include "sweep/report.h"

#include "base/quote.h"

#include <string.h>

static void add_attribute(Text *out, const char *name, const char *value) {
    text_format(out, " %s=\"", name);
    quote_markup(out, value ? value : "");
    text_add_char(out, '"');
}

static void begin_case(Arena *arena, Text *out, const Report *report, const ArchReport *arch,
                       const char *operation, const char *name, double seconds) {
    text_add(out, "    <testcase");
    add_attribute(out, "classname",
                  arena_format(arena, "%s.%s.%s", report->library, arch->arch, operation));
    add_attribute(out, "name", name);
    text_format(out, " time=\"%.3f\">", seconds);
}

static void add_skip(Text *out, const char *reason) {
    text_add(out, "<skipped");
    add_attribute(out, "message", reason);
    text_add(out, "/>");
}

/* A tool that failed or is missing is an error; a wrong or slower kernel is a failure. */
static bool is_error(const Entry *entry) {
    return entry->status > STATUS_WRONG;
}

static const char *first_message(const Entry *entry, Outcome outcome) {
    for (size_t i = 0; i < entry->case_count && !entry->message; ++i) {
        if (entry->cases[i].outcome == outcome && entry->cases[i].message) {
            return entry->cases[i].message;
        }
    }
    return entry->message ? entry->message : entry->regression ? entry->regression : "";
}

static void add_entry(Text *out, const Report *report, const ArchReport *arch, const Entry *entry) {
    Arena arena = {0};
    begin_case(&arena, out, report, arch, entry->operation, report_title(&arena, entry),
               entry->seconds);
    if (is_error(entry) || report_verdict(entry) == OUTCOME_FAILED) {
        const char *tag = is_error(entry) ? "error" : "failure";
        const char *message = first_message(entry, OUTCOME_FAILED);
        Text details = {0};
        report_details(entry, "", &details);
        text_format(out, "<%s", tag);
        add_attribute(out, "message", arena_copy(&arena, message, strcspn(message, "\n")));
        text_add_char(out, '>');
        quote_markup(out, text_finish(&details, &arena));
        text_format(out, "</%s>", tag);
    } else if (entry->outcome == OUTCOME_SKIPPED) {
        add_skip(out, first_message(entry, OUTCOME_SKIPPED));
    }
    text_add(out, "</testcase>\n");
    arena_free(&arena);
}

static void add_counts(Text *out, const ArchReport *archs, size_t count) {
    size_t verdicts[OUTCOME_COUNT] = {0};
    size_t tests = 0;
    size_t errors = 0;
    double seconds = 0;
    for (size_t a = 0; a < count; ++a) {
        tests += archs[a].entry_count + archs[a].refused_count;
        verdicts[OUTCOME_SKIPPED] += archs[a].refused_count;
        for (size_t i = 0; i < archs[a].entry_count; ++i) {
            const Entry *entry = &archs[a].entries[i];
            ++*(is_error(entry) ? &errors : &verdicts[report_verdict(entry)]);
            seconds += entry->seconds;
        }
    }
    text_format(out,
                " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
                tests, verdicts[OUTCOME_FAILED], errors, verdicts[OUTCOME_SKIPPED], seconds);
}

static void add_arch(Text *out, const Report *report, const ArchReport *arch) {
    Arena arena = {0};
    text_add(out, "  <testsuite");
    add_attribute(out, "name", arena_format(&arena, "%s.%s", report->library, arch->arch));
    add_counts(out, arch, 1);
    for (size_t i = 0; i < arch->entry_count; ++i) {
        add_entry(out, report, arch, &arch->entries[i]);
    }
    for (size_t i = 0; i < arch->refused_count; ++i) {
        const Refused *refused = &arch->refused[i];
        begin_case(&arena, out, report, arch, refused->operation,
                   *refused->settings ? refused->settings : refused->operation, 0);
        add_skip(out, refused->reason);
        text_add(out, "</testcase>\n");
        arena_reset(&arena);
    }
    text_add(out, "  </testsuite>\n");
    arena_free(&arena);
}

void report_junit(const Report *report, Text *out) {
    text_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    add_attribute(out, "name", report->library);
    add_counts(out, report->archs, report->arch_count);
    for (size_t i = 0; i < report->arch_count; ++i) {
        add_arch(out, report, &report->archs[i]);
    }
    text_add(out, "</testsuites>\n");
}
