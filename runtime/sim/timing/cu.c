/* A wave issues at most one instruction in four cycles, and a SIMD at most one of each class in
 * that time ("Wavefront scheduling" in AMD's GCN and CDNA white papers). Each unit is a queue that
 * is served in order, so a time at which it is next free describes it. */
#include "timing/cu.h"

#include "isa/bits.h"

#include <math.h>

enum { MAX_RESIDENT_WAVES = 40 };
enum { VM_DEPTH = 64, LGKM_DEPTH = 16 };

/* What a SIMD issues one of at a time. Packed f32 arithmetic cannot run beside a matrix
 * instruction, which is why LLVM unpacks it there (SIPreEmitPeephole). */
typedef enum { FREE, SCALAR, VECTOR, MATRIX, LDS, MEMORY, CLASSES } issue_class;

static const uint8_t classes[] = {
    [SIM_STEP_SCALAR] = SCALAR, [SIM_STEP_SCALAR_LOAD] = SCALAR, [SIM_STEP_VECTOR] = VECTOR,
    [SIM_STEP_PACKED] = MATRIX, [SIM_STEP_MATRIX] = MATRIX,      [SIM_STEP_LDS_READ] = LDS,
    [SIM_STEP_LDS_WRITE] = LDS, [SIM_STEP_LOAD] = MEMORY,        [SIM_STEP_STORE] = MEMORY,
    [SIM_STEP_ATOMIC] = MEMORY, [SIM_STEP_FENCE] = MEMORY,
};

typedef struct {
    const sim_step *next, *end;
    double ready; /* INFINITY at a barrier and after the end */
    double arrived;
    unsigned priority, age;
    bool is_cold; /* it is of the first round, which finds the code and the arguments in no cache */
    /* When the latest memory instructions complete, in rings. */
    double scalar_done, vm[VM_DEPTH], lgkm[LGKM_DEPTH];
    uint64_t vm_count, lgkm_count;
} wave;

typedef struct {
    double free_at[CLASSES];
    double earliest; /* none of its waves issues before this */
    double matrix_cycles;
} simd;

