/* How each module of a checkpoint is quantised. */
#ifndef IMPORT_HF_QUANTIZATION_H
#define IMPORT_HF_QUANTIZATION_H

#include "import/hf/patterns.h"
#include "import/operation.h"

/* An input without a type is not quantised. */
typedef struct Scheme {
    ImportedInput a, b;
    bool is_static;    /* The checkpoint holds a scale for A. */
    bool global_scale; /* Each tensor has a scale above those of its groups, as in NVFP4. */
    bool reordered;    /* GPTQ's desc_act */
    bool sparse;
} Scheme;

/* A module that is not ignored takes the scheme of its target, or else `rest`, which may be NULL.
 */
typedef struct Selection {
    Patterns ignored, targets;
    const Scheme *rest;
} Selection;

/* Starts with `type`. */
typedef struct Quantization {
    const char *type; /* of the tensors that are not quantised */
    const char *method;
    Selection quantised, sparse;
    Patterns only; /* If it has any, no other module is quantised. */
    bool spares_head, only_experts;
} Quantization;

typedef enum Role { ROLE_LAYER, ROLE_EXPERT, ROLE_HEAD, ROLE_PLAIN } Role;

/* Whether a module's name can change its scheme. */
bool quantization_has_patterns(const Quantization *quantization);

/* Both of its inputs have a type. */
Scheme quantization_find(const Quantization *quantization, const Module *module, Role role);

bool scheme_equal(const Scheme *first, const Scheme *second);

void quantization_free(Quantization *quantization);

#endif
