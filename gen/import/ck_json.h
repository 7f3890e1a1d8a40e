/* The settings of Composable Kernel's tile_engine, read from any of the forms that its JSON has
 * had: flat or in groups, and with a value, a list of `values`, or a range. */
#ifndef IMPORT_CK_JSON_H
#define IMPORT_CK_JSON_H

#include "base/json_read.h"
#include "import/importer.h"

/* Those of a kind are neighbours, in the order M, N, K or A, B, C. */
typedef enum CkKey {
    CK_TILE,
    CK_WARPS = CK_TILE + 3,
    CK_WARP_TILE = CK_WARPS + 3,
    CK_PAD = CK_WARP_TILE + 3,
    CK_LAYOUT = CK_PAD + 3,
    CK_TYPE = CK_LAYOUT + 3,
    CK_ALL_TYPES = CK_TYPE + 3,
    CK_PIPELINE,
    CK_SCHEDULER,
    CK_EPILOGUE,
    CK_PERSISTENT,
    CK_REDUCTION,
    CK_SPARSE,
    CK_KEYS,
} CkKey;

typedef struct CkValue {
    const char *word; /* in lower case: "compv3", "true", "256" */
    int number;       /* Only a size has one. */
    Location at;
} CkValue;

typedef struct CkSetting {
    const char *name; /* It is spelt as in the file, or is NULL if absent. */
    Location at;
    CkValue *values; /* without repeats; sizes rise */
    size_t count;
} CkSetting;

/* Starts as {0}. */
typedef struct CkConfig {
    CkSetting settings[CK_KEYS];
    const char **shapes; /* "MxNxK" */
    size_t shape_count;
    bool stream_k;
    bool preshuffled; /* whatever the pipeline */
} CkConfig;

/* Adds one file's settings. Reports every error. A setting that it does not know is one, since
 * it may change what is computed. */
void ck_json_read(Importer *importer, const JsonValue *root, CkConfig *config);

/* The usual spelling. */
const char *ck_key_name(CkKey key);

#endif
