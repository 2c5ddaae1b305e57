#include "kernel/kernel.h"

#include <markovia/common.h>

#include <stdlib.h>
#include <strings.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

extern const mkv_kernels mkv_kernels_baseline, mkv_kernels_avx2, mkv_kernels_avx512;

enum { BASELINE, AVX2, AVX512, N_LEVELS };

static int level_allowed() {
    static const char *const names[N_LEVELS] = {"baseline", "avx2", "avx512"};
    const char *cap = getenv("MARKOVIA_ISA");
    if (!cap || !*cap)
        return AVX512;
    for (int level = 0; level < N_LEVELS; level++)
        if (strcasecmp(cap, names[level]) == 0)
            return level;
    return -1;
}

static const mkv_kernels *choose_kernels() {
    int allowed = level_allowed();
#ifdef MKV_HAS_AVX512
    if (allowed >= AVX512 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        return &mkv_kernels_avx512;
#endif
#ifdef MKV_HAS_AVX2
    if (allowed >= AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return &mkv_kernels_avx2;
#endif
    return allowed >= BASELINE ? &mkv_kernels_baseline : nullptr;
}

const mkv_kernels *mkv_require_kernels(mkv_error *error) {
    const mkv_kernels *kernels = choose_kernels();
    if (!kernels)
        mkv_fail(error, MKV_BAD_ARGUMENT, "MARKOVIA_ISA must be baseline, avx2 or avx512");
    return kernels;
}

const char *mkv_instruction_set() {
    const mkv_kernels *kernels = choose_kernels();
    return kernels ? kernels->name : nullptr;
}

/* Elsewhere, as on AArch64, subnormals run at full speed. */
uint64_t mkv_flush_subnormals() {
#ifdef __x86_64__
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON);
    return mode;
#else
    return 0;
#endif
}

void mkv_restore_subnormals(uint64_t mode) {
#ifdef __x86_64__
    _mm_setcsr((unsigned)mode);
#else
    (void)mode;
#endif
}
