#include "sweep/report.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_NAMED = 20 };

typedef struct Merger {
    Arena *arena;
    Diagnostics *diag;
    Report *const *shards;
    const char *const *paths;
    size_t count;
} Merger;

static bool is_same_sweep(const Merger *merger, size_t index) {
    const Report *first = merger->shards[0];
    const Report *other = merger->shards[index];
    bool same = strcmp(first->sweep, other->sweep) == 0 && first->total == other->total &&
                first->arch_count == other->arch_count;
    for (size_t i = 0; same && i < first->arch_count; ++i) {
        same = strcmp(first->archs[i].arch, other->archs[i].arch) == 0;
    }
    if (!same) {
        diag_error(merger->diag, NOWHERE, "%s is a shard of another sweep than %s",
                   merger->paths[index], merger->paths[0]);
        diag_note(
            merger->diag, NOWHERE,
            "shards need the same config, ckgen and templates, and the same flags but --shard");
    } else if (first->shards != other->shards) {
        diag_error(merger->diag, NOWHERE,
                   "%s is one of %" PRId64 " shards, but %s is one of %" PRId64,
                   merger->paths[index], other->shards, merger->paths[0], first->shards);
    }
    return same && first->shards == other->shards;
}

static bool has_each_shard_once(const Merger *merger) {
    const int64_t shards = merger->shards[0]->shards;
    const char **paths = ARENA_NEW(merger->arena, const char *, (size_t)shards + 1);
    bool sound = true;
    for (size_t i = 0; i < merger->count; ++i) {
        const int64_t shard = merger->shards[i]->shard;
        if (paths[shard]) {
            diag_error(merger->diag, NOWHERE, "%s and %s are both shard %" PRId64 "/%" PRId64,
                       paths[shard], merger->paths[i], shard, shards);
            sound = false;
        }
        paths[shard] = merger->paths[i];
    }
    Text names = {0};
    int missing = 0;
    for (int64_t shard = 1; shard <= shards; ++shard) {
        if (!paths[shard] && ++missing <= MOST_NAMED) {
            text_format(&names, "%s%" PRId64 "/%" PRId64, missing > 1 ? ", " : "", shard, shards);
        }
    }
    if (missing > 0) {
        diag_error(merger->diag, NOWHERE, "%s %s%s %s missing", missing > 1 ? "shards" : "shard",
                   text_string(&names), missing > MOST_NAMED ? " and more" : "",
                   missing > 1 ? "are" : "is");
    }
    text_free(&names);
    return sound && missing == 0;
}

/* Nodes may have different GPUs of one arch, but all must have run the same machine code. */
static const char *conditions(Arena *arena, const ArchReport *arch) {
    return arch->skipped ? "skipped"
                         : arena_format(arena, "compiled by %s and %s",
                                        arch->compiler ? arch->compiler : "an unknown compiler",
                                        arch->simulated ? "simulated" : "run on a GPU");
}

static bool join_arch(const Merger *merger, size_t index, ArchReport *whole) {
    size_t model = 0; /* the first shard that had work for this arch */
    while (model + 1 < merger->count && merger->shards[model]->archs[index].entry_count == 0) {
        ++model;
    }
    *whole = merger->shards[model]->archs[index];
    const char *wanted = conditions(merger->arena, whole);
    whole->entries = NULL;
    whole->refused = NULL;
    whole->entry_count = whole->refused_count = 0;
    for (size_t s = 0; s < merger->count; ++s) {
        const ArchReport *part = &merger->shards[s]->archs[index];
        const char *found = conditions(merger->arena, part);
        if (part->entry_count > 0 && strcmp(found, wanted) != 0) {
            diag_error(merger->diag, NOWHERE, "%s was %s in %s, but %s in %s", whole->arch, found,
                       merger->paths[s], wanted, merger->paths[model]);
            return false;
        }
        for (size_t i = 0; i < part->entry_count; ++i) {
            ARENA_PUSH(merger->arena, whole->entries, whole->entry_count, part->entries[i]);
        }
        for (size_t i = 0; i < part->refused_count; ++i) {
            ARENA_PUSH(merger->arena, whole->refused, whole->refused_count, part->refused[i]);
        }
    }
    report_sort(whole);
    return true;
}

static size_t count_distinct(const ArchReport *arch) {
    size_t count = 0;
    for (size_t i = 0; i < arch->entry_count; ++i) {
        const Entry *entry = &arch->entries[i];
        count += !entry->replacement && (i == 0 || entry->dispatch != entry[-1].dispatch ||
                                         strcmp(entry->name, entry[-1].name) != 0);
    }
    return count;
}

Report *report_merge(Arena *arena, Report *const *shards, const char *const *paths, size_t count,
                     Diagnostics *diag) {
    const Merger merger = {arena, diag, shards, paths, count};
    bool sound = true;
    for (size_t i = 1; i < count; ++i) {
        sound = is_same_sweep(&merger, i) && sound;
    }
    if (!sound || !has_each_shard_once(&merger)) {
        return NULL;
    }
    Report *whole = ARENA_NEW(arena, Report, 1);
    *whole = *shards[0];
    whole->shard = whole->shards = 1;
    whole->archs = ARENA_NEW(arena, ArchReport, whole->arch_count);
    size_t entries = 0;
    size_t distinct = 0;
    for (size_t i = 0; i < whole->arch_count; ++i) {
        if (!join_arch(&merger, i, &whole->archs[i])) {
            return NULL;
        }
        entries += report_count_planned(&whole->archs[i]);
        distinct += count_distinct(&whole->archs[i]);
    }
    if (entries != distinct || (int64_t)entries != whole->total) {
        diag_error(
            diag, NOWHERE,
            "the shards hold %zu results, of %zu kernels and operations; the sweep has %" PRId64,
            entries, distinct, whole->total);
        return NULL;
    }
    return whole;
}
