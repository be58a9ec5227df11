#include "expr/integer.h"

#include <math.h>
#include <string.h>

static uint32_t limb(const fc_integer *x, int index) {
    return index >= 0 && index < x->count ? x->limbs[index] : 0;
}

static bool bit(const fc_integer *x, int index) { return limb(x, index / 32) >> index % 32 & 1; }

/* The 32 bits of the magnitude from bit `first` up, which may be negative. */
static uint32_t bits_from(const fc_integer *x, int first) {
    int shift = first & 31, index = (first - shift) / 32;
    return (uint32_t)((limb(x, index) | (uint64_t)limb(x, index + 1) << 32) >> shift);
}

static bool any_bit_below(const fc_integer *x, int index) {
    for (int i = 0; i < index / 32 && i < x->count; i++)
        if (x->limbs[i]) return true;
    return (limb(x, index / 32) & ((1U << index % 32) - 1)) != 0;
}

/* Completes a result whose first `count` limbs are written. False if `carry` has no room. */
static bool finish(fc_integer *x, int count, uint32_t carry, bool negative) {
    if (carry && count == FC_INTEGER_LIMBS) return false;
    if (carry) x->limbs[count++] = carry;
    while (count && !x->limbs[count - 1]) count--;
    x->count = (uint16_t)count;
    x->negative = negative && count;
    return true;
}

static int longer(const fc_integer *a, const fc_integer *b) {
    return a->count > b->count ? a->count : b->count;
}

int fc_integer_bit_length(const fc_integer *x) {
    return x->count ? 32 * x->count - __builtin_clz(x->limbs[x->count - 1]) : 0;
}

static int compare_magnitudes(const fc_integer *a, const fc_integer *b) {
    for (int i = longer(a, b) - 1; i >= 0; i--)
        if (limb(a, i) != limb(b, i)) return limb(a, i) < limb(b, i) ? -1 : 1;
    return 0;
}

int fc_integer_compare(const fc_integer *a, const fc_integer *b) {
    if (a->negative != b->negative) return a->negative ? -1 : 1;
    return a->negative ? compare_magnitudes(b, a) : compare_magnitudes(a, b);
}

/* |a| + |b|, or |a| - |b| where that is not below zero, under the sign `negative`. */
static bool combine(const fc_integer *a, const fc_integer *b, bool subtract, bool negative,
                    fc_integer *result) {
    int count = longer(a, b);
    uint32_t flip = subtract ? UINT32_MAX : 0;
    uint64_t carry = subtract;
    for (int i = 0; i < count; i++, carry >>= 32) {
        carry += (uint64_t)limb(a, i) + (limb(b, i) ^ flip);
        result->limbs[i] = (uint32_t)carry;
    }
    return finish(result, count, subtract ? 0 : (uint32_t)carry, negative);
}

static bool add_signed(const fc_integer *a, const fc_integer *b, bool b_negative, fc_integer *sum) {
    bool subtract = a->negative != b_negative;
    if (compare_magnitudes(a, b) < 0) return combine(b, a, subtract, b_negative, sum);
    return combine(a, b, subtract, a->negative, sum);
}

bool fc_integer_add(const fc_integer *a, const fc_integer *b, fc_integer *sum) {
    return add_signed(a, b, b->negative, sum);
}

bool fc_integer_subtract(const fc_integer *a, const fc_integer *b, fc_integer *difference) {
    return add_signed(a, b, !b->negative, difference);
}

static void decrement(fc_integer *x) {
    fc_integer one;
    fc_integer_set(&one, false, 1);
    fc_integer_subtract(x, &one, x);
}

