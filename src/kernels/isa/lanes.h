/* One register of the instruction set being compiled, seen as lanes of any type, for the moves and
 * the reducers. Without SIMD it has one lane of each type. */
#ifndef FC_KERNELS_ISA_LANES_H
#define FC_KERNELS_ISA_LANES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define FC_REGISTER_BYTES 64
#define FC_X86(name) _mm512_##name
#define FC_EACH_WORD(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
typedef __m512i fc_native_register;
#elif defined(__AVX2__)
#include <immintrin.h>
#define FC_REGISTER_BYTES 32
#define FC_X86(name) _mm256_##name
#define FC_EACH_WORD(f) f(0), f(1), f(2), f(3)
typedef __m256i fc_native_register;
#elif defined(__SSE2__)
#include <emmintrin.h>
#define FC_REGISTER_BYTES 16
#define FC_X86(name) _mm_##name
#define FC_EACH_WORD(f) f(0), f(1)
typedef __m128i fc_native_register;
#elif defined(__AARCH64EL__)
#include <arm_neon.h>
#define FC_REGISTER_BYTES 16
#define FC_EACH_WORD(f) f(0), f(1)
#else
#define FC_REGISTER_BYTES 0
#endif

#define FC_HAS_LANES (FC_REGISTER_BYTES > 0)
#define FC_LANES_OF(type)                                                                          \
    type __attribute__((vector_size(FC_HAS_LANES ? FC_REGISTER_BYTES : sizeof(type))))

/* For code that is written once and specialised by the constants that each caller passes. A build
 * that is not for speed keeps the one general copy, which compiles many times faster. */
#if defined(__OPTIMIZE_SIZE__) || !defined(__OPTIMIZE__) || defined(FC_SANITIZED)
#define FC_SPECIALISED static inline
#else
#define FC_SPECIALISED static inline __attribute__((always_inline))
#endif

/* Before a loop that the compiler would otherwise copy out many times for no gain. */
#ifdef __clang__
#define FC_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define FC_ROLLED _Pragma("GCC unroll 1")
#endif

typedef union fc_lanes {
    FC_LANES_OF(uint64_t) u64;
    FC_LANES_OF(uint32_t) u32;
    FC_LANES_OF(uint16_t) u16;
    FC_LANES_OF(uint8_t) u8;
    FC_LANES_OF(int64_t) i64;
    FC_LANES_OF(int32_t) i32;
    FC_LANES_OF(int16_t) i16;
    FC_LANES_OF(int8_t) i8;
    FC_LANES_OF(double) f64;
    FC_LANES_OF(float) f32;
} fc_lanes;

#define FC_LANES_TYPE(member) __typeof__(((fc_lanes *)NULL)->member)
#define FC_LANE_SIZE(member) sizeof(((fc_lanes *)NULL)->member[0])
#define FC_AS(member, value) ((fc_lanes){.member = (FC_LANES_TYPE(member))(value)})

static inline ptrdiff_t fc_fewer(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }

FC_SPECIALISED ptrdiff_t fc_lane_count(ptrdiff_t size) {
    return FC_HAS_LANES ? FC_REGISTER_BYTES / size : 1;
}

/* Lanes of `size` bytes that all hold the low bits of `bits`. */
FC_SPECIALISED fc_lanes fc_splat(uint64_t bits, ptrdiff_t size) {
    fc_lanes zero = {{0}};
    switch (size) {
    case 1: return FC_AS(u8, zero.u8 + (uint8_t)bits);
    case 2: return FC_AS(u16, zero.u16 + (uint16_t)bits);
    case 4: return FC_AS(u32, zero.u32 + (uint32_t)bits);
    default: return FC_AS(u64, zero.u64 + bits);
    }
}

FC_SPECIALISED uint64_t fc_read_item(const char *from, ptrdiff_t size) {
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    switch (size) {
    case 1: return (uint8_t)*from;
    case 2: memcpy(&u16, from, 2); return u16;
    case 4: memcpy(&u32, from, 4); return u32;
    default: memcpy(&u64, from, 8); return u64;
    }
}

/* A whole register of items, or else one item in every lane. Memory need not be aligned. */
FC_SPECIALISED fc_lanes fc_load_lanes(const char *from, ptrdiff_t size, bool whole) {
    if (!FC_HAS_LANES || !whole) return fc_splat(fc_read_item(from, size), size);
    FC_LANES_OF(uint64_t) words;
    memcpy(&words, from, sizeof words);
    return FC_AS(u64, words);
}

/* The whole register, or else its first lane. */
FC_SPECIALISED void fc_store_lanes(char *to, fc_lanes x, ptrdiff_t size, bool whole) {
    FC_LANES_OF(uint64_t) words = x.u64;
    if (FC_HAS_LANES && whole)
        memcpy(to, &words, sizeof words);
    else if (size == 1)
        *to = (char)x.u8[0];
    else if (size == 2)
        memcpy(to, &(uint16_t){x.u16[0]}, 2);
    else if (size == 4)
        memcpy(to, &(uint32_t){x.u32[0]}, 4);
    else
        memcpy(to, &(uint64_t){x.u64[0]}, 8);
}

/* The lanes of `a` where `mask`, a comparison, holds and those of `b` elsewhere. */
#define FC_CHOOSE(mask, a, b) (((mask) & (__typeof__(mask))(a)) | (~(mask) & (__typeof__(mask))(b)))

/* Brings the second `bytes` of the register to the front. What follows them is unspecified. */
FC_SPECIALISED fc_lanes fc_second_part(fc_lanes x, ptrdiff_t bytes) {
#if FC_HAS_LANES
#define PARTNER(word) x.u64[(word) ^ (bytes / 8)]
    if (bytes >= 8) return (fc_lanes){.u64 = {FC_EACH_WORD(PARTNER)}};
#undef PARTNER
#endif
    return FC_AS(u64, x.u64 >> (uint64_t)(8 * bytes));
}

/* The bytes of `x` from `first` up to `end`, and those of `filler` around them. */
FC_SPECIALISED fc_lanes fc_keep_bytes(fc_lanes x, ptrdiff_t first, ptrdiff_t end, fc_lanes filler) {
    static const int64_t window[24] = {[8] = -1, -1, -1, -1, -1, -1, -1, -1};
    fc_lanes from_first = fc_load_lanes((const char *)&window[8] - first, 8, true);
    fc_lanes before_end = fc_load_lanes((const char *)&window[16] - end, 8, true);
    return FC_AS(u64, FC_CHOOSE(from_first.u64 & before_end.u64, x.u64, filler.u64));
}

/* The first byte that is set in the result of a comparison, or the register's size if none is. */
FC_SPECIALISED ptrdiff_t fc_first_set_byte(fc_lanes mask) {
#if FC_REGISTER_BYTES == 64
    uint64_t bits = _mm512_movepi8_mask((fc_native_register)mask.u64);
    return bits ? __builtin_ctzll(bits) : 64;
#elif defined(FC_X86)
    uint32_t bits = (uint32_t)FC_X86(movemask_epi8)((fc_native_register)mask.u64);
    return bits ? __builtin_ctz(bits) : FC_REGISTER_BYTES;
#elif FC_HAS_LANES
    uint64_t nibbles = vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)mask.u16, 4), 0);
    return nibbles ? __builtin_ctzll(nibbles) / 4 : 16;
#else
    return mask.u8[0] ? 0 : (ptrdiff_t)sizeof mask;
#endif
}

#endif
