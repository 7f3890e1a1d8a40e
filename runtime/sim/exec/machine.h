/* The state of a running launch, shared by the executor and the checks. */
#ifndef SIM_EXEC_MACHINE_H
#define SIM_EXEC_MACHINE_H

#include "exec/hostcall.h"
#include "exec/launch.h"
#include "exec/limits.h"
#include "isa/wave.h"

enum { SIM_PACKET_BYTES = 64 };

typedef struct {
    sim_settings settings;
    sim_launch_request request;
    const sim_code *code;
    const sim_inst *entry;
    sim_block_list memory;
    sim_block *arguments; /* the dispatch packet, then the argument segment */
    uint64_t packet_address;
    sim_hostcall *hostcall;  /* NULL unless the kernel takes one */
    unsigned threads, waves; /* in a workgroup */
    bool spans_cus;          /* its waves may have different L0 caches, as in RDNA's WGP mode */
    uint32_t lds_bytes, scratch_bytes;
    uint64_t group_count; /* to run */
    uint64_t capacity;    /* how many workgroups the device holds at once */
    _Atomic uint64_t started;
    atomic_bool failed;
    pthread_mutex_t lock; /* guards `error`, `error_turn` and the counters */
    sim_error *error;
    uint64_t error_turn;
    struct sim_launch_checks *checks;
    struct sim_trace *trace; /* a timed launch has this, and no checks */
} sim_launch;

typedef struct sim_group {
    sim_launch *launch;
    uint64_t turn; /* its place in the order of starting */
    uint32_t id[3];
    uint64_t instructions;
    uint64_t progress;      /* counts work that no loop of mere waiting does */
    uint64_t global_writes; /* counts what could end another workgroup's wait */
    struct sim_group_checks *checks;
    struct sim_group_trace *trace;
    uint8_t *lds;
    sim_wave waves[SIM_MAX_WAVES];
} sim_group;

/* exec/arguments.c: refuses what HIP would, and otherwise sets the launch's sizes. */
bool sim_launch_check(sim_launch *launch, sim_error *error);
bool sim_launch_pack_arguments(sim_launch *launch, sim_memory *memory, sim_error *error);

/* exec/group.c. A group's storage serves one workgroup after another. */
sim_group *sim_group_create(sim_launch *launch);
void sim_group_free(sim_group *group);
void sim_group_start(sim_group *group, uint64_t turn);

typedef enum { SIM_GROUP_RUNNING, SIM_GROUP_ENDED, SIM_GROUP_FAULTED } sim_group_state;

/* Gives each wave a slice of time, which ends at a barrier or a backward branch. */
sim_group_state sim_group_run(sim_group *group);
/* A hash of the waves' registers and places. */
uint64_t sim_group_hash(const sim_group *group);

/* exec/move.c: `places` are the active lanes' bytes. Returns whether memory may have changed. */
bool sim_move(const sim_transfer *transfer, uint8_t *const *places);

/* exec/schedule.c: runs all of the launch's workgroups. */
void sim_launch_schedule(sim_launch *launch);
/* The place in the grid of the workgroup that starts at `turn`. */
void sim_launch_locate(const sim_launch *launch, uint64_t turn, uint32_t id[3]);

/* exec/report.c: keeps the error of the workgroup that started first. */
void sim_launch_fail(sim_launch *launch, uint64_t turn, const sim_error *error);
/* These return false, as sim_fail() does. The first gives the fault's status and title. */
bool sim_fail_as(sim_error *error, sim_fault fault, const char *format, ...) SIM_PRINTF(3, 4);
bool sim_wave_fail_memory(sim_wave *wave);

typedef struct {
    char text[512];
} sim_description;

/* "at 0x1a0, kernel.hip:12: ds_read_b32 v0, v1", for a report. */
sim_description sim_describe(const sim_wave *wave, const sim_inst *inst);

static inline bool sim_check_is_on(const sim_launch *launch, sim_fault fault) {
    return !(launch->settings.checks_off >> fault & 1);
}

#endif
