@# The sorter and the combiner start with this.
@takes layer
@import "helpers/head.tpl"

@macro routing_head()
    @call helper_start()

    // Each token has SLOTS slots: one for each of its TOP_K experts, and then one for each shared expert.
    // The products have a row for each slot that has an expert, sorted by expert.
    constexpr u32 EXPERTS = ${layer.experts}, SHARED = ${layer.shared_experts}, TOP_K = ${layer.top_k}, SLOTS = TOP_K + SHARED;

    // The runtime fills this in.
    struct Problem {
        const int *ids;
        const i64 *ids64;
        const int *expert_map;
        int *rows;    // Each expert has so many, and after those comes their sum.
        int *a_index; // Each row has its token here,
        int *places;  // and each slot its row, or -1.
        int *counts;  // Each workgroup of the sorter has so many slots of each expert.
        const float *weights, *shared_weights;
        const void *results, *add;
        void *out;
        i64 ld_ids, ld_weights, ld_shared_weights, ld_add, ld_out;
        i64 tokens, global_experts, workgroups, pass;
    };
@end
