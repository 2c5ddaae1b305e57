/* Prints one core's peak FLOP/s in doubles: multiply-adds on the widest vectors, with no loads. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
constexpr int WIDTH = 8;
#elif defined(__AVX__)
constexpr int WIDTH = 4;
#else
constexpr int WIDTH = 2;
#endif

constexpr int CHAINS = 12;
constexpr int ROUNDS = 4000000;
constexpr int RUNS = 30;

typedef double vec __attribute__((vector_size(8 * WIDTH)));

/* Being volatile, this keeps the compiler from working the loop out or dropping it. */
static volatile double unknown = 0.5;

static double flops() {
    vec sums[CHAINS], factor = (vec){} + unknown;
    for (int c = 0; c < CHAINS; c++)
        sums[c] = factor + c;
    clock_t began = clock();
    for (int round = 0; round < ROUNDS; round++) {
        _Pragma("GCC unroll 16") for (int c = 0; c < CHAINS; c++) sums[c] = sums[c] * factor + factor;
    }
    for (int c = 0; c < CHAINS; c++)
        for (int lane = 0; lane < WIDTH; lane++)
            unknown = sums[c][lane] / 2;
    return 2.0 * WIDTH * CHAINS * ROUNDS * CLOCKS_PER_SEC / (double)(clock() - began);
}

int main() {
    double best = 0;
    for (int run = 0; run < RUNS; run++)
        best = fmax(best, flops());
    printf("%.4g\n", best);
    return 0;
}
