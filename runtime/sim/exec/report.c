/* Words a fault for the user. */
#include "exec/machine.h"

#include <inttypes.h>

static const struct {
    const char *title;
    hipError_t status;
} faults[SIM_FAULTS] = {
    [SIM_FAULT_INSTRUCTION] = {"cannot execute an instruction", hipErrorLaunchFailure},
    [SIM_FAULT_TRAP] = {"trap", hipErrorLaunchFailure},
    [SIM_FAULT_BOUNDS] = {"access out of bounds", hipErrorIllegalAddress},
    [SIM_FAULT_LIMIT] = {"instruction limit", hipErrorLaunchTimeOut},
    [SIM_FAULT_DEADLOCK] = {"deadlock", hipErrorLaunchTimeOut},
    [SIM_FAULT_LDS_BOUNDS] = {"LDS access out of bounds", hipErrorIllegalAddress},
    [SIM_FAULT_RANGE] = {"ambiguous range check", hipErrorLaunchFailure},
    [SIM_FAULT_UNWRITTEN] = {"use of an unwritten value", hipErrorLaunchFailure},
    [SIM_FAULT_WAITCNT] = {"missing s_waitcnt", hipErrorLaunchFailure},
    [SIM_FAULT_LDS_RACE] = {"LDS race", hipErrorLaunchFailure},
    [SIM_FAULT_BARRIER] = {"unmatched barrier", hipErrorLaunchFailure},
    [SIM_FAULT_HAZARD] = {"too few wait states", hipErrorLaunchFailure},
    [SIM_FAULT_RACE] = {"race between workgroups", hipErrorLaunchFailure},
    [SIM_FAULT_STALE] = {"possibly stale data", hipErrorLaunchFailure},
};

void sim_launch_fail(sim_launch *launch, uint64_t turn, const sim_error *error) {
    pthread_mutex_lock(&launch->lock);
    if (turn < launch->error_turn) {
        launch->error_turn = turn;
        *launch->error = *error;
    }
    atomic_store(&launch->failed, true);
    pthread_mutex_unlock(&launch->lock);
}

bool sim_wave_fail(sim_wave *wave, sim_fault fault, uint64_t lane, const char *format, ...) {
    const sim_group *group = wave->group;
    if (!sim_check_is_on(group->launch, fault)) {
        return true;
    }
    sim_error error;
    sim_fail(&error, faults[fault].status, "%s: ", faults[fault].title);
    va_list list;
    va_start(list, format);
    sim_error_add_list(&error, format, list);
    va_end(list);
    sim_error_add(
        &error, "\n  kernel %s, workgroup (%" PRIu32 ", %" PRIu32 ", %" PRIu32 "), wave %u",
        group->launch->request.kernel->name, group->id[0], group->id[1], group->id[2], wave->index);
    if (lane != SIM_NO_LANE) {
        sim_error_add(&error, ", lane %" PRIu64, lane);
    }
    sim_error_add(&error, "\n  at 0x%" PRIx64 ": %s", wave->inst->offset,
                  wave->inst->text ? wave->inst->text : "");
    wave->state = SIM_FAULTED;
    sim_launch_fail(group->launch, group->turn, &error);
    return false;
}
