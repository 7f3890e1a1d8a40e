@# Functions of f32, on the hardware's own approximations. Those are good to an ulp or two.
@macro hardware_function(name, cuda, ptx, builtin)
    @if cuda
        DEVICE Real ${name}(Real x) {
            asm("${ptx}.f32 %0, %0;" : "+f"(x));
            return x;
        }
    @else
        DEVICE Real ${name}(Real x) { return ${builtin}(x); }
    @end
@end

@macro exp2_function(cuda)
    @if cuda
        @call hardware_function("exp2", cuda, "ex2.approx.ftz", "")
    @else
        #if __has_builtin(__builtin_amdgcn_exp2f)
        @call hardware_function("exp2", cuda, "", "__builtin_amdgcn_exp2f")
        #else // before clang 17, this is the bare instruction
        @call hardware_function("exp2", cuda, "", "__builtin_exp2f")
        #endif
    @end
@end

@macro f32_functions(uses, cuda)
    @if uses.reciprocal and (uses.sigmoid or uses.tanh or uses.gelu_tanh)
        @call hardware_function("reciprocal", cuda, "rcp.approx.ftz", "__builtin_amdgcn_rcpf")
    @end
    @if uses.sqrt
        @call hardware_function("sqrt", cuda, "sqrt.approx", "__builtin_sqrtf")
    @end
    @if uses.exp2
        @call exp2_function(cuda)
    @end
    @if uses.exp
        DEVICE Real exp(Real x) { return exp2(x * 1.442695f); }
    @end
    @if uses.log
        @call hardware_function("log2", cuda, "lg2.approx", "__builtin_log2f")
        DEVICE Real log(Real x) { return log2(x) * 0.6931472f; }
    @end
    @if uses.normal_tail
        // The chance that a normal variate exceeds t >= 0. The polynomial is a minimax fit of its
        // logarithm, which leaves it, and t times it, within 7e-7.
        DEVICE Real normal_tail(Real t) {
            Real sum = t * -0.000502870826f + 0.00730068004f;
            sum = sum * t - 0.0523880646f;
            sum = sum * t - 0.459368199f;
            sum = sum * t - 1.15107012f;
            return exp2(sum * t - 1);
        }
    @end
@end
