#include "device/store.h"

#include "base/whole.h"
#include "device/format.h"

#include <string.h>

enum { GROUP = 4 };

/* The bits of a code, of which some are set unless it is a zero. */
static uint64_t magnitude_bits(const ElementType *type) {
    const bool signed_zero = type->exponent_bits && type->specials != SPECIALS_SIGN_NAN;
    return signed_zero ? ~(UINT64_C(1) << (type->bits - 1)) : UINT64_MAX;
}

bool store_is_zero(const ElementType *type, uint64_t code) {
    return (code & magnitude_bits(type)) == 0;
}

static void store_plain(const Tensor *tensor, Supply supply, Stretch stretch,
                        unsigned char *bytes) {
    uint64_t codes[STRIP_MOST];
    const int64_t end = stretch.first + stretch.count;
    for (int64_t at = stretch.first; at < end; at += STRIP_MOST) {
        const Strip strip = {.operand = stretch.operand,
                             .plane = stretch.plane,
                             .row = tensor->column_major ? at : stretch.line,
                             .column = tensor->column_major ? stretch.line : at,
                             .count = least(end - at, STRIP_MOST),
                             .down = tensor->column_major};
        supply.read(supply.context, &strip, codes);
        format_store(tensor->type, bytes, at, strip.count, codes);
    }
}

/* STRIP_MOST elements of a factor's row, with zeros past its edges. */
static void read_padded(const Tensor *factor, Supply supply, Strip strip, uint64_t *codes) {
    strip.operand = factor->side;
    strip.count = strip.row < factor->rows ? least(factor->columns - strip.column, STRIP_MOST) : 0;
    memset(codes + strip.count, 0, (size_t)(STRIP_MOST - strip.count) * sizeof *codes);
    if (strip.count > 0) {
        supply.read(supply.context, &strip, codes);
    }
}

/* A panel holds 16 bytes of each of its rows in turn, and then their next 16. */
static void store_panel(const Tensor *tensor, Supply supply, Stretch stretch,
                        unsigned char *bytes) {
    const int64_t piece = 128 / tensor->type->bits;
    uint64_t codes[STRIP_MOST];
    for (int64_t row = 0; row < PACKED_ROWS; ++row) {
        Strip strip = {.plane = stretch.plane, .row = stretch.line * PACKED_ROWS + row};
        for (int64_t k = 0; k < tensor->columns; k += piece) {
            if (k % STRIP_MOST == 0) {
                strip.column = k;
                read_padded(tensor, supply, strip, codes);
            }
            format_store(tensor->type, bytes, k * PACKED_ROWS + row * piece, piece,
                         codes + k % STRIP_MOST);
        }
    }
}

/* The two positions to keep, in two bits each: those that are not zero, and then the lowest others.
 * Where the zeros lie is random, so a table is several times faster than branches. */
static unsigned choose_kept(const uint64_t *group, uint64_t magnitude) {
    static const unsigned char kept[1 << GROUP] = {0x4, 0x4, 0x4, 0x4, 0x8, 0x8, 0x9, 0x4,
                                                   0xc, 0xc, 0xd, 0x4, 0xe, 0x8, 0x9, 0x4};
    unsigned present = 0;
    for (int i = 0; i < GROUP; ++i) {
        present |= (unsigned)((group[i] & magnitude) != 0) << i;
    }
    return kept[present];
}

typedef struct Compressed {
    uint64_t values[STRIP_MOST / 2];
    uint64_t words[STRIP_MOST / POSITION_K];
} Compressed;

static void compress(const Tensor *factor, Supply supply, Strip strip, Compressed *into) {
    uint64_t codes[STRIP_MOST];
    read_padded(factor, supply, strip, codes);
    const uint64_t magnitude = magnitude_bits(factor->type);
    memset(into->words, 0, sizeof into->words);
    for (int k = 0; k < STRIP_MOST; k += GROUP) {
        const unsigned kept = choose_kept(codes + k, magnitude);
        into->values[k / 2] = codes[k + (int)(kept & 3)];
        into->values[k / 2 + 1] = codes[k + (int)(kept >> 2)];
        into->words[k / POSITION_K] |= (uint64_t)kept << k % POSITION_K;
    }
}

static void store_values(const Tensor *factor, Supply supply, Stretch stretch,
                         unsigned char *bytes) {
    _Static_assert((int)STRIP_MOST == (int)SPARSE_PAD_K, "a strip's zeros are the padding");
    Strip strip = {.plane = stretch.plane, .row = stretch.line};
    for (; strip.column < factor->columns; strip.column += STRIP_MOST) {
        Compressed compressed;
        compress(factor, supply, strip, &compressed);
        format_store(factor->type, bytes, strip.column / 2, STRIP_MOST / 2, compressed.values);
    }
}

static void store_positions(const Tensor *factor, Supply supply, Stretch stretch,
                            unsigned char *bytes) {
    for (int64_t row = 0; row < POSITION_ROWS; ++row) {
        Strip strip = {.plane = tensor_plane(factor, stretch.plane),
                       .row = stretch.line * POSITION_ROWS + row};
        for (; strip.column < factor->columns; strip.column += STRIP_MOST) {
            Compressed compressed;
            compress(factor, supply, strip, &compressed);
            for (int64_t i = 0; i < STRIP_MOST / POSITION_K; ++i) {
                format_put(type_get(TYPE_I32), bytes,
                           (strip.column / POSITION_K + i) * POSITION_ROWS + row,
                           compressed.words[i]);
            }
        }
    }
}

void store_stretch(const Tensor *tensors, Supply supply, Stretch stretch, unsigned char *bytes) {
    const Tensor *tensor = &tensors[stretch.operand];
    switch (tensor->storage) {
    case STORED_PACKED:
        store_panel(tensor, supply, stretch, bytes);
        break;
    case STORED_VALUES:
        store_values(tensor, supply, stretch, bytes);
        break;
    case STORED_POSITIONS:
        store_positions(&tensors[tensor->side], supply, stretch, bytes);
        break;
    default:
        store_plain(tensor, supply, stretch, bytes);
    }
}
