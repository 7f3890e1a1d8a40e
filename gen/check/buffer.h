/* A matrix on the device, with a filler around it and between its lines. The filler is NaN where
 * the type has one, so it spoils any sum that reads it.
 *
 * The host sees a buffer as an image: the guards, and the lines that a test uses, each with the
 * start of its gap. The rest is never touched, so a buffer may span far more than the host holds.
 */
#ifndef CHECK_BUFFER_H
#define CHECK_BUFFER_H

#include "check/device.h"
#include "check/sample.h"

enum { FILLER_BYTES = 4096 };

typedef struct BufferLayout {
    const ElementType *type;
    int64_t outer, inner, ld, offset; /* in elements */
    const Indices *lines;             /* those in use; NULL for all */
    /* An output has a filler of its own, so that a NaN from an input's gap shows when stored. */
    bool output;
    /* Without guards, it is cksim that sees an access past either end. */
    bool guarded;
} BufferLayout;

typedef struct Buffer {
    BufferLayout layout;
    Device *device;
    int jobs;
    void *allocation;
    void *address; /* of the first element */
    int64_t line_count;
    int64_t allocated_bytes, front_bytes, back_bytes;
    int64_t stride_bytes; /* between lines on the device */
    int64_t pitch_bytes;  /* between lines in the image */
    unsigned char filler[FILLER_BYTES];
} Buffer;

/* Writes a line's elements over the filler in `bytes`. It is called from several threads. */
typedef void LineWriter(const void *context, int64_t line, unsigned char *bytes);

ckrt_status buffer_open(Buffer *buffer, Device *device, int jobs, const BufferLayout *layout);
/* A zeroed buffer is fine. */
void buffer_close(Buffer *buffer);

/* Fills the buffer on the device. With no writer, it holds only filler. */
ckrt_status buffer_fill(const Buffer *buffer, LineWriter *writer, const void *context);

/* The image lasts until the next fill or fetch on the device. */
ckrt_status buffer_fetch(const Buffer *buffer, const unsigned char **image);
/* Of a line that is in use. */
const unsigned char *buffer_line(const Buffer *buffer, const unsigned char *image, int64_t line);

/* Where an image first differs from what buffer_fill() would have put there, in words: "row 3,
 * element 130, which is in the gap after that row". NULL if it does not. */
const char *buffer_difference(Arena *arena, const Buffer *buffer, const unsigned char *image,
                              LineWriter *writer, const void *context, const char *line_noun);

#endif
