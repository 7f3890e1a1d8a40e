/* The planner itself says what this version can build: each doubtful value is tried alone. */
#include "import/ck.h"

#include "config/values.h"
#include "import/folder.h"
#include "import/lines.h"
#include "import/spell.h"
#include "search/library.h"

#include <string.h>

static void read_file(Importer *importer, const JsonValue *root, CkConfig *ck) {
    const bool had_tiles = ck->settings[CK_TILE].name;
    ck_json_read(importer, root, ck);
    if (!had_tiles && ck->settings[CK_TILE].name) {
        folder_read(importer, root->at.source->path, ck);
    }
}

/* The count is checked here, since the lines that spell a product can be as many as it. */
static void check_sizes(Importer *importer, const CkConfig *ck, const char *path) {
    double combinations = 1;
    for (CkKey key = CK_TILE; key < CK_PAD; ++key) {
        if (!ck->settings[key].name) {
            diag_error(importer->diag, NOWHERE,
                       "%s has no %s, so it is no tile_engine config for a GEMM", path,
                       ck_key_name(key));
            return;
        }
        combinations *= key < CK_WARPS + 2 ? (double)ck->settings[key].count : 1;
    }
    if (combinations > CONFIG_MAX_COMBINATIONS) {
        diag_error(importer->diag, ck->settings[CK_TILE].at,
                   "the tiles and warps make %.15g combinations; the limit is %d", combinations,
                   CONFIG_MAX_COMBINATIONS);
    }
}

static void take_flag(Importer *importer, int word, const char *list, Lines *lines) {
    const IniEntry entry = {.value = {.text = list}};
    const Values *values =
        list ? values_parse(importer->arena, word, &entry, NULL, importer->diag) : NULL;
    for (size_t i = 0; values && values->sound && i < (size_t)values->count; ++i) {
        const Setting setting = values_get(values, i);
        if (setting.text) {
            diag_error(importer->diag, NOWHERE,
                       "--type %s has mx scales, and import carries no scales over", setting.text);
        }
        lines_add(
            importer, lines, word,
            key_spell(importer->arena, word == WORD_TYPE ? KEY_A_TYPE : (KeyId)word, &setting));
    }
}

static void spell_line(Text *out, int word, const Line *line) {
    for (size_t i = 0; i < line->count; ++i) {
        spell_item(out, word, line->alternatives[i].text, i, line->count);
    }
}

/* A section for each type, with the name that a list of types would give its operation. */
static void spell_sections(Text *out, const Lines *lines) {
    const int word = lines_type_word(lines);
    for (size_t i = 0; i < lines->words[word].count; ++i) {
        const Alternative *type = &lines->words[word].alternatives[i];
        text_format(out, "[gemm.gemm_%s]\n%s = %s\n", type->text, key_info(word)->name, type->text);
        if (lines_c_type(type->text)) {
            text_format(out, "c_type = %s\n", lines_c_type(type->text));
        }
        text_add(out, type->lacks_mma ? "mma = auto\n\n" : "\n");
    }
    text_add(out, "[defaults]\n");
}

/* Any lines that follow apply to every operation. */
static const char *spell_problem(Arena *arena, unsigned targets, const Lines *lines) {
    Text out = {0};
    spell_library(&out, "ck", targets);
    text_add_char(&out, '\n');
    if (lines->c_by_type) {
        spell_sections(&out, lines);
    } else {
        text_add(&out, "[gemm.gemm]\n");
    }
    for (int key = -1; key < KEY_FIRST_KERNEL; ++key) {
        const int word = key < 0 ? WORD_TYPE : key;
        if (!lines->c_by_type || word != lines_type_word(lines)) {
            spell_line(&out, word, &lines->words[word]);
        }
    }
    return text_finish(&out, arena);
}

