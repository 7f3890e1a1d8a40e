/* Checks, prunes and compresses 2:4 operands on the host: the twin of templates/helpers/sparse.tpl.
 */
#include "prepare/request.h"

#include <string.h>

/* Four neighbours along K, with zeros beyond the operand. */
typedef struct ckrt_quad {
    int64_t first; /* the number of its first element in the source */
    int count;     /* of elements inside the operand */
    uint32_t bits[4];
    uint32_t magnitude[4];
} ckrt_quad;

static uint32_t load_element(const void *data, int64_t index, uint32_t bits) {
    if (bits == 4) {
        return ((const uint8_t *)data)[index / 2] >> index % 2 * 4 & 15;
    }
    return bits == 8 ? ((const uint8_t *)data)[index] : ((const uint16_t *)data)[index];
}

static void store_element(void *data, int64_t index, uint32_t bits, uint32_t value) {
    if (bits == 4) {
        uint8_t *pair = (uint8_t *)data + index / 2;
        *pair = (uint8_t)(index % 2 ? (*pair & 0x0f) | value << 4 : (*pair & 0xf0) | value);
    } else if (bits == 8) {
        ((uint8_t *)data)[index] = (uint8_t)value;
    } else {
        memcpy((char *)data + 2 * index, &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
    }
}

/* Orders elements by size. It is 0 for both zeros, and largest for NaN. */
static uint32_t magnitude_of(const ckrt_request *request, uint32_t value) {
    const ckrt_element element = request->preparation->element;
    const uint32_t sign = 1U << (request->operand->element_bits - 1);
    if (element == CKRT_ELEMENT_I8 || element == CKRT_ELEMENT_I4) {
        return value < sign ? value : 2 * sign - value;
    }
    if (element >= CKRT_ELEMENT_E4M3FNUZ && value == 0x80) {
        return value;
    }
    return value & (sign - 1);
}

static ckrt_quad load_quad(const ckrt_request *request, int64_t batch, int64_t row, int64_t k) {
    const ckrt_chore *chore = &request->chore;
    ckrt_quad quad = {0};
    if (row < chore->rows && k < chore->k) {
        quad.first = ckrt_view_at(&chore->source, batch, row, k);
        quad.count = chore->k - k < 4 ? (int)(chore->k - k) : 4;
    }
    for (int i = 0; i < quad.count; ++i) {
        quad.bits[i] = load_element(chore->source.data, quad.first + i * chore->source.k_step,
                                    request->operand->element_bits);
        quad.magnitude[i] = magnitude_of(request, quad.bits[i]);
    }
    return quad;
}

uint64_t ckrt_find_fault(const ckrt_request *request) {
    const ckrt_chore *chore = &request->chore;
    uint64_t number = 0;
    for (int64_t batch = 0; chore->source.data != NULL && batch < chore->batch; ++batch) {
        for (int64_t row = 0; row < chore->rows; ++row) {
            for (int64_t k = 0; k < chore->k; k += 4, ++number) {
                const ckrt_quad quad = load_quad(request, batch, row, k);
                int non_zeros = 0;
                for (int i = 0; i < 4; ++i) {
                    non_zeros += quad.magnitude[i] != 0;
                }
                if (non_zeros > 2) {
                    return ~number;
                }
            }
        }
    }
    return 0;
}

/* An element stays unless two others are larger, or as large and earlier. */
static bool is_kept(const ckrt_quad *quad, int i) {
    int ahead = 0;
    for (int j = 0; j < 4; ++j) {
        ahead += quad->magnitude[j] + (j < i) > quad->magnitude[i];
    }
    return ahead < 2;
}

static uint32_t compress_word(const ckrt_request *request, int64_t batch, int64_t row,
                              int64_t first_k) {
    const ckrt_chore *chore = &request->chore;
    const uint32_t bits = request->operand->element_bits;
    uint32_t word = 0;
    int kept = 0;
    for (int64_t k = first_k; k < first_k + CKRT_WORD_K; k += 4) {
        const ckrt_quad quad = load_quad(request, batch, row, k);
        for (int i = 0; i < 4; ++i) {
            const bool keep = is_kept(&quad, i);
            if (keep && row < chore->rows) {
                store_element(chore->made.data,
                              ckrt_view_at(&chore->made, batch, row, first_k / 2 + kept), bits,
                              quad.bits[i]);
            }
            if (keep) {
                word |= (uint32_t)i << 2 * kept++;
            }
            if (chore->pruned != NULL && i < quad.count) {
                store_element(chore->pruned, quad.first + i * chore->source.k_step, bits,
                              keep ? quad.bits[i] : 0);
            }
        }
    }
    return word;
}

void ckrt_compress_rows(const ckrt_request *request) {
    const ckrt_chore *chore = &request->chore;
    unsigned char *positions = chore->partner.data;
    for (int64_t batch = 0; batch < chore->batch; ++batch) {
        for (int64_t panel = 0; panel < chore->rows; panel += CKRT_PANEL_ROWS) {
            for (int64_t k = 0; k < 2 * chore->made.row_step; k += CKRT_WORD_K) {
                for (int64_t row = panel; row < panel + CKRT_PANEL_ROWS; ++row) {
                    const uint32_t word = compress_word(request, batch, row, k);
                    memcpy(positions, &word, sizeof word);
                    positions += sizeof word;
                }
            }
        }
    }
}
