@# The outline of every kernel. The plan names the parts, and each part has one job.
@import "dialect/${dialect}.tpl"
@import "parts/banner.tpl"
@import "parts/numbers.tpl"
@import "parts/problem.tpl"
@import "parts/grid.tpl"
@import "parts/tiling.tpl"
@import "multiply/${multiply.part}.tpl"
@import "loop/${pipeline.part}.tpl"
@import "epilogue/steps.tpl"
@import "store/run.tpl"
@import "store/${store.exit}.tpl"
@import "store/sharing.tpl"
@import "store/meeting.tpl"
@import "input/realign.tpl"
@import "helpers/zero.tpl"
@call banner()

@call dialect_macros()

namespace {

@call dialect_basics()

@call packs()
@call number_functions(numbers)

@call problem_struct()

@call tiling()

@call grid()

@call loop_memory()

@call multiply()

@call main_loop()

@call epilogue_steps()
@call run_struct()

@call store()
@if grid.in_cluster

    @call meeting()
@elif grid.shares

    @call sharing()
@end

} // namespace

@call kernel_head()
    @call declare_lds()
    @call loop_setup()
    Exit exit(lds);
    @call each_tile("consumer")
    @call exit_finish()
}
@if a.realigned or b.realigned

    @call realign_kernel()
@end
@if grid.separate

    @call sum_kernel()
@elif grid.shares and not grid.in_cluster

    @call zero_kernel()
@end
@macro consumer_tile()
    Accumulators acc${tensor_maps ? "" : " = {}"};
    @call loop_run()
    @if grid.shares
        if (join(acc, ${grid.in_cluster ? "tile, ring, lds" : "p, tile"})) {
            store_tile(exit, acc, p, tile);
        }
    @else
        store_tile(exit, acc, p, tile);
    @end
    @call loop_again()
@end
