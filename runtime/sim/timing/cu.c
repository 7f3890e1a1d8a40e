/* A wave issues at most one instruction in four cycles, and a SIMD at most one of each class in
 * that time ("Wavefront scheduling" in AMD's GCN and CDNA white papers). Each unit is a queue that
 * is served in order, so a time at which it is next free describes it. */
#include "timing/cu.h"

#include "isa/bits.h"

#include <math.h>

enum { SIMDS = 4, SLOT_CYCLES = 4, MAX_RESIDENT_WAVES = 40 };
enum { VM_DEPTH = 64, LGKM_DEPTH = 16 };

typedef struct {
    const sim_step *next, *end;
    double ready; /* INFINITY at a barrier and after the end */
    double arrived;
    unsigned priority;
    uint64_t age;
    /* When the latest memory instructions complete, in rings. */
    double vm[VM_DEPTH], lgkm[LGKM_DEPTH], scalar_done;
    uint64_t vm_count, lgkm_count;
} wave;

typedef struct {
    double scalar, vector, matrix, lds, memory; /* when each class can next issue */
    double matrix_cycles;
} simd;

typedef struct {
    const sim_cu_work *work;
    const sim_model *model;
    wave waves[MAX_RESIDENT_WAVES];
    unsigned wave_count, started;
    simd simds[SIMDS];
    double lds, lds_paths[SIMDS / 2], l1, memory; /* when each is next free */
    double loop_start, matrix_before_loop;
    sim_cu_time time;
} cu;

/* The time at which no more than `left` of them are in flight. */
static double drained(const double *ring, unsigned depth, uint64_t count, unsigned left) {
    return left < depth && left < count ? ring[(count - left - 1) % depth] : 0;
}

static void complete_in_order(double *ring, unsigned depth, uint64_t *count, double time) {
    const double before = drained(ring, depth, *count, 0);
    ring[(*count)++ % depth] = SIM_MAX(time, before);
}

static double waited(const wave *self, unsigned vmcnt, unsigned lgkmcnt) {
    const double vm = drained(self->vm, VM_DEPTH, self->vm_count, vmcnt);
    const double lgkm = drained(self->lgkm, LGKM_DEPTH, self->lgkm_count, lgkmcnt);
    return SIM_MAX(SIM_MAX(vm, lgkm), lgkmcnt ? 0 : self->scalar_done);
}

/* When the units would accept the wave's next instruction. */
static double accepted(const cu *self, const simd *unit, const sim_step *step) {
    switch ((sim_step_kind)step->kind) {
    case SIM_STEP_SCALAR:
    case SIM_STEP_SCALAR_LOAD:
        return unit->scalar;
    case SIM_STEP_VECTOR:
        return unit->vector;
    case SIM_STEP_MATRIX:
        return SIM_MAX(unit->vector, unit->matrix);
    case SIM_STEP_LDS_READ:
    case SIM_STEP_LDS_WRITE:
        return SIM_MAX(unit->lds, self->lds - self->model->queue_cycles);
    case SIM_STEP_LOAD:
    case SIM_STEP_STORE:
    case SIM_STEP_ATOMIC:
    case SIM_STEP_FENCE:
        return SIM_MAX(unit->memory, self->l1 - self->model->queue_cycles);
    default:
        return 0;
    }
}

static double serve(double *free_at, double now, double cycles) {
    return *free_at = SIM_MAX(*free_at, now) + cycles;
}

static void issue_matrix(cu *self, unsigned index, const sim_step *step, double now) {
    simd *unit = &self->simds[index % SIMDS];
    const bool watched = self->waves[index].age == 0;
    if (watched && self->time.loop_cycles == 0) {
        self->loop_start = now;
        self->matrix_before_loop = unit->matrix_cycles;
    }
    unit->matrix = now + step->cycles;
    unit->vector = now + self->model->matrix_issue_cycles;
    unit->matrix_cycles += step->cycles;
    if (watched) {
        self->time.loop_cycles = unit->matrix - self->loop_start;
        self->time.loop_matrix_cycles = unit->matrix_cycles - self->matrix_before_loop;
    }
}

static void issue_lds(cu *self, unsigned index, const sim_step *step, double now) {
    wave *own = &self->waves[index];
    const double sending =
        step->kind == SIM_STEP_LDS_WRITE ? (step->dwords + 1) * self->model->lds_write_cycles : 0;
    const double sent = serve(&self->lds_paths[index % SIMDS / 2], now, sending);
    const double done = serve(&self->lds, now, step->cycles);
    self->simds[index % SIMDS].lds = now + SLOT_CYCLES;
    complete_in_order(own->lgkm, LGKM_DEPTH, &own->lgkm_count,
                      SIM_MAX(sent, done) + self->model->lds_latency);
}

