@# The hardware has nothing for the functions of f64, so they are series.
@macro f64_functions()
    template <int COUNT> DEVICE Real polynomial(Real x, const Real (&highest_first)[COUNT]) {
        Real sum = highest_first[0];
        #pragma unroll
        for (int i = 1; i < COUNT; ++i) {
            sum = fma(sum, x, highest_first[i]);
        }
        return sum;
    }
    DEVICE Real reciprocal(Real x) { return 1 / x; }
    @call library_function("sqrt", "sqrt", "", "Real x", "x")
    @call library_function("rint", "rint", "", "Real x", "x")
    DEVICE Real exact_exp2(int n) { return bit_cast<Real>(u64(u32(n + 1023)) << 52); }
    // The fraction goes through Taylor's series. The whole part takes two factors, so that the product
    // can overflow or vanish.
    DEVICE Real exp2(Real x) {
        const Real limited = fmin(fmax(x, -1100.0), 1100.0);
        const Real whole = rint(limited);
        const Real near = polynomial(limited - whole, {
            2.5678435993488206e-11, 4.4455382718708116e-10, 7.054911620801123e-09,
            1.01780860092397e-07, 1.321548679014431e-06, 1.5252733804059841e-05,
            0.0001540353039338161, 0.0013333558146428443, 0.009618129107628477,
            0.05550410866482158, 0.24022650695910072, 0.6931471805599453, 1.0});
        const int n = int(whole);
        return x != x ? x : near * exact_exp2(n >> 1) * exact_exp2(n - (n >> 1));
    }
    // The second factor gives back what rounding took from the exponent.
    DEVICE Real exp(Real x) {
        const Real power = x * 1.4426950408889634;
        const Real lost = fma(x, 1.4426950408889634, -power) + x * 2.0355273740931033e-17;
        return exp2(power) * (abs(x) < 1000 ? 1 + lost * 0.6931471805599453 : 1);
    }
    // x = 2^n * m with m near 1, and log m = 2 atanh((m - 1) / (m + 1)).
    DEVICE Real log(Real x) {
        const bool tiny = x < 1e-300;
        const u64 bits = bit_cast<u64>(tiny ? x * 18446744073709551616.0 : x);
        const int n = int(u32(bits >> 32) - 0x3fe6a09eu) >> 20;
        const Real m = bit_cast<Real>(bits - (u64(u32(n) << 20) << 32)), s = (m - 1) / (m + 1);
        const Real series = polynomial(s * s, {2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11,
                                               2. / 9, 2. / 7, 2. / 5, 2. / 3, 2.});
        const Real usual = (n - (tiny ? 64 : 0)) * 0.6931471805599453 + s * series;
        const Real none = bit_cast<Real>(u64(x == 0 ? 0xfff0 : 0x7ff8) << 48); // -inf or NaN
        return x > 1.7976931348623157e308 ? x : x > 0 ? usual : none;
    }
    // Gives the chance that a normal variate exceeds t >= 0. The polynomial is a Chebyshev fit of it
    // over u exp(-t^2 / 2), for t up to 9.
    DEVICE Real normal_tail(Real t) {
        const Real u = reciprocal(1 + t * 0.25);
        return exp2(t * t * -0.7213475204444817) * u * polynomial(2 * u - 1, {
            -1.9507246360482257e-08, 1.3150575873156484e-07, -2.805003903437645e-07,
            -1.699356413325378e-07, 1.4965688527128425e-06, 1.7542211294558142e-07,
            -8.788546922794012e-06, -4.757692719458332e-07, 5.777377267221737e-05,
            3.33359389548493e-05, -0.00040770459893357184, -0.0008699230855082555,
            0.0018850472405285844, 0.015099143722629037, 0.04663046448994102,
            0.09678435018555373, 0.15197416049297288, 0.18882128260393788});
    }
@end
