@# These are the functions of gen/config/expression_functions.c. None branches in f32, and each
@# passes NaN on. F is the suffix of a literal: "f", or nothing for f64.
@import "epilogue/f32.tpl"
@import "epilogue/f64.tpl"

@macro library_function(name, function, F, parameters, arguments)
    DEVICE Real ${name}(${parameters}) { return${" "}\
    @call library_call(function, F, arguments)
    ; }
@end

@macro extreme_by_comparison(name, order)
    DEVICE Real ${name}(Real a, Real b) { return ((a ${order} b) | (b != b)) ? b : a; }
@end

@macro math_functions(F)
    DEVICE Real infinity() { return bit_cast<Real>(${F == "" ? "u64(0x7ff) << 52" : "u32(0xff) << 23"}); }
    @call library_function("abs", "fabs", F, "Real x", "x")
    @call library_function("copysign", "copysign", F, "Real x, Real sign", "x, sign")
    @call library_function("fma", "fma", F, "Real a, Real b, Real c", "a, b, c")
    @call library_function("fmin", "fmin", F, "Real a, Real b", "a, b")
    @call library_function("fmax", "fmax", F, "Real a, Real b", "a, b")
    @call extreme("min", ">", F)
    @call extreme("max", "<", F)
    @if F == ""
        @call f64_functions()
    @else
        @call f32_functions()
    @end
    DEVICE Real clamp(Real x, Real low, Real high) { return min(max(x, low), high); }
    DEVICE Real relu(Real x) { return max(x, 0); }
    // Gives x / scale, with one true division for all the elements that share a scale.
    DEVICE Real descale(Real x, Real scale) {
        const Real lift = abs(scale) < 1e-20${F} ? u64(1) << 63 : 1; // Otherwise 1 / scale overflows.
        x *= lift;
        scale *= lift;
        const Real inverse = 1 / scale, rough = x * inverse;
        const Real fine = fma(fma(-rough, scale, x), inverse, rough);
        return fine == fine ? fine : rough;
    }
    DEVICE Real sigmoid(Real x) { return reciprocal(1 + exp2(x * -1.4426950408889634${F})); }
    // Near 0 the difference would lose all of its digits.
    DEVICE Real tanh(Real x) {
        const Real far = 1 - 2 * reciprocal(1 + exp2(x * 2.8853900817779268${F}));
        return abs(x) < ${F == "" ? "1e-5" : "0.0078125f"} ? x : far;
    }
    DEVICE Real erf(Real x) {
        const Real size = 1 - 2 * normal_tail(abs(x) * 1.4142135623730951${F});
        return copysign(size, x);
    }
    // The limit keeps -inf from meeting 0.
    DEVICE Real silu(Real x) { return fmax(x, -1000.0${F}) * sigmoid(x); }
    DEVICE Real gelu(Real x) {
        const Real t = fmin(abs(x), 40.0${F}); // From there on the tail is 0.
        return fma(-t, normal_tail(t), max(x, 0));
    }
    // (1 + tanh(u)) / 2 is the sigmoid of 2u.
    DEVICE Real gelu_tanh(Real x) {
        const Real power = x * (x * x * -0.1029432395800235${F} - 2.302208198144325${F});
        return fmax(x, -1000.0${F}) * reciprocal(1 + exp2(power));
    }
@end
