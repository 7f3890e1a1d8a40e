/* Sources: the CDNA4 ISA guide (DS_READ_B64_TR), and the PTX ISA (ldmatrix). */
#include "hw/reads.h"

#include "base/arena.h"

/* clang-format off */
/* Each lane points at 8 bytes. Sixteen lanes make a block of 16 columns, and each gets a column. */
#define DS_READ_TR(bits) {ON_GFX950, READ_TRANSPOSING, bits, .transposes = true, .delivery = { \
    .element = {1, {{64 / (bits), AXIS_LANE, 1}}}, \
    .lane    = {3, {{(bits) / 4, AXIS_LANE, 64 / (bits)}, {64 / (bits), AXIS_ELEMENT, 1}, {4, AXIS_LANE, 16}}}}}

/* Eight lanes point at the rows of a matrix, and four lanes each get a word of a row. Each of the
 * four matrices fills one register. */
#define LDMATRIX(bits) {ON_SM80 | ON_SM90A, READ_MATRICES, bits, .keeps_order = true, .delivery = { \
    .element = {2, {{32 / (bits), AXIS_ELEMENT, 1}, {4, AXIS_LANE, 1}}}, \
    .lane    = {2, {{8, AXIS_LANE, 4}, {4, AXIS_ELEMENT, 32 / (bits)}}}}}

static const ReadInstruction reads[] = {
    DS_READ_TR(8), DS_READ_TR(16),
    LDMATRIX(8), LDMATRIX(16), LDMATRIX(32),
    {ON_SM80 | ON_SM90A, READ_MATRICES, 16, .transposes = true, .keeps_order = true, .delivery = {
        .element = {1, {{8, AXIS_LANE, 4}}},
        .lane    = {3, {{2, AXIS_ELEMENT, 1}, {4, AXIS_LANE, 1}, {4, AXIS_ELEMENT, 2}}}}},
};
/* clang-format on */

const ReadInstruction *read_find(const Target *target, int bits, bool transposes) {
    for (const ReadInstruction *read = reads; read < reads + COUNT_OF(reads); ++read) {
        if ((read->targets & target->bit) && read->bits == bits && read->transposes == transposes) {
            return read;
        }
    }
    return NULL;
}
