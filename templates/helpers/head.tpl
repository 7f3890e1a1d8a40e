@# What every helper kernel starts with.
@import "dialect/${dialect}.tpl"
@import "parts/numbers.tpl"

@macro helper_head()
    @call dialect_macros()

    namespace {

    @call dialect_basics()

    @call packs()

    // Element (row, k) of a batch is number batch * stride + row * row_step + k * k_step.
    struct View {
        void *data;
        i64 row_step, k_step, stride;
    };

    // ckrt calls this ckrt_chore. The partner is what is made beside: positions, or scales.
    struct Problem {
        View source, made, partner;
        void *pruned;
        u64 *fault;
        i64 rows, k, batch;
        i64 workgroups;
    };

    constexpr u32 THREADS = ${threads};

    DEVICE i64 place(const View &view, i64 batch, i64 row, i64 k) {
        return batch * view.stride + row * view.row_step + k * view.k_step;
    }
@end

@macro helper_entry()
    } // namespace

    @call plain_head(name, threads)
@end
