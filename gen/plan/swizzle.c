#include "plan/swizzle.h"

#include "plan/passes.h"

enum { BANK_BYTES = 4, MOST_BANKS = 64 };

int swizzle_place(const Swizzle *swizzle, int row, int chunk) {
    return row * swizzle->row_bytes + (chunk ^ row / swizzle->rows % swizzle->chunks) * CHUNK_BYTES;
}

int swizzle_conflicts(const Target *target, const Swizzle *swizzle, int fragment_rows) {
    const int slots = target->lds_banks * BANK_BYTES / CHUNK_BYTES;
    int lost = 0;
    for (int group = 0; group < target->lds_reads.count; ++group) {
        int uses[MOST_BANKS * BANK_BYTES / CHUNK_BYTES] = {0};
        int most = 1;
        for (int lane = 0; lane < target->wave_lanes; ++lane) {
            if (target->lds_reads.lanes[group] >> lane & 1) {
                const int place =
                    swizzle_place(swizzle, lane % fragment_rows, lane / fragment_rows);
                most = max_int(most, ++uses[place / CHUNK_BYTES % slots]);
            }
        }
        lost += most - 1;
    }
    return lost;
}

Swizzle swizzle_derive(const Target *target, int row_bytes, int fragment_rows) {
    Swizzle best = {.row_bytes = row_bytes, .rows = 1, .chunks = 1};
    int fewest = swizzle_conflicts(target, &best, fragment_rows);
    for (int chunks = 2; chunks <= row_bytes / CHUNK_BYTES; chunks *= 2) {
        for (int rows = 1; rows * chunks <= fragment_rows && fewest > 0; rows *= 2) {
            const Swizzle swizzle = {.row_bytes = row_bytes, .rows = rows, .chunks = chunks};
            const int lost = swizzle_conflicts(target, &swizzle, fragment_rows);
            if (lost < fewest) {
                fewest = lost;
                best = swizzle;
            }
        }
    }
    return best;
}

Swizzle swizzle_of_tma(int row_bytes) {
    enum { LINE_BYTES = 128 };
    return (Swizzle){
        .row_bytes = row_bytes, .rows = LINE_BYTES / row_bytes, .chunks = row_bytes / CHUNK_BYTES};
}
