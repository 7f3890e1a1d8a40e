#include "survey/agenda.h"

#include "emit/templates.h"
#include "problem/problem.h"

#include <string.h>

static const char spread_path[] = "survey/spread.tpl";

typedef struct Choosing {
    const SurveyRequest *request;
    Agenda *agenda;
    Map offered;
    Text names;
} Choosing;

/* Takes a name that the device has, and says whether it is asked for. */
static bool offer(Choosing *choosing, const char *name) {
    const SurveyRequest *request = choosing->request;
    map_add(&choosing->offered, request->context.arena, name, name);
    text_format(&choosing->names, "%s%s", choosing->names.size ? ", " : "", name);
    bool wanted = request->only_count == 0;
    for (size_t i = 0; i < request->only_count; ++i) {
        wanted |= strcmp(request->only[i].text, name) == 0;
    }
    return wanted;
}

static void choose_probes(Choosing *choosing, Templates *templates, const Probe *table) {
    Arena *arena = choosing->request->context.arena;
    Agenda *agenda = choosing->agenda;
    for (const Probe *probe = table; probe->name && !choosing->request->context.diag->errors;
         ++probe) {
        if (probe_suits(probe, agenda->target) && offer(choosing, probe->name)) {
            size_t count = agenda->probe_count;
            ARENA_PUSH(arena, agenda->sources, count,
                       probe_source(arena, templates, probe, agenda->target));
            ARENA_PUSH(arena, agenda->probes, agenda->probe_count, probe);
        }
    }
}

static void choose_operations(Choosing *choosing, Templates *templates) {
    Arena *arena = choosing->request->context.arena;
    Config *config = &choosing->agenda->config;
    const Target *target = choosing->agenda->target;
    Value *root = value_record(arena);
    value_set_string(root, "arch", target->name);
    value_set_bool(root, "clusters", target->max_cluster > 1);
    Text text = {0};
    const bool rendered = templates_render(templates, spread_path, root, &text);
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){.path = spread_path, .size = text.size};
    source->text = text_finish(&text, arena);
    if (!rendered) {
        return;
    }
    const Config *whole = config_parse(arena, source, choosing->request->context.diag);
    *config = (Config){.source = source,
                       .name = whole->name,
                       .targets = &choosing->agenda->target,
                       .target_count = 1,
                       .whole = whole};
    for (size_t i = 0; i < whole->operation_count; ++i) {
        const Operation *operation = &whole->operations[i];
        Problem problem;
        if (plan_problem(arena, &operation->problem, target, &problem, NULL) &&
            offer(choosing, operation->name)) {
            ARENA_PUSH(arena, config->operations, config->operation_count, *operation);
        }
    }
}

bool agenda_make(const SurveyRequest *request, Agenda *agenda) {
    Diagnostics *diag = request->context.diag;
    Templates *templates = emit_open_templates(request->context.templates, diag);
    if (!templates) {
        return false;
    }
    Choosing choosing = {.request = request, .agenda = agenda};
    choose_probes(&choosing, templates, fact_probes);
    choose_probes(&choosing, templates, matrix_probes);
    choose_probes(&choosing, templates, figure_probes);
    choose_operations(&choosing, templates);
    templates_close(templates);
    for (size_t i = 0; i < request->only_count && !diag->errors; ++i) {
        if (!map_get(&choosing.offered, request->only[i].text)) {
            diag_error(diag, NOWHERE, "--only names '%s', which is no probe or operation for %s",
                       request->only[i].text, agenda->target->name);
            diag_note(diag, NOWHERE, "it has %s", text_string(&choosing.names));
        }
    }
    text_free(&choosing.names);
    return !diag->errors;
}

const char *agenda_name(const Agenda *agenda, size_t unit) {
    return unit < agenda->probe_count ? agenda->probes[unit]->name
                                      : agenda->config.operations[unit - agenda->probe_count].name;
}
