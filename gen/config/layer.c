#include "config/layer.h"

#include <string.h>

static int64_t number_of(const Section *section, int word) {
    return values_are_set(section->values[word]) ? values_get(section->values[word], 0).number : 0;
}

static const Layer *read_layer(Arena *arena, const Operation *whole) {
    static const Range usual_tokens = {1, 8192, 1};
    const Section *section = whole->alternatives;
    const Values *tokens = section->values[WORD_TOKENS];
    Layer *layer = ARENA_NEW(arena, Layer, 1);
    *layer = (Layer){.name = whole->name,
                     .experts = (int)number_of(section, WORD_EXPERTS),
                     .shared_experts = (int)number_of(section, WORD_SHARED_EXPERTS),
                     .top_k = (int)number_of(section, WORD_TOP_K),
                     .hidden = number_of(section, WORD_HIDDEN),
                     .intermediate = number_of(section, WORD_INTERMEDIATE),
                     .tokens = values_are_set(tokens) ? tokens->ranges : &usual_tokens,
                     .token_count = values_are_set(tokens) ? tokens->range_count : 1};
    return layer;
}

static const ElementType *type_at(const Spec *spec, KeyId key) {
    return type_get((TypeId)spec->keys[key].number);
}

static bool check_types(const Spec *spec, Diagnostics *diag) {
    const Setting *keys = spec->keys;
    const ElementType *a = type_at(spec, KEY_A_TYPE);
    const ElementType *c = type_at(spec, KEY_C_TYPE);
    const Scale scale = (Scale)keys[KEY_A_SCALE].number;
    if (a->bits < 16 && scale == SCALE_NONE) {
        diag_error(diag, keys[KEY_A_TYPE].at,
                   "a layer quantises its tokens to %s, so it needs an a_scale", a->name);
    } else if (a->bits >= 16 && scale != SCALE_NONE) {
        diag_error(diag, keys[KEY_A_SCALE].at,
                   "a layer multiplies tokens of %s as they are, so they have no scales", a->name);
    } else if (scale == SCALE_TENSOR && keys[KEY_A_SCALE_TYPE].number != 0) {
        diag_error(diag, keys[KEY_A_SCALE_TYPE].at, "a layer finds a tensor's scale in f32");
    } else if (keys[KEY_C_TYPE].given && (c->bits < 16 || c->exponent_bits == 0)) {
        diag_error(diag, keys[KEY_C_TYPE].at, "a layer's output is f16, bf16, f32 or f64, not %s",
                   c->name);
    } else if (keys[KEY_LAYOUT].number & (LAYOUT_A_COLUMNS | LAYOUT_C_COLUMNS)) {
        diag_error(diag, keys[KEY_LAYOUT].at, "a layer's tokens are rows, so layout is rcr or rrr");
    } else {
        return true;
    }
    return false;
}

/* An input's field is its name after w1_ or w2_, as those of the weights' own tensors are. */
static bool check_input(const Step *step, const StepInput *input, Diagnostics *diag) {
    static const char *const taken[] = {"scale", "zero", "positions"};
    if (input->kind != INPUT_SCALAR && input->kind != INPUT_COLUMNS) {
        diag_error(diag, step->at,
                   "%s needs a value for each row, but a layer sorts its rows; its ops take only "
                   "scalars and values for each column",
                   step->name);
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(taken); ++i) {
        if (strcmp(input->name, taken[i]) == 0) {
            diag_error(diag, step->at, "in a layer, no input can be called '%s', as that of %s is",
                       input->name, step->name);
            return false;
        }
    }
    return true;
}

static bool check_chain(const Setting *chain, bool is_activation, Diagnostics *diag) {
    bool gated = false;
    for (size_t s = 0; chain->given && s < chain->epilogue->count; ++s) {
        const Step *step = &chain->epilogue->steps[s];
        gated |= step->kind == STEP_GATE;
        if (step->kind == STEP_QUANTIZE_BLOCK ||
            step == epilogue_find(chain->epilogue, "quantize")) {
            diag_error(diag, step->at,
                       "a layer quantises by itself, as its a_type and a_scale say");
            return false;
        }
        if (step->kind == STEP_TOTAL) {
            diag_error(diag, step->at, "a layer writes only its output; %s is for a [gemm.NAME]",
                       step->name);
            return false;
        }
        if (gated && !is_activation) {
            diag_error(diag, step->at,
                       "a layer's epilogue follows its second product; %s belongs in activation",
                       step->name);
            return false;
        }
        for (size_t i = 0; i < step->input_count; ++i) {
            if (!check_input(step, &step->inputs[i], diag)) {
                return false;
            }
        }
    }
    if (is_activation && !gated) {
        diag_error(
            diag, chain->at,
            "activation needs a gated op: swiglu, geglu, or an [op.NAME] with the key gated");
    }
    return gated || !is_activation;
}

