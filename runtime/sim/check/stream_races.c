#include "check/state.h"

#include "isa/bits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The uses in one history that the task is not ordered after. They are copies, since other host
 * threads go on adding to the history. */
typedef struct rival {
    struct rival *next;
    const sim_history *history;
    uint64_t first_stamp; /* of its launches; UINT64_MAX if it has none */
    bool has_rows;
    size_t count;
    sim_use uses[];
} rival;

struct sim_view {
    sim_history *own;
    rival *rivals;
};

void sim_view_free(sim_view *view) {
    for (rival *first = view ? view->rivals : NULL, *next; first; first = next) {
        next = first->next;
        free(first);
    }
    free(view);
}

sim_history *sim_view_history(const sim_view *view) {
    return view->own;
}

static bool add_rival(sim_view *view, const sim_history *history, size_t count) {
    rival *added = malloc(sizeof *added + count * sizeof(sim_use));
    if (!added) {
        return false;
    }
    *added = (rival){view->rivals, history, UINT64_MAX, false, count};
    memcpy(added->uses, history->uses + history->count - count, count * sizeof(sim_use));
    for (const sim_use *use = added->uses; use < added->uses + count; ++use) {
        if (use->stamps.count) {
            added->first_stamp = SIM_MIN(added->first_stamp, use->stamps.first);
        } else {
            added->has_rows = true;
        }
    }
    view->rivals = added;
    return true;
}

/* With the check off, a task still takes a history that no other stream is using, so that launches
 * from two host threads keep out of each other's cells. NULL where the host is out of memory. */
static sim_view *enter(const sim_settings *settings, const sim_task *task, sim_block *block,
                       const sim_use *use) {
    const bool checked = !settings->timing && !(settings->checks_off >> SIM_FAULT_STREAM_RACE & 1);
    sim_view *view = calloc(1, sizeof *view);
    bool whole = view != NULL;
    pthread_mutex_lock(&block->entering);
    for (sim_history *history = &block->history; whole && history; history = history->next) {
        const size_t unordered = sim_history_count_unordered(history, task);
        if (unordered) {
            whole = !checked || add_rival(view, history, unordered);
        } else if (!view->own) {
            view->own = history;
        }
    }
    whole = whole && (view->own || (view->own = sim_block_add_history(block))) &&
            sim_history_add(view->own, task, use);
    pthread_mutex_unlock(&block->entering);
    if (!whole) {
        sim_view_free(view);
    }
    return whole ? view : NULL;
}

const sim_view *sim_view_of(sim_wave *wave, sim_block *block) {
    sim_launch *launch = wave->group->launch;
    sim_view *_Atomic *place = &launch->checks->views[sim_block_list_index(&launch->memory, block)];
    if (*place) {
        return *place;
    }
    sim_use use = {.task = launch->request.task->id, .stamps = launch->checks->stamps};
    snprintf(use.what, sizeof use.what, "kernel %s", launch->request.kernel->name);
    pthread_mutex_lock(&launch->lock);
    if (!*place) {
        *place = enter(&launch->settings, launch->request.task, block, &use);
    }
    const sim_view *view = *place;
    pthread_mutex_unlock(&launch->lock);
    if (!view) {
        sim_wave_fail_memory(wave);
    }
    return view;
}

/* Some pieces that a task is about to touch, and the first race that is found among them. */
typedef struct {
    const sim_piece *pieces, *end;
    sim_access_kind kind;
    const sim_reach *reach; /* NULL for a copy or a set */
    const sim_piece *piece;
    uint16_t mask;
    const sim_use *other;
    bool other_writes;
} search;

/* Whether it is a race. A kernel may store what another task has stored. */
static bool meets(search *self, const sim_piece *piece, uint16_t mask, const sim_use *other,
                  bool other_writes) {
    self->piece = piece;
    self->mask = mask & piece->mask;
    self->other = other;
    self->other_writes = other_writes;
    return other && self->mask &&
           !(other_writes && self->reach && sim_piece_is_silent(self->reach, piece));
}

static const sim_use *launch_of(const rival *from, uint64_t cell) {
    const uint64_t stamp = cell >> SIM_STAMP_SHIFT;
    for (size_t i = from->count; stamp >= from->first_stamp && i-- > 0;) {
        if (stamp - from->uses[i].stamps.first < from->uses[i].stamps.count) {
            return &from->uses[i];
        }
    }
    return NULL;
}

static bool meets_cells(search *self, const rival *from, bool writes) {
    const sim_history *history = from->history;
    if ((writes ? history->last_write : history->last_read) < from->first_stamp) {
        return false;
    }
    for (const sim_piece *piece = self->pieces; piece < self->end; ++piece) {
        const uint64_t cell = (writes ? history->writes : history->reads)[piece->granule];
        const bool both_atomic = writes && cell & SIM_CELL_ATOMIC && self->kind == SIM_UPDATE;
        if (cell & piece->mask && !both_atomic &&
            meets(self, piece, (uint16_t)cell, launch_of(from, cell), writes)) {
            return true;
        }
    }
    return false;
}

static uint64_t span_of(const sim_rows *rows) {
    return rows->pitch * (rows->height - 1) + rows->width;
}

