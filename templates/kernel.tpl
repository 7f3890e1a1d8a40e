@# The outline of every kernel. The plan names the parts, and each part has one job.
@import "dialect/${dialect}.tpl"
@import "parts/banner.tpl"
@import "parts/problem.tpl"
@import "parts/grid.tpl"
@import "parts/tiling.tpl"
@import "parts/${multiply.part}.tpl"
@import "parts/${store.part}.tpl"
@import "loop/${pipeline.part}.tpl"
@call banner()

@call dialect_macros()

namespace {

@call dialect_basics()

@call problem_struct()

@call tiling()

@call grid()

@call loop_memory()

@call multiply()

@call main_loop()

@call store()

} // namespace

@call kernel_head()
    @call declare_lds()
    @call loop_setup()
    @if grid.persistent
        for (u32 work = first_work(); work < work_count(p); work += work_stride(p)) {
            @call one_tile()
        }
    @else
        const u32 work = first_work();
        @call one_tile()
    @end
    @call store_finish()
}
@macro one_tile()
    const Tile tile = tile_at(p, work);
    Accumulators acc = {};
    @call loop_run()
    @call store_run()
@end
