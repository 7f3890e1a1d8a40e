#include "device/buffer.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "base/random.h"
#include "device/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_GUARD_BYTES = 1 << 18,
    MOST_GAP_BYTES = 4096,
    WIDEST_ACCESS_BYTES = 16,
    TASK_BYTES = 1 << 18,
};

static void choose_filler(Buffer *buffer) {
    const ElementType *type = buffer->layout.tensor->type;
    const bool output = buffer->layout.output;
    /* Repeated, either half is a NaN of every wider float, and not one that hardware makes. */
    unsigned char pair[2] = {output ? 0xf5 : 0xf9, 0xff};
    if (type->bits <= 8 || !type->exponent_bits) {
        const bool nan = !output && type->specials != SPECIALS_NONE;
        pair[0] = pair[1] = nan ? (unsigned char)format_encode(type, NAN) : output ? 0x6d : 0x77;
    }
    for (size_t i = 0; i < FILLER_BYTES; ++i) {
        buffer->filler[i] = pair[i % 2];
    }
}

/* The gap after a plane comes next in the image, and then that before a shuffled one. A short gap
 * between planes in order is there whole, so that thousands of small planes move in one copy. */
static void count_lines(Buffer *buffer) {
    const Tensor *tensor = buffer->layout.tensor;
    if (buffer->layout.lines) {
        buffer->plane_lines = tensor->lines;
        buffer->line_count = buffer->layout.lines->count;
        return;
    }
    const int64_t gap = buffer->stride_bytes - tensor->lines * buffer->ld_bytes;
    const int64_t gaps = tensor->shuffle ? 2 : tensor->planes > 1 && gap > 0;
    if (gaps == 1 && tensor->lines > 0) {
        buffer->surplus_bytes = least(gap - buffer->pitch_bytes, MOST_GAP_BYTES);
    }
    buffer->plane_lines = tensor->lines + gaps;
    buffer->line_count =
        tensor->lines ? tensor->planes * buffer->plane_lines - (tensor->shuffle ? 0 : gaps) : 0;
}

static void measure(Buffer *buffer) {
    const BufferLayout *layout = &buffer->layout;
    const Tensor *tensor = layout->tensor;
    const int64_t line_bytes = format_bytes(tensor->type, tensor->length);
    const int64_t ld = format_bytes(tensor->type, tensor->ld);
    const int64_t guard =
        layout->guarded ? round_up(least(2 * ld + 1, MOST_GUARD_BYTES), FILLER_BYTES) : 0;
    buffer->ld_bytes = ld;
    buffer->stride_bytes = format_bytes(tensor->type, tensor->stride);
    buffer->pitch_bytes = least(ld, line_bytes + MOST_GAP_BYTES);
    count_lines(buffer);
    buffer->front_bytes = guard + format_bytes(tensor->type, tensor->offset);
    int64_t end = buffer->front_bytes;
    int64_t lines_end = end;
    if (tensor->shuffle) {
        end = lines_end = end + tensor_bytes(tensor);
    } else if (tensor->lines > 0) {
        const int64_t last =
            end + (tensor->planes - 1) * buffer->stride_bytes + (tensor->lines - 1) * ld;
        lines_end = last + (layout->owns_gaps ? ld : buffer->pitch_bytes);
        end = layout->guarded ? lines_end : last + line_bytes;
    }
    /* An aligned access that starts inside a matrix cannot fault, wherever it ends. */
    buffer->allocated_bytes = round_up(end, WIDEST_ACCESS_BYTES) + guard;
    buffer->back_bytes = buffer->allocated_bytes - least(lines_end, buffer->allocated_bytes);
}

ckrt_status buffer_open(Buffer *buffer, Device *device, int jobs, const BufferLayout *layout) {
    *buffer = (Buffer){.layout = *layout, .device = device, .jobs = jobs};
    choose_filler(buffer);
    measure(buffer);
    const ckrt_status status =
        device_allocate(device, (size_t)buffer->allocated_bytes, &buffer->allocation);
    buffer->address = (void *)((uintptr_t)buffer->allocation + (uintptr_t)buffer->front_bytes);
    return status;
}