static uint16_t mask_in(const sim_rows *rows, uint64_t granule) {
    unsigned mask = 0;
    for (unsigned i = 0; i < SIM_GRANULE_BYTES; ++i) {
        const uint64_t at = granule * SIM_GRANULE_BYTES + i - rows->offset;
        mask |= (unsigned)(at < span_of(rows) && at % rows->pitch < rows->width) << i;
    }
    return (uint16_t)mask;
}

static bool meets_rows(search *self, const rival *from) {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (const sim_piece *piece = self->pieces; piece < self->end; ++piece) {
        low = SIM_MIN(low, piece->granule * SIM_GRANULE_BYTES);
        high = SIM_MAX(high, (piece->granule + 1) * SIM_GRANULE_BYTES);
    }
    for (size_t i = from->count; i-- > 0;) {
        const sim_use *use = &from->uses[i];
        if (use->stamps.count || !(use->writes_rows || self->kind != SIM_LOAD) ||
            use->rows.offset >= high || use->rows.offset + span_of(&use->rows) <= low) {
            continue;
        }
        for (const sim_piece *piece = self->pieces; piece < self->end; ++piece) {
            if (meets(self, piece, mask_in(&use->rows, piece->granule), use, use->writes_rows)) {
                return true;
            }
        }
    }
    return false;
}

static bool find_race(search *self, const sim_view *view) {
    for (const rival *from = view->rivals; from; from = from->next) {
        if (meets_cells(self, from, true) ||
            (self->kind != SIM_LOAD && meets_cells(self, from, false)) ||
            (from->has_rows && meets_rows(self, from))) {
            return true;
        }
    }
    return false;
}

#define NO_ORDER "no event or synchronisation orders the two"

static sim_description describe(const search *found, const sim_task *task, const sim_block *block) {
    sim_description race;
    snprintf(race.text, sizeof race.text,
             "on %s %s offset %" PRIu64 " of an allocation of %" PRIu64
             " bytes, which %s on %s %s, and " NO_ORDER,
             task->id.stream.text, found->kind == SIM_LOAD ? "reads" : "writes",
             found->piece->granule * SIM_GRANULE_BYTES + (unsigned)sim_lowest_bit(found->mask),
             block->bytes, found->other->what, found->other->task.stream.text,
             found->other_writes ? "wrote" : "read");
    return race;
}

bool sim_stream_races_check(sim_wave *wave, const sim_view *view, const sim_reach *reach) {
    search self = {reach->pieces, reach->pieces + reach->count, reach->transfer->kind,
                   .reach = reach};
    return !find_race(&self, view) ||
           sim_wave_fail(wave, SIM_FAULT_STREAM_RACE, self.piece->lane, "a launch %s",
                         describe(&self, wave->group->launch->request.task, reach->block).text);
}

/* Cuts a row into pieces, as many at a time as an instruction has. */
static bool check_row(const sim_view *view, const sim_task *task, const sim_block *block,
                      const sim_use *use, uint64_t row, sim_error *error) {
    const uint64_t start = use->rows.offset + row * use->rows.pitch;
    const uint64_t end = start + use->rows.width;
    for (uint64_t at = start; at < end;) {
        sim_piece pieces[2 * SIM_LANES];
        sim_piece *next = pieces;
        while (at < end && next < pieces + SIM_COUNT(pieces)) {
            const unsigned bytes =
                (unsigned)SIM_MIN(end - at, SIM_GRANULE_BYTES - at % SIM_GRANULE_BYTES);
            *next++ = (sim_piece){at / SIM_GRANULE_BYTES, .mask = sim_granule_mask(at, bytes)};
            at += bytes;
        }
        search self = {pieces, next, .kind = use->writes_rows ? SIM_STORE : SIM_LOAD};
        if (find_race(&self, view)) {
            return sim_fail_as(error, SIM_FAULT_STREAM_RACE, "%s %s", use->what,
                               describe(&self, task, block).text);
        }
    }
    return true;
}

bool sim_stream_races_check_rows(const sim_settings *settings, const sim_task *task,
                                 sim_block *block, const sim_use *use, sim_error *error) {
    sim_view *view = enter(settings, task, block, use);
    if (!view) {
        return sim_fail_memory(error);
    }
    bool sound = true;
    for (uint64_t row = 0; sound && view->rivals && row < use->rows.height; ++row) {
        sound = check_row(view, task, block, use, row, error);
    }
    sim_view_free(view);
    return sound;
}

bool sim_stream_races_check_free(const sim_settings *settings, const sim_task *task,
                                 sim_block *block, sim_error *error) {
    sim_view *view = enter(settings, task, block, &(sim_use){.task = task->id});
    if (!view) {
        return sim_fail_memory(error);
    }
    const sim_use *other = view->rivals ? &view->rivals->uses[view->rivals->count - 1] : NULL;
    if (other) {
        sim_fail_as(error, SIM_FAULT_STREAM_RACE,
                    "%s frees an allocation of %" PRIu64
                    " bytes, which %s on %s used, and " NO_ORDER,
                    task->id.stream.text, block->bytes, other->what, other->task.stream.text);
    }
    const bool sound = other == NULL;
    sim_view_free(view);
    return sound;
}
