#include "survey/replay.h"

#include "device/format.h"
#include "driver/library.h"
#include "jit/elf.h"

#include <string.h>

/* Buffer i is given the address (MARK + i) << OFFSET_BITS, which no other field resembles. */
enum { MARK = 0x5a00, OFFSET_BITS = 40 };

/* Stands in for a library's driver. */
typedef struct Recorder {
    ckrt_driver driver; /* It comes first, so that a launch finds the rest. */
    ckrt_backend backend;
    Json *json;
    Arena *arena;
    const ckrt_kernel *kernel;
    const ckrt_slot *slot;
    size_t buffer_count;
} Recorder;

static void write_hex(Json *json, Arena *arena, const char *key, const void *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    char *hex = ARENA_NEW(arena, char, 2 * size + 1);
    for (size_t i = 0; i < size; ++i) {
        const unsigned char byte = ((const unsigned char *)bytes)[i];
        hex[2 * i] = digits[byte / 16];
        hex[2 * i + 1] = digits[byte % 16];
    }
    json_string(json, key, hex);
}

static void write_grid(Json *json, const char *key, uint32_t count) {
    json_begin_array(json, key);
    json_int(json, NULL, count);
    json_int(json, NULL, 1);
    json_int(json, NULL, 1);
    json_end_array(json);
}

static void write_arguments(const Recorder *recorder, const ckrt_packet *packet) {
    Json *json = recorder->json;
    char *bytes = arena_copy(recorder->arena, packet->argument, packet->argument_bytes);
    json_begin_array(json, "pointers");
    for (size_t at = 0; at + sizeof(uint64_t) <= packet->argument_bytes; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, sizeof word);
        const uint64_t buffer = (word >> OFFSET_BITS) - MARK;
        if (buffer < recorder->buffer_count) {
            json_begin_object(json, NULL);
            json_int(json, "at", (int64_t)at);
            json_int(json, "buffer", (int64_t)buffer);
            json_int(json, "offset", (int64_t)(word % (UINT64_C(1) << OFFSET_BITS)));
            json_end_object(json);
            memset(bytes + at, 0, sizeof word);
        }
    }
    json_end_array(json);
    write_hex(json, recorder->arena, "arguments", bytes, packet->argument_bytes);
}

static ckrt_status record_launch(const ckrt_device *device, const ckrt_packet *packet) {
    const Recorder *recorder = (const Recorder *)device->driver;
    const ckrt_kernel *kernel = recorder->kernel;
    Json *json = recorder->json;
    size_t row = 0;
    while (recorder->slot->functions[row] != packet->function) {
        ++row;
    }
    const char *suffix = kernel->launches[row].suffix;
    json_begin_object(json, NULL);
    json_string(json, "object", kernel->name);
    json_string(json, "symbol",
                arena_format(recorder->arena, "%s%s", kernel->name, suffix ? suffix : ""));
    write_grid(json, "groups", packet->workgroups);
    write_grid(json, "threads", packet->threads);
    json_int(json, "lds_bytes", packet->lds_bytes);
    write_arguments(recorder, packet);
    json_end_object(json);
    return CKRT_OK;
}

/* Addresses depend on the groups' counts, and a kernel may take a slower path for a scale of 0. All
 * else is left as zeros. */
static void write_contents(const Recorder *recorder, const Problem *problem, const Case *test,
                           const Tensor *tensors, uint32_t operand) {
    const Tensor *tensor = &tensors[operand];
    const bool is_counts = problem_has_groups(problem) && (int)operand == problem->extras.counts;
    const int64_t count = is_counts ? case_planes(test) : tensor->purpose == FOR_SCALE;
    const size_t bytes = (size_t)format_bytes(tensor->type, count);
    void *contents = arena_alloc(recorder->arena, bytes, 1);
    for (int64_t i = 0; i < count; ++i) {
        const double value = is_counts ? (double)case_count(test, problem, i) : 1;
        format_put(tensor->type, contents, i, format_encode(tensor->type, value));
    }
    if (count > 0) {
        write_hex(recorder->json, recorder->arena, "hex", contents, bytes);
        json_bool(recorder->json, "repeats", !is_counts);
    }
}

/* Leaves the buffer's object open, and returns its stand-in address. */
static void *begin_buffer(Recorder *recorder, size_t bytes) {
    json_begin_object(recorder->json, NULL);
    json_int(recorder->json, "bytes", (int64_t)bytes);
    return (void *)((uintptr_t)(MARK + recorder->buffer_count++) << OFFSET_BITS);
}

static ckrt_problem write_buffers(Recorder *recorder, const Problem *problem, const Case *test,
                                  const Timing *timing) {
    Tensor tensors[CKRT_MAX_OPERANDS] = {0};
    void *addresses[CKRT_MAX_OPERANDS] = {0};
    tensors_describe(problem, test, tensors);
    json_begin_array(recorder->json, "buffers");
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        if (tensors[i].present) {
            addresses[i] = begin_buffer(recorder, (size_t)tensor_bytes(&tensors[i]));
            write_contents(recorder, problem, test, tensors, i);
            json_end_object(recorder->json);
        }
    }
    ckrt_problem call = tensors_call(problem, test, tensors, addresses);
    call.splits = timing->splits;
    call.workspace_bytes = timing->workspace_bytes;
    if (call.workspace_bytes > 0) {
        call.workspace = begin_buffer(recorder, call.workspace_bytes);
        json_end_object(recorder->json);
    }
    json_end_array(recorder->json);
    for (uint32_t i = 0; i < problem->scalar_count; ++i) {
        call.scalars[i] = 1;
    }
    return call;
}

void replay_write_launches(Json *json, Arena *arena, const DeviceContext *context,
                           const Benchmark *benchmark, const Timing *timing) {
    ckrt_library *library = context->library;
    ckrt_driver *driver = library->device.driver;
    const bool checks = library->checks;
    Recorder recorder = {.driver = *driver,
                         .backend = *driver->backend,
                         .json = json,
                         .arena = arena,
                         .kernel = &library->target->kernels[timing->kernel],
                         .slot = &library->slots[timing->kernel]};
    recorder.backend.launch = record_launch;
    recorder.driver.backend = &recorder.backend;
    const ckrt_problem call =
        write_buffers(&recorder, context->plan->operations[benchmark->operation].problem,
                      &benchmark->test, timing);
    library->device.driver = &recorder.driver;
    library->checks = false;
    json_begin_array(json, "launches");
    ckrt_launch_kernel(library, benchmark->operation, timing->kernel, &call, NULL);
    json_end_array(json);
    library->device.driver = driver;
    library->checks = checks;
}

void replay_write_object(Json *json, Arena *arena, const ckrt_code *code) {
    unsigned char *copy = (unsigned char *)arena_copy(arena, code->bytes, code->size);
    ckrt_elf_blank_remarks(copy, code->size);
    write_hex(json, arena, "hex", copy, code->size);
}
