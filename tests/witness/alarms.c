#include "alarms.h"

#include <fnmatch.h>
#include <stdio.h>

/* The first two are shell patterns. With no check to turn off, the alarm ends the attempt. */
static const struct {
    const char *kernel, *report, *check;
} alarms[] = {
    {"*", "too few wait states*this check is strict*", "strict"},
    {"*", "LDS race*this check is strict*", "strict"},
    {"*", "ambiguous range check*this check is strict*", "strict"},
    {"*I8gemm*112x256*", "LDS race*with no barrier since*ds_read_b64*ds_write_b128*", NULL},
    {"*f4gemm*noBpreShuffle*", "access out of bounds: it stores*", NULL},
    {"fwd_hd128_fp8*", "missing s_waitcnt*v_mfma*ds_read_b64_tr_b8*", "waitcnt"},
    {"fwd_hd128_fp8*", "LDS race*ds_read_b64_tr_b8*offen lds*", NULL},
};
_Static_assert(COUNT_OF(alarms) <= MAX_ALARMS, "a tally has room for each");

static size_t find_alarm(const char *kernel, const char *report) {
    size_t i = 0;
    while (i < COUNT_OF(alarms) && (fnmatch(alarms[i].kernel, kernel, 0) != 0 ||
                                    fnmatch(alarms[i].report, report, 0) != 0)) {
        ++i;
    }
    return i;
}

void tally_attempt(Tally *tally, const char *kernel, Attempt *attempt, const void *context) {
    Arena arena = {0};
    for (const char *checks = "all"; checks;) {
        Product product = {0};
        const bool right = product_hip(&product, (hipError_t)cksim_set("CKSIM_CHECKS", checks)) &&
                           attempt(&product, context);
        const size_t alarm = right ? COUNT_OF(alarms) : find_alarm(kernel, product.failure);
        const bool is_true = alarm < COUNT_OF(alarms);
        if (!right && !is_true) {
            fprintf(stderr, "%s\n  %s\n", kernel, product.failure);
            ++tally->failures;
        }
        tally->any_right |= right;
        tally->raised |= (unsigned)is_true << alarm;
        checks = is_true && alarms[alarm].check
                     ? arena_format(&arena, "%s,-%s", checks, alarms[alarm].check)
                     : NULL;
        product_close(&product);
    }
    arena_free(&arena);
}

void tally_end_kernel(Tally *tally) {
    ++tally->kernels;
    tally->right += tally->any_right;
    tally->quiet += !tally->raised;
    for (size_t i = 0; i < COUNT_OF(alarms); ++i) {
        tally->alarms[i] += (int)(tally->raised >> i & 1);
    }
    tally->raised = 0;
    tally->any_right = false;
}

void tally_print(const Tally *tally) {
    printf("%d kernels, %d with right products, %d with no alarm, %d failures\n", tally->kernels,
           tally->right, tally->quiet, tally->failures);
    for (size_t i = 0; i < COUNT_OF(alarms); ++i) {
        if (tally->alarms[i]) {
            printf("%6d raise %s\n", tally->alarms[i], alarms[i].report);
        }
    }
    fflush(stdout);
}
