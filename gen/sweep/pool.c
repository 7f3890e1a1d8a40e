/* Hands one target's units to workers, and replaces a worker that dies or stops answering. The
 * first worker goes alone, to learn whether there is a device and a compiler. */
#include "sweep/child.h"
#include "sweep/worker.h"

#include "base/progress.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* Each holds a context on the GPU, of some hundreds of megabytes. */
enum { MOST_GPU_WORKERS = 16, POLL_MILLISECONDS = 200 };

typedef struct Pool {
    const SweepRequest *request;
    const ContextRequest *context;
    ArchWork *work;
    ArchReport *arch;
    Journal *journal;
    int board;
    const char *conditions; /* NULL until the first worker has told them */
    Child *children;
    size_t child_count;
    size_t most_alive;
    bool *done;
    size_t next, done_count, printed_count;
    Progress progress;
} Pool;

static void print_finished(Pool *pool) {
    for (; pool->printed_count < pool->arch->entry_count && pool->done[pool->printed_count];
         ++pool->printed_count) {
        const Entry *entry = &pool->arch->entries[pool->printed_count];
        FILE *errors = pool->context->diag->stream;
        progress_clear(&pool->progress);
        fputs(entry->remarks ? entry->remarks : "", errors);
        if (entry->status == STATUS_BAD_INPUT && entry->message) {
            fputs(entry->message, errors);
        } else {
            report_print_entry(entry, pool->request->out);
        }
    }
}

static void add_replacements(Pool *pool, size_t index) {
    Arena *arena = pool->context->arena;
    const Entry dispatch = pool->arch->entries[index];
    const Unit unit = {.operation = pool->work->units[index].operation};
    for (size_t i = 0; i < dispatch.replacement_count; ++i) {
        size_t count = pool->arch->entry_count;
        ARENA_PUSH(arena, pool->done, count, false);
        sweep_add_unit(arena, pool->work, unit,
                       (Entry){.name = dispatch.replacements[i],
                               .operation = dispatch.operation,
                               .replacement = true});
    }
}

/* A tool's failure is not kept, since it may have been mended by the next run. */
static void finish_unit(Pool *pool, size_t index) {
    const Entry *entry = &pool->arch->entries[index];
    if (entry->status <= STATUS_WRONG) {
        journal_add(pool->journal, pool->conditions, entry);
    }
    pool->done[index] = true;
    ++pool->done_count;
    add_replacements(pool, index);
    print_finished(pool);
}

static void fail_unit(Pool *pool, size_t index, const char *message) {
    Entry *entry = &pool->arch->entries[index];
    entry->outcome = OUTCOME_FAILED;
    entry->status = STATUS_NO_TOOL;
    for (size_t i = 0; i < entry->case_count; ++i) {
        entry->status = entry->cases[i].outcome == OUTCOME_FAILED ? STATUS_WRONG : entry->status;
    }
    if (message) {
        entry->message = message;
        entry->command = worker_command(pool->context->arena, pool->request, pool->arch->arch,
                                        pool->arch->simulated, entry);
    }
    finish_unit(pool, index);
}

static void skip_arch(Pool *pool, const char *why, bool needed) {
    pool->arch->skipped = why;
    for (size_t i = 0; i < pool->arch->entry_count; ++i) {
        pool->arch->entries[i].message = why;
        pool->arch->entries[i].status = needed ? STATUS_NO_TOOL : STATUS_DONE;
    }
    pool->done_count = pool->arch->entry_count;
    if (needed) {
        diag_error(pool->context->diag, NOWHERE, "cannot verify %s: %s", pool->arch->arch, why);
    } else {
        diag_note(pool->context->diag, NOWHERE, "skipping %s: %s", pool->arch->arch, why);
    }
}

static size_t count_alive(const Pool *pool) {
    size_t count = 0;
    for (size_t i = 0; i < pool->child_count; ++i) {
        count += pool->children[i].pid != 0;
    }
    return count;
}

/* A GPU may allow only so many processes. The rest of the work then goes to those that it has.
 * `absent`: it found no device or no compiler, as against failing. */
static void lack_a_worker(Pool *pool, const char *why, bool absent) {
    pool->most_alive = count_alive(pool);
    if (!pool->conditions) {
        skip_arch(pool, why, !absent || pool->request->need_every_target);
    }
    for (size_t i = 0; pool->conditions && pool->most_alive == 0 && i < pool->arch->entry_count;
         ++i) {
        if (!pool->done[i]) {
            fail_unit(pool, i, why);
        }
    }
}

