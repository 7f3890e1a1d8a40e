#include "timings.h"

#include "base/arena.h"
#include "cksim.h"

#include <string.h>

enum { MAX_COUNTERS = 64 };

Modelled timings_take(void) {
    static const char *const wanted[] = {"modelled_nanoseconds", "modelled_loop_matrix_cycles",
                                         "modelled_loop_cycles"};
    const char *names[MAX_COUNTERS];
    uint64_t values[MAX_COUNTERS];
    double found[COUNT_OF(wanted)] = {0};
    for (size_t i = cksim_take_counters(names, values, MAX_COUNTERS); i-- > 0;) {
        for (size_t w = 0; w < COUNT_OF(wanted); ++w) {
            found[w] = strcmp(names[i], wanted[w]) == 0 ? (double)values[i] : found[w];
        }
    }
    return (Modelled){1e-3 * found[0], found[2] > 0 ? found[1] / found[2] : 0};
}