void buffer_close(Buffer *buffer) {
    device_release(buffer->device, buffer->allocation);
    buffer->allocation = NULL;
}

/* Piece 0 is the front guard, the last is the back guard, and each other one is a line, or a
 * gap beside a plane. */
typedef struct Piece {
    int64_t image_offset, device_offset, size;
    int64_t line; /* -1 for a guard or a gap */
    int64_t plane;
} Piece;

static int64_t piece_count(const Buffer *buffer) {
    return buffer->line_count + 2;
}

static int64_t plane_start(const Buffer *buffer, int64_t plane) {
    const Tensor *tensor = buffer->layout.tensor;
    return format_bytes(tensor->type, tensor_plane_start(tensor, plane));
}

static Piece piece_at(const Buffer *buffer, int64_t index) {
    if (index == 0) {
        return (Piece){.size = buffer->front_bytes, .line = -1};
    }
    const int64_t packed = buffer->front_bytes + (index - 1) * buffer->pitch_bytes;
    if (index > buffer->line_count) {
        const int64_t surplus = (buffer->layout.tensor->planes - 1) * buffer->surplus_bytes;
        return (Piece){packed + surplus, buffer->allocated_bytes - buffer->back_bytes,
                       buffer->back_bytes, -1, 0};
    }
    const int64_t number =
        buffer->layout.lines ? buffer->layout.lines->items[index - 1] : index - 1;
    const int64_t plane = number / buffer->plane_lines;
    const int64_t line = number % buffer->plane_lines;
    const int64_t image_offset = packed + plane * buffer->surplus_bytes;
    const int64_t start = buffer->front_bytes + plane_start(buffer, plane);
    const int64_t offset = start + line * buffer->ld_bytes;
    if (line > buffer->layout.tensor->lines) {
        return (Piece){image_offset, start - buffer->pitch_bytes, buffer->pitch_bytes, -1, plane};
    }
    if (line == buffer->layout.tensor->lines) {
        const int64_t gap = buffer->stride_bytes - line * buffer->ld_bytes;
        return (Piece){image_offset, offset,
                       least(buffer->pitch_bytes + buffer->surplus_bytes, gap), -1, plane};
    }
    return (Piece){image_offset, offset,
                   least(buffer->pitch_bytes, buffer->allocated_bytes - offset), line, plane};
}

size_t buffer_image_bytes(const Buffer *buffer) {
    const Piece back = piece_at(buffer, piece_count(buffer) - 1);
    return (size_t)(back.image_offset + back.size);
}

bool buffer_same(const Buffer *buffer, const unsigned char *image, const unsigned char *other) {
    bool same = true;
    for (int64_t i = 0; same && i < piece_count(buffer); ++i) {
        const Piece piece = piece_at(buffer, i);
        same =
            memcmp(image + piece.image_offset, other + piece.image_offset, (size_t)piece.size) == 0;
    }
    return same;
}

static unsigned char *staging_for(const Buffer *buffer) {
    return device_staging(buffer->device, buffer->layout.slot, buffer_image_bytes(buffer));
}

static ckrt_status move_run(const Buffer *buffer, Piece run, unsigned char *image, bool upload) {
    void *remote = (void *)((uintptr_t)buffer->allocation + (uintptr_t)run.device_offset);
    unsigned char *local = image + run.image_offset;
    if (run.size == 0) {
        return CKRT_OK;
    }
    return upload ? DEVICE_CALL(buffer->device, upload, remote, local, (size_t)run.size)
                  : DEVICE_CALL(buffer->device, download, local, remote, (size_t)run.size);
}

