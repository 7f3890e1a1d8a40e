/* A report as JSON, whole or in the parts that workers send and journals keep. */
#ifndef SWEEP_REPORT_JSON_H
#define SWEEP_REPORT_JSON_H

#include "base/json.h"
#include "base/json_read.h"
#include "sweep/report.h"

void report_json(const Report *report, Text *out);

/* NULL after an error. */
Report *report_parse(Arena *arena, const Source *source, Diagnostics *diag);
Report *report_load(Arena *arena, const char *path, Diagnostics *diag);

/* Each writes one object. The arch's has neither entries nor refusals. */
void report_write_arch(Json *json, const char *key, const ArchReport *arch);
void report_write_entry(Json *json, const char *key, const Entry *entry);
void report_write_case(Json *json, const char *key, const CaseReport *test);

/* Each is false after an error. The result does not need the tree, which is many times its size. */
bool report_read_arch(Arena *arena, const JsonValue *object, Diagnostics *diag, ArchReport *arch);
bool report_read_entry(Arena *arena, const JsonValue *object, Diagnostics *diag, Entry *entry);
bool report_read_case(Arena *arena, const JsonValue *object, Diagnostics *diag, CaseReport *test);

#endif
