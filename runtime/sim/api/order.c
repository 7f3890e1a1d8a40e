/* The null stream has slot 0. Streams that share a slot count as one, which can hide a race but
 * never invents one. So slots are taken in rotation, and shared only when none is free. */
#include "api/order.h"

#include "isa/bits.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sim_clock slots[SIM_CLOCK_SLOTS];
static unsigned users[SIM_CLOCK_SLOTS];
static unsigned last_slot;
static uint64_t last_task;
static sim_clock blocking; /* all that the null stream waits for */
static sim_clock finished;

sim_stream_name sim_stream_name_of(hipStream_t stream) {
    return stream ? stream->name : (sim_stream_name){"the null stream"};
}

static void join(sim_clock *to, const sim_clock *from) {
    for (unsigned i = 0; i < SIM_CLOCK_SLOTS; ++i) {
        to->latest[i] = SIM_MAX(to->latest[i], from->latest[i]);
    }
}

static unsigned slot_of(hipStream_t stream) {
    if (stream && !stream->slot) {
        unsigned tries = 0;
        do {
            last_slot = last_slot % (SIM_CLOCK_SLOTS - 1) + 1;
        } while (users[last_slot] && ++tries < SIM_CLOCK_SLOTS);
        stream->slot = last_slot;
        ++users[last_slot];
    }
    return stream ? stream->slot : 0;
}

static bool is_blocking(hipStream_t stream) {
    return stream && !(stream->flags & hipStreamNonBlocking);
}

/* Takes the lock, and brings the stream's clock up to all that its next command follows. */
static sim_clock *open_command(hipStream_t stream) {
    pthread_mutex_lock(&lock);
    sim_clock *clock = &slots[slot_of(stream)];
    join(clock, &finished);
    if (!stream || is_blocking(stream)) {
        join(clock, stream ? &slots[0] : &blocking);
    }
    return clock;
}

static void close_command(hipStream_t stream) {
    if (is_blocking(stream)) {
        join(&blocking, &slots[stream->slot]);
    }
    pthread_mutex_unlock(&lock);
}

void sim_order_begin(hipStream_t stream, sim_task *task) {
    sim_clock *clock = open_command(stream);
    task->id = (sim_task_id){++last_task, slot_of(stream), sim_stream_name_of(stream)};
    clock->latest[task->id.slot] = task->id.number;
    task->after = *clock;
    task->finished = finished;
    close_command(stream);
}

void sim_order_record(hipStream_t stream, sim_clock *point) {
    *point = *open_command(stream);
    close_command(stream);
}

void sim_order_wait(hipStream_t stream, const sim_clock *point) {
    join(open_command(stream), point);
    close_command(stream);
}

void sim_order_finish(const sim_clock *point) {
    pthread_mutex_lock(&lock);
    join(&finished, point);
    pthread_mutex_unlock(&lock);
}

void sim_order_finish_stream(hipStream_t stream) {
    join(&finished, open_command(stream));
    close_command(stream);
}

void sim_order_finish_device(void) {
    pthread_mutex_lock(&lock);
    for (unsigned i = 0; i < SIM_CLOCK_SLOTS; ++i) {
        finished.latest[i] = slots[i].latest[i];
    }
    pthread_mutex_unlock(&lock);
}

void sim_order_release(hipStream_t stream) {
    pthread_mutex_lock(&lock);
    users[stream->slot] -= stream->slot != 0;
    pthread_mutex_unlock(&lock);
}