/* L1 takes 64 bytes a cycle. A load to LDS is charged to the banks as it issues. */
static void issue_memory(cu *self, unsigned index, const sim_step *step, double now) {
    const sim_model *model = self->model;
    wave *own = &self->waves[index];
    const double lookups =
        step->lines * (step->kind == SIM_STEP_ATOMIC ? model->atomic_cycles : model->line_cycles);
    double done = serve(&self->l1, now, SIM_MAX(SLOT_CYCLES * step->dwords, lookups));
    if (step->misses || step->kind == SIM_STEP_FENCE) {
        const double each =
            step->kind == SIM_STEP_LOAD ? self->work->read_cycles : self->work->write_cycles;
        done = serve(&self->memory, done, step->misses * each) + model->memory_latency;
    } else {
        done += model->l1_latency;
    }
    if (step->cycles) {
        serve(&self->lds, now, step->cycles);
    }
    self->simds[index % SIMDS].memory = now + SLOT_CYCLES;
    complete_in_order(own->vm, VM_DEPTH, &own->vm_count, done);
}

/* Returns when the wave can issue again. */
static double issue(cu *self, unsigned index, const sim_step *step, double now) {
    wave *own = &self->waves[index];
    simd *unit = &self->simds[index % SIMDS];
    switch ((sim_step_kind)step->kind) {
    case SIM_STEP_IDLE:
        return now + step->cycles;
    case SIM_STEP_WAIT:
        return fmax(now + SLOT_CYCLES, waited(own, step->vmcnt, step->lgkmcnt));
    case SIM_STEP_BARRIER:
        own->arrived = now;
        return INFINITY;
    case SIM_STEP_JUMP:
        return now + self->model->jump_cycles;
    case SIM_STEP_PRIORITY:
        own->priority = step->dwords;
        break;
    case SIM_STEP_SCALAR_LOAD:
        own->scalar_done = now + self->model->scalar_latency;
        return unit->scalar = now + SLOT_CYCLES;
    case SIM_STEP_SCALAR:
        return unit->scalar = now + SLOT_CYCLES;
    case SIM_STEP_VECTOR:
        return unit->vector = now + step->cycles;
    case SIM_STEP_MATRIX:
        issue_matrix(self, index, step, now);
        break;
    case SIM_STEP_LDS_READ:
    case SIM_STEP_LDS_WRITE:
        issue_lds(self, index, step, now);
        return fmax(now + SLOT_CYCLES, waited(own, VM_DEPTH, LGKM_DEPTH - 1));
    default:
        issue_memory(self, index, step, now);
        return fmax(now + SLOT_CYCLES, waited(own, VM_DEPTH - 1, LGKM_DEPTH));
    }
    return now + SLOT_CYCLES;
}

static void start_group(cu *self, wave *waves, double now) {
    const sim_cu_work *work = self->work;
    const sim_group_steps *steps = self->started + 1 == work->count ? work->last : work->usual;
    for (unsigned i = 0; i < work->waves; ++i) {
        const sim_wave_steps *own = &steps->waves[i];
        waves[i] = (wave){.next = own->steps,
                          .end = own->count ? own->steps + own->count : own->steps,
                          .ready = own->count ? now + self->model->start_cycles : INFINITY,
                          .age = (uint64_t)self->started * work->waves + i};
    }
    ++self->started;
}

/* Once no wave of a workgroup can run, it has met at a barrier, or has ended. */
static void settle_group(cu *self, wave *waves) {
    double latest = 0;
    bool ended = true;
    for (const wave *other = waves; other < waves + self->work->waves; ++other) {
        if (other->ready != INFINITY) {
            return;
        }
        latest = fmax(latest, other->arrived);
        ended = ended && other->next == other->end;
    }
    for (wave *other = waves; other < waves + self->work->waves; ++other) {
        other->ready = other->next == other->end ? INFINITY : latest + self->model->barrier_cycles;
    }
    self->time.cycles = fmax(self->time.cycles, latest);
    if (ended && self->started < self->work->count) {
        start_group(self, waves, latest);
    }
}

static bool outranks(const wave *a, const wave *b) {
    return a->priority != b->priority ? a->priority > b->priority : a->age < b->age;
}

/* The wave that issues next, and when. */
static wave *choose(cu *self, double *now) {
    wave *best = NULL;
    *now = INFINITY;
    for (unsigned i = 0; i < self->wave_count; ++i) {
        wave *own = &self->waves[i];
        if (own->ready > *now || own->ready == INFINITY) {
            continue;
        }
        const double taken = accepted(self, &self->simds[i % SIMDS], own->next);
        const double time = SIM_MAX(own->ready, taken);
        if (!best || time < *now || (time == *now && outranks(own, best))) {
            best = own;
            *now = time;
        }
    }
    return best;
}

sim_cu_time sim_cu_replay(const sim_cu_work *work) {
    cu self = {.work = work, .model = work->model};
    while (self.started < SIM_MIN(work->count, work->resident) &&
           self.wave_count + work->waves <= MAX_RESIDENT_WAVES) {
        start_group(&self, &self.waves[self.wave_count], 0);
        self.wave_count += work->waves;
    }
    double now = 0;
    for (wave *own = choose(&self, &now); own; own = choose(&self, &now)) {
        const unsigned index = (unsigned)(own - self.waves);
        own->ready = issue(&self, index, own->next++, now);
        if (own->next == own->end) { /* it ends once its accesses have */
            own->arrived = fmax(now, waited(own, 0, 0));
            own->ready = INFINITY;
        }
        if (own->ready == INFINITY) {
            settle_group(&self, own - index % work->waves);
        }
    }
    return self.time;
}
