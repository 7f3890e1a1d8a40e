#include "survey/survey.h"

#include "base/progress.h"
#include "survey/records.h"
#include "survey/summary.h"
#include "survey/surveyor.h"
#include "survey/workers.h"
#include "sweep/child.h"

#include <poll.h>
#include <signal.h>
#include <string.h>

/* A worker is stopped after so long a silence. */
enum { SILENCE_SECONDS = 120, POLL_MILLISECONDS = 200 };

/* The last step may overrun the survey's time by this share of it. */
static const double grace_share = 0.15;

/* Of the time, where cksim then models what an AMD GPU has run. */
static const double gpu_share = 0.8;

typedef struct Survey {
    const SurveyRequest *request;
    Agenda agenda;
    Records records;
    Surveyor next; /* what the next worker starts as */
    Progress progress;
    double stop; /* on progress_clock() */

    /* These are about the latest worker. */
    const char *missing;
    size_t running; /* 1 more than the index of the record whose step has begun; or 0 */
    bool opening_peers, ended, lost;
} Survey;

static const char *text_of(const Survey *survey, const JsonValue *message, const char *key) {
    const JsonValue *member = json_member(message, key);
    return member && member->kind == JSON_STRING
               ? arena_format(survey->records.arena, "%s", member->text)
               : NULL;
}

static size_t count_of(const JsonValue *message, const char *key) {
    const JsonValue *member = json_member(message, key);
    return member ? (size_t)member->number : 0;
}

/* The terminal gets the whole fault. One of cksim's model leaves a GPU's record as it is. */
static void fail(Survey *survey, Record *record, Status status, const char *fault) {
    Diagnostics *diag = survey->request->context.diag;
    progress_clear(&survey->progress);
    diag_note(diag, NOWHERE, "%s %s:", survey->next.amends ? "cksim cannot model" : "FAIL",
              record->id);
    fprintf(diag->stream, "%s\n", fault);
    if (!survey->next.amends) {
        record->fault = fault;
        survey->records.status = survey->records.status == STATUS_WRONG ? STATUS_WRONG : status;
    }
}

static void take_record(Survey *survey, const JsonValue *message) {
    Records *records = &survey->records;
    const char *section = json_member(message, "section")->text;
    const char *id = json_member(message, "id")->text;
    const JsonValue *value = json_member(message, "record");
    Record *record = survey->next.amends ? records_find(records, section, id)
                                         : records_put(records, section, id, value);
    const char *fault = text_of(survey, message, "fault");
    if (record && survey->next.amends) {
        records_amend(record, records->arena, value);
    }
    if (json_member(message, "unit")) {
        survey->next.from = (Cursor){count_of(message, "unit"), count_of(message, "step"),
                                     count_of(message, "retries")};
        survey->running = record ? (size_t)(record - records->items) + 1 : 0;
    } else if (json_member(message, "status")) {
        survey->running = 0;
    }
    if (record && fault) {
        fail(survey, record, (Status)count_of(message, "status"), fault);
    }
}

static void take_message(Survey *survey, const JsonValue *message) {
    if (json_member(message, "record")) {
        take_record(survey, message);
    }
    if (json_member(message, "arch")) {
        survey->agenda = (Agenda){.target = target_find(text_of(survey, message, "arch")),
                                  .device = text_of(survey, message, "device"),
                                  .cus = (uint32_t)count_of(message, "cus"),
                                  .release = (int)count_of(message, "release")};
    }
    if (json_member(message, "compiler")) {
        survey->next.request.compiler = text_of(survey, message, "compiler");
    }
    survey->opening_peers = count_of(message, "opening_peers");
    if (json_member(message, "end")) {
        *(count_of(message, "end") ? &survey->ended : &survey->lost) = true;
    }
    survey->missing = text_of(survey, message, "missing");
}