static void bury(Pool *pool, Child *child, bool late) {
    Arena *arena = pool->context->arena;
    const Child was = *child;
    CaseReport test;
    const bool in_case = was.next && report_read_case(arena, was.next, pool->context->diag, &test);
    const char *end = child_stop(child, arena);
    if (late) {
        end = arena_format(arena, "hung: it was stopped after %d s (see --timeout)",
                           pool->request->timeout_seconds);
    }
    Entry *entry = &pool->arch->entries[was.unit];
    if (!was.greeted) {
        lack_a_worker(pool, arena_format(arena, "the search for a device and a compiler %s", end),
                      false);
    } else if (in_case) {
        test.outcome = OUTCOME_FAILED;
        test.message = arena_format(arena, "the run %s", end);
        ARENA_PUSH(arena, entry->cases, entry->case_count, test);
        fail_unit(pool, was.unit, NULL);
    } else if (was.busy) {
        fail_unit(pool, was.unit,
                  arena_format(
                      arena, "%s %s",
                      entry->case_count ? "what follows the cases" : "compiling or loading", end));
    }
}

static void resume(Pool *pool) {
    for (size_t i = 0; i < pool->arch->entry_count; ++i) {
        Entry *entry = &pool->arch->entries[i];
        const Entry *kept = journal_find(pool->journal, pool->conditions, entry);
        if (kept) {
            *entry = *kept;
            pool->done[i] = true;
            ++pool->done_count;
            add_replacements(pool, i);
        }
    }
    if (pool->done_count > 0) {
        diag_note(
            pool->context->diag, NOWHERE,
            "resuming %s: %zu of %zu results are kept from an interrupted run (see --restart)",
            pool->arch->arch, pool->done_count, pool->arch->entry_count);
    }
    print_finished(pool);
}

static void learn_arch(Pool *pool, const ArchReport *told, const char *conditions) {
    ArchReport *arch = pool->arch;
    pool->conditions = arena_copy(pool->context->arena, conditions, strlen(conditions));
    arch->device = told->device;
    arch->cus = told->cus;
    arch->simulated = told->simulated;
    arch->compiler = told->compiler;
    const bool capped = !arch->simulated && pool->child_count > MOST_GPU_WORKERS;
    pool->most_alive = capped ? MOST_GPU_WORKERS : pool->child_count;
    if (!arch->simulated && pool->board < 0) {
        pool->most_alive = 1;
    }
    progress_clear(&pool->progress);
    if (arch->simulated && pool->context->device == DEVICE_AUTO) {
        diag_note(pool->context->diag, NOWHERE, "no %s GPU here; using the simulator, cksim",
                  arch->arch);
    }
    const Target *target = target_find(arch->arch);
    if (arch->simulated && pool->request->timed && !target->timed) {
        diag_note(pool->context->diag, NOWHERE,
                  "--time gives no times for %s, since cksim models only those of CDNA's chips",
                  arch->arch);
    }
    fprintf(pool->request->out, "%s: %s, %d %s; compiled by %s\n", arch->arch, arch->device,
            (int)arch->cus, target_cus_name(target), arch->compiler);
    fflush(pool->request->out);
    resume(pool);
}

static void take_greeting(Pool *pool, Child *child, const JsonValue *message) {
    ArchReport told;
    const JsonValue *conditions = json_member(message, "conditions");
    report_read_arch(pool->context->arena, json_member(message, "arch"), pool->context->diag,
                     &told);
    if (conditions && !pool->conditions) {
        learn_arch(pool, &told, conditions->text);
    }
    child->greeted = conditions && strcmp(conditions->text, pool->conditions) == 0;
    if (!child->greeted) {
        child_stop(child, pool->context->arena);
        lack_a_worker(pool, told.skipped ? told.skipped : "the device or the compiler has changed",
                      !json_member(message, "obstructed"));
    }
}

static void set_deadline(const Pool *pool, Child *child, bool limited) {
    const int seconds = pool->request->timeout_seconds;
    child->deadline = limited && seconds > 0 ? progress_clock() + seconds : 0;
}

static void take_message(Pool *pool, Child *child, const JsonValue *message) {
    Arena *arena = pool->context->arena;
    Diagnostics *diag = pool->context->diag;
    Entry *entry = &pool->arch->entries[child->unit];
    const JsonValue *body = NULL;
    set_deadline(pool, child, !json_member(message, "waiting"));
    if (json_member(message, "arch")) {
        take_greeting(pool, child, message);
    } else if ((body = json_member(message, "entry"))) {
        report_read_entry(arena, body, diag, entry);
    } else if ((body = json_member(message, "next"))) {
        child->next = body;
    } else if ((body = json_member(message, "case"))) {
        CaseReport test;
        report_read_case(arena, body, diag, &test);
        ARENA_PUSH(arena, entry->cases, entry->case_count, test);
    } else if ((body = json_member(message, "done"))) {
        report_read_entry(arena, body, diag, entry);
        child->busy = false;
        finish_unit(pool, child->unit);
        if (json_member(message, "lost")->number != 0) {
            child_stop(child, arena);
        }
    }
}

static bool has_waiting_unit(Pool *pool) {
    while (pool->next < pool->arch->entry_count && pool->done[pool->next]) {
        ++pool->next;
    }
    return pool->next < pool->arch->entry_count;
}

