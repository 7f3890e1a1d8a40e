/* Words a fault for the user. */
#include "exec/machine.h"

#include "object/lines.h"

#include <inttypes.h>
#include <stdio.h>

static const struct {
    const char *title;
    hipError_t status;
    const char *check; /* its name in CKSIM_CHECKS */
} faults[SIM_FAULTS] = {
    [SIM_FAULT_INSTRUCTION] = {"cannot execute an instruction", hipErrorLaunchFailure, NULL},
    [SIM_FAULT_TRAP] = {"trap", hipErrorLaunchFailure, NULL},
    [SIM_FAULT_BOUNDS] = {"access out of bounds", hipErrorIllegalAddress, NULL},
    [SIM_FAULT_LIMIT] = {"instruction limit", hipErrorLaunchTimeOut, NULL},
    [SIM_FAULT_DEADLOCK] = {"deadlock", hipErrorLaunchTimeOut, NULL},
    [SIM_FAULT_LDS_BOUNDS] = {"LDS access out of bounds", hipErrorIllegalAddress, "lds_bounds"},
    [SIM_FAULT_UNWRITTEN] = {"use of an unwritten value", hipErrorLaunchFailure, "unwritten"},
    [SIM_FAULT_WAITCNT] = {"missing s_waitcnt", hipErrorLaunchFailure, "waitcnt"},
    [SIM_FAULT_LDS_RACE] = {"LDS race", hipErrorLaunchFailure, "lds_race"},
    [SIM_FAULT_BARRIER] = {"unmatched barrier", hipErrorLaunchFailure, "barrier"},
    [SIM_FAULT_HAZARD] = {"too few wait states", hipErrorLaunchFailure, "hazard"},
    [SIM_FAULT_WAVE_RACE] = {"race between waves", hipErrorLaunchFailure, "wave_race"},
    [SIM_FAULT_RACE] = {"race between workgroups", hipErrorLaunchFailure, "race"},
    [SIM_FAULT_STREAM_RACE] = {"race between streams", hipErrorLaunchFailure, "stream_race"},
    [SIM_FAULT_STALE] = {"possibly stale data", hipErrorLaunchFailure, "stale"},
    [SIM_FAULT_HOST_ATOMIC] = {"lost atomic", hipErrorLaunchFailure, "host_atomic"},
    [SIM_FAULT_PACKED_F32] = {"misread packed operand", hipErrorLaunchFailure, "packed_f32"},
    [SIM_FAULT_OPERANDS] = {"illegal operands", hipErrorLaunchFailure, "operands"},
    [SIM_FAULT_RANGE] = {"ambiguous range check", hipErrorLaunchFailure, "range"},
    [SIM_FAULT_LDS_BOUNDS_STRICT] = {"LDS access out of bounds", hipErrorIllegalAddress,
                                     "lds_bounds"},
    [SIM_FAULT_LDS_RACE_STRICT] = {"LDS race", hipErrorLaunchFailure, "lds_race"},
    [SIM_FAULT_HAZARD_STRICT] = {"too few wait states", hipErrorLaunchFailure, "hazard"},
    [SIM_FAULT_PACKED_F32_STRICT] = {"misread packed operand", hipErrorLaunchFailure, "packed_f32"},
};

uint32_t sim_checks_named(const char *name, size_t length) {
    const sim_reader word = {.data = (const uint8_t *)name, .bytes = length};
    uint32_t checks = sim_reader_equals(word, "strict") ? SIM_STRICT_CHECKS : 0;
    for (unsigned i = 0; i < SIM_FAULTS; ++i) {
        const char *check = faults[i].check;
        if (check && (sim_reader_equals(word, check) || sim_reader_equals(word, "all"))) {
            checks |= 1U << i;
        }
    }
    return checks;
}

void sim_list_checks(sim_error *error) {
    for (unsigned i = 0; i < SIM_FAULTS; ++i) {
        const char *check = faults[i].check;
        if (check && !(sim_checks_named(check, strlen(check)) & ((1U << i) - 1))) {
            sim_error_add(error, ", %s", check);
        }
    }
}

sim_description sim_describe(const sim_wave *wave, const sim_inst *inst) {
    char source[200] = "";
    sim_source_line line;
    if (sim_line_at(&wave->group->launch->request.kernel->module->elf, inst->offset, &line)) {
        snprintf(source, sizeof source, ", %.160s:%" PRIu64, line.file, line.line);
    }
    sim_description place;
    snprintf(place.text, sizeof place.text, "at 0x%" PRIx64 "%s: %s", inst->offset, source,
             inst->text ? inst->text : "");
    return place;
}

void sim_launch_fail(sim_launch *launch, uint64_t turn, const sim_error *error) {
    pthread_mutex_lock(&launch->lock);
    if (turn < launch->error_turn) {
        launch->error_turn = turn;
        *launch->error = *error;
    }
    atomic_store(&launch->failed, true);
    pthread_mutex_unlock(&launch->lock);
}

bool sim_fail_as(sim_error *error, sim_fault fault, const char *format, ...) {
    sim_fail(error, faults[fault].status, "%s: ", faults[fault].title);
    va_list list;
    va_start(list, format);
    sim_error_add_list(error, format, list);
    va_end(list);
    return false;
}

bool sim_wave_fail_memory(sim_wave *wave) {
    sim_error error;
    sim_fail_memory(&error);
    wave->state = SIM_FAULTED;
    sim_launch_fail(wave->group->launch, wave->group->turn, &error);
    return false;
}

bool sim_wave_fail(sim_wave *wave, sim_fault fault, uint64_t lane, const char *format, ...) {
    const sim_group *group = wave->group;
    if (!sim_check_is_on(group->launch, fault)) {
        return true;
    }
    if (wave->is_twin) { /* where it goes astray, the check of unwritten values reports it */
        return false;
    }
    sim_error detail = {0};
    va_list list;
    va_start(list, format);
    sim_error_add_list(&detail, format, list);
    va_end(list);
    /* Further lines of the detail follow the place of the fault. */
    const int first_line = (int)strcspn(detail.text, "\n");
    sim_error error;
    sim_fail_as(&error, fault, "%.*s", first_line, detail.text);
    sim_error_add(
        &error, "\n  kernel %s, workgroup (%" PRIu32 ", %" PRIu32 ", %" PRIu32 "), wave %u",
        group->launch->request.kernel->name, group->id[0], group->id[1], group->id[2], wave->index);
    if (lane != SIM_NO_LANE) {
        sim_error_add(&error, ", lane %" PRIu64, lane);
    }
    sim_error_add(&error, "\n  %s%s", sim_describe(wave, wave->inst).text,
                  detail.text + first_line);
    if (SIM_STRICT_CHECKS >> fault & 1) {
        sim_error_add(&error, "\n  this check is strict: no device is known to go wrong here");
    }
    wave->state = SIM_FAULTED;
    sim_launch_fail(group->launch, group->turn, &error);
    return false;
}
