@# Adds up each token's rows of the second product.
@takes arch, at_once, layer, name, numbers, real, type, vector
@import "layer/head.tpl"
// ${name}, for ${arch}: adds each token's results up, each times its weight, in the order of its slots.
@call routing_head()
@call number_functions(numbers)

using Element = ${type.storage};
using Real = ${real.storage};
constexpr u32 HIDDEN = ${layer.hidden}, VECTOR = ${vector}, ROW_VECTORS = HIDDEN / VECTOR;
constexpr u32 AT_ONCE = ${at_once}; // A thread has the loads of so many slots in flight.
using Elements = Pack<Element, VECTOR>;

DEVICE Real multiply_add(Real a, Real b, Real c) { return${" "}\
@call library_call("fma", real.name == "f64" ? "" : "f", "a, b, c")
; }

DEVICE void add_slots(const Problem &p, i64 token, u32 column, u32 first, Real (&sums)[VECTOR]) {
    int rows[AT_ONCE];
    float weights[AT_ONCE];
    #pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
        const u32 slot = lesser(first + i, SLOTS - 1);
        rows[i] = first + i < SLOTS ? p.places[token * SLOTS + slot] : -1;
        @if layer.shared_experts > 0
            weights[i] = slot < TOP_K       ? p.weights[token * p.ld_weights + slot]
                         : p.shared_weights ? p.shared_weights[token * p.ld_shared_weights + (slot - TOP_K)] : 1;
        @else
            weights[i] = p.weights[token * p.ld_weights + slot];
        @end
    }
    Elements results[AT_ONCE];
    #pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
        results[i].load_if(rows[i] >= 0, (const Element *)p.results + (i64)rows[i] * HIDDEN + column);
    }
    #pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
        const Real weight = rows[i] >= 0 ? weights[i] : 0; // That of an empty slot may be anything.
        #pragma unroll
        for (u32 e = 0; e < VECTOR; ++e) {
            sums[e] = multiply_add(weight, from_${type.name}(results[i].at[e]), sums[e]);
        }
    }
}

@call helper_entry()
    const u64 vectors = p.tokens * ROW_VECTORS;
    for (u64 number = (u64)workgroup_id() * THREADS + thread_id(); number < vectors; number += p.workgroups * THREADS) {
        const i64 token = number / ROW_VECTORS;
        const u32 column = number % ROW_VECTORS * VECTOR;
        Real sums[VECTOR] = {};
        Elements elements;
        if (p.add) {
            const Element *from = (const Element *)p.add + token * p.ld_add + column;
            if ((u64)from % sizeof elements == 0) {
                elements.load(from);
            } else {
                #pragma unroll
                for (u32 e = 0; e < VECTOR; ++e) {
                    elements.at[e] = from[e];
                }
            }
            #pragma unroll
            for (u32 e = 0; e < VECTOR; ++e) {
                sums[e] = from_${type.name}(elements.at[e]);
            }
        }
        #pragma unroll 1
        for (u32 first = 0; first < SLOTS; first += AT_ONCE) {
            add_slots(p, token, column, first, sums);
        }
        #pragma unroll
        for (u32 e = 0; e < VECTOR; ++e) {
            elements.at[e] = to_${type.name}(sums[e]);
        }
        Element *to = (Element *)p.out + token * p.ld_out + column;
        if ((u64)to % sizeof elements == 0) {
            elements.store(to);
        } else {
            #pragma unroll
            for (u32 e = 0; e < VECTOR; ++e) {
                to[e] = elements.at[e];
            }
        }
    }
}
