#include "device/operands.h"

#include "base/memory.h"
#include "device/format.h"
#include "device/pointers.h"

#include <string.h>

/* The workspace is one line, and only this much of it is filled and fetched. Counters come first.
 */
enum { GARBAGE_BYTES = 1 << 22 };

typedef struct Subject {
    const Stage *stage;
    uint32_t operand;
} Subject;

static size_t line_bytes(const Tensor *tensor) {
    return (size_t)format_bytes(tensor->type, tensor->length);
}

static void write_whole_line(const Stage *stage, Stretch stretch, unsigned char *bytes) {
    const Tensor *tensor = &stage->tensors[stretch.operand];
    const KeptLines *kept = stage->kept[stretch.operand];
    const size_t size = line_bytes(tensor);
    const size_t offset = (size_t)(stretch.plane * tensor->lines + stretch.line) * size;
    if (kept && kept->whole) {
        memcpy(bytes, kept->bytes + offset, size);
        return;
    }
    store_stretch(stage->tensors, stage->supply, stretch, bytes);
    if (kept) {
        memcpy(kept->bytes + offset, bytes, size);
    }
}

static void write_line(const void *context, int64_t plane, int64_t line, unsigned char *bytes) {
    const Subject *subject = context;
    const Stage *stage = subject->stage;
    const Indices *live = stage->live[subject->operand].elements;
    Stretch stretch = {subject->operand, plane, line, 0, stage->tensors[subject->operand].length};
    if (!live) {
        write_whole_line(stage, stretch, bytes);
        return;
    }
    for (int64_t first = 0, end = 1; first < live->count; ++end) {
        if (end == live->count || live->items[end] != live->items[end - 1] + 1) {
            stretch.first = live->items[first];
            stretch.count = end - first;
            store_stretch(stage->tensors, stage->supply, stretch, bytes);
            first = end;
        }
    }
}

static LineWriter *writer_of(const Tensor *tensor) {
    return tensor->read && tensor->length > 0 ? write_line : NULL;
}

static ckrt_status fill_operand(const Stage *stage, uint32_t operand) {
    const Tensor *tensor = &stage->tensors[operand];
    KeptLines *kept = stage->kept[operand];
    if (kept && !kept->whole) {
        kept->bytes =
            memory_resize(NULL, (size_t)(tensor->planes * tensor->lines) * line_bytes(tensor) + 1);
    }
    const ckrt_status status =
        buffer_fill(&stage->buffers[operand], writer_of(tensor), &(Subject){stage, operand});
    if (kept) {
        kept->whole = true;
    }
    return status;
}

static ckrt_status place_operand(Stage *stage, uint32_t operand) {
    const Tensor *tensor = &stage->tensors[operand];
    const BufferLayout layout = {.tensor = tensor,
                                 .lines = stage->live[operand].lines,
                                 .slot = tensor->written ? operand : CKRT_A,
                                 .output = tensor->written && !stage->test->zero_beta,
                                 .guarded = tensor->written || !stage->bare_inputs};
    Device *device = &stage->context->device;
    Buffer *buffer = &stage->buffers[operand];
    ckrt_status status = buffer_open(buffer, device, stage->context->jobs, &layout);
    if (status == CKRT_OK && tensor->by_pointer) {
        status = pointers_upload(device, tensor, case_planes(stage->test), &buffer->address, 1,
                                 &stage->arrays[operand]);
    }
    return status != CKRT_OK ? status : fill_operand(stage, operand);
}

ckrt_status stage_open(Stage *stage) {
    const Problem *problem = stage->operation->problem;
    void *addresses[CKRT_MAX_OPERANDS] = {0};
    ckrt_status status = CKRT_OK;
    for (uint32_t i = 0; status == CKRT_OK && i < problem->operand_count; ++i) {
        status = stage->tensors[i].present ? place_operand(stage, i) : CKRT_OK;
        addresses[i] = stage->tensors[i].by_pointer ? stage->arrays[i] : stage->buffers[i].address;
    }
    stage->call = tensors_call(problem, stage->test, stage->tensors, addresses);
    return status;
}