typedef struct {
    const sim_cu_work *work;
    const sim_model *model;
    wave waves[MAX_RESIDENT_WAVES];
    unsigned wave_count, started;
    simd simds[SIM_SIMDS];
    /* When each is next free. */
    double lds, lds_paths[SIM_SIMDS / 2], l1, l2, fabric_reads, fabric_writes;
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

static double later(double a, double b) {
    return a > b ? a : b;
}

static double serve(double *free_at, double now, double cycles) {
    return *free_at = later(*free_at, now) + cycles;
}

/* No SIMD issues to a unit whose queue is full. */
static void hold_class(cu *self, issue_class class, double until) {
    for (simd *unit = self->simds; unit < self->simds + SIM_SIMDS; ++unit) {
        unit->free_at[class] = later(unit->free_at[class], until);
    }
}

static void issue_matrix(cu *self, simd *unit, const wave *own, const sim_step *step, double now) {
    const bool watched = own->age == 0;
    if (watched && self->time.loop_cycles == 0) {
        self->loop_start = now;
        self->matrix_before_loop = unit->matrix_cycles;
    }
    unit->free_at[MATRIX] = now + step->cycles;
    unit->free_at[VECTOR] = now + self->model->matrix_issue_cycles;
    unit->matrix_cycles += step->cycles;
    if (watched) {
        self->time.loop_cycles = unit->free_at[MATRIX] - self->loop_start;
        self->time.loop_matrix_cycles = unit->matrix_cycles - self->matrix_before_loop;
    }
}

static double use_lds(cu *self, const sim_step *step, double now) {
    const double done = serve(&self->lds, now, step->cycles);
    hold_class(self, LDS, done - self->model->lds_queue_cycles);
    return done;
}

static void issue_lds(cu *self, simd *unit, wave *own, const sim_step *step, double now) {
    const double sending =
        step->kind == SIM_STEP_LDS_WRITE ? (step->dwords + 1) * self->model->lds_write_cycles : 0;
    const double sent = serve(&self->lds_paths[(unit - self->simds) / 2], now, sending);
    unit->free_at[LDS] = now + SIM_SLOT_CYCLES;
    complete_in_order(own->lgkm, LGKM_DEPTH, &own->lgkm_count,
                      later(sent, use_lds(self, step, now)) + self->model->lds_cycles);
}

static double coherent_cycles(const cu *self) {
    const sim_model *model = self->model;
    return model->l2_cycles + (model->fabric_ns + model->coherent_ns) * self->work->gigahertz;
}

/* These three return when the access completes, which L1 has looked up at `now`. */
static double load(cu *self, const sim_step *step, double now) {
    if (step->misses == 0) {
        return now + self->model->l1_cycles;
    }
    const sim_line_cost *cost = &self->work->reads[step->source];
    const double from_l2 = serve(&self->l2, now, step->misses * cost->l2);
    const double from_fabric = serve(&self->fabric_reads, now, step->misses * cost->fabric);
    return later(from_l2, from_fabric) +
           (step->flags & SIM_STEP_COHERENT ? coherent_cycles(self) : cost->latency);
}

/* A plain store is complete once the L2 has room for it. */
static double store(cu *self, const sim_step *step, double now) {
    const sim_model *model = self->model;
    const bool is_atomic = step->kind == SIM_STEP_ATOMIC;
    const double each = self->work->write_cycles;
    const double cycles = step->pieces * each * (is_atomic ? model->atomic_cost : 1);
    const double written = serve(&self->fabric_writes, now, cycles);
    serve(&self->fabric_reads, now, cycles * model->write_mix);
    if (is_atomic || step->flags & SIM_STEP_COHERENT) {
        return written + coherent_cycles(self);
    }
    return later(now, written - model->write_buffer_bytes / SIM_PIECE_BYTES * each) +
           model->l2_cycles;
}

static double fence(const cu *self, const sim_step *step, double now) {
    return step->flags & SIM_STEP_COHERENT ? later(now, self->fabric_writes) + coherent_cycles(self)
                                           : now + self->model->l2_cycles;
}

/* L1 takes 64 bytes a cycle. A load to LDS is charged to the banks as it issues. */
static void issue_memory(cu *self, simd *unit, wave *own, const sim_step *step, double now) {
    const sim_model *model = self->model;
    const double each = step->kind == SIM_STEP_ATOMIC  ? model->atomic_cycles
                        : step->kind == SIM_STEP_STORE ? model->store_cycles
                                                       : model->line_cycles;
    const double moving =
        step->flags & SIM_STEP_NARROW ? model->narrow_cycles : SIM_SLOT_CYCLES * step->dwords;
    const double seen = serve(&self->l1, now, later(moving, step->lookups * each));
    const double done = step->kind == SIM_STEP_LOAD    ? load(self, step, seen)
                        : step->kind == SIM_STEP_FENCE ? fence(self, step, seen)
                                                       : store(self, step, seen);
    if (step->cycles) {
        use_lds(self, step, now);
    }
    unit->free_at[MEMORY] = now + SIM_SLOT_CYCLES;
    hold_class(self, MEMORY, seen - model->l1_queue_cycles);
    complete_in_order(own->vm, VM_DEPTH, &own->vm_count, done);
}

static double scalar_latency(const cu *self, const wave *own, const sim_step *step) {
    if (step->flags & SIM_STEP_COHERENT) {
        return coherent_cycles(self);
    }
    if (step->misses && !(step->flags & SIM_STEP_ARGUMENTS)) {
        return self->work->reads[step->source].latency;
    }
    return step->misses && own->is_cold ? self->model->argument_ns * self->work->gigahertz
                                        : self->model->scalar_cycles;
}

/* Returns when the wave can issue again. */
static double issue(cu *self, simd *unit, wave *own, const sim_step *step, double now) {
    switch ((sim_step_kind)step->kind) {
    case SIM_STEP_IDLE:
        return now + step->cycles;
    case SIM_STEP_FETCH:
        return now + (own->is_cold ? self->model->fetch_ns * self->work->gigahertz : 0);
    case SIM_STEP_WAIT:
        return later(now + SIM_SLOT_CYCLES, waited(own, step->vmcnt, step->lgkmcnt));
    case SIM_STEP_BARRIER:
        own->arrived = now;
        return INFINITY;
    case SIM_STEP_JUMP:
        return now + self->model->jump_cycles;
    case SIM_STEP_PRIORITY:
        own->priority = step->priority;
        break;
    case SIM_STEP_SCALAR_LOAD:
        own->scalar_done = later(own->scalar_done, now + scalar_latency(self, own, step));
        return unit->free_at[SCALAR] = now + SIM_SLOT_CYCLES;
    case SIM_STEP_SCALAR:
        return unit->free_at[SCALAR] = now + SIM_SLOT_CYCLES;
    case SIM_STEP_PACKED:
    case SIM_STEP_VECTOR:
        unit->free_at[MATRIX] = later(unit->free_at[MATRIX], now + step->cycles);
        return unit->free_at[VECTOR] = now + step->cycles;
    case SIM_STEP_MATRIX:
        issue_matrix(self, unit, own, step, now);
        break;
    case SIM_STEP_LDS_READ:
    case SIM_STEP_LDS_WRITE:
        issue_lds(self, unit, own, step, now);
        return later(now + SIM_SLOT_CYCLES, waited(own, VM_DEPTH, LGKM_DEPTH - 1));
    default:
        issue_memory(self, unit, own, step, now);
        return later(now + SIM_SLOT_CYCLES, waited(own, VM_DEPTH - 1, LGKM_DEPTH));
    }
    return now + SIM_SLOT_CYCLES;
}

static void wake(cu *self, wave *own, double time) {
    simd *unit = &self->simds[(own - self->waves) % SIM_SIMDS];
    own->ready = own->next == own->end ? INFINITY : time;
    unit->earliest = SIM_MIN(unit->earliest, own->ready);
}

static void start_group(cu *self, wave *waves, double now) {
    const sim_cu_work *work = self->work;
    const sim_group_steps *steps = self->started + 1 == work->count ? work->last : work->usual;
    for (unsigned i = 0; i < work->waves; ++i) {
        const sim_wave_steps *own = &steps->waves[i];
        waves[i] = (wave){.next = own->steps,
                          .end = own->count ? own->steps + own->count : own->steps,
                          .age = self->started * work->waves + i,
                          .is_cold = now == 0};
        wake(self, &waves[i], now + self->model->start_cycles);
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
        latest = later(latest, other->arrived);
        ended = ended && other->next == other->end;
    }
    for (wave *other = waves; other < waves + self->work->waves; ++other) {
        wake(self, other, latest + self->model->barrier_cycles);
    }
    self->time.cycles = later(self->time.cycles, latest);
    if (ended && self->started < self->work->count) {
        start_group(self, waves, latest);
    }
}

static bool outranks(const wave *a, const wave *b) {
    return a->priority != b->priority ? a->priority > b->priority : a->age < b->age;
}

/* Returns the SIMD's wave that issues next, at `unit->earliest`. `has_sleeper` tells whether
 * another SIMD could wake one of its waves. */
static wave *choose(cu *self, simd *unit, bool *has_sleeper) {
    wave *best = NULL;
    double earliest = INFINITY;
    for (size_t i = (size_t)(unit - self->simds); i < self->wave_count; i += SIM_SIMDS) {
        wave *own = &self->waves[i];
        if (own->ready == INFINITY) {
            *has_sleeper |= own->next != own->end || self->started < self->work->count;
            continue;
        }
        const double time = later(own->ready, unit->free_at[classes[own->next->kind]]);
        if (!best || time < earliest || (time == earliest && outranks(own, best))) {
            best = own;
            earliest = time;
        }
    }
    unit->earliest = earliest;
    return best;
}

/* The other SIMDs do nothing before `horizon`. This one runs past it for as long as nothing that
 * they do could matter to it, which saves most of the choosing between SIMDs. */
static void run_simd(cu *self, simd *unit, double horizon) {
    for (;;) {
        bool has_sleeper = false;
        wave *own = choose(self, unit, &has_sleeper);
        const double now = unit->earliest;
        if (!own || (now > horizon && (has_sleeper || own->next->kind >= SIM_STEP_LDS_READ))) {
            return;
        }
        own->ready = issue(self, unit, own, own->next++, now);
        if (own->next == own->end) { /* It ends once its accesses have. */
            own->arrived = later(now, waited(own, 0, 0));
            own->ready = INFINITY;
        }
        if (own->ready == INFINITY) {
            settle_group(self, own - (size_t)(own - self->waves) % self->work->waves);
            return;
        }
    }
}

sim_cu_time sim_cu_replay(const sim_cu_work *work) {
    cu self = {.work = work, .model = work->model};
    while (self.started < SIM_MIN(work->count, work->resident) &&
           self.wave_count + work->waves <= MAX_RESIDENT_WAVES) {
        start_group(&self, &self.waves[self.wave_count], 0);
        self.wave_count += work->waves;
    }
    for (;;) {
        simd *first = self.simds;
        double horizon = INFINITY;
        for (simd *unit = self.simds + 1; unit < self.simds + SIM_SIMDS; ++unit) {
            horizon = SIM_MIN(horizon, later(unit->earliest, first->earliest));
            first = unit->earliest < first->earliest ? unit : first;
        }
        if (first->earliest == INFINITY) {
            break;
        }
        run_simd(&self, first, horizon);
    }
    self.time.cycles = later(self.time.cycles, self.fabric_writes);
    return self.time;
}
