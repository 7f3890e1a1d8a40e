#include "import/ck_json.h"

#include "base/map.h"
#include "base/suggest.h"
#include "config/keys.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* The usual spelling, then an older one. */
static const char *const names[CK_KEYS][2] = {
    {"tile_m", "M_tile"},
    {"tile_n", "N_tile"},
    {"tile_k", "K_tile"},
    {"warp_m", "M_warp"},
    {"warp_n", "N_warp"},
    {"warp_k", "K_warp"},
    {"warp_tile_m", "M_warp_tile"},
    {"warp_tile_n", "N_warp_tile"},
    {"warp_tile_k", "K_warp_tile"},
    {"pad_m", "kPadM"},
    {"pad_n", "kPadN"},
    {"pad_k", "kPadK"},
    {"layout_a", "A_layout"},
    {"layout_b", "B_layout"},
    {"layout_c", "C_layout"},
    {"datatype_a"},
    {"datatype_b"},
    {"datatype_c"},
    [CK_ALL_TYPES] = {"datatype", "Prec_datatype"},
    [CK_PIPELINE] = {"pipeline", "Pipeline_type"},
    [CK_SCHEDULER] = {"scheduler", "Scheduler_type"},
    [CK_EPILOGUE] = {"epilogue", "Epilogue_type"},
    [CK_PERSISTENT] = {"persistent"},
    [CK_REDUCTION] = {"reduction_strategy"},
    [CK_SPARSE] = {"structured_sparsity"},
};

const char *ck_key_name(CkKey key) {
    return names[key][0];
}

static CkKey find_key(const char *name) {
    CkKey key = 0;
    while (key < CK_KEYS && strcasecmp(names[key][0], name) != 0 &&
           !(names[key][1] && strcasecmp(names[key][1], name) == 0)) {
        ++key;
    }
    return key;
}

/* 0 after an error. */
static int64_t read_size(Importer *importer, const JsonValue *value, int64_t most) {
    int64_t size = 0;
    if (!json_integer(value, &size) || size < 1 || size > most) {
        diag_error(importer->diag, value->at, "expected a whole number from 1 to %" PRId64, most);
        return 0;
    }
    return size;
}

/* A list's items, or else the value itself. */
static const JsonValue *items_of(const JsonValue *value, size_t *count) {
    *count = value->kind == JSON_ARRAY ? value->count : 1;
    return value->kind == JSON_ARRAY ? value->items : value;
}

/* `places` has one for each size; those of the sizes that are absent have no source. */
static void mark_sizes(Importer *importer, const JsonValue *list, bool wanted, Location *places) {
    size_t count = 0;
    const JsonValue *items = list ? items_of(list, &count) : NULL;
    for (size_t i = 0; i < count; ++i) {
        places[read_size(importer, &items[i], MAX_DIM)] = wanted ? items[i].at : NOWHERE;
    }
}

static void mark_range(Importer *importer, const JsonValue *range, Location *places) {
    const JsonValue *least = json_member(range, "min");
    const JsonValue *most = json_member(range, "max");
    const JsonValue *step = json_member(range, "step");
    if (!least || !most) {
        diag_error(importer->diag, range->at, "%s needs \"values\", or \"min\" and \"max\"",
                   range->key);
        return;
    }
    const int64_t first = read_size(importer, least, MAX_DIM);
    const int64_t last = read_size(importer, most, MAX_DIM);
    const int64_t stride = step ? read_size(importer, step, MAX_DIM) : 1;
    for (int64_t size = first; first && stride && size <= last; size += stride) {
        places[size] = range->key_at;
    }
}

static void read_sizes(Importer *importer, const JsonValue *member, const JsonValue *list,
                       CkSetting *setting) {
    Arena scratch = {0};
    Location *places = ARENA_NEW(&scratch, Location, MAX_DIM + 1);
    if (list->kind == JSON_OBJECT) {
        mark_range(importer, list, places);
    } else {
        mark_sizes(importer, list, true, places);
    }
    mark_sizes(importer, json_member(member, "exclude"), false, places);
    for (int size = 1; size <= MAX_DIM; ++size) {
        if (places[size].source) {
            ARENA_PUSH(importer->arena, setting->values, setting->count,
                       (CkValue){arena_format(importer->arena, "%d", size), size, places[size]});
        }
    }
    arena_free(&scratch);
}

/* NULL for what is no word. The oldest files have 0 and 1 for false and true. */
static const char *word_of(const JsonValue *value) {
    int64_t number = 0;
    if (json_integer(value, &number) && (number == 0 || number == 1)) {
        return number ? "true" : "false";
    }
    return value->kind == JSON_STRING || value->kind == JSON_BOOL ? value->text : NULL;
}

static void read_words(Importer *importer, const JsonValue *list, CkSetting *setting) {
    size_t count = 0;
    const JsonValue *items = items_of(list, &count);
    Map seen = {0};
    for (size_t i = 0; i < count; ++i) {
        const char *text = word_of(&items[i]);
        if (!text) {
            diag_error(importer->diag, items[i].at, "%s takes \"values\": words, true or false",
                       setting->name);
            continue;
        }
        char *word = arena_copy(importer->arena, text, strlen(text));
        for (char *c = word; *c; ++c) {
            *c = (char)tolower((unsigned char)*c);
        }
        if (!map_add(&seen, importer->arena, word, word)) {
            ARENA_PUSH(importer->arena, setting->values, setting->count,
                       (CkValue){.word = word, .at = items[i].at});
        }
    }
}

/* `list` ends in NULL. */
static bool is_among(const char *key, const char *const *list) {
    while (*list && strcmp(*list, key) != 0) {
        ++list;
    }
    return *list != NULL;
}

