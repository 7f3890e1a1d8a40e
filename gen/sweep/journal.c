#include "sweep/journal.h"

#include "base/files.h"
#include "base/text.h"
#include "jit/compiler.h"
#include "sweep/message.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *journal_stamp(Arena *arena, const char *path) {
    struct stat about = {0};
    stat(path, &about);
    return arena_format(arena, "%jd %jd.%ld", (intmax_t)about.st_size,
                        (intmax_t)about.st_mtim.tv_sec, about.st_mtim.tv_nsec);
}

static const char *key_of(Arena *arena, const char *conditions, const Entry *entry) {
    return arena_format(arena, "%s\n%s\n%s", conditions, entry->operation,
                        report_title(arena, entry));
}

static bool keep_line(Journal *journal, const JsonValue *message) {
    Diagnostics unheard = {0};
    const JsonValue *conditions = json_member(message, "conditions");
    const JsonValue *body = json_member(message, "entry");
    Entry *entry = ARENA_NEW(journal->arena, Entry, 1);
    if (!conditions || conditions->kind != JSON_STRING || !body ||
        !report_read_entry(journal->arena, body, &unheard, entry)) {
        return false;
    }
    map_add(&journal->entries, journal->arena, key_of(journal->arena, conditions->text, entry),
            entry);
    return true;
}

/* Returns the bytes that are sound. The last line may have been cut short. */
static size_t keep_lines(Journal *journal, const Text *text, size_t start) {
    Arena tree = {0};
    for (const char *end; (end = memchr(text->bytes + start, '\n', text->size - start));) {
        const size_t size = (size_t)(end - text->bytes) - start;
        arena_reset(&tree);
        if (!keep_line(journal, message_parse(&tree, text->bytes + start, size))) {
            break;
        }
        start += size + 1;
    }
    arena_free(&tree);
    return start;
}

static void remove_file(const Journal *journal) {
    if (!journal->is_stream) {
        unlinkat(journal->folder, journal->name, 0);
    }
}

static void give_up(Journal *journal) {
    close(journal->file);
    journal->file = -1;
}

/* Returns NULL, or why the file cannot be the journal. */
static const char *take_file(Journal *journal, const JournalRequest *request, const char *header) {
    if (journal->file < 0) {
        return strerror(errno);
    }
    if (journal->is_stream) {
        const int error = ckrt_write_all(journal->file, header, strlen(header));
        return error ? strerror(error) : NULL;
    }
    /* Some network file systems have no locks, and then none is taken. */
    if (fcntl(journal->file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0 &&
        (errno == EACCES || errno == EAGAIN)) {
        return "another run is using it";
    }
    Text text = {0};
    while (message_read(journal->file, &text) > 0) {
    }
    const bool same = !request->restart && starts_with(text_string(&text), header);
    const size_t kept = same ? keep_lines(journal, &text, strlen(header)) : 0;
    if (!same && !request->restart && text.size > 0) {
        diag_note(journal->diag, NOWHERE,
                  "the journal is of another sweep, so this one starts anew");
    }
    text_free(&text);
    const int error = ftruncate(journal->file, (off_t)kept) != 0 ? errno
                      : kept == 0 ? ckrt_write_all(journal->file, header, strlen(header))
                                  : 0;
    return error ? strerror(error) : NULL;
}

bool journal_open(Arena *arena, const JournalRequest *request, Diagnostics *diag,
                  Journal *journal) {
    const uint64_t run = ckrt_hash(request->run, strlen(request->run));
    *journal = (Journal){.arena = arena,
                         .diag = diag,
                         .folder = request->path ? AT_FDCWD : ckrt_cache_open(NULL).folder,
                         .name = request->path ? files_resolve(arena, request->path)
                                               : arena_format(arena, "sweep-%016" PRIx64, run),
                         .is_stream = request->path && files_is_stream(request->path)};
    const char *header = arena_format(
        arena, "{\"format\": \"ckgen-journal\", \"version\": %d, \"run\": \"%016" PRIx64 "\"}\n",
        REPORT_VERSION, run);
    journal->file = journal->is_stream ? files_open_stream(request->path)
                                       : openat(journal->folder, journal->name,
                                                O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    const char *fault = take_file(journal, request, header);
    if (fault && request->path) {
        diag_error(diag, NOWHERE, "cannot keep the journal in %s: %s", request->path, fault);
    }
    if (fault && journal->file >= 0) {
        give_up(journal);
    }
    return !fault || !request->path;
}

const Entry *journal_find(const Journal *journal, const char *conditions, const Entry *wanted) {
    return journal->entries.count == 0
               ? NULL
               : map_get(&journal->entries, key_of(journal->arena, conditions, wanted));
}

void journal_add(Journal *journal, const char *conditions, const Entry *entry) {
    if (journal->file < 0) {
        return;
    }
    Message message;
    message_begin(&message);
    json_string(&message.json, "conditions", conditions);
    report_write_entry(&message.json, "entry", entry);
    const int error = message_send(&message, journal->file);
    if (error) {
        diag_note(journal->diag, NOWHERE, "the journal ends here: %s", strerror(error));
        remove_file(journal);
        give_up(journal);
    }
}

void journal_close(Journal *journal, bool delivered) {
    if (journal->file >= 0) {
        if (delivered) {
            remove_file(journal);
        }
        give_up(journal);
    }
    if (journal->folder >= 0) {
        close(journal->folder);
    }
}
