/* Tells each file's kind by what it holds, hands it to its reader, and puts the config together. */
#include "import/import.h"

#include "base/files.h"
#include "config/encoding.h"
#include "hw/spellings.h"
#include "import/aiter.h"
#include "import/ck.h"
#include "import/hf/hf.h"
#include "import/hipblaslt.h"
#include "import/stamp.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_BYTES = 256 << 20, MAX_JSON_BYTES = 16 << 20 };

typedef enum Kind { KIND_CK = 1, KIND_MODEL = 2, KIND_CSV = 4, KIND_LOG = 8 } Kind;

typedef struct Inputs {
    const Source *const *sources;
    size_t count;
    Kind *kinds;
    const JsonValue **roots;
    unsigned all_kinds;
} Inputs;

static bool looks_like_json(const Source *source) {
    const char *extension = strrchr(source->path, '.');
    const char first = source->text[strspn(source->text, " \t\n")];
    return first == '{' || first == '[' || (extension && import_among(extension, ".json"));
}

/* A log's lines may open with a bracket too. 0 after an error. */
static Kind recognise(Importer *importer, const Source *source, const JsonValue **root) {
    const bool is_log = hipblaslt_is_log(source);
    if (!looks_like_json(source)) {
        return is_log ? KIND_LOG : KIND_CSV;
    }
    Diagnostics *diag = is_log ? &(Diagnostics){0} : importer->diag;
    if (source->size > MAX_JSON_BYTES) {
        diag_error(diag, NOWHERE, "%s is too large for JSON to import: the limit is %d bytes",
                   source->path, MAX_JSON_BYTES);
    } else if ((*root = json_parse(importer->arena, source, diag))) {
        return hf_is_json(*root) ? KIND_MODEL : KIND_CK;
    }
    return is_log ? KIND_LOG : 0;
}

static void check_flags(Importer *importer, unsigned kinds) {
    const ImportRequest *request = importer->request;
    const struct {
        const char *name;
        bool given;
        unsigned kinds;
        const char *purpose;
    } flags[] = {
        {"--type", request->types, ~(unsigned)KIND_LOG, "files that leave a type open"},
        {"--layout", request->layouts, KIND_CK, "CK's JSON"},
        {"--kind", request->kind, KIND_CSV, "AITER's CSV files"},
        {"--tp", request->parallel_size, KIND_MODEL, "a model's config.json"},
        {"--tokens", request->tokens.first, KIND_MODEL, "a model's config.json"},
        {"--partial", request->partial, ~(unsigned)KIND_CK, "files of several operations"},
    };
    for (size_t i = 0; i < COUNT_OF(flags); ++i) {
        if (flags[i].given && !(flags[i].kinds & kinds)) {
            diag_error(importer->diag, NOWHERE, "%s is only for %s", flags[i].name,
                       flags[i].purpose);
        }
    }
    if (kinds & (KIND_CK | KIND_MODEL) && kinds & (kinds - 1)) {
        diag_error(importer->diag, NOWHERE,
                   "these files are of different kinds, and only CSV files and logs can be joined");
    }
}

static void read_type(Importer *importer) {
    const char *word = importer->request->types;
    const ElementType *type = word ? type_find(word) : NULL;
    if (type && import_among(type->name, "f16 bf16 f32")) {
        importer->type = type->name;
    } else if (word) {
        diag_error(importer->diag, NOWHERE,
                   "--type names the type of what is not quantised: f16, bf16 or f32; not '%s'",
                   word);
    }
}

static void gather(Importer *importer, const Inputs *inputs, ImportResult *result) {
    Gathering gathering = {.name = inputs->all_kinds == KIND_CSV   ? "aiter"
                                   : inputs->all_kinds == KIND_LOG ? "blaslt"
                                                                   : "gemms"};
    read_type(importer);
    if (importer->diag->errors) {
        return;
    }
    if (inputs->all_kinds == KIND_MODEL) {
        hf_read(importer, inputs->roots, inputs->count, &gathering);
    }
    for (size_t i = 0; i < inputs->count; ++i) {
        if (inputs->kinds[i] == KIND_CSV) {
            aiter_read(importer, inputs->sources[i], &gathering);
        } else if (inputs->kinds[i] == KIND_LOG) {
            hipblaslt_read(importer, inputs->sources[i], &gathering);
        }
    }
    if (!importer->diag->errors) {
        gathering_finish(importer, &gathering, result);
    }
    if (importer->refused && !importer->request->partial) {
        diag_note(importer->diag, NOWHERE, "--partial leaves out what cannot be carried over");
    }
}

