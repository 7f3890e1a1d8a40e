@# The functions of gen/config/expression_functions.c, in its order. None branches in f32, and each
@# passes NaN on. F is the suffix of a literal or a builtin.
@import "epilogue/f32.tpl"
@import "epilogue/f64.tpl"

@macro math_functions(uses, f64, cuda)
    @if uses.infinity
        DEVICE Real infinity() { return bit_cast<Real>(${f64 ? "u64(0x7ff) << 52" : "u32(0xff) << 23"}); }
    @end
    @call plain_functions(uses, f64, cuda, cuda ? "::" : "__builtin_", f64 ? "" : "f")
    @if f64
        @call f64_functions(uses, cuda ? "::" : "__builtin_")
    @else
        @call f32_functions(uses, cuda)
    @end
    @call activations(uses, f64, cuda ? "::" : "__builtin_", f64 ? "" : "f")
@end

@macro extreme(name, order, f64, cuda)
    @if cuda and not f64
        DEVICE Real ${name}(Real a, Real b) {
            asm("${name}.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
            return a;
        }
    @else
        DEVICE Real ${name}(Real a, Real b) { return ((a ${order} b) | (b != b)) ? b : a; }
    @end
@end

@macro plain_functions(uses, f64, cuda, builtin, F)
    @if uses.abs
        DEVICE Real abs(Real x) { return ${builtin}fabs${F}(x); }
    @end
    @if uses.min
        @call extreme("min", ">", f64, cuda)
    @end
    @if uses.max
        @call extreme("max", "<", f64, cuda)
    @end
    @if uses.clamp
        DEVICE Real clamp(Real x, Real low, Real high) { return min(max(x, low), high); }
    @end
    @if uses.relu
        DEVICE Real relu(Real x) { return max(x, 0); }
    @end
    @if uses.descale
        // x / scale, with one true division for all the elements that share a scale.
        DEVICE Real descale(Real x, Real scale) {
            const Real lift = ${builtin}fabs${F}(scale) < 1e-20${F} ? u64(1) << 63 : 1; // or 1 / scale overflows
            x *= lift;
            scale *= lift;
            const Real inverse = 1 / scale, rough = x * inverse;
            const Real fine = ${builtin}fma${F}(${builtin}fma${F}(-rough, scale, x), inverse, rough);
            return fine == fine ? fine : rough;
        }
    @end
@end

@macro activations(uses, f64, builtin, F)
    @if uses.sigmoid
        DEVICE Real sigmoid(Real x) { return reciprocal(1 + exp2(x * -1.4426950408889634${F})); }
    @end
    @if uses.tanh
        // Near 0 the difference would lose all of its digits.
        DEVICE Real tanh(Real x) {
            const Real far = 1 - 2 * reciprocal(1 + exp2(x * 2.8853900817779268${F}));
            return ${builtin}fabs${F}(x) < ${f64 ? "1e-5" : "0.0078125f"} ? x : far;
        }
    @end
    @if uses.erf
        DEVICE Real erf(Real x) {
            const Real size = 1 - 2 * normal_tail(${builtin}fabs${F}(x) * 1.4142135623730951${F});
            return ${builtin}copysign${F}(size, x);
        }
    @end
    @if uses.silu
        // The limit keeps -inf from meeting 0.
        DEVICE Real silu(Real x) { return ${builtin}fmax${F}(x, -1000.0${F}) * sigmoid(x); }
    @end
    @if uses.gelu
        DEVICE Real gelu(Real x) {
            const Real t = ${builtin}fmin${F}(${builtin}fabs${F}(x), 40.0${F}); // where the tail is 0
            return ${builtin}fma${F}(-t, normal_tail(t), max(x, 0));
        }
    @end
    @if uses.gelu_tanh
        // (1 + tanh(u)) / 2 is the sigmoid of 2u.
        DEVICE Real gelu_tanh(Real x) {
            const Real power = x * (x * x * -0.1029432395800235${F} - 2.302208198144325${F});
            return ${builtin}fmax${F}(x, -1000.0${F}) * reciprocal(1 + exp2(power));
        }
    @end
@end
