/* The names that other tools give to chips, element types and scales. All take lower case. */
#ifndef HW_SPELLINGS_H
#define HW_SPELLINGS_H

#include "base/suggest.h"
#include "hw/targets.h"
#include "hw/types.h"

/* One word: a target ID with or without features, a compute capability, or a product. NULL if it
 * names no target. */
const Target *spelling_target(const char *word);
/* Whether a word only accompanies a product's name, as in "nvidia h100 80gb hbm3". */
bool spelling_is_branding(const char *word);

typedef struct TypeSpelling {
    const ElementType *type; /* NULL if the word names none */
    const char *mx_name;     /* "mxfp4" for a type that comes with MX scales; otherwise NULL */
} TypeSpelling;

/* Our own name, or that of PyTorch, NumPy, Triton, MLIR, CK or CUTLASS. */
TypeSpelling spelling_type(const char *word);
/* By any of its spellings, in lower case. NULL if there is none, or if the name implies scales. */
const ElementType *type_find(const char *name);
void spelling_suggest_type(Suggestion *suggestion);

/* Whether a word means one of a key's values: "per_token" means "channel", and "stream-k" means
 * "streamk". */
bool spelling_means(const char *word, const char *value);

#endif