static const char *spell_config(Arena *arena, const char *problem, const Lines *lines) {
    Text out = {0};
    text_add(&out, problem);
    spell_line(&out, WORD_SHAPES, &lines->words[WORD_SHAPES]);
    for (int key = KEY_FIRST_KERNEL; key < KEY_COUNT; ++key) {
        spell_line(&out, key, &lines->words[key]);
    }
    return text_finish(&out, arena);
}

static const LibraryPlan *plan_text(Arena *arena, const char *path, const char *text,
                                    Diagnostics *diag) {
    const Source source = {.path = path, .text = text, .size = strlen(text)};
    return plan_library(arena, config_parse(arena, &source, diag), diag);
}

/* Why the problem has no kernel with these further lines; NULL if it has one somewhere. */
static const char *refusal_of(Arena *arena, const char *problem, const char *more) {
    const char *text = arena_format(arena, "%sfallback = no\n%s\n", problem, more);
    const LibraryPlan *plan = plan_text(arena, "", text, &(Diagnostics){0});
    const char *reason = "it makes no operation";
    for (size_t t = 0; t < plan->target_count; ++t) {
        const TargetPlan *target = &plan->targets[t];
        if (target->kernel_count > 0) {
            return NULL;
        }
        if (plan->config->operation_count > 0 && target->operations->skipped_count > 0) {
            reason = target->operations->skipped->reason;
        }
    }
    return reason;
}

static void prune_line(Importer *importer, const char *problem, KeyId key, Line *line) {
    size_t kept = 0;
    for (size_t i = 0; i < line->count; ++i) {
        const Alternative *each = &line->alternatives[i];
        const char *ours =
            arena_format(importer->arena, "%s%s = %s",
                         key == KEY_REDUCTION ? "grid = streamk\n" : "", key_name(key), each->text);
        const char *refusal = refusal_of(importer->arena, problem, ours);
        if (!refusal) {
            line->alternatives[kept++] = *each;
        } else if (each->value) {
            import_lose(importer, each->value->at, "%s = %s: %s", each->setting->name,
                        each->value->word, refusal);
        } else {
            import_lose(importer, NOWHERE, "%s: %s", ours, refusal);
        }
    }
    line->count = kept;
}

/* Tiles and waves only make sense together, so they are judged by the whole plan. */
static void lose_unused_sizes(Importer *importer, const CkConfig *ck, const LibraryPlan *plan) {
    for (int key = CK_TILE; key < CK_WARPS + 2; ++key) {
        bool *used = ARENA_NEW(importer->arena, bool, MAX_DIM + 1);
        for (size_t t = 0; t < plan->target_count; ++t) {
            for (size_t k = 0; k < plan->targets[t].kernel_count; ++k) {
                const Plan *kernel = plan->targets[t].kernels[k];
                used[key < CK_WARPS ? kernel->choices.tile[key - CK_TILE]
                                    : kernel->choices.waves[key - CK_WARPS]] |=
                    !kernel->entry.fallback;
            }
        }
        const CkSetting *sizes = &ck->settings[key];
        for (size_t i = 0; i < sizes->count; ++i) {
            if (!used[sizes->values[i].number]) {
                import_lose(
                    importer, sizes->values[i].at,
                    "%s = %s: every combination with it is skipped; `ckgen explain` says why",
                    sizes->name, sizes->values[i].word);
            }
        }
    }
}

static void count_kernels(const LibraryPlan *plan, ImportResult *result) {
    for (size_t t = 0; t < plan->target_count; ++t) {
        result->kernels += plan->targets[t].kernel_count;
        for (size_t i = 0; i < plan->config->operation_count; ++i) {
            result->skipped += plan->targets[t].operations[i].skipped_count;
        }
    }
}