bool fc_integer_multiply(const fc_integer *a, const fc_integer *b, fc_integer *product) {
    int count = a->count + b->count;
    if (count > FC_INTEGER_LIMBS + 1) return false;
    uint32_t limbs[FC_INTEGER_LIMBS + 1] = {0};
    for (int i = 0; i < a->count; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < b->count; j++, carry >>= 32) {
            carry += (uint64_t)a->limbs[i] * b->limbs[j] + limbs[i + j];
            limbs[i + j] = (uint32_t)carry;
        }
        limbs[i + b->count] = (uint32_t)carry;
    }
    if (count > FC_INTEGER_LIMBS) count--;
    memcpy(product->limbs, limbs, sizeof product->limbs);
    return finish(product, count, limbs[FC_INTEGER_LIMBS], a->negative != b->negative);
}

bool fc_integer_power(const fc_integer *base, const fc_integer *exponent, fc_integer *power) {
    fc_integer result;
    fc_integer_set(&result, false, 1);
    for (int i = fc_integer_bit_length(exponent) - 1; i >= 0; i--) {
        if (!fc_integer_multiply(&result, &result, &result)) return false;
        if (bit(exponent, i) && !fc_integer_multiply(&result, base, &result)) return false;
    }
    *power = result;
    return true;
}

bool fc_integer_shift_left(const fc_integer *x, int bits, fc_integer *result) {
    int length = x->count ? fc_integer_bit_length(x) + bits : 0;
    if (length > FC_INTEGER_BITS) return false;
    int count = (length + 31) / 32;
    for (int i = count - 1; i >= 0; i--) result->limbs[i] = bits_from(x, 32 * i - bits);
    return finish(result, count, 0, x->negative);
}

void fc_integer_shift_right(const fc_integer *x, int bits, fc_integer *result) {
    for (int i = 0; i < x->count; i++) result->limbs[i] = bits_from(x, 32 * i + bits);
    finish(result, x->count, 0, x->negative);
    if (x->negative && any_bit_below(x, bits)) decrement(result);
}

/* One limb of a conversion to or from two's complement. `carry` starts as 1. */
static uint32_t complement(uint32_t value, bool negative, uint32_t *carry) {
    if (!negative) return value;
    uint32_t result = ~value + *carry;
    *carry &= value == 0;
    return result;
}

static uint32_t apply_bitwise(char op, uint32_t a, uint32_t b) {
    return op == '&' ? a & b : op == '|' ? a | b : a ^ b;
}

bool fc_integer_bitwise(char op, const fc_integer *a, const fc_integer *b, fc_integer *result) {
    bool negative = apply_bitwise(op, a->negative, b->negative);
    uint32_t carries[] = {1, 1, 1};
    int count = longer(a, b);
    for (int i = 0; i < count; i++) {
        uint32_t value = apply_bitwise(op, complement(limb(a, i), a->negative, &carries[0]),
                                       complement(limb(b, i), b->negative, &carries[1]));
        result->limbs[i] = complement(value, negative, &carries[2]);
    }
    return finish(result, count, negative && carries[2], negative);
}

static void append_bit(fc_integer *x, bool low) {
    fc_integer_shift_left(x, 1, x);
    if (low && !x->count) fc_integer_set(x, false, 1);
    if (low) x->limbs[0] |= 1;
}

/* One bit of a long division. Twice the remainder may not fit, so it is compared with the gap. */
static void divide_step(const fc_integer *divisor, bool next_bit, fc_integer *quotient,
                        fc_integer *remainder) {
    fc_integer gap;
    combine(divisor, remainder, true, false, &gap);
    if (next_bit) decrement(&gap);
    bool goes = compare_magnitudes(remainder, &gap) >= 0;
    if (goes)
        combine(remainder, &gap, true, false, remainder);
    else
        append_bit(remainder, next_bit);
    append_bit(quotient, goes);
}

static void divide_magnitudes(const fc_integer *a, const fc_integer *b, fc_integer *quotient,
                              fc_integer *remainder) {
    int steps = fc_integer_bit_length(a) - fc_integer_bit_length(b) + 1;
    if (steps < 0) steps = 0;
    fc_integer magnitude = *a;
    magnitude.negative = false;
    fc_integer_shift_right(&magnitude, steps, remainder);
    fc_integer_set(quotient, false, 0);
    while (steps--) divide_step(b, bit(a, steps), quotient, remainder);
}

