/* The instruction set and the floating-point mode. */
#include "platform/hosted/cpu.h"

#include <fenv.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

#if FC_HAVE_AVX
#include <cpuid.h>

/* Older compilers have no name for it in __builtin_cpu_supports. */
static bool has_f16c(void) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}
#endif

/* The compiler's checks include whether the operating system saves the wide registers. */
static fc_isa best_isa(void) {
#if FC_HAVE_AVX
    __builtin_cpu_init();
    return fc_isa_for((fc_cpu_features){.avx2 = __builtin_cpu_supports("avx2"),
                                        .fma = __builtin_cpu_supports("fma"),
                                        .f16c = has_f16c(),
                                        .bmi2 = __builtin_cpu_supports("bmi2"),
                                        .avx512f = __builtin_cpu_supports("avx512f"),
                                        .avx512dq = __builtin_cpu_supports("avx512dq"),
                                        .avx512bw = __builtin_cpu_supports("avx512bw"),
                                        .avx512vl = __builtin_cpu_supports("avx512vl")});
#else
    return FC_ISA_BASELINE;
#endif
}

static fc_isa allowed_isa(void) {
    const char *name = getenv("FUSECAST_ISA");
    if (name && strcasecmp(name, "baseline") == 0) return FC_ISA_BASELINE;
    if (name && strcasecmp(name, "avx2") == 0) return FC_ISA_AVX2;
    return FC_ISA_AVX512;
}

fc_isa fc_platform_isa(void) {
    static atomic_int chosen = -1;
    int isa = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (isa < 0) {
        fc_isa best = best_isa(), allowed = allowed_isa();
        isa = (int)(best < allowed ? best : allowed);
        atomic_store_explicit(&chosen, isa, memory_order_relaxed);
    }
    return (fc_isa)isa;
}

#if defined(__x86_64__)

/* The mode is MXCSR without its sticky flags, and above it the control word of the x87, which
 * libm uses for long double and consults for the rounding mode. */
enum { STICKY_FLAGS = 0x3f };

uint64_t fc_platform_float_mode(void) {
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (uint64_t)x87 << 32 | (__builtin_ia32_stmxcsr() & ~(unsigned)STICKY_FLAGS);
}

void fc_platform_set_float_mode(uint64_t mode) {
    if (mode == fc_platform_float_mode()) return;
    uint16_t x87 = (uint16_t)(mode >> 32);
    __asm__ volatile("fldcw %0" : : "m"(x87));
    __builtin_ia32_ldmxcsr((unsigned)mode | (__builtin_ia32_stmxcsr() & STICKY_FLAGS));
}

#elif defined(__aarch64__)

uint64_t fc_platform_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

void fc_platform_set_float_mode(uint64_t mode) {
    if (mode != fc_platform_float_mode()) __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

#else

uint64_t fc_platform_float_mode(void) { return (uint64_t)fegetround(); }

void fc_platform_set_float_mode(uint64_t mode) { fesetround((int)mode); }

#endif