static void spell_file(const Importer *importer, const Inputs *inputs, ImportResult *result) {
    Text *out = &result->config;
    for (size_t i = 0; i < inputs->count; ++i) {
        import_add_comment(
            out, arena_format(importer->arena, "Imported from %s.", inputs->sources[i]->path));
    }
    text_add(out, text_string(&importer->remarks));
    if (importer->loss_count > 0) {
        text_format(out, "; Not carried over:\n%s", text_string(&importer->losses));
    }
    text_format(out, "\n%s", result->body);
    stamp_config(out);
    result->losses = importer->loss_count;
    if (out->size > ENCODING_MAX_BYTES) {
        diag_error(importer->diag, NOWHERE, "the config would pass its limit of %d bytes",
                   ENCODING_MAX_BYTES);
    }
}

Status import_sources(Arena *arena, const ImportRequest *request, const Source *const *sources,
                      size_t count, Diagnostics *diag, ImportResult *result) {
    Importer importer = {.arena = arena, .diag = diag, .request = request};
    Inputs inputs = {.sources = sources,
                     .count = count,
                     .kinds = ARENA_NEW(arena, Kind, count),
                     .roots = ARENA_NEW(arena, const JsonValue *, count)};
    *result = (ImportResult){0};
    for (size_t i = 0; i < count; ++i) {
        inputs.kinds[i] = recognise(&importer, sources[i], &inputs.roots[i]);
        inputs.all_kinds |= inputs.kinds[i];
    }
    if (!diag->errors) {
        check_flags(&importer, inputs.all_kinds);
    }
    if (!diag->errors && inputs.all_kinds == KIND_CK) {
        ck_import(&importer, inputs.roots, count, result);
    } else if (!diag->errors) {
        gather(&importer, &inputs, result);
    }
    if (!diag->errors) {
        spell_file(&importer, &inputs, result);
    }
    text_free(&importer.remarks);
    text_free(&importer.losses);
    return diag->errors ? STATUS_BAD_INPUT : STATUS_DONE;
}

static const Source *load(Arena *arena, const char *path, Diagnostics *diag) {
    return encoding_load_within(arena, path, (EncodingLimit){MAX_BYTES, "an import"}, diag);
}

/* Some quantisers leave config.json as it was, and write their settings beside it. NULL if the
 * model needs no such file. */
static const Source *load_beside(Arena *arena, const Source *config, Diagnostics *diag) {
    static const char *const names[] = {"hf_quant_config.json", "quantize_config.json",
                                        "quant_config.json"};
    const char *slash = strrchr(config->path, '/');
    const int folder = slash ? (int)(slash + 1 - config->path) : 0;
    if (strcmp(config->path + folder, "config.json") != 0 || config->size > MAX_JSON_BYTES ||
        !hf_lacks_quantization(json_parse(arena, config, &(Diagnostics){0}))) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(names); ++i) {
        const char *path = arena_format(arena, "%.*s%s", folder, config->path, names[i]);
        if (lstat(path, &(struct stat){0}) == 0) {
            return load(arena, path, diag);
        }
    }
    return NULL;
}

Status import_files(Arena *arena, const ImportRequest *request, Diagnostics *diag,
                    ImportResult *result) {
    size_t count = request->path_count;
    const Source **sources = ARENA_NEW(arena, const Source *, count + 1);
    *result = (ImportResult){0};
    for (size_t i = 0; i < count; ++i) {
        const char *path = request->paths[i];
        struct stat status;
        const bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
        sources[i] = load(arena, is_folder ? files_join(arena, path, "config.json") : path, diag);
        if (!sources[i]) {
            return STATUS_BAD_INPUT;
        }
    }
    if (count == 1 && (sources[1] = load_beside(arena, sources[0], diag))) {
        ++count;
    }
    return diag->errors ? STATUS_BAD_INPUT
                        : import_sources(arena, request, sources, count, diag, result);
}
