/* float16, held as its bits. Conversions round to nearest even, whatever the rounding mode. */
#ifndef FC_CORE_HALF_H
#define FC_CORE_HALF_H

#include <stdint.h>
#include <string.h>

static inline float fc_half_to_float(uint16_t half) {
    uint32_t magnitude = half & 0x7fffU, bits = (magnitude << 13) + ((127U - 15) << 23);
    if (magnitude >= 0x7c00) bits |= 0xffU << 23;
    float value = (float)(int32_t)magnitude * 0x1p-24F;
    if (magnitude < 0x400) memcpy(&bits, &value, sizeof bits);
    bits |= (half & 0x8000U) << 16;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint16_t fc_half_from_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t sign = bits >> 48 & 0x8000, fraction = bits & ((UINT64_C(1) << 52) - 1);
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
    if (exponent > 15) return (uint16_t)(sign | (exponent == 1024 && fraction ? 0x7e00 : 0x7c00));
    if (exponent < -25) return (uint16_t)sign;
    int dropped = 42 + (exponent < -14 ? -14 - exponent : 0);
    uint64_t significand = fraction | UINT64_C(1) << 52;
    significand += (UINT64_C(1) << (dropped - 1)) - 1 + (significand >> dropped & 1);
    /* The leading 1, and any carry from rounding, add to the exponent. */
    uint64_t scale = exponent < -14 ? 0 : (uint64_t)(exponent + 14) << 10;
    return (uint16_t)(sign | (scale + (significand >> dropped)));
}

#endif