static Setting with_builtin(Arena *arena, Setting chain, const char *name) {
    const EpilogueOps ops = epilogue_builtin_ops(arena);
    const EpilogueOp *op = epilogue_op_named(&ops, name);
    const size_t count = chain.given ? chain.epilogue->count : 0;
    Step *steps = ARENA_NEW(arena, Step, count + 1);
    for (size_t s = 0; s < count; ++s) {
        steps[s] = chain.epilogue->steps[s];
    }
    steps[count] = op->step;
    steps[count].at = chain.at;
    Epilogue *longer = ARENA_NEW(arena, Epilogue, 1);
    *longer = (Epilogue){steps, count + 1};
    return (Setting){
        .given = true, .at = chain.at, .text = epilogue_text(arena, longer), .epilogue = longer};
}

static Setting setting_at(Location at, int64_t number) {
    return (Setting){.given = true, .at = at, .number = number};
}

/* A wave holds whole blocks of 32 at no cost. Larger ones would confine the product to a few tiles,
 * which loses more than a launch of the quantiser does. */
static void end_first_product(Arena *arena, const Layer *layer, Spec *spec) {
    Setting *keys = spec->keys;
    const ElementType *a = type_at(spec, KEY_A_TYPE);
    const bool whole_bytes = a->bits == 8 || (a->bits == 4 && layer->intermediate % 2 == 0);
    const Location at = keys[KEY_A_TYPE].at;
    if (keys[KEY_A_SCALE].number == SCALE_MX && whole_bytes &&
        keys[KEY_EPILOGUE].epilogue->count < MAX_EPILOGUE_STEPS) {
        keys[KEY_EPILOGUE] = with_builtin(arena, keys[KEY_EPILOGUE], "quantize_mx");
        keys[KEY_C_TYPE] = setting_at(at, a->id);
    } else {
        keys[KEY_C_TYPE] = a->bits < 16 ? setting_at(at, TYPE_BF16) : (Setting){0};
    }
}

static Operation product_of(Arena *arena, const Operation *whole, const Layer *layer, int number) {
    const int64_t slots = layer_slots(layer);
    const int64_t n = number == 0 ? 2 * layer->intermediate : layer->hidden;
    const int64_t k = number == 0 ? layer->hidden : layer->intermediate;
    ShapeRange *shapes = ARENA_NEW(arena, ShapeRange, layer->token_count);
    for (size_t i = 0; i < layer->token_count; ++i) {
        const Range *tokens = &layer->tokens[i];
        const Range m = {tokens->first * slots, tokens->last * slots, tokens->step * slots};
        shapes[i] = (ShapeRange){m, {n, n, 1}, {k, k, 1}, whole->at};
    }
    Range *groups = ARENA_NEW(arena, Range, 1);
    *groups = (Range){layer_groups(layer), layer_groups(layer), 1};
    Operation product = *whole;
    product.name = arena_format(arena, "%s_w%d", whole->name, number + 1);
    product.layer = layer;
    product.product = number;
    product.shapes = shapes;
    product.shape_count = layer->token_count;
    product.batches = groups;
    product.batch_count = 1;
    product.problem.keys[KEY_N] = setting_at(whole->at, n);
    product.problem.keys[KEY_K] = setting_at(whole->at, k);
    product.problem.keys[KEY_GROUPED] = setting_at(whole->at, 1);
    return product;
}

bool layer_expand(Arena *arena, const Operation *whole, Config *config, Diagnostics *diag) {
    const Values *given = whole->alternatives->values[WORD_ACTIVATION];
    const Setting activation = values_are_set(given)
                                   ? values_get(given, 0)
                                   : with_builtin(arena, (Setting){.at = whole->at}, "swiglu");
    if (!check_types(&whole->problem, diag) || !check_chain(&activation, true, diag) ||
        !check_chain(&whole->problem.keys[KEY_EPILOGUE], false, diag)) {
        return false;
    }
    const Layer *layer = read_layer(arena, whole);
    Operation *products = &config->operations[config->operation_count];
    for (int number = 0; number < CKRT_PRODUCTS; ++number) {
        products[number] = product_of(arena, whole, layer, number);
    }
    products->problem.keys[KEY_EPILOGUE] = activation;
    end_first_product(arena, layer, &products->problem);
    config->operation_count += CKRT_PRODUCTS;
    return true;
}