void fc_integer_divide(const fc_integer *a, const fc_integer *b, fc_integer *quotient,
                       fc_integer *remainder) {
    divide_magnitudes(a, b, quotient, remainder);
    if (a->negative) fc_integer_negate(remainder);
    if (a->negative == b->negative) return;
    fc_integer_negate(quotient);
    if (!remainder->count) return;
    decrement(quotient);
    fc_integer_add(remainder, b, remainder);
}

const char *fc_integer_text(const fc_integer *x, char *buffer, size_t size) {
    char digits[FC_INTEGER_BITS / 3 + 3], *first = digits + sizeof digits - 1;
    *first = '\0';
    fc_integer rest = *x;
    do {
        uint32_t carry = 0;
        /* By half limbs, since a 32-bit processor has no 64-bit division. */
        for (int i = rest.count - 1; i >= 0; i--) {
            uint32_t high = carry << 16 | rest.limbs[i] >> 16;
            uint32_t low = high % 10 << 16 | (rest.limbs[i] & 0xffff);
            rest.limbs[i] = high / 10 << 16 | low / 10;
            carry = low % 10;
        }
        finish(&rest, rest.count, 0, false);
        *--first = (char)('0' + carry);
    } while (rest.count);
    if (x->negative) *--first = '-';
    if (strlen(first) >= size) memcpy(first + size - sizeof "...", "...", sizeof "...");
    return memcpy(buffer, first, strlen(first) + 1);
}

/* Rounds |x| * 2**exponent to even. `inexact` says that the true value is a little more. */
static fc_float round_scaled(const fc_integer *x, int exponent, bool inexact) {
    int dropped = fc_integer_bit_length(x) - FC_FLOAT_DIGITS;
    if (dropped < FC_FLOAT_MIN_EXPONENT - exponent) dropped = FC_FLOAT_MIN_EXPONENT - exponent;
    uint64_t kept = bits_from(x, dropped) | (uint64_t)bits_from(x, dropped + 32) << 32;
    if (dropped > 0 && bit(x, dropped - 1))
        kept += inexact || (kept & 1) || any_bit_below(x, dropped - 1);
    fc_float digits = FC_FLOAT_DIGITS < 32 ? (fc_float)(uint32_t)kept : (fc_float)kept;
    return FC_MATH(ldexp)(digits, exponent + dropped);
}

fc_float fc_integer_to_float(const fc_integer *x) {
    fc_float magnitude = x->count <= 1 ? (fc_float)limb(x, 0) : round_scaled(x, 0, false);
    return x->negative ? -magnitude : magnitude;
}

fc_float fc_integer_ratio(const fc_integer *a, const fc_integer *b) {
    if (!a->count) return b->negative ? -(fc_float)0 : 0;
    if (fc_integer_bit_length(a) <= FC_FLOAT_DIGITS && fc_integer_bit_length(b) <= FC_FLOAT_DIGITS)
        return fc_integer_to_float(a) / fc_integer_to_float(b);
    fc_integer quotient, remainder;
    divide_magnitudes(a, b, &quotient, &remainder);
    int exponent = 0;
    for (; fc_integer_bit_length(&quotient) <= FC_FLOAT_DIGITS; exponent--)
        divide_step(b, false, &quotient, &remainder);
    fc_float magnitude = round_scaled(&quotient, exponent, remainder.count != 0);
    return a->negative != b->negative ? -magnitude : magnitude;
}

void fc_integer_from_float(fc_integer *x, fc_float value) {
    int exponent;
    fc_float fraction = FC_MATH(frexp)(FC_MATH(fabs)(value), &exponent);
    fc_integer_set(x, false, 0);
    /* Bit by bit, since libgcc converts a float to 64 bits by way of double. */
    for (int i = 0; i < exponent; i++) {
        fraction *= 2;
        append_bit(x, fraction >= 1);
        if (fraction >= 1) fraction -= 1;
    }
    if (value < 0) fc_integer_negate(x);
}
