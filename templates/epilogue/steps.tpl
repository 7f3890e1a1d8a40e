@# The arithmetic of the epilogue: step_N() for each map or gate, and the functions that they call.
@import "epilogue/functions.tpl"

@macro epilogue_steps()
    @if steps.uses.any
        namespace math {
        @call math_functions(steps.uses, real.name == "f64", dialect == "cuda")
        } // namespace math

    @end
    @for step in steps.all
        DEVICE Real step_${step.number}(\
        @for parameter in step.parameters
            Real ${parameter}${loop.last ? "" : ", "}\
        @end
        ) { return ${step.value}; } // ${step.op}
    @end
@end
