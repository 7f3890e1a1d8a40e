/* A worker's operations. They are compiled a few at a time, and share out the time that is left by
 * their counts of shapes. An operation's timings come first, and its kernels' cases take the rest.
 */
#include "survey/steps.h"

#include "base/progress.h"
#include "search/tuned.h"
#include "survey/subject.h"

#include <math.h>
#include <unistd.h>

static const double timings_share = 0.8;

typedef struct Batch {
    Surveyor *surveyor;
    Peer peers[PEER_KINDS];
    ContextRequest request; /* with the plan of the operations that are compiled */
    size_t first, end;      /* those operations */
    double compile_seconds; /* that each of them took */
} Batch;

static void open_peers(Batch *batch) {
    Surveyor *surveyor = batch->surveyor;
    Arena *arena = surveyor->request.arena;
    Device *device = &surveyor->context.device;
    surveyor_say(surveyor, "opening_peers", true);
    for (PeerKind kind = 0; !device->ckrt.simulated && !surveyor->peerless && kind < PEER_KINDS;
         ++kind) {
        const PeerLibrary *library = peer_library(kind, device);
        if (library && peer_open(arena, library, device, &batch->peers[kind]) != CKRT_OK) {
            diag_note(surveyor->request.diag, NOWHERE, "timing without %s: %s", library->name,
                      ckrt_last_error());
        }
    }
    surveyor_say(surveyor, "opening_peers", false);
    Message message;
    surveyor_begin(&message, "header", "peers");
    json_string(&message.json, "dense_peer", batch->peers[PEER_DENSE].name);
    json_string(&message.json, "sparse_peer", batch->peers[PEER_SPARSE].name);
    surveyor_tell(surveyor, &message);
}

/* Plans and compiles operations from `first` on, enough of them to keep every job busy. */
static Status compile_from(Batch *batch, size_t first) {
    Surveyor *surveyor = batch->surveyor;
    const double start = progress_clock();
    const size_t most = surveyor->alone ? 1 : (size_t)surveyor->request.jobs;
    Config *config = ARENA_NEW(surveyor->request.arena, Config, 1);
    *config = surveyor->agenda->config;
    config->operations += first;
    config->operation_count -= first;
    config->operation_count = config->operation_count < most ? config->operation_count : most;
    batch->first = first;
    batch->end = first + config->operation_count;
    batch->request = surveyor->request;
    const int errors = batch->request.diag->errors;
    batch->request.plan = plan_library(batch->request.arena, config, batch->request.diag);
    surveyor->context.plan = batch->request.plan->targets;
    const Status status = batch->request.diag->errors > errors
                              ? STATUS_NO_TOOL
                              : context_settle(&batch->request, &surveyor->context);
    batch->compile_seconds = (progress_clock() - start) / (double)config->operation_count;
    return status;
}

static double deadline_of(const Batch *batch, size_t index) {
    const Config *config = &batch->surveyor->agenda->config;
    double shapes = 0;
    for (size_t i = index; i < config->operation_count; ++i) {
        shapes += (double)config->operations[i].shape_count;
    }
    const double now = progress_clock();
    const double left = batch->surveyor->deadline - now;
    const double compiling =
        batch->compile_seconds * (double)(config->operation_count - batch->end);
    return now + fmax(left - compiling, left / 4) * (double)config->operations[index].shape_count /
                     fmax(shapes, 1);
}

static Status load(const Subject *subject) {
    DeviceContext *context = &subject->surveyor->context;
    const ckrt_operation *table = subject_operation(subject)->table;
    ContextRequest request = subject->request;
    const Plan **kernels = ARENA_NEW(request.arena, const Plan *, table->kernel_count);
    for (; request.only_count < table->kernel_count; ++request.only_count) {
        kernels[request.only_count] = context->plan->kernels[table->kernels[request.only_count]];
    }
    request.only = kernels;
    return context_load(&request, context);
}

static void do_steps(const Subject *subject, size_t from, double deadline) {
    const Operation *operation = subject_operation(subject)->operation;
    const ckrt_operation *table = subject_operation(subject)->table;
    const double start = progress_clock();
    const double share = subject->surveyor->amends ? 1 : timings_share;
    size_t step = 1;
    for (size_t i = 0; i < operation->shape_count; ++i, ++step) {
        const ShapeRange *range = &operation->shapes[i];
        if (step >= from && (i == 0 || progress_clock() < start + share * (deadline - start))) {
            subject_time(subject, &(Shape){.extent = {range->m.last, range->n.last, range->k.last}},
                         step);
        }
    }
    for (uint32_t i = 0; !subject->surveyor->amends && i < table->kernel_count; ++i, ++step) {
        const double now = progress_clock();
        if (step >= from) {
            subject_verify(subject, table->kernels[i], step,
                           now + (deadline - now) / (table->kernel_count - i));
        }
    }
}

static void begin_record(Message *message, Arena *arena, const Operation *operation) {
    surveyor_begin(message, "operations", operation->name);
    json_string(&message->json, "name", operation->name);
    json_string(&message->json, "problem", tuned_problem(arena, operation));
    json_int(&message->json, "shapes", (int64_t)operation->shape_count);
}

static void do_operation(Batch *batch, size_t index) {
    Surveyor *surveyor = batch->surveyor;
    const Operation *operation = &surveyor->agenda->config.operations[index];
    const size_t unit = surveyor->agenda->probe_count + index;
    /* No one operation is to blame if several fail together. The next worker takes each alone. */
    if (!surveyor->alone && index >= batch->end && compile_from(batch, index) != STATUS_DONE) {
        _exit(STATUS_NO_TOOL);
    }
    Arena arena = {0};
    Message message;
    begin_record(&message, &arena, operation);
    surveyor_announce(surveyor, &message, (Cursor){.unit = unit + 1});
    Status status = surveyor->alone ? compile_from(batch, index) : STATUS_DONE;
    Subject subject = {surveyor, batch->request, unit, (uint32_t)(index - batch->first),
                       batch->peers};
    subject.request.arena = &arena;
    const char *fault = status == STATUS_DONE ? NULL : "it cannot be planned or compiled";
    if (!fault && load(&subject) != STATUS_DONE) {
        fault = arena_format(&arena, "its kernels cannot be loaded: %s", ckrt_last_error());
    }
    begin_record(&message, &arena, operation);
    surveyor_finish(surveyor, &message, fault ? STATUS_NO_TOOL : STATUS_DONE, fault);
    if (!fault) {
        do_steps(&subject, unit == surveyor->from.unit ? surveyor->from.step : 0,
                 deadline_of(batch, index));
    }
    context_unload(&surveyor->context);
    arena_free(&arena);
}

void survey_operations(Surveyor *surveyor) {
    const Agenda *agenda = surveyor->agenda;
    const size_t count = agenda->config.operation_count;
    size_t index =
        surveyor->from.unit > agenda->probe_count ? surveyor->from.unit - agenda->probe_count : 0;
    Batch batch = {.surveyor = surveyor};
    if (index < count) {
        open_peers(&batch);
    }
    for (; index < count && progress_clock() < surveyor->deadline; ++index) {
        do_operation(&batch, index);
    }
}
