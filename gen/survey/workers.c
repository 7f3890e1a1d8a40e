#include "survey/workers.h"

#include "device/stopwatch.h"
#include "survey/steps.h"
#include "sweep/child.h"

#include <stdlib.h>

static void tell_missing(int socket) {
    Message message;
    message_begin(&message);
    json_string(&message.json, "missing", ckrt_last_error());
    child_send(socket, &message);
}

void survey_find_device(void *asked, int socket) {
    const SurveyRequest *request = asked;
    ContextRequest context = request->context;
    LibraryPlan plan = {.targets = ARENA_NEW(context.arena, TargetPlan, target_count())};
    for (size_t i = 0; i < target_count(); ++i) {
        if (request->archs & target_get(i)->bit) {
            plan.targets[plan.target_count++].target = target_get(i);
        }
    }
    context.plan = &plan;
    const TargetPlan *found =
        context.device == DEVICE_SIM ? plan.targets : context_gpu_target(&context);
    Device device;
    if (!found || device_open(context.arena, found->target, context.device, context.program,
                              &device) != CKRT_OK) {
        tell_missing(socket);
        return;
    }
    Message message;
    message_begin(&message);
    json_string(&message.json, "arch", found->target->name);
    json_string(&message.json, "device", device.ckrt.name);
    json_int(&message.json, "cus", device.ckrt.cus);
    json_int(&message.json, "release", device.ckrt.release);
    json_bool(&message.json, "end", true);
    child_send(socket, &message);
}

static void tell_compiled(const void *surveyor) {
    surveyor_say(surveyor, "compiled", true);
}

void survey_work(void *start, int socket) {
    Surveyor *surveyor = start;
    ContextRequest *request = &surveyor->request;
    const Target *target = surveyor->agenda->target;
    const ckrt_target table = {.arch = target->name,
                               .api = target->dialect->cuda_driver ? CKRT_API_CUDA : CKRT_API_HIP};
    const TargetPlan plan = {.target = target, .table = &table};
    Device *device = &surveyor->context.device;
    surveyor->socket = socket;
    request->keeps_going = request->allows_hazards = true;
    request->compiled = tell_compiled;
    request->listener = surveyor;
    if (surveyor->amends) {
        setenv("CKSIM_CUS", arena_format(request->arena, "%u", surveyor->agenda->cus), 1);
    }
    if (context_open_device(request, &plan, &surveyor->context) != STATUS_DONE ||
        stopwatch_open(device) != CKRT_OK ||
        !(request->found = context_find_compiler(request, &plan, device))) {
        tell_missing(socket);
        return;
    }
    Message message;
    surveyor_begin(&message, "header", "compiler");
    json_string(&message.json, "compiler", request->found->name);
    json_end_object(&message.json);
    json_string(&message.json, "compiler", request->found->path);
    child_send(socket, &message);
    survey_probes(surveyor);
    survey_operations(surveyor);
    surveyor_say(surveyor, "end", true);
}
