/* A worker's probes. Each has a code object of its own, so one that fails to compile loses no
 * other.
 */
#include "survey/steps.h"

#include "base/progress.h"

static void tell_compiled(const ckrt_job *job, void *surveyor) {
    (void)job;
    surveyor_say(surveyor, "compiled", true);
}

static bool is_wanted(const Surveyor *surveyor, size_t unit) {
    return !surveyor->amends || surveyor->agenda->probes[unit]->unit;
}

/* Compiles the sources of these units that `compiled` lacks, and adds their jobs to it. */
static void compile(Surveyor *surveyor, size_t first, size_t end, Map *compiled) {
    Arena *arena = surveyor->request.arena;
    ckrt_cache cache = ckrt_cache_open(NULL);
    ckrt_batch batch = {.jobs = ARENA_NEW(arena, ckrt_job, end - first),
                        .cache = &cache,
                        .threads = surveyor->request.jobs,
                        .keeps_going = true,
                        .finished = tell_compiled,
                        .context = surveyor};
    for (size_t unit = first; unit < end; ++unit) {
        const char *source = surveyor->agenda->sources[unit];
        if (is_wanted(surveyor, unit) &&
            !map_add(compiled, arena, source, &batch.jobs[batch.count])) {
            batch.jobs[batch.count++] = (ckrt_job){
                .compiler = surveyor->request.found, .name = PROBE_KERNEL, .source = source};
        }
    }
    ckrt_compile_all(&batch);
    ckrt_cache_close(&cache);
}

static void begin_record(Message *message, const ProbeRun *run) {
    const Probe *probe = run->probe;
    const bool simulated = run->device->ckrt.simulated;
    Json *json = &message->json;
    surveyor_begin(message, probe->unit ? "figures" : "facts", probe->name);
    json_string(json, "name", probe->name);
    if (run->instruction.name) {
        json_string(json, "instruction", run->instruction.name);
    }
    if (probe->unit) {
        json_string(json, "unit", probe->unit);
        surveyor_write_figure(json, "measured", simulated ? 0 : run->figure);
        surveyor_write_figure(json, "modelled", simulated ? run->figure : 0);
    } else if (run->found) {
        json_string(json, "found", run->found);
        json_string(json, "expected", run->expected);
        json_bool(json, "holds", run->holds);
    }
}

static void do_probe(Surveyor *surveyor, size_t unit, Map *compiled) {
    const Agenda *agenda = surveyor->agenda;
    Arena scratch = {0};
    const ProbeRun blank = {.arena = &scratch,
                            .probe = agenda->probes[unit],
                            .target = agenda->target,
                            .device = &surveyor->context.device};
    ProbeRun run = blank;
    Message message;
    begin_record(&message, &run);
    surveyor_announce(surveyor, &message, (Cursor){.unit = unit + 1});
    compile(surveyor, unit, unit + 1, compiled);
    const ckrt_job *job = map_get(compiled, agenda->sources[unit]);
    const char *fault = NULL;
    if (job->status != CKRT_OK) {
        fault = arena_format(&scratch, "%s cannot compile it\n%s", job->compiler->name,
                             ckrt_object_log(&job->object));
    } else if (probe_run(&run, job->object.bytes) != CKRT_OK) {
        fault = arena_format(&scratch, "%s", ckrt_last_error());
    }
    begin_record(&message, fault ? &blank : &run);
    surveyor_finish(surveyor, &message, fault ? STATUS_NO_TOOL : STATUS_DONE, fault);
    arena_free(&scratch);
}

void survey_probes(Surveyor *surveyor) {
    const size_t first = surveyor->from.unit;
    const size_t end = surveyor->agenda->probe_count;
    Map compiled = {0};
    if (first < end && !surveyor->alone) {
        compile(surveyor, first, end, &compiled);
    }
    for (size_t unit = first; unit < end && progress_clock() < surveyor->deadline; ++unit) {
        if (is_wanted(surveyor, unit)) {
            do_probe(surveyor, unit, &compiled);
        }
    }
}
