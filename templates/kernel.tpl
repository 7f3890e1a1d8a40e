@# The outline of every kernel. The plan names the parts, and each part has one job.
@import "arch/${dialect}.tpl"
@import "common/banner.tpl"
@import "common/numbers.tpl"
@import "common/problem.tpl"
@import "scheduler/grid.tpl"
@import "common/tiling.tpl"
@import "mma/${multiply.part}.tpl"
@import "mainloop/${pipeline.part}.tpl"
@import "epilogue/steps.tpl"
@import "epilogue/run.tpl"
@import "epilogue/store/${store.path}.tpl"
@import "reduce/workspace.tpl"
@import "reduce/cluster.tpl"
@import "load/realign.tpl"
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

    @call cluster_reduction()
@elif grid.shares

    @call split()
@end

} // namespace

@call kernel_head()
    @call declare_lds()
    @call loop_setup()
    EpilogueStore out(lds);
    @call each_tile("consumer")
    @call store_finish()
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
        if (join(acc, ${grid.in_cluster ? "tile, pipe, lds" : "p, tile"})) {
            store_tile(out, acc, p, tile);
        }
    @else
        store_tile(out, acc, p, tile);
    @end
    @call loop_again()
@end
