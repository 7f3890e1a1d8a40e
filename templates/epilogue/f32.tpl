@# The functions of f32 rest on the hardware's own approximations, which are good to an ulp or two.
@macro f32_functions()
    @call f32_approximations()
    DEVICE Real exp(Real x) { return exp2(x * 1.442695f); }
    DEVICE Real log(Real x) { return log2(x) * 0.6931472f; }
    // Gives the chance that a normal variate exceeds t >= 0. The polynomial is a minimax fit of its
    // logarithm, which leaves it, and t times it, within 7e-7.
    DEVICE Real normal_tail(Real t) {
        Real sum = t * -0.000502870826f + 0.00730068004f;
        sum = sum * t - 0.0523880646f;
        sum = sum * t - 0.459368199f;
        sum = sum * t - 1.15107012f;
        return exp2(sum * t - 1);
    }
@end