/* They stay pending, so that the survey can stop and still write what it has. */
static void hold_interruptions(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

static bool must_stop(const Survey *survey) {
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
           progress_clock() > survey->stop;
}

/* Runs one worker until it has no more to say. Returns how it ended. */
static const char *supervise(Survey *survey, ChildMain *run, void *context) {
    Arena *arena = survey->records.arena;
    Child child = {0};
    survey->running = 0;
    survey->opening_peers = survey->ended = survey->lost = false;
    const int error = child_start(&child, 1, 0, run, context);
    survey->missing =
        error ? arena_format(arena, "cannot start a process: %s", strerror(error)) : NULL;
    if (error) {
        return survey->missing;
    }
    bool late = false;
    for (double heard = progress_clock();
         !late && !survey->ended && !survey->lost && !survey->missing;) {
        if (poll(&(struct pollfd){.fd = child.socket, .events = POLLIN}, 1, POLL_MILLISECONDS) >
            0) {
            if (message_read(child.socket, &child.inbox) <= 0) {
                break;
            }
            heard = progress_clock();
        }
        for (const JsonValue *message; (message = child_next_message(&child));) {
            take_message(survey, message);
        }
        late = progress_clock() > heard + SILENCE_SECONDS || must_stop(survey);
        progress_show(&survey->progress, survey->next.amends ? "modelling" : "surveying",
                      survey->next.from.unit, agenda_units(&survey->agenda),
                      "probes and operations");
    }
    const char *end = child_stop(&child, arena);
    return late ? "was stopped before it had ended" : end;
}

/* A step that is cut short has not failed. Its record is the latest, unless it was there before. */
static void drop_running(Survey *survey) {
    if (!survey->next.amends && survey->running > 0 && survey->running == survey->records.count) {
        --survey->records.count;
    }
}

/* Blames a worker's death, so that the next does not die in the same way. False if it would. */
static bool learn_from_death(Survey *survey, const char *fault) {
    Surveyor *next = &survey->next;
    Diagnostics *diag = next->request.diag;
    Record *running = survey->running ? &survey->records.items[survey->running - 1] : NULL;
    progress_clear(&survey->progress);
    if (survey->opening_peers && !next->peerless) {
        diag_note(diag, NOWHERE, "timing without peers: while opening them, %s", fault);
        next->peerless = true;
    } else if (running && next->from.retries) {
        diag_note(diag, NOWHERE, "timing %s again without peers: %s", running->id, fault);
    } else if (running) {
        const bool ran_a_kernel = next->from.step > 0;
        fail(survey, running, ran_a_kernel ? STATUS_WRONG : STATUS_NO_TOOL, fault);
    } else if (!survey->lost) {
        if (next->alone) {
            return false;
        }
        next->alone = true;
    }
    return true;
}

/* Returns NULL, or why some of the agenda cannot be done. */
static const char *run_workers(Survey *survey) {
    do {
        const char *end = supervise(survey, survey_work, &survey->next);
        if (survey->missing || survey->ended) {
            return survey->missing;
        }
        if (must_stop(survey)) {
            drop_running(survey);
            return NULL;
        }
        const char *fault = survey->lost
                                ? "the GPU faulted"
                                : arena_format(survey->records.arena, "its process %s", end);
        if (!learn_from_death(survey, fault)) {
            return fault;
        }
    } while (progress_clock() < survey->next.deadline);
    return NULL;
}

/* A process can hold only one HIP runtime, so cksim gets workers of its own. */
static void add_modelled_times(Survey *survey, double deadline) {
    Surveyor *next = &survey->next;
    *next = (Surveyor){
        .agenda = next->agenda, .request = next->request, .deadline = deadline, .amends = true};
    next->request.device = DEVICE_SIM;
    const char *trouble = run_workers(survey);
    if (trouble) {
        progress_clear(&survey->progress);
        diag_note(next->request.diag, NOWHERE, "there are no times from cksim's model: %s",
                  trouble);
    }
}

static Status begin(Survey *survey) {
    const ContextRequest *context = &survey->request->context;
    SurveyRequest asked = *survey->request;
    const char *end = supervise(survey, survey_find_device, &asked);
    progress_clear(&survey->progress);
    if (survey->ended) {
        return agenda_make(survey->request, &survey->agenda) ? STATUS_DONE : STATUS_BAD_INPUT;
    }
    diag_error(context->diag, NOWHERE, "there is no device to survey: %s%s",
               survey->missing ? "" : "the search ", survey->missing ? survey->missing : end);
    if (context->device != DEVICE_SIM) {
        diag_note(context->diag, NOWHERE, "--device sim surveys the simulator, cksim");
    }
    return STATUS_NO_TOOL;
}

Status survey_run(const SurveyRequest *request, Text *file) {
    const ContextRequest *context = &request->context;
    const double start = progress_clock();
    Survey survey = {.request = request,
                     .records = {.arena = context->arena},
                     .progress = progress_start(context->diag->stream),
                     .stop = start + request->seconds * (1 + grace_share)};
    hold_interruptions();
    const Status begun = begin(&survey);
    if (begun != STATUS_DONE) {
        return begun;
    }
    const bool amends = context->device == DEVICE_GPU && survey.agenda.target->timed;
    survey.next = (Surveyor){.agenda = &survey.agenda,
                             .request = *context,
                             .deadline = start + request->seconds * (amends ? gpu_share : 1)};
    const char *trouble = run_workers(&survey);
    progress_clear(&survey.progress);
    if (trouble) {
        diag_error(context->diag, NOWHERE, "cannot survey %s: %s", survey.agenda.device, trouble);
        survey.records.status = survey.records.status ? survey.records.status : STATUS_NO_TOOL;
    }
    if (survey.records.count == 0) {
        if (!trouble) {
            diag_error(context->diag, NOWHERE, "the survey was stopped before it had begun");
        }
        return STATUS_NO_TOOL;
    }
    if (amends && !must_stop(&survey)) {
        add_modelled_times(&survey, start + request->seconds);
        progress_clear(&survey.progress);
    }
    survey.records.seconds = progress_clock() - start;
    records_write(&survey.records, request, &survey.agenda, file);
    summary_print(request->out, context->arena,
                  message_parse(context->arena, text_string(file), file->size));
    return survey.records.status;
}
