@# The epilogue's arithmetic is an op_N() for each map or gate, and the functions that those call.
@takes real, steps
@import "epilogue/functions.tpl"

@macro epilogue_steps()
    namespace math {
    @call math_functions(real.name == "f64" ? "" : "f")
    } // namespace math

    @for step in steps
        DEVICE Real op_${step.number}(\
        @for parameter in step.parameters
            Real ${parameter}${loop.last ? "" : ", "}\
        @end
        ) { return ${step.value}; } // ${step.op}
    @end
@end
