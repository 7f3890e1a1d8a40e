/* Hands workgroups to the host's threads. Each runs to its end, unless it seems to be waiting;
 * then others start beside it, up to the number that the device holds. Workgroups that can talk
 * to each other stay on one thread, so that a seed decides their order. */
#include "exec/machine.h"

#include "isa/bits.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_HOST_THREADS = 256, IDLE_INSTRUCTIONS_A_WAVE = 1024 };

typedef struct {
    sim_group *group;
    /* Brent's search for a cycle of states. It starts again whenever memory changes. */
    uint64_t version, mark, steps;
    bool stuck;
} resident;

typedef struct {
    sim_launch *launch;
    resident *residents;
    size_t count, capacity;
    sim_group *spare;
    uint64_t version; /* of global memory */
} worker;

/* A seeded permutation of 0 to count - 1, which walks a cycle of one on the next power of two. */
static uint64_t shuffle(uint64_t turn, uint64_t count, uint64_t seed) {
    if (seed == 0 || count < 2) {
        return turn;
    }
    const unsigned bits = 64 - (unsigned)__builtin_clzll(count - 1);
    do {
        uint64_t key = seed;
        for (unsigned round = 0; round < 4; ++round) {
            key = (key + 0x632be59bd9b4e019) * 0x9e3779b97f4a7c15;
            key ^= key >> 32;
            turn = (turn * (key | 1) + (key >> 20)) & sim_low_bits(bits);
            turn ^= turn >> (bits + 1) / 2;
        }
    } while (turn >= count);
    return turn;
}

void sim_launch_locate(const sim_launch *launch, uint64_t turn, uint32_t id[3]) {
    const uint64_t place = shuffle(turn, launch->group_count, launch->settings.seed);
    uint64_t index = launch->request.selection ? launch->request.selection[place] : place;
    for (unsigned axis = 0; axis < 3; index /= launch->request.groups[axis++]) {
        id[axis] = (uint32_t)(index % launch->request.groups[axis]);
    }
}

/* False if no workgroup is left, or the device is full. */
static bool admit(worker *self) {
    sim_launch *launch = self->launch;
    if (self->count == self->capacity) {
        return false;
    }
    const uint64_t turn = atomic_fetch_add(&launch->started, 1);
    if (turn >= launch->group_count) {
        return false;
    }
    sim_group *group = self->spare ? self->spare : sim_group_create(launch);
    self->spare = NULL;
    if (!group) {
        sim_error error;
        sim_fail_memory(&error);
        sim_launch_fail(launch, turn, &error);
        return false;
    }
    sim_group_start(group, turn);
    self->residents[self->count++] = (resident){.group = group, .version = self->version};
    return true;
}

static void note_idleness(const worker *self, resident *slot) {
    if (slot->version != self->version) {
        *slot = (resident){.group = slot->group, .version = self->version};
        return;
    }
    const uint64_t hash = sim_group_hash(slot->group);
    slot->stuck = slot->steps > 0 && hash == slot->mark;
    if ((slot->steps & (slot->steps - 1)) == 0) {
        slot->mark = hash;
    }
    ++slot->steps;
}

/* Runs a workgroup until it ends, or does nothing of note for a while. */
static sim_group_state run_resident(worker *self, resident *slot) {
    sim_group *group = slot->group;
    const uint64_t patience = (uint64_t)IDLE_INSTRUCTIONS_A_WAVE * self->launch->waves;
    const uint64_t writes = group->global_writes;
    sim_group_state state = SIM_GROUP_RUNNING;
    for (uint64_t busy_at = group->instructions;
         state == SIM_GROUP_RUNNING && group->instructions - busy_at < patience;) {
        const uint64_t before = group->progress + group->global_writes;
        state = sim_group_run(group);
        if (group->progress + group->global_writes != before) {
            busy_at = group->instructions;
            slot->steps = 0;
        }
    }
    self->version += group->global_writes != writes;
    if (state == SIM_GROUP_RUNNING) {
        note_idleness(self, slot);
    }
    return state;
}

static void retire(worker *self, size_t index) {
    sim_group_free(self->spare);
    self->spare = self->residents[index].group;
    --self->count;
    memmove(&self->residents[index], &self->residents[index + 1],
            (self->count - index) * sizeof(resident));
}

static bool is_stuck(const worker *self, const resident *slot) {
    return slot->stuck && slot->version == self->version;
}

static void report_deadlock(const worker *self) {
    const sim_launch *launch = self->launch;
    sim_group *group = self->residents[0].group;
    sim_wave *spinning = &group->waves[0];
    unsigned at_barrier = 0;
    for (unsigned i = launch->waves; i-- > 0;) {
        at_barrier += group->waves[i].state == SIM_AT_BARRIER;
        spinning = group->waves[i].state == SIM_RUNNING ? &group->waves[i] : spinning;
    }
    sim_error text = {0};
    if (at_barrier) {
        sim_error_add(&text, ", so the barrier at which %u other waves wait cannot complete",
                      at_barrier);
    }
    const uint64_t started = SIM_MIN(atomic_load(&launch->started), launch->group_count);
    if (launch->code->communicates && started < launch->group_count) {
        sim_error_add(&text,
                      "; %u CUs hold %zu workgroups, which all wait, so the other %" PRIu64
                      " cannot start",
                      launch->settings.cus, self->count, launch->group_count - started);
    }
    sim_wave_fail(spinning, SIM_FAULT_DEADLOCK, SIM_NO_LANE,
                  "the wave loops for ever, as nothing that is running changes what it reads%s",
                  text.text);
}

/* Gives each resident a turn. False if none of them can get any further. */
static bool run_round(worker *self) {
    bool alive = false;
    for (size_t i = 0; i < self->count || (!atomic_load(&self->launch->failed) && admit(self));) {
        resident *slot = &self->residents[i];
        if (is_stuck(self, slot)) {
            ++i;
            continue;
        }
        alive = true;
        const sim_group_state state = run_resident(self, slot);
        if (state == SIM_GROUP_FAULTED) {
            return false;
        }
        if (state == SIM_GROUP_RUNNING) {
            ++i;
            continue;
        }
        retire(self, i);
        if (i > 0) { /* those that wait may have been waiting for this one */
            return true;
        }
    }
    if (!alive && self->count) {
        report_deadlock(self);
    }
    return alive;
}

static void *work(void *argument) {
    sim_launch *launch = argument;
    worker self = {
        .launch = launch,
        .capacity = launch->code->communicates ? SIM_MIN(launch->capacity, launch->group_count) : 1,
    };
    self.residents = calloc(self.capacity + 1, sizeof(resident));
    if (!self.residents) {
        sim_error error;
        sim_fail_memory(&error);
        sim_launch_fail(launch, 0, &error);
        return NULL;
    }
    while (run_round(&self)) {
    }
    for (size_t i = 0; i < self.count; ++i) {
        sim_group_free(self.residents[i].group);
    }
    sim_group_free(self.spare);
    free(self.residents);
    return NULL;
}

void sim_launch_schedule(sim_launch *launch) {
    const uint64_t wanted =
        launch->code->communicates ? 1 : SIM_MIN(launch->settings.threads, launch->group_count);
    pthread_t helpers[MAX_HOST_THREADS];
    size_t count = 0;
    while (count + 1 < SIM_MIN(wanted, MAX_HOST_THREADS) &&
           pthread_create(&helpers[count], NULL, work, launch) == 0) {
        ++count;
    }
    work(launch);
    while (count > 0) {
        pthread_join(helpers[--count], NULL);
    }
}
