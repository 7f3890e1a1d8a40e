#include "import/hf/quantization.h"

#include <string.h>

bool quantization_has_patterns(const Quantization *quantization) {
    return !patterns_are_empty(&quantization->quantised.ignored) ||
           !patterns_are_empty(&quantization->quantised.targets) ||
           !patterns_are_empty(&quantization->sparse.ignored) ||
           !patterns_are_empty(&quantization->sparse.targets) ||
           !patterns_are_empty(&quantization->only);
}

static const Scheme *select_scheme(const Selection *selection, const Module *module) {
    if (patterns_find(&selection->ignored, module)) {
        return NULL;
    }
    const Scheme *scheme = patterns_find(&selection->targets, module);
    return scheme ? scheme : selection->rest;
}

Scheme quantization_find(const Quantization *quantization, const Module *module, Role role) {
    const bool spared = role == ROLE_PLAIN || (role == ROLE_HEAD && quantization->spares_head) ||
                        (role != ROLE_EXPERT && quantization->only_experts) ||
                        (role != ROLE_HEAD && !patterns_are_empty(&quantization->only) &&
                         !patterns_find(&quantization->only, module));
    const Scheme *found = spared ? NULL : select_scheme(&quantization->quantised, module);
    Scheme scheme = found ? *found : (Scheme){0};
    scheme.a.type = scheme.a.type ? scheme.a.type : quantization->type;
    scheme.b.type = scheme.b.type ? scheme.b.type : quantization->type;
    scheme.sparse = !spared && select_scheme(&quantization->sparse, module);
    return scheme;
}

static bool inputs_equal(const ImportedInput *a, const ImportedInput *b) {
    return strcmp(a->type, b->type) == 0 && a->scale == b->scale && a->rows == b->rows &&
           a->k == b->k && a->zeros == b->zeros &&
           strcmp(a->scale_type ? a->scale_type : "", b->scale_type ? b->scale_type : "") == 0;
}

bool scheme_equal(const Scheme *first, const Scheme *second) {
    return inputs_equal(&first->a, &second->a) && inputs_equal(&first->b, &second->b) &&
           first->is_static == second->is_static && first->global_scale == second->global_scale &&
           first->reordered == second->reordered && first->sparse == second->sparse;
}

void quantization_free(Quantization *quantization) {
    patterns_free(&quantization->quantised.ignored);
    patterns_free(&quantization->quantised.targets);
    patterns_free(&quantization->sparse.ignored);
    patterns_free(&quantization->sparse.targets);
    patterns_free(&quantization->only);
}