/* JSON has no comments, so files keep theirs in members such as these. */
static bool is_comment(const JsonValue *member) {
    static const char *const keys[] = {"comment", "description", "name", "label", "$schema", NULL};
    size_t count = 0;
    const JsonValue *items = items_of(member, &count);
    bool is_text = true;
    for (size_t i = 0; i < count; ++i) {
        is_text = is_text && (items[i].kind == JSON_STRING || items[i].kind == JSON_NULL);
    }
    return is_text && is_among(member->key + (member->key[0] == '_'), keys);
}

static void refuse_unknown(Importer *importer, const JsonValue *member, const char *nearest) {
    diag_error(importer->diag, member->key_at,
               "unknown setting '%s', which may change what is computed", member->key);
    if (nearest) {
        diag_note(importer->diag, member->key_at, "did you mean %s?", nearest);
    } else {
        diag_note(importer->diag, member->key_at, "if it does not, remove it");
    }
}

static void refuse_other_members(Importer *importer, const JsonValue *object,
                                 const char *const *known) {
    for (size_t i = 0; object->kind == JSON_OBJECT && i < object->count; ++i) {
        if (!is_among(object->items[i].key, known) && !is_comment(&object->items[i])) {
            refuse_unknown(importer, &object->items[i], NULL);
        }
    }
}

static void read_setting(Importer *importer, const JsonValue *member, CkKey key,
                         CkSetting *setting) {
    static const char *const of_words[] = {"values", NULL};
    static const char *const of_list[] = {"values", "exclude", NULL};
    static const char *const of_range[] = {"min", "max", "step", "exclude", NULL};
    if (setting->name) {
        diag_error(importer->diag, member->key_at, "%s is set twice", member->key);
        diag_note(importer->diag, setting->at, "it is first set here");
        return;
    }
    *setting = (CkSetting){.name = member->key, .at = member->key_at};
    const int errors = importer->diag->errors;
    const JsonValue *list = json_member(member, "values");
    if (key < CK_PAD) {
        read_sizes(importer, member, list ? list : member, setting);
    } else {
        read_words(importer, list ? list : member, setting);
    }
    if (importer->diag->errors > errors) {
        return;
    }
    refuse_other_members(importer, member, key >= CK_PAD ? of_words : list ? of_list : of_range);
    if (setting->count == 0) {
        diag_error(importer->diag, member->at, "%s is left with no value", member->key);
    }
}

static void read_shapes(Importer *importer, const JsonValue *list, CkConfig *config) {
    static const char *const letters[] = {"M", "N", "K", "m", "n", "k", NULL};
    size_t count = 0;
    const JsonValue *problems = items_of(list, &count);
    for (const JsonValue *problem = problems; count-- > 0; ++problem) {
        int64_t extent[3] = {0};
        for (int dim = 0; dim < 3; ++dim) {
            const JsonValue *value = json_member(problem, letters[dim]);
            value = value ? value : json_member(problem, letters[dim + 3]);
            if (!value) {
                diag_error(importer->diag, problem->at, "a problem needs \"M\", \"N\" and \"K\"");
                break;
            }
            extent[dim] = read_size(importer, value, MAX_EXTENT);
        }
        refuse_other_members(importer, problem, letters);
        ARENA_PUSH(importer->arena, config->shapes, config->shape_count,
                   arena_format(importer->arena, "%" PRId64 "x%" PRId64 "x%" PRId64, extent[0],
                                extent[1], extent[2]));
    }
}

static void read_other_key(Importer *importer, const JsonValue *member) {
    /* These say how a kernel runs, and leave its result alone. */
    static const char *const harmless[][2] = {
        {"k_block_per_cu", "ckgen works out how many workgroups a CU holds"},
        {"kBlockPerCu", "ckgen works out how many workgroups a CU holds"},
        {"block_size", "a workgroup's threads follow from its waves"},
        {"permute_n", "the library packs B itself, in one form"},
    };
    const char *key = member->key;
    for (size_t i = 0; i < COUNT_OF(harmless); ++i) {
        if (strcmp(key, harmless[i][0]) == 0) {
            import_lose(importer, member->key_at, "%s: %s", key, harmless[i][1]);
            return;
        }
    }
    if (strstr(key, "quant") || strstr(key, "group_size")) {
        diag_error(importer->diag, member->key_at,
                   "%s is for a GEMM with scales; import makes only a plain one", key);
        diag_note(importer->diag, member->key_at,
                  "for the tiles alone, remove it; then set a_scale and b_scale in the result");
        return;
    }
    Suggestion suggestion = {.word = key};
    for (CkKey known = 0; known < CK_KEYS; ++known) {
        suggest_consider(&suggestion, names[known][0]);
    }
    refuse_unknown(importer, member, suggestion.nearest);
}

void ck_json_read(Importer *importer, const JsonValue *root, CkConfig *config) {
    static const char *const groups[] = {"problem",        "tile_config",    "trait_config",
                                         "tunable_params", "streamk_config", NULL};
    if (root->kind != JSON_OBJECT) {
        diag_error(importer->diag, root->at, "expected an object, in { }");
        return;
    }
    for (size_t i = 0; i < root->count; ++i) {
        const JsonValue *member = &root->items[i];
        const CkKey key = find_key(member->key);
        config->stream_k |= key == CK_REDUCTION || strcmp(member->key, "streamk_config") == 0;
        if (key < CK_KEYS) {
            read_setting(importer, member, key, &config->settings[key]);
        } else if (is_among(member->key, groups)) {
            ck_json_read(importer, member, config);
        } else if (strcmp(member->key, "problems") == 0) {
            read_shapes(importer, member, config);
        } else if (!is_comment(member)) {
            read_other_key(importer, member);
        }
    }
}
