/* The members of a JSON object, each of the kind that it must have. `keys` lists the names that a
 * setting may have, with blanks between them. A null counts as absent. */
#ifndef IMPORT_HF_SETTINGS_H
#define IMPORT_HF_SETTINGS_H

#include "base/json_read.h"
#include "import/importer.h"

enum { HF_REQUIRED = -2, HF_MAX_COUNT = 1 << 24 };

typedef struct HfSettings {
    Importer *importer;
    const JsonValue *object;   /* It may be NULL. */
    const JsonValue *defaults; /* It has the values of keys that `object` lacks, and may be NULL. */
} HfSettings;

const JsonValue *hf_find(HfSettings settings, const char *keys);

/* Where the setting stands, or else the object. */
Location hf_place(HfSettings settings, const char *keys);

/* NULL if it is absent, or after an error. */
const JsonValue *hf_value(HfSettings settings, const char *keys, JsonKind kind);
HfSettings hf_object(HfSettings settings, const char *keys);

/* At least 1 if it is required, and even after an error. It may be 0 or -1 where `otherwise` is. */
int64_t hf_count(HfSettings settings, const char *keys, int64_t otherwise);
bool hf_flag(HfSettings settings, const char *keys, bool otherwise);
const char *hf_text(HfSettings settings, const char *keys, const char *otherwise);

/* Whether it is absent, null, false or empty. */
bool hf_is_empty(const JsonValue *value);

/* Reports the members that are neither `known` nor empty. */
void hf_check_members(HfSettings settings, const char *known);

/* Reports that ckgen cannot follow this setting's value. */
void hf_unsupported(HfSettings settings, const char *keys, const char *reason);

#endif