void stage_close(Stage *stage) {
    for (size_t i = 0; i < COUNT_OF(stage->buffers); ++i) {
        buffer_close(&stage->buffers[i]);
        device_release(stage->buffers[i].device, stage->arrays[i]);
        stage->arrays[i] = NULL;
    }
    buffer_close(&stage->workspace);
}

ckrt_status stage_set_workspace(Stage *stage, size_t bytes, int64_t offset) {
    buffer_close(&stage->workspace);
    stage->call.workspace = NULL;
    stage->call.workspace_bytes = 0;
    if (bytes == 0) {
        return CKRT_OK;
    }
    const int64_t size = (int64_t)bytes;
    stage->scratch = (Tensor){.type = type_get(TYPE_E8M0),
                              .planes = 1,
                              .lines = 1,
                              .length = least(size, GARBAGE_BYTES),
                              .ld = size,
                              .stride = size,
                              .offset = offset};
    const ckrt_status status =
        buffer_open(&stage->workspace, &stage->context->device, stage->context->jobs,
                    &(BufferLayout){.tensor = &stage->scratch, .guarded = true, .owns_gaps = true});
    if (status != CKRT_OK) {
        return status;
    }
    stage->call.workspace = stage->workspace.address;
    stage->call.workspace_bytes = bytes;
    return buffer_fill(&stage->workspace, NULL, NULL);
}

ckrt_status stage_reset(Stage *stage) {
    ckrt_status status = CKRT_OK;
    for (uint32_t i = 0; status == CKRT_OK && i < stage->operation->problem->operand_count; ++i) {
        status = stage->tensors[i].written ? fill_operand(stage, i) : CKRT_OK;
    }
    return status;
}

void stage_restore(const Stage *stage, Stretch stretch, unsigned char *image) {
    const Tensor *tensor = &stage->tensors[stretch.operand];
    const Buffer *buffer = &stage->buffers[stretch.operand];
    unsigned char *line = image + buffer_line(buffer, stretch.plane, stretch.line);
    if (tensor->read) {
        store_stretch(stage->tensors, stage->supply, stretch, line);
        return;
    }
    const int64_t end = format_bytes(tensor->type, stretch.first + stretch.count);
    for (int64_t at = format_bytes(tensor->type, stretch.first); at < end; at += FILLER_BYTES) {
        memcpy(line + at, buffer->filler, (size_t)least(FILLER_BYTES, end - at));
    }
}

const char *stage_find_stray(const Stage *stage, Arena *arena, uint32_t operand,
                             const unsigned char *image) {
    const Tensor *tensor = &stage->tensors[operand];
    const char *noun = tensor->storage != STORED_PLAIN               ? "line"
                       : tensor->column_major == (operand == CKRT_B) ? "row"
                                                                     : "column";
    const char *where = buffer_difference(arena, &stage->buffers[operand], image, writer_of(tensor),
                                          &(Subject){stage, operand}, noun);
    return where ? arena_format(arena, "a stray write changed %s at %s",
                                stage->operation->problem->operands[operand].name, where)
                 : NULL;
}

ckrt_status stage_check_workspace(const Stage *stage, Arena *arena, const char **stray) {
    const Buffer *buffer = &stage->workspace;
    unsigned char *image = NULL;
    const ckrt_status status = buffer->allocation ? buffer_fetch(buffer, &image) : CKRT_OK;
    *stray = NULL;
    if (status == CKRT_OK && image) {
        memset(image + buffer->front_bytes, buffer->filler[0], (size_t)buffer->pitch_bytes);
        const char *where = buffer_difference(arena, buffer, image, NULL, NULL, "line");
        *stray = where ? arena_format(arena, "a write missed the workspace, at %s", where) : NULL;
    }
    return status;
}
