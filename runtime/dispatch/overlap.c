/* Count up from the first byte of one region, and down from the last byte of another. They share a
 * byte if the two offsets can add up to the distance between those two bytes. That asks whether a
 * sum of terms, each a pitch times a bounded number, can have a given value. Slices of one buffer
 * have the same pitches, so their terms merge into two or three, which Euclid's algorithm settles.
 * Only further terms are searched. */
#include "dispatch/overlap.h"
#include "dispatch/common.h"

/* Any multiple of `pitch`, up to `most` times. */
typedef struct ckrt_term {
    uint64_t pitch, most;
} ckrt_term;

/* The terms are in order of pitch. The first has a pitch of 1: it is the contiguous bytes. */
typedef struct ckrt_sum {
    ckrt_term terms[1 + 2 * CKRT_AXES];
    unsigned count;
} ckrt_sum;

static void insert_term(ckrt_sum *sum, ckrt_axis axis) {
    if (axis.count <= 1 || axis.pitch_bytes == 0) {
        return;
    }
    unsigned at = sum->count++;
    for (; at > 1 && sum->terms[at - 1].pitch > axis.pitch_bytes; --at) {
        sum->terms[at] = sum->terms[at - 1];
    }
    sum->terms[at] = (ckrt_term){axis.pitch_bytes, axis.count - 1};
}

/* A term joins the one before it if that one fills the gaps between its multiples. */
static void merge_terms(ckrt_sum *sum) {
    unsigned last = 0;
    for (unsigned i = 1; i < sum->count; ++i) {
        ckrt_term *fine = &sum->terms[last];
        const ckrt_term coarse = sum->terms[i];
        if (coarse.pitch - fine->pitch <= fine->pitch * fine->most &&
            ckrt_is_multiple(coarse.pitch, fine->pitch)) {
            fine->most += ckrt_ceil_div(coarse.pitch, fine->pitch) * coarse.most;
        } else {
            sum->terms[++last] = coarse;
        }
    }
    sum->count = last + 1;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b != 0) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Whether (start + i * step) % modulus <= width for some i from 0 to `most`. The values are least
 * just after they wrap. From the last wrap back, those make a sequence of the same kind. */
static bool wraps_into(uint64_t start, uint64_t step, uint64_t most, uint64_t modulus,
                       uint64_t width) {
    for (;;) {
        start %= modulus;
        step %= modulus;
        const uint64_t end = start + step * most;
        if (start <= width || step == 0 || end < modulus) {
            return start <= width;
        }
        const uint64_t next_step = modulus;
        most = end / modulus - 1;
        start = end % modulus;
        modulus = step;
        step = next_step;
    }
}

/* The multiples of a term that leave a rest which the other terms are large enough for. */
typedef struct ckrt_multiples {
    unsigned term;
    uint64_t first, last;
} ckrt_multiples;

/* The term that has the fewest, or false if one has none. */
static bool find_fewest(const ckrt_sum *sum, uint64_t value, ckrt_multiples *fewest) {
    uint64_t total = 0;
    for (unsigned i = 0; i < sum->count; ++i) {
        total += sum->terms[i].pitch * sum->terms[i].most;
    }
    for (unsigned i = 1; i < sum->count; ++i) {
        const ckrt_term term = sum->terms[i];
        const uint64_t others = total - term.pitch * term.most;
        const uint64_t first = value > others ? ckrt_ceil_div(value - others, term.pitch) : 0;
        const uint64_t last = ckrt_min(value / term.pitch, term.most);
        if (first > last) {
            return false;
        }
        if (i == 1 || last - first < fewest->last - fewest->first) {
            *fewest = (ckrt_multiples){i, first, last};
        }
    }
    return true;
}

static bool can_add_up(const ckrt_sum *sum, uint64_t value) {
    const uint64_t width = sum->terms[0].most;
    if (sum->count == 1) {
        return value <= width;
    }
    uint64_t divisor = sum->terms[1].pitch;
    for (unsigned i = 2; i < sum->count; ++i) {
        divisor = common_divisor(sum->terms[i].pitch, divisor);
    }
    ckrt_multiples tried = {0};
    if (value % divisor > width || !find_fewest(sum, value, &tried)) {
        return false;
    }
    if (sum->count == 2) {
        return true;
    }
    const uint64_t pitch = sum->terms[tried.term].pitch;
    ckrt_sum rest = {.count = 0};
    for (unsigned i = 0; i < sum->count; ++i) {
        if (i != tried.term) {
            rest.terms[rest.count++] = sum->terms[i];
        }
    }
    if (rest.count == 2) {
        return wraps_into(value - pitch * tried.last, pitch, tried.last - tried.first,
                          rest.terms[1].pitch, width);
    }
    for (uint64_t times = tried.first; times <= tried.last; ++times) {
        if (can_add_up(&rest, value - pitch * times)) {
            return true;
        }
    }
    return false;
}

ckrt_byte_span ckrt_region_span(const ckrt_region *region) {
    uint64_t bytes = region->element_bytes;
    for (int i = 0; i < CKRT_AXES; ++i) {
        bytes += (region->axes[i].count - 1) * region->axes[i].pitch_bytes;
    }
    return (ckrt_byte_span){region->start, region->start + bytes};
}

bool ckrt_regions_overlap(const ckrt_region *a, const ckrt_region *b) {
    const ckrt_byte_span span = ckrt_region_span(b);
    if (!ckrt_spans_overlap(ckrt_region_span(a), span)) {
        return false;
    }
    ckrt_sum sum = {.terms = {{1, a->element_bytes + b->element_bytes - 2}}, .count = 1};
    for (int i = 0; i < CKRT_AXES; ++i) {
        insert_term(&sum, a->axes[i]);
        insert_term(&sum, b->axes[i]);
    }
    merge_terms(&sum);
    return can_add_up(&sum, span.end - 1 - a->start);
}

/* Two elements that overlap differ along some first axis. Moving both leaves the one in that axis's
 * first slice, and the other in a later one. */
bool ckrt_region_overlaps_itself(const ckrt_region *region) {
    ckrt_region first = *region;
    for (int i = CKRT_AXES - 1; i >= 0; --i) {
        if (first.axes[i].count > 1) {
            ckrt_region later = first;
            later.start += later.axes[i].pitch_bytes;
            later.axes[i].count -= 1;
            first.axes[i].count = 1;
            if (ckrt_regions_overlap(&first, &later)) {
                return true;
            }
        }
    }
    return false;
}
