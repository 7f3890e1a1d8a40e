@# Every kernel has this outline. The plan names the parts, and each part has one job. A
@# definition that the kernel never names is removed afterwards, so none needs a condition around it.
@takes a, b, dialect, k_waves, multiply, numbers, pipeline, reduction, store, tensor_maps, totals
@import "arch/${dialect}.tpl"
@import "common/banner.tpl"
@import "common/numbers.tpl"
@import "common/problem.tpl"
@import "scheduler/grid.tpl"
@import "common/tiling.tpl"
@import "mma/${multiply.part}.tpl"
@import "mainloop/${pipeline.part}.tpl"
@import "epilogue/steps.tpl"
@import "epilogue/totals.tpl"
@import "epilogue/vector.tpl"
@import "epilogue/store/${store.path}.tpl"
@import "reduce/partials.tpl"
@import "reduce/waves.tpl"
@import "reduce/${reduction.part}.tpl"
@import "load/realign.tpl"
@import "load/reorder.tpl"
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

@call epilogue_steps()

@call output_vector()

@call partials()

@call store()

@if len(totals.sums) > 0
    @call totals_functions()

@end
@if k_waves > 1
    @call wave_reduction()

@end
@call reduction()

@call main_loop()

} // namespace

@call kernel_head()
    @call declare_lds()
    @call loop_setup()
    EpilogueStore out(lds);
    @call each_tile("consumer")
    @call store_finish()
}
@if a.reordered

    @call reorder_kernel()
@elif a.realigned or b.realigned

    @call realign_kernel()
@end

@call reduction_kernel()
@call totals_kernels()
@macro consumer_tile()
    @if tensor_maps
        Accumulators acc;
    @else
        @call zeroed_atoms("Accumulators", "acc")
    @end
    @call loop_run()
    @call finish_tile()
    @call loop_again()
@end
