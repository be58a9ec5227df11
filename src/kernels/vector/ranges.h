/* Numbers that kernels share with their lowering in compiled loops. */
#ifndef FC_KERNELS_VECTOR_RANGES_H
#define FC_KERNELS_VECTOR_RANGES_H

/* Adding this to a small whole number leaves it in the low bits of the sum. */
#define ROUNDER BY_PRECISION(0x1.8p23F, 0x1.8p52)

/* Within the first, e^x is normal. Beyond the second, e^x and 2^x are zero or infinite. Beyond the
 * third, e^-x is lost beside 1. */
#define EXP_IS_NORMAL BY_PRECISION(86, 707)
#define EXP_IS_EXTREME BY_PRECISION(160, 1100)
#define EXP_IS_NEGLIGIBLE BY_PRECISION(20, 40)

/* From here on, in float32. */
#define TANH_IS_ONE 10.0F

/* A number with such a square has no finite cube. */
#define SQUARE_PAST_FLOAT32_CUBES 0x1p88F
#define SQUARE_PAST_FLOAT64_CUBES 0x1p700

#endif