/* Pieces that are neighbours on both sides move in one copy. */
static ckrt_status move_image(const Buffer *buffer, unsigned char *image, bool upload) {
    Piece run = piece_at(buffer, 0);
    for (int64_t i = 1; i < piece_count(buffer); ++i) {
        const Piece next = piece_at(buffer, i);
        if (next.image_offset == run.image_offset + run.size &&
            next.device_offset == run.device_offset + run.size) {
            run.size += next.size;
            continue;
        }
        const ckrt_status status = move_run(buffer, run, image, upload);
        if (status != CKRT_OK) {
            return status;
        }
        run = next;
    }
    return move_run(buffer, run, image, upload);
}

/* A pass over all pieces, of which each task takes a few. */
typedef struct Sweep {
    const Buffer *buffer;
    LineWriter *writer;
    const void *context;
    int64_t task_pieces;
    unsigned char *painted;
    const unsigned char *fetched;
    atomic_int_fast64_t first_difference; /* as an offset on the device */
    atomic_uint_least64_t digest;
} Sweep;

static void sweep_pieces(Sweep *sweep, ParallelTask *task) {
    const Buffer *buffer = sweep->buffer;
    sweep->task_pieces = TASK_BYTES / (buffer->pitch_bytes + 1) + 1;
    parallel_for(buffer->jobs, (piece_count(buffer) - 1) / sweep->task_pieces + 1, task, sweep);
}

static void paint(const Sweep *sweep, Piece piece, unsigned char *bytes) {
    for (int64_t done = 0; done < piece.size; done += FILLER_BYTES) {
        memcpy(bytes + done, sweep->buffer->filler, (size_t)least(FILLER_BYTES, piece.size - done));
    }
    if (sweep->writer && piece.line >= 0) {
        sweep->writer(sweep->context, piece.plane, piece.line, bytes);
    }
}

static void paint_task(void *context, int64_t task) {
    const Sweep *sweep = context;
    const int64_t end = least((task + 1) * sweep->task_pieces, piece_count(sweep->buffer));
    for (int64_t i = task * sweep->task_pieces; i < end; ++i) {
        const Piece piece = piece_at(sweep->buffer, i);
        paint(sweep, piece, sweep->painted + piece.image_offset);
    }
}

ckrt_status buffer_fill(const Buffer *buffer, LineWriter *writer, const void *context) {
    Sweep sweep = {
        .buffer = buffer, .writer = writer, .context = context, .painted = staging_for(buffer)};
    sweep_pieces(&sweep, paint_task);
    return move_image(buffer, sweep.painted, true);
}

ckrt_status buffer_fetch(const Buffer *buffer, unsigned char **image) {
    *image = staging_for(buffer);
    return move_image(buffer, *image, false);
}

/* Each word is mixed with its place, so the order of the sum does not matter. */
static void digest_task(void *context, int64_t task) {
    Sweep *sweep = context;
    const int64_t end = least((task + 1) * sweep->task_pieces, piece_count(sweep->buffer));
    uint64_t sum = 0;
    for (int64_t i = task * sweep->task_pieces; i < end; ++i) {
        const Piece piece = piece_at(sweep->buffer, i);
        int64_t at = piece.image_offset;
        for (uint64_t word; at + (int64_t)sizeof word <= piece.image_offset + piece.size;
             at += (int64_t)sizeof word) {
            memcpy(&word, sweep->fetched + at, sizeof word);
            sum += random_at(word, (uint64_t)at);
        }
        for (; at < piece.image_offset + piece.size; ++at) {
            sum += random_at(sweep->fetched[at], (uint64_t)at);
        }
    }
    atomic_fetch_add(&sweep->digest, sum);
}

uint64_t buffer_digest(const Buffer *buffer, const unsigned char *image) {
    Sweep sweep = {.buffer = buffer, .fetched = image};
    sweep_pieces(&sweep, digest_task);
    return atomic_load(&sweep.digest);
}

