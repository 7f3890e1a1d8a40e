#include "emit/kinds.h"

#include <stdio.h>
#include <string.h>

enum { WHOLE_FILE_BYTES = 1 << 26, MAX_NAME_BYTES = 256 };

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool opens_with(const Text *opening, const void *start) {
    return starts_with(text_string(opening), start);
}

static bool holds(const Text *opening, const void *part) {
    return strstr(text_string(opening), part) != NULL;
}

static bool has_format(const Text *opening, const void *format) {
    char name[32] = "";
    return sscanf(text_string(opening), " { \"format\" : \"%31[^\"]", name) == 1 &&
           strcmp(name, format) == 0;
}

/* Other tools write JUnit's XML too, but do not name their suites LIBRARY.ARCH. */
static bool is_junit(const Text *opening, const void *unused) {
    (void)unused;
    char library[MAX_NAME_BYTES] = "";
    int size = 0;
    const int fields =
        sscanf(text_string(opening),
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?> <testsuites name=\"%255[^\"]\" "
               "tests=\"%*[0-9]\" failures=\"%*[0-9]\" errors=\"%*[0-9]\" skipped=\"%*[0-9]\" "
               "time=\"%*[0-9.]\"> <testsuite name=\"%n",
               library, &size);
    const char *suite = text_string(opening) + size;
    return fields == 1 && size > 0 && starts_with(suite, library) &&
           (starts_with(suite + strlen(library), ".gfx") ||
            starts_with(suite + strlen(library), ".sm_"));
}

/* A page's title is its library's name and then `subject`. */
static bool is_page(const Text *opening, const void *subject) {
    static const char before[] = "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">";
    const char *policy = strstr(text_string(opening), before);
    char found[16] = "";
    return opens_with(opening, "<!DOCTYPE html>") && policy &&
           sscanf(policy + strlen(before), " <title>%*[^:<]: %15[^<]", found) == 1 &&
           strcmp(found, subject) == 0;
}

/* Whether the line has PATH.h and then PATH.c, after its first target. */
static bool names_a_library(const char *line, const char *end) {
    for (const char *at = strstr(line, ".h "); at && at < end; at = strstr(at + 1, ".h ")) {
        const char *source = at + strlen(".h ");
        for (const char *header = line + 1; header < at; ++header) {
            const size_t size = (size_t)(at - header);
            if (header[-1] == ' ' && strncmp(header, source, size) == 0 &&
                starts_with(source + size, ".c")) {
                return true;
            }
        }
    }
    return false;
}

/* The targets, then an input on each line, and then an empty rule for each input. */
static bool is_depfile(const Text *opening, const void *unused) {
    (void)unused;
    const char *text = text_string(opening);
    const char *end = strchr(text, '\n');
    const char *colon = strstr(text, ": \\\n  ");
    if (!end || !colon || colon + strlen(": \\") != end || !names_a_library(text, end)) {
        return false;
    }
    while (end && end[-1] == '\\') {
        end = strchr(end + 1, '\n');
    }
    while (end && starts_with(end, "\n\n")) {
        end = strchr(end + 2, '\n');
        end = end && end[-1] == ':' ? end : NULL;
    }
    return end && strcmp(end - 1, ":\n") == 0;
}

const FileKind kind_verify_report = {"a JSON report from ckgen verify or merge", KIND_OPENING_BYTES,
                                     has_format, "ckgen-verify"};
const FileKind kind_bench_report = {"a report from ckgen bench", KIND_OPENING_BYTES, has_format,
                                    "ckgen-bench"};
const FileKind kind_inspect_report = {"a report from ckgen inspect", KIND_OPENING_BYTES, has_format,
                                      "ckgen-inspect"};
const FileKind kind_survey = {"a file from ckgen survey", KIND_OPENING_BYTES, has_format,
                              "ckgen-survey"};
const FileKind kind_junit_report = {"a JUnit report from ckgen", KIND_OPENING_BYTES, is_junit,
                                    NULL};
const FileKind kind_verify_page = {"a page from ckgen verify or merge", KIND_OPENING_BYTES, is_page,
                                   "verify"};
const FileKind kind_plan_page = {"a page from ckgen explain", KIND_OPENING_BYTES, is_page, "plans"};
/* People edit these, so the members may be in any order. tune reads the file before it writes. */
const FileKind kind_tuning = {"a tuning file", WHOLE_FILE_BYTES, holds, "\"ckgen-tuning\""};
const FileKind kind_journal = {"a sweep's journal", KIND_OPENING_BYTES, has_format,
                               "ckgen-journal"};
const FileKind kind_depfile = {"a depfile from ckgen", WHOLE_FILE_BYTES, is_depfile, NULL};
const FileKind kind_ledger = {"ckgen's list of a library's files", KIND_OPENING_BYTES, opens_with,
                              "ckgen files "};
const FileKind kind_array = {"a NumPy file", KIND_OPENING_BYTES, opens_with, "\x93NUMPY"};

bool kind_is_generated(const Text *opening) {
    const char *notice = strstr(text_string(opening), " Generated by ckgen");
    const char *advice = notice ? strstr(notice, ". Edit the config, not this file.") : NULL;
    return (advice && advice < notice + strcspn(notice, "\n")) ||
           has_format(opening, "ckgen-manifest") || has_format(opening, "ckgen-binding");
}

bool kind_may_be_generated(const Text *opening) {
    char holder[8] = "";
    return opens_with(opening, "\177ELF") ||
           (sscanf(text_string(opening), "MIT License Copyright (c) %*[0-9-] The ckgen %7s",
                   holder) == 1 &&
            strcmp(holder, "authors") == 0);
}
