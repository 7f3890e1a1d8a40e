/* A tensor on the device, with a filler around it and between its lines. The filler is NaN where
 * the type has one, so it spoils any sum that reads it.
 *
 * The host sees a buffer as an image: the guards, and the lines that a test uses, each with the
 * start of its gap. The rest is never touched, so a buffer may span far more than the host holds.
 */
#ifndef DEVICE_BUFFER_H
#define DEVICE_BUFFER_H

#include "base/whole.h"
#include "device/device.h"
#include "device/tensor.h"

enum { FILLER_BYTES = 4096 };

typedef struct BufferLayout {
    const Tensor *tensor;
    const Indices *lines; /* those in use, numbered through all planes; NULL for all */
    uint32_t slot;        /* of the device's staging */
    /* An output has a filler of its own, so that a NaN from an input's gap shows when stored. */
    bool output;
    /* Without guards, it is cksim that sees an access past either end. */
    bool guarded;
    bool owns_gaps; /* the last line's too, so the back guard starts after all of it */
} BufferLayout;

typedef struct Buffer {
    BufferLayout layout;
    Device *device;
    int jobs;
    void *allocation;
    void *address;       /* from which tensor_plane_start() counts */
    int64_t plane_lines; /* a plane's, and one for each gap beside it */
    int64_t line_count;
    int64_t allocated_bytes, front_bytes, back_bytes;
    int64_t ld_bytes, stride_bytes; /* between lines and between planes on the device */
    int64_t pitch_bytes;            /* between lines in the image */
    int64_t surplus_bytes;          /* by which a plane's gap there is longer than that */
    unsigned char filler[FILLER_BYTES];
} Buffer;

/* Writes a line's elements over the filler in `bytes`. It is called from several threads. */
typedef void LineWriter(const void *context, int64_t plane, int64_t line, unsigned char *bytes);

ckrt_status buffer_open(Buffer *buffer, Device *device, int jobs, const BufferLayout *layout);
/* A zeroed buffer is fine. */
void buffer_close(Buffer *buffer);

/* Fills the buffer on the device. With no writer, it holds only filler. */
ckrt_status buffer_fill(const Buffer *buffer, LineWriter *writer, const void *context);

/* The image lasts until the next fill or fetch with its slot. */
ckrt_status buffer_fetch(const Buffer *buffer, unsigned char **image);
size_t buffer_image_bytes(const Buffer *buffer);
bool buffer_same(const Buffer *buffer, const unsigned char *image, const unsigned char *other);
/* Equal for equal images; two others share it with a chance of about 2^-64. */
uint64_t buffer_digest(const Buffer *buffer, const unsigned char *image);
/* Where a line that is in use starts in an image. */
int64_t buffer_line(const Buffer *buffer, int64_t plane, int64_t line);

/* Where an image first differs from what buffer_fill() would have put there, in words: "row 3,
 * element 130, which is in the gap after that row". NULL if it does not. */
const char *buffer_difference(Arena *arena, const Buffer *buffer, const unsigned char *image,
                              LineWriter *writer, const void *context, const char *line_noun);

#endif