int64_t buffer_line(const Buffer *buffer, int64_t plane, int64_t line) {
    const Indices *lines = buffer->layout.lines;
    const int64_t number = plane * buffer->plane_lines + line;
    int64_t low = number;
    if (lines) {
        low = 0;
        for (int64_t high = lines->count - 1; low < high;) {
            const int64_t middle = (low + high) / 2;
            if (lines->items[middle] < number) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
    }
    return buffer->front_bytes + low * buffer->pitch_bytes + plane * buffer->surplus_bytes;
}

static void note_difference(Sweep *sweep, Piece piece, const unsigned char *expected) {
    int64_t at = 0;
    while (expected[at] == sweep->fetched[piece.image_offset + at]) {
        ++at;
    }
    int_fast64_t known = atomic_load(&sweep->first_difference);
    while (
        piece.device_offset + at < known &&
        !atomic_compare_exchange_weak(&sweep->first_difference, &known, piece.device_offset + at)) {
    }
}

static void compare_task(void *context, int64_t task) {
    Sweep *sweep = context;
    const int64_t end = least((task + 1) * sweep->task_pieces, piece_count(sweep->buffer));
    int64_t capacity = 1;
    unsigned char *expected = memory_resize(NULL, (size_t)capacity);
    for (int64_t i = task * sweep->task_pieces; i < end; ++i) {
        const Piece piece = piece_at(sweep->buffer, i);
        if (piece.size > capacity) {
            capacity = piece.size;
            expected = memory_resize(expected, (size_t)capacity);
        }
        paint(sweep, piece, expected);
        if (memcmp(expected, sweep->fetched + piece.image_offset, (size_t)piece.size) != 0) {
            note_difference(sweep, piece, expected);
            break;
        }
    }
    free(expected);
}

/* The plane whose slot holds a byte, or the nearest. */
static int64_t plane_at(const Buffer *buffer, int64_t offset) {
    const Tensor *tensor = buffer->layout.tensor;
    const int64_t slot = least(offset / buffer->stride_bytes, tensor->planes - 1);
    int64_t plane = tensor->shuffle ? 0 : slot;
    while (plane_start(buffer, plane) / buffer->stride_bytes != slot) {
        ++plane;
    }
    return plane;
}

static const char *describe(Arena *arena, const Buffer *buffer, int64_t offset, const char *noun) {
    const Tensor *tensor = buffer->layout.tensor;
    if (offset < 0) {
        return arena_format(arena, "%" PRId64 " bytes before its start", -offset);
    }
    if (buffer->ld_bytes == 0 || tensor->lines == 0) {
        return arena_format(arena, "%" PRId64 " bytes after its start, though it is empty", offset);
    }
    const int64_t plane = plane_at(buffer, offset);
    offset -= plane_start(buffer, plane);
    if (offset < 0) {
        return arena_format(arena, "%" PRId64 " bytes before batch %" PRId64, -offset, plane);
    }
    const int64_t line = offset / buffer->ld_bytes;
    const int64_t element = offset % buffer->ld_bytes * 8 / tensor->type->bits;
    return arena_format(arena, "%s%s %" PRId64 ", element %" PRId64 "%s",
                        tensor->planes > 1 ? arena_format(arena, "batch %" PRId64 ", ", plane) : "",
                        noun, line, element,
                        line >= tensor->lines       ? ", which is past the end"
                        : element >= tensor->length ? ", which is in the gap"
                                                    : "");
}

const char *buffer_difference(Arena *arena, const Buffer *buffer, const unsigned char *image,
                              LineWriter *writer, const void *context, const char *line_noun) {
    Sweep sweep = {.buffer = buffer,
                   .writer = writer,
                   .context = context,
                   .fetched = image,
                   .first_difference = INT64_MAX};
    sweep_pieces(&sweep, compare_task);
    const int64_t offset = atomic_load(&sweep.first_difference);
    return offset == INT64_MAX ? NULL
                               : describe(arena, buffer, offset - buffer->front_bytes, line_noun);
}
