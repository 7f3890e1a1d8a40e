#include "sweep/worker.h"

#include "sweep/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

void worker_send_entry(const Worker *worker, const char *key, const Entry *entry, bool lost) {
    Message message;
    message_begin(&message);
    report_write_entry(&message.json, key, entry);
    json_bool(&message.json, "lost", lost);
    child_send(worker->socket, &message);
}

void worker_send_case(const Worker *worker, const char *key, const CaseReport *test) {
    Message message;
    message_begin(&message);
    report_write_case(&message.json, key, test);
    child_send(worker->socket, &message);
}

void worker_send_compiled(const void *worker) {
    Message message;
    message_begin(&message);
    json_bool(&message.json, "compiled", true);
    child_send(((const Worker *)worker)->socket, &message);
}

/* These are bytes of the board, which stand for the whole GPU and for large shares of its memory.
 */
enum { MEMORY_SHARES = 4 };
enum { LOCK_GPU, LOCK_MEMORY, LOCKS = LOCK_MEMORY + MEMORY_SHARES };

static void set_locks(const Worker *worker, short type, int first, int count) {
    const struct flock lock = {.l_type = type, .l_start = first, .l_len = count};
    while (fcntl(worker->board, F_SETLKW, &lock) != 0 && errno == EINTR) {
    }
}

static void take_memory_share(const Worker *worker) {
    for (int share = 0; share < MEMORY_SHARES; ++share) {
        const struct flock lock = {.l_type = F_WRLCK, .l_start = LOCK_MEMORY + share, .l_len = 1};
        if (fcntl(worker->board, F_SETLK, &lock) == 0) {
            return;
        }
    }
    set_locks(worker, F_WRLCK, LOCK_MEMORY + (int)(getpid() % MEMORY_SHARES), 1);
}

/* Two workers that kept their shared locks while waiting would wait for each other. */
void worker_lock_gpu(const Worker *worker, GpuUse use) {
    if (!worker->device.ckrt.simulated) {
        Message message;
        message_begin(&message);
        json_bool(&message.json, "waiting", true);
        child_send(worker->socket, &message);
        set_locks(worker, F_UNLCK, 0, LOCKS);
        if (use == GPU_MUCH_MEMORY) {
            take_memory_share(worker);
        }
        set_locks(worker, use == GPU_ALONE ? F_WRLCK : F_RDLCK, LOCK_GPU, 1);
    }
}

int worker_threads(const Worker *worker) {
    int threads = worker->request->cases.context.jobs;
    if (!worker->device.ckrt.simulated || pread(worker->board, &threads, sizeof threads, 0) < 0) {
        return threads;
    }
    char number[16];
    snprintf(number, sizeof number, "%d", threads < 256 ? threads : 256);
    if (!getenv("CKSIM_THREADS")) {
        device_set_simulator(&worker->device, "CKSIM_THREADS", number);
    }
    return threads;
}

const char *worker_command(Arena *arena, const SweepRequest *request, const char *arch,
                           bool simulated, const Entry *entry) {
    const char *within =
        entry->replacement ? arena_format(arena, " --op %s", entry->operation) : "";
    return arena_format(arena, "%s --arch %s --device %s%s %s %s", request->command, arch,
                        simulated ? "sim" : "gpu", within, entry->dispatch ? "--op" : "--kernel",
                        entry->name);
}

static const char *spell_conditions(Arena *arena, const Worker *worker,
                                    const ckrt_compiler *compiler) {
    const ckrt_device *device = &worker->device.ckrt;
    const ckrt_digest identity = ckrt_compiler_identity(compiler);
    char digest[CKRT_DIGEST_TEXT_BYTES];
    ckrt_digest_spell(&identity, digest);
    const char *driver = worker->device.driver_path;
    return arena_format(arena, "%s, %s, %u, %.16s, %s", worker->work->plan->target->name,
                        device->name, device->cus, digest,
                        driver ? journal_stamp(arena, driver) : "");
}

/* The device stays open, so that a GPU's context lasts from one unit to the next. */
static bool greet(Worker *worker) {
    const ContextRequest *context = &worker->request->cases.context;
    const TargetPlan *plan = worker->work->plan;
    ckrt_compiler *compiler = ARENA_NEW(context->arena, ckrt_compiler, 1);
    ArchReport arch = {.arch = plan->target->name};
    Message message;
    message_begin(&message);
    ckrt_status status = device_open(context->arena, plan->target, worker->choice, context->program,
                                     &worker->device);
    if (status == CKRT_OK) {
        status = context_search_compiler(context, plan, &worker->device, compiler);
    }
    if (status != CKRT_OK) {
        arch.skipped = ckrt_last_error();
        if (status == CKRT_COMPILE_FAILED) {
            json_bool(&message.json, "obstructed", true);
        }
    } else {
        const ckrt_device *device = &worker->device.ckrt;
        worker->compiler = compiler;
        worker->choice = device->simulated ? DEVICE_SIM : DEVICE_GPU;
        arch.device = device->name;
        arch.cus = device->cus;
        arch.simulated = device->simulated;
        arch.compiler = compiler->name;
        json_string(&message.json, "conditions",
                    spell_conditions(context->arena, worker, compiler));
    }
    report_write_arch(&message.json, "arch", &arch);
    child_send(worker->socket, &message);
    return !arch.skipped;
}

void worker_main(void *context, int socket) {
    Worker *worker = context;
    worker->socket = socket;
    uint64_t index = 0;
    bool sound = greet(worker);
    while (sound && recv(worker->socket, &index, sizeof index, MSG_WAITALL) == sizeof index) {
        sound = worker_examine(worker, index);
        set_locks(worker, F_UNLCK, 0, LOCKS);
    }
}
