@# A stable counting sort. Any other order could move a row to a tile that is split otherwise, and so change its bits.
@takes arch, bucket_bits, name
@import "layer/head.tpl"
// ${name}, for ${arch}: sorts the tokens' slots by expert, and keeps their order within each.
// Each wave takes one stretch of the slots. With several workgroups, pass 0 counts and pass 1 places.
@call routing_head()

// The slots with no expert go to one more bucket, and so to the last rows.
constexpr u32 NOWHERE = EXPERTS + SHARED, BUCKETS = NOWHERE + 1, BUCKET_BITS = ${bucket_bits};
constexpr u32 WAVES = THREADS / LANES;
constexpr u32 AT_ONCE = 4; // A lane has the loads of so many slots in flight.

struct Stretch {
    u32 first, end;
};

DEVICE void find_buckets(const Problem &p, u32 first, u32 end, u32 (&buckets)[AT_ONCE]) {
    i64 ids[AT_ONCE];
    #pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
        const u32 slot = lesser(first + i * LANES + lane_id(), end - 1);
        const i64 at = slot / SLOTS * p.ld_ids + lesser(slot % SLOTS, TOP_K - 1);
        ids[i] = p.ids ? p.ids[at] : p.ids64[at];
    }
    #pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
        const bool known = (u64)ids[i] < (u64)p.global_experts;
        const u32 slot = first + i * LANES + lane_id(), id = known ? ids[i] : 0;
        const u32 expert = p.expert_map ? p.expert_map[id] : id;
        buckets[i] = slot >= end              ? NOWHERE
                     : slot % SLOTS >= TOP_K  ? EXPERTS + slot % SLOTS - TOP_K
                     : known && expert < EXPERTS ? expert : NOWHERE;
    }
}

// Counts the stretch's slots into `counters`, in order, and visits each with its counter's value before it.
template <class Visit> DEVICE void count_slots(const Problem &p, Stretch own, u32 *counters, Visit visit) {
    #pragma unroll 1
    for (u32 first = own.first; first < own.end; first += AT_ONCE * LANES) {
        u32 buckets[AT_ONCE];
        find_buckets(p, first, own.end, buckets);
        #pragma unroll
        for (u32 i = 0; i < AT_ONCE; ++i) {
            if (first + i * LANES >= own.end) {
                break;
            }
            const u32 bucket = buckets[i], slot = first + i * LANES + lane_id();
            LaneMask alike = lane_mask(slot < own.end);
            #pragma unroll
            for (u32 bit = 0; bit < BUCKET_BITS; ++bit) {
                const LaneMask ones = lane_mask(bucket >> bit & 1);
                alike &= bucket >> bit & 1 ? ones : ~ones;
            }
            const u32 number = counters[bucket] + count_bits(alike & ((LaneMask(1) << lane_id()) - 1));
            wave_barrier();
            if (alike >> lane_id() == 1) {
                counters[bucket] = number + 1;
            }
            wave_barrier();
            if (slot < own.end) {
                visit(slot, bucket, number);
            }
        }
    }
}

DEVICE u32 sum_of_waves(const u32 *words, u32 apart, u32 waves) {
    u32 sum = 0;
    #pragma unroll
    for (u32 wave = 0; wave < WAVES; ++wave) {
        sum += wave < waves ? words[wave * apart] : 0;
    }
    return sum;
}

// Turns each wave's count for each bucket into the row of its first slot there.
DEVICE void find_first_rows(const Problem &p, u32 *counters, u32 *wave_rows) {
    u32 rows_before = 0;
    #pragma unroll 1
    for (u32 first = 0; first < BUCKETS; first += THREADS) {
        const bool inside = first + thread_id() < BUCKETS;
        const u32 bucket = first + thread_id();
        u32 rows = 0, row = 0;
        if (inside && p.workgroups == 1) {
            rows = sum_of_waves(counters + bucket, BUCKETS, WAVES);
        } else if (inside) {
            #pragma unroll 8
            for (u32 other = 0; other < (u32)p.workgroups; ++other) {
                const u32 count = p.counts[other * BUCKETS + bucket];
                rows += count;
                row += other < workgroup_id() ? count : 0;
            }
        }
        const u32 end_in_wave = running_sum(rows);
        if (lane_id() == LANES - 1) {
            wave_rows[wave_id()] = end_in_wave;
        }
        barrier();
        row += rows_before + sum_of_waves(wave_rows, 1, wave_id()) + end_in_wave - rows;
        rows_before += sum_of_waves(wave_rows, 1, WAVES);
        if (inside && workgroup_id() == 0) {
            p.rows[bucket] = bucket == NOWHERE ? row : rows;
        }
        #pragma unroll
        for (u32 wave = 0; inside && wave < WAVES; ++wave) {
            const u32 count = counters[wave * BUCKETS + bucket];
            counters[wave * BUCKETS + bucket] = row;
            row += count;
        }
        barrier();
    }
}

@call helper_entry()
    @call declare_lds()
    u32 *counters = (u32 *)lds, *own_counters = counters + wave_id() * BUCKETS;
    for (u32 bucket = lane_id(); bucket < BUCKETS; bucket += LANES) {
        own_counters[bucket] = 0;
    }
    wave_barrier();
    const u32 slots = p.tokens * SLOTS, length = (slots - 1) / ((u32)p.workgroups * THREADS) * LANES + LANES;
    const u32 first = (workgroup_id() * WAVES + wave_id()) * length;
    const Stretch own = {first, lesser(first + length, slots)};
    count_slots(p, own, own_counters, [](u32, u32, u32) INLINE {});
    barrier();
    if (p.pass == 0) {
        for (u32 bucket = thread_id(); bucket < BUCKETS; bucket += THREADS) {
            p.counts[workgroup_id() * BUCKETS + bucket] = sum_of_waves(counters + bucket, BUCKETS, WAVES);
        }
        return;
    }
    find_first_rows(p, counters, counters + WAVES * BUCKETS);
    count_slots(p, own, own_counters, [&](u32 slot, u32 bucket, u32 row) INLINE {
        p.a_index[row] = bucket == NOWHERE ? -1 : (int)(slot / SLOTS);
        p.places[slot] = bucket == NOWHERE ? -1 : (int)row;
    });
}