/* A section that none of the instructions suits would be an error, so it chooses its own. */
static void free_sections_from_mma(Importer *importer, unsigned targets, Lines *lines) {
    const int word = lines_type_word(lines);
    Text text = {0};
    spell_line(&text, KEY_MMA, &lines->words[KEY_MMA]);
    const char *mma = text_finish(&text, importer->arena);
    for (size_t i = 0; *mma && i < lines->words[word].count; ++i) {
        Alternative *type = &lines->words[word].alternatives[i];
        Lines alone = *lines;
        alone.words[word] = (Line){.alternatives = type, .count = 1};
        const char *problem = spell_problem(importer->arena, targets, &alone);
        type->lacks_mma = refusal_of(importer->arena, problem, mma) != NULL;
        if (type->lacks_mma) {
            import_lose(importer, NOWHERE, "the warp tiles, for %s: none of them suits it",
                        type->text);
        }
    }
}

static void prune(Importer *importer, unsigned targets, const CkConfig *ck, Lines *lines) {
    const char *problem = spell_problem(importer->arena, targets, lines);
    /* What is computed is never changed. If that is refused, no kernel key is to blame. */
    if (refusal_of(importer->arena, problem, "")) {
        return;
    }
    for (KeyId key = KEY_MMA; key < KEY_FALLBACK; ++key) {
        if (key != KEY_GRID || !ck->stream_k) {
            prune_line(importer, problem, key, &lines->words[key]);
        }
    }
    if (lines->c_by_type) {
        free_sections_from_mma(importer, targets, lines);
    }
}

/* The planner skips an alternative that it cannot build, but here each was asked for. */
static void check_operations(const LibraryPlan *plan, Diagnostics *diag) {
    for (size_t i = 0; i < plan->config->operation_count; ++i) {
        bool exists = false;
        for (size_t t = 0; t < plan->target_count; ++t) {
            exists = exists || plan->targets[t].operations[i].problem;
        }
        const OperationPlan *operation = &plan->targets->operations[i];
        if (!exists) {
            diag_error(diag, NOWHERE, "%s cannot be built: %s", operation->operation->name,
                       operation->skipped->reason);
        }
    }
}

static void convert(Importer *importer, const CkConfig *ck, Lines *lines, ImportResult *result) {
    const unsigned targets = import_targets(importer);
    Arena *arena = importer->arena;
    Diagnostics *diag = importer->diag;
    lines_of_kernel(importer, ck, targets, lines);
    prune(importer, targets, ck, lines);
    const char *body = spell_config(arena, spell_problem(arena, targets, lines), lines);
    const LibraryPlan *plan = plan_text(arena, "(converted config)", body, diag);
    if (!diag->errors) {
        check_operations(plan, diag);
    }
    if (diag->errors) {
        diag_note(diag, NOWHERE, "ckgen cannot build what %s asks for, so no config is written",
                  importer->request->paths[0]);
        return;
    }
    lose_unused_sizes(importer, ck, plan);
    count_kernels(plan, result);
    result->body = body;
}

static void check_targets(Importer *importer, unsigned targets) {
    for (size_t t = 0; t < target_count(); ++t) {
        if ((targets & target_get(t)->bit) && target_get(t)->dialect->cuda_driver) {
            diag_error(importer->diag, NOWHERE, "CK's configs are for AMD's chips, not %s",
                       target_get(t)->name);
        }
    }
}

void ck_import(Importer *importer, const JsonValue *const *roots, size_t count,
               ImportResult *result) {
    const ImportRequest *request = importer->request;
    const Diagnostics *diag = importer->diag;
    CkConfig ck = {0};
    Lines lines = {0};
    check_targets(importer, import_targets(importer));
    take_flag(importer, WORD_TYPE, request->types, &lines);
    take_flag(importer, KEY_LAYOUT, request->layouts, &lines);
    for (size_t i = 0; i < count; ++i) {
        read_file(importer, roots[i], &ck);
    }
    if (!diag->errors) {
        check_sizes(importer, &ck, request->paths[0]);
    }
    if (!diag->errors) {
        lines_of_problem(importer, &ck, &lines);
    }
    if (!diag->errors) {
        convert(importer, &ck, &lines, result);
    }
}
