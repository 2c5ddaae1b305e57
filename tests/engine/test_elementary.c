/* The kernels' exp and log against libm's long doubles, and the normal quantile against its erfc. */
#include "base/tails.h"
#include "kernel/kernel.h"
#include "kit.h"

typedef void probe(char function, const double *in, double *out, double *exponent);
probe probe_baseline, probe_avx2, probe_avx512;

static probe *probe_for(const char *set) {
#ifdef MKV_HAS_AVX512
    if (strcmp(set, "avx512") == 0)
        return probe_avx512;
#endif
#ifdef MKV_HAS_AVX2
    if (strcmp(set, "avx2") == 0)
        return probe_avx2;
#endif
    (void)set;
    return probe_baseline;
}

static double argument(char function, mkv_random *random) {
    double reach = pow(2, -20 * pow(mkv_random_uniform(random), 4)), uniform = mkv_random_uniform(random);
    return function == 'l' ? exp(reach * (1400 * uniform - 700))
                           : -reach * uniform * (function == 'e' ? 708 : 11000);
}

static void check_ulps(char function, double limit) {
    for (const char *const *set = instruction_sets(); *set; set++) {
        mkv_random random = {1};
        for (int round = 0; round < 20000; round++) {
            MKV_ALIGNED double in[MKV_LANES], out[MKV_LANES], exponent[MKV_LANES];
            for (size_t i = 0; i < MKV_LANES; i++)
                in[i] = argument(function, &random);
            probe_for (*set)(function, in, out, exponent);
            for (size_t i = 0; i < MKV_LANES; i++) {
                long double truth = function == 'l' ? logl(in[i]) : ldexpl(expl(in[i]), -(int)exponent[i]);
                double ulps = (double)(fabsl(out[i] - truth) / ldexpl(1, ilogbl(truth) - 52));
                if (!(ulps <= limit))
                    fail_msg("%s, at %a, is off by %g ULPs", *set, in[i], ulps);
            }
        }
    }
}

static void exp_is_within_an_ulp_and_a_half(void **) {
    check_ulps('e', 1.5);
    check_ulps('w', 1.5);
}

static void log_is_within_an_ulp_and_a_half(void **) {
    check_ulps('l', 1.5);
}

static void the_ends_of_the_range_give_no_nan(void **) {
    MKV_ALIGNED const double in[MKV_LANES] = {0, -INFINITY, -710, -1e5, -1e16, -1e19, -1e300, -1.7e308};
    MKV_ALIGNED double out[MKV_LANES], exponent[MKV_LANES];
    for (const char *const *set = instruction_sets(); *set; set++) {
        probe_for (*set)('e', in, out, exponent);
        for (size_t i = 0; i < MKV_LANES; i++)
            assert_true(out[i] == (i == 0));
        probe_for (*set)('w', in, out, exponent);
        for (size_t i = 0; i < MKV_LANES - 1; i++)
            assert_near(log(out[i]) + exponent[i] * M_LN2, in[i], 1e-15);
    }
}

static void the_normal_quantile_undoes_erfc(void **) {
    for (int i = -3700; i <= 3700; i++) {
        double z = i / 100.0;
        assert_near(mkv_normal_quantile((mkv_tails){erfc(-z * M_SQRT1_2) / 2, erfc(z * M_SQRT1_2) / 2}), z,
                    2e-15);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_is_within_an_ulp_and_a_half),
        cmocka_unit_test(log_is_within_an_ulp_and_a_half),
        cmocka_unit_test(the_ends_of_the_range_give_no_nan),
        cmocka_unit_test(the_normal_quantile_undoes_erfc),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
