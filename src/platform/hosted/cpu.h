#ifndef FC_PLATFORM_HOSTED_CPU_H
#define FC_PLATFORM_HOSTED_CPU_H

#include "platform/platform.h"

/* The extensions of x86-64 that the kernels are compiled for, as cmake/library.cmake lists them. */
typedef struct fc_cpu_features {
    bool avx2, fma, f16c, bmi2;
    bool avx512f, avx512dq, avx512bw, avx512vl;
} fc_cpu_features;

/* The widest instruction set whose every instruction a processor with these has. */
static inline fc_isa fc_isa_for(fc_cpu_features has) {
    if (!(has.avx2 && has.fma && has.f16c && has.bmi2)) return FC_ISA_BASELINE;
    return has.avx512f && has.avx512dq && has.avx512bw && has.avx512vl ? FC_ISA_AVX512
                                                                       : FC_ISA_AVX2;
}

#endif