static void start_worker(Pool *pool, size_t index) {
    const DeviceChoice known = pool->arch->simulated ? DEVICE_SIM : DEVICE_GPU;
    Worker worker = {.request = pool->request,
                     .work = pool->work,
                     .choice = pool->conditions ? known : pool->context->device,
                     .board = pool->board};
    const int error = child_start(pool->children, pool->child_count, index, worker_main, &worker);
    if (error) {
        lack_a_worker(
            pool, arena_format(pool->context->arena, "cannot start a process: %s", strerror(error)),
            false);
    } else {
        pool->children[index].known_count = pool->arch->entry_count;
        set_deadline(pool, &pool->children[index], true);
    }
}

/* As the work runs out, those that still have some get the idle processors. */
static void share_threads(const Pool *pool) {
    const size_t left = pool->arch->entry_count - pool->done_count;
    const size_t workers = left < pool->most_alive ? left : pool->most_alive;
    const int threads = workers ? (pool->context->jobs + (int)workers - 1) / (int)workers : 1;
    if (pwrite(pool->board, &threads, sizeof threads, 0) < 0) {
        return; /* then each takes them all */
    }
}

/* A worker that is older than the next unit does not know it, and makes way for a new one. */
static void deal(Pool *pool) {
    share_threads(pool);
    for (size_t i = 0; i < pool->child_count; ++i) {
        Child *child = &pool->children[i];
        if (child->greeted && !child->busy && has_waiting_unit(pool) &&
            pool->next < child->known_count) {
            child->busy = true;
            child->unit = pool->next++;
            child_assign(child, child->unit);
            set_deadline(pool, child, true);
        } else if (child->greeted && !child->busy) {
            child_stop(child, pool->context->arena);
        }
    }
    size_t alive = count_alive(pool);
    for (size_t i = 0; i < pool->child_count && alive < pool->most_alive &&
                       alive < pool->arch->entry_count - pool->done_count && has_waiting_unit(pool);
         ++i) {
        if (!pool->children[i].pid) {
            start_worker(pool, i);
            ++alive;
        }
    }
}

static void listen_to(Pool *pool, Child *child, bool readable) {
    if (readable && message_read(child->socket, &child->inbox) <= 0) {
        bury(pool, child, false);
    } else if (!readable && child->deadline > 0 && progress_clock() > child->deadline) {
        bury(pool, child, true);
    }
    for (const JsonValue *message; (message = child_next_message(child));) {
        take_message(pool, child, message);
    }
}

static void run_pool(Pool *pool) {
    struct pollfd *polls = ARENA_NEW(pool->context->arena, struct pollfd, pool->child_count);
    for (deal(pool); pool->done_count < pool->arch->entry_count; deal(pool)) {
        for (size_t i = 0; i < pool->child_count; ++i) {
            const Child *child = &pool->children[i];
            polls[i] = (struct pollfd){.fd = child->pid ? child->socket : -1, .events = POLLIN};
        }
        const int ready = poll(polls, pool->child_count, POLL_MILLISECONDS);
        for (size_t i = 0; ready >= 0 && i < pool->child_count; ++i) {
            if (pool->children[i].pid) {
                listen_to(pool, &pool->children[i], polls[i].revents != 0);
            }
        }
        progress_show(&pool->progress, pool->arch->arch, pool->done_count, pool->arch->entry_count,
                      "kernels and operations");
    }
    for (size_t i = 0; i < pool->child_count; ++i) {
        if (pool->children[i].pid) {
            child_stop(&pool->children[i], pool->context->arena);
        }
    }
    progress_clear(&pool->progress);
}

void sweep_run(Sweep *sweep, Journal *journal) {
    enum { MOST_WORKERS = 512 }; /* poll() takes no more than a process may have files */
    const ContextRequest *context = &sweep->request->cases.context;
    FILE *board = tmpfile();
    if (board) {
        fcntl(fileno(board), F_SETFD, FD_CLOEXEC);
    }
    for (size_t i = 0; i < sweep->report.arch_count; ++i) {
        ArchReport *arch = sweep->archs[i].report;
        const size_t workers = context->jobs < MOST_WORKERS ? (size_t)context->jobs : MOST_WORKERS;
        Pool pool = {.request = sweep->request,
                     .context = context,
                     .work = &sweep->archs[i],
                     .arch = arch,
                     .journal = journal,
                     .board = board ? fileno(board) : -1,
                     .children = ARENA_NEW(context->arena, Child, workers),
                     .child_count = workers,
                     .most_alive = 1,
                     .progress = progress_start(context->diag->stream)};
        for (size_t count = 0; count < arch->entry_count;) {
            ARENA_PUSH(context->arena, pool.done, count, false);
        }
        run_pool(&pool);
        report_sort(arch);
        if (arch->device) {
            report_print_arch(arch, sweep->request->out);
        }
    }
    if (board) {
        fclose(board);
    }
}
