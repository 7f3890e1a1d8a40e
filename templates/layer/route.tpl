@# Chooses each token's experts. One kernel serves every layer.
@takes arch, most_experts, name, numbers
@import "helpers/head.tpl"
@import "epilogue/functions.tpl"
// ${name}, for ${arch}: scores a token's experts, and takes the best. A wave has one token at a time.
@call helper_start()
@call number_functions(numbers)

using Real = float;
namespace math {
@call math_functions("f")
} // namespace math

// The runtime fills this in.
struct Problem {
    const float *logits;
    const u16 *logits_bf16, *logits_f16;
    const float *bias;
    int *ids;
    i64 *ids64;
    float *weights;
    i64 ld_logits, ld_ids, ld_weights, tokens;
    u32 experts, top_k, groups, top_groups, softmax, renormalize, workgroups;
    float scale;
};

constexpr u32 WAVES = THREADS / LANES, MOST_EXPERTS = ${most_experts};

template <class Join> DEVICE float over_lanes(float value, Join join) {
    #pragma unroll
    for (u32 apart = 1; apart < LANES; apart *= 2) {
        value = join(value, bit_cast<float>(shuffle(bit_cast<u32>(value), lane_id() ^ apart)));
    }
    return value;
}
DEVICE float sum_of_lanes(float value) { return over_lanes(value, [](float a, float b) INLINE { return a + b; }); }

struct Token {
    const Problem &p;
    i64 number;
    float peak, sum; // These are softmax's.

    DEVICE float logit(u32 expert) const {
        const i64 at = number * p.ld_logits + expert;
        return p.logits ? p.logits[at] : p.logits_bf16 ? from_bf16(p.logits_bf16[at]) : from_f16(p.logits_f16[at]);
    }
    DEVICE float score(float x) const { return p.softmax ? math::exp(x - peak) / sum : math::sigmoid(x); }
};

// Leaves what the experts are ranked by in `merits`. With no bias that is the logit, since scores may round to the same.
DEVICE void find_merits(Token &token, float *merits) {
    const Problem &p = token.p;
    float peak = -math::infinity(), sum = 0;
    for (u32 expert = lane_id(); expert < p.experts; expert += LANES) {
        const float logit = merits[expert] = token.logit(expert);
        peak = math::fmax(peak, logit);
    }
    if (p.softmax) {
        token.peak = over_lanes(peak, [](float a, float b) INLINE { return math::fmax(a, b); });
        for (u32 expert = lane_id(); expert < p.experts; expert += LANES) {
            sum += math::exp(merits[expert] - token.peak);
        }
        token.sum = sum_of_lanes(sum);
    }
    for (u32 expert = lane_id(); p.bias && expert < p.experts; expert += LANES) {
        merits[expert] = token.score(merits[expert]) + p.bias[expert];
    }
    wave_barrier();
}

// Ranks order as merits do, with NaN above all, and among equals the lower number first. None is 0.
DEVICE u64 rank_of(float merit, u32 number) {
    const u32 bits = merit == 0 ? 0 : bit_cast<u32>(merit);
    return (u64)(merit != merit ? ~0u : bits >> 31 ? ~bits : bits | 1u << 31) << 32 | ~number;
}

// Gives a bit for each group that the token may take from. A lane judges one group.
DEVICE u32 best_groups(const Problem &p, const float *merits, u32 size) {
    if (p.top_groups == p.groups) {
        return ~0u;
    }
    const u32 group = lesser(lane_id(), p.groups - 1);
    float best = -math::infinity(), second = best;
    for (u32 i = 0; i < size; ++i) {
        const float merit = merits[group * size + (i + group) % size]; // The lanes read from different banks.
        second = math::max(second, math::min(best, merit));
        best = math::max(best, merit);
    }
    const float own = p.bias && size > 1 ? best + second : best;
    u32 better = 0;
    for (u32 other = 0; other < p.groups; ++other) {
        better += rank_of(bit_cast<float>(shuffle(bit_cast<u32>(own), other)), other) > rank_of(own, group);
    }
    return lane_mask(lane_id() < p.groups && better < p.top_groups);
}

// Gives each of the first top_k lanes its expert.
DEVICE u32 best_experts(const Problem &p, const float *merits) {
    const u32 size = p.experts / p.groups, groups = best_groups(p, merits, size);
    u64 last = ~u64(0);
    u32 chosen = 0;
    for (u32 place = 0; place < p.top_k; ++place) {
        u64 best = 0;
        for (u32 expert = lane_id(); expert < p.experts; expert += LANES) {
            const u64 rank = rank_of(merits[expert], expert);
            best = groups >> expert / size & 1 && (place == 0 || rank < last) && rank > best ? rank : best;
        }
        #pragma unroll
        for (u32 apart = 1; apart < LANES; apart *= 2) {
            const u64 other = (u64)shuffle(best >> 32, lane_id() ^ apart) << 32 | shuffle(best, lane_id() ^ apart);
            best = other > best ? other : best;
        }
        last = best;
        chosen = lane_id() == place ? ~(u32)best : chosen;
    }
    return chosen;
}

@call helper_entry()
    @call declare_lds()
    float *merits = (float *)lds + wave_id() * MOST_EXPERTS;
    for (i64 number = workgroup_id() * WAVES + wave_id(); number < p.tokens; number += p.workgroups * WAVES) {
        Token token = {p, number, 0, 1};
        find_merits(token, merits);
        const u32 expert = best_experts(p, merits);
        wave_barrier();
        const float score = lane_id() < p.top_k ? token.score(token.logit(expert)) : 0, sum = sum_of_lanes(score);
        if (lane_id() < p.top_k) {
            p.weights[number * p.ld_weights + lane_id()] = (p.renormalize && sum != 0 ? score / sum : score) * p.scale;
            if (p.ids) {
                p.ids[number * p.ld_ids + lane_id()] = expert;
            } else {
                p.ids64[number * p.ld_ids + lane_id()] = expert;
            }
        }
    }
}
