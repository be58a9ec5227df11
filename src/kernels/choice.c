/* Chooses among the instruction sets. This file is built without their flags. */
#include "kernels/kernels.h"
#include "platform/platform.h"

extern const fc_kernel_set fc_kernel_set_baseline, fc_kernel_set_avx2, fc_kernel_set_avx512;

const fc_kernel_set *fc_kernels(void) {
#if FC_HAVE_AVX
    fc_isa isa = fc_platform_isa();
    if (isa == FC_ISA_AVX512) return &fc_kernel_set_avx512;
    if (isa == FC_ISA_AVX2) return &fc_kernel_set_avx2;
#endif
    return &fc_kernel_set_baseline;
}

const char *fc_instruction_set(void) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    return names[fc_platform_isa()];
}

const char *fc_math_library(void) { return fc_kernels()->math_library; }
