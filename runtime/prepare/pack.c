/* Packs B on the host: the twin of templates/helpers/pack.tpl. */
#include "prepare/request.h"

#include <string.h>

/* `count` elements of a row, from `first` on, and then zeros. */
static void gather_run(const ckrt_view *source, uint32_t bits, int64_t first, int64_t count,
                       unsigned char *run) {
    const unsigned char *from = source->data;
    memset(run, 0, CKRT_PANEL_VECTOR_BYTES);
    if (bits < 8) {
        memcpy(run, from + first / 2, (size_t)(count + 1) / 2);
        if (count % 2 != 0) {
            run[count / 2] &= 0x0f;
        }
        return;
    }
    const int64_t bytes = bits / 8;
    if (source->k_step == 1) {
        memcpy(run, from + first * bytes, (size_t)(count * bytes));
        return;
    }
    for (int64_t i = 0; i < count; ++i) {
        memcpy(run + i * bytes, from + (first + i * source->k_step) * bytes, (size_t)bytes);
    }
}

void ckrt_pack_panels(const ckrt_request *request) {
    const ckrt_chore *chore = &request->chore;
    const uint32_t bits = request->operand->element_bits;
    const int64_t run_k = CKRT_PANEL_VECTOR_BYTES * 8 / bits;
    unsigned char *run = chore->made.data;
    for (int64_t batch = 0; batch < chore->batch; ++batch) {
        for (int64_t panel = 0; panel < chore->rows; panel += CKRT_PANEL_ROWS) {
            for (int64_t k = 0; k < chore->k; k += run_k) {
                const int64_t count = chore->k - k < run_k ? chore->k - k : run_k;
                for (int64_t row = panel; row < panel + CKRT_PANEL_ROWS; ++row) {
                    const bool inside = row < chore->rows;
                    gather_run(&chore->source, bits,
                               inside ? ckrt_view_at(&chore->source, batch, row, k) : 0,
                               inside ? count : 0, run);
                    run += CKRT_PANEL_VECTOR_BYTES;
                }
            }
        }
    }
}
