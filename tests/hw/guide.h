/* Where a matrix instruction's elements lie, by the rules of AMD's CDNA3 and CDNA4 ISA guides
 * ("General input and output layout", "8-bit and Smaller Matrix Operations and Layouts" and "Sparse
 * Matrices"). The generator's maps and cksim's are each held to these, and share nothing with them.
 */
#ifndef TESTS_HW_GUIDE_H
#define TESTS_HW_GUIDE_H

#include <stdbool.h>

typedef struct GuideShape {
    unsigned side, k, blocks; /* of a sparse A, `k` counts the values that are kept */
} GuideShape;

/* An item is an element's number among those of its lane. */
typedef struct GuidePlace {
    unsigned lane, item;
} GuidePlace;

/* `index` is a row of A or a column of B. A lane holds consecutive values of K, but only 16 bytes
 * of them at a stretch unless they are narrower than a byte. */
static inline GuidePlace guide_input(GuideShape shape, unsigned bits, unsigned block,
                                     unsigned index, unsigned k) {
    const unsigned groups = 64 / (shape.side * shape.blocks);
    const unsigned held = shape.k / groups;
    const unsigned stretch = bits >= 8 && held * bits > 128 ? 128 / bits : held;
    return (GuidePlace){index + shape.side * (block + shape.blocks * (k / stretch % groups)),
                        k / stretch / groups * stretch + k % stretch};
}

static inline GuidePlace guide_output(GuideShape shape, bool f64, unsigned block, unsigned row,
                                      unsigned column) {
    const unsigned side = shape.side;
    /* The general rule swaps this form's rows and blocks. AMD's calculator has them as here. */
    if (f64 && side == 4) {
        return (GuidePlace){column + 4 * block + 16 * row, 0};
    }
    const unsigned height = f64 ? 1 : 4;
    const unsigned block_lanes = side * side / height;
    const unsigned item_blocks = (64 + block_lanes - 1) / block_lanes;
    const unsigned item_rows = 64 / item_blocks / side;
    const unsigned groups = side / (height * item_rows);
    return (GuidePlace){
        column + side * (row / height % item_rows + item_rows * (block % item_blocks)),
        row % height + height * (row / (height * item_rows) + groups * (block / item_blocks))};
}

#endif
