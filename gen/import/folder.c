#include "import/folder.h"

#include "base/files.h"

#include <string.h>

typedef struct Folder {
    const char *name;
    const char *difference; /* It says how this differs from a plain GEMM, or is NULL. */
    bool preshuffled, stream_k;
} Folder;

static const Folder folders[] = {
    {.name = "gemm"},
    {.name = "gemm_universal"},
    {.name = "batched_gemm"}, /* every call of ours takes a batch */
    {"gemm_preshuffle", .preshuffled = true},
    {"gemm_streamk", .stream_k = true},
    {"gemm_aquant", .difference = "has scales"},
    {"gemm_bquant", .difference = "has scales"},
    {"gemm_abquant", .difference = "has scales"},
    {"gemm_rowcolquant", .difference = "has scales"},
    {"gemm_tensor_quant", .difference = "has scales"},
    {"mx_gemm", .difference = "has scales"},
    {"grouped_gemm", .difference = "has groups"},
    {"grouped_gemm_rowcolquant", .difference = "has groups and scales"},
    {"grouped_gemm_tensorquant", .difference = "has groups and scales"},
    {"gemm_multi_d", .difference = "has further inputs"},
    {"gemm_multi_abd", .difference = "has further inputs"},
    {"contraction_multi_abd", .difference = "is a tensor contraction"},
    {"batched_contraction", .difference = "is a tensor contraction"},
};

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static Folder find_folder(const char *path) {
    const char *name = last_part(path);
    for (size_t i = 0; i < COUNT_OF(folders); ++i) {
        if (strcmp(folders[i].name, name) == 0) {
            return folders[i];
        }
    }
    return (Folder){name,
                    .difference = strstr(path, "/tile_engine/ops/") ? "ckgen does not know" : NULL};
}

void folder_read(Importer *importer, const char *path, CkConfig *config) {
    Arena *arena = importer->arena;
    const char *configs = files_folder_of(arena, files_resolve(arena, path));
    if (strcmp(last_part(configs), "configs") != 0) {
        return;
    }
    const Folder folder = find_folder(files_folder_of(arena, configs));
    config->preshuffled |= folder.preshuffled;
    config->stream_k |= folder.stream_k;
    if (folder.difference) {
        diag_error(importer->diag, NOWHERE,
                   "%s is a config of CK's %s, which %s; import makes only a plain GEMM", path,
                   folder.name, folder.difference);
        diag_note(importer->diag, NOWHERE,
                  "for its tiles alone, import a copy from another folder; then add keys such as "
                  "scale, grouped or epilogue to the result");
    }
}
