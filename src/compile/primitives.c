/* The primitives that some instruction set lacks, made of those that all have. */
#include "compile/machine.h"

static int bits_of(fc_type type) { return 8 * fc_size_of(type.dtype); }

static fc_type with_sign(fc_type type, bool has_sign) {
    return fc_viewed_as(type, fc_integer_of_size(fc_size_of(type.dtype), has_sign));
}

/* Each pair of lanes as one. */
static fc_type in_pairs(fc_type type) {
    return fc_viewed_as(type, fc_integer_of_size(2 * fc_size_of(type.dtype), false));
}

fc_vector fc_shift_left(fc_builder *b, fc_type type, fc_vector x, uint64_t count) {
    if (count == 0) return x;
    if (count >= (uint64_t)bits_of(type)) return fc_splat_bits(b, type.dtype, 0);
    return fc_request_primitive(b, (fc_request){FC_P_SHIFT_LEFT_BY, type, x, .number = (int)count});
}

fc_vector fc_shift_right(fc_builder *b, fc_type type, fc_vector x, uint64_t count) {
    if (count == 0) return x;
    if (count >= (uint64_t)bits_of(type)) {
        return fc_has_sign(type.dtype) ? fc_below_zero(b, type, x)
                                       : fc_splat_bits(b, type.dtype, 0);
    }
    return fc_request_primitive(b,
                                (fc_request){FC_P_SHIFT_RIGHT_BY, type, x, .number = (int)count});
}

fc_vector fc_negated(fc_builder *b, fc_type type, fc_vector x) {
    if (fc_is_float(type.dtype))
        return fc_compute_bits(b, FC_P_XOR, type, x, fc_sign_bit(type.dtype));
    return fc_compute(b, FC_P_SUBTRACT, type, fc_splat_bits(b, type.dtype, 0), x);
}

fc_vector fc_below_zero(fc_builder *b, fc_type type, fc_vector x) {
    return fc_compute(b, FC_P_GREATER, type, fc_splat_bits(b, type.dtype, 0), x);
}

/* ---- Products ---- */

static fc_vector multiply_bytes(fc_builder *b, fc_type type, fc_vector x, fc_vector y) {
    fc_type pairs = in_pairs(type);
    fc_vector even =
        fc_compute_bits(b, FC_P_AND, pairs, fc_compute(b, FC_P_MULTIPLY, pairs, x, y), 0xff);
    fc_vector odd_x = fc_shift_right(b, pairs, x, 8);
    fc_vector odd_y = fc_compute_bits(b, FC_P_AND, pairs, y, 0xff00);
    return fc_compute(b, FC_P_OR, pairs, even, fc_compute(b, FC_P_MULTIPLY, pairs, odd_x, odd_y));
}

/* Of the upper or lower half of each lane of `x`, and the same of `y`. */
static fc_vector product_of_halves(fc_builder *b, fc_type type, fc_vector x, bool upper_x,
                                   fc_vector y, bool upper_y) {
    uint64_t half = (uint64_t)bits_of(type) / 2;
    x = fc_shift_right(b, type, x, upper_x ? half : 0);
    y = fc_shift_right(b, type, y, upper_y ? half : 0);
    if (type.dtype == FC_UINT64) return fc_compute(b, FC_P_HALVES_PRODUCT, type, x, y);
    uint64_t lower = ((uint64_t)1 << half) - 1;
    if (!upper_x) x = fc_compute_bits(b, FC_P_AND, type, x, lower);
    if (!upper_y) y = fc_compute_bits(b, FC_P_AND, type, y, lower);
    return fc_compute(b, FC_P_MULTIPLY, type, x, y);
}

static fc_vector multiply_64(fc_builder *b, fc_type type, fc_vector x, fc_vector y) {
    fc_vector one = product_of_halves(b, type, x, true, y, false);
    fc_vector other = product_of_halves(b, type, x, false, y, true);
    fc_vector cross = fc_shift_left(b, type, fc_compute(b, FC_P_ADD, type, one, other), 32);
    return fc_compute(b, FC_P_ADD, type, cross, product_of_halves(b, type, x, false, y, false));
}

/* Long multiplication, with digits of 32 bits. */
static fc_vector high_product_64(fc_builder *b, fc_type type, fc_vector x, fc_vector y) {
    fc_vector carry = fc_shift_right(b, type, product_of_halves(b, type, x, false, y, false), 32);
    fc_vector one =
        fc_compute(b, FC_P_ADD, type, carry, product_of_halves(b, type, x, true, y, false));
    fc_vector other = product_of_halves(b, type, x, false, y, true);
    other =
        fc_compute(b, FC_P_ADD, type, other, fc_compute_bits(b, FC_P_AND, type, one, UINT32_MAX));
    fc_vector high = product_of_halves(b, type, x, true, y, true);
    high = fc_compute(b, FC_P_ADD, type, high, fc_shift_right(b, type, one, 32));
    return fc_compute(b, FC_P_ADD, type, high, fc_shift_right(b, type, other, 32));
}

static fc_vector high_product(fc_builder *b, fc_type type, fc_vector x, fc_vector y) {
    if (type.dtype == FC_UINT64) return high_product_64(b, type, x, y);
    fc_type pairs = in_pairs(type);
    int bits = bits_of(type);
    fc_vector even = product_of_halves(b, pairs, x, false, y, false);
    even = fc_shift_right(b, pairs, even, (uint64_t)bits);
    fc_vector odd = product_of_halves(b, pairs, x, true, y, true);
    odd = fc_compute_bits(b, FC_P_AND, pairs, odd, UINT64_MAX << bits);
    return fc_compute(b, FC_P_OR, pairs, even, odd);
}

/* ---- Shifts ---- */

/* Shifts bytes in pairs, and clears what crosses from one into the other. */
static fc_vector shift_bytes_by(fc_builder *b, fc_request r) {
    unsigned kept = r.primitive == FC_P_SHIFT_LEFT_BY ? 0xffU << r.number : 0xffU >> r.number;
    fc_type bytes = r.type;
    r.type = in_pairs(bytes);
    return fc_compute_bits(b, FC_P_AND, bytes, fc_request_primitive(b, r), kept);
}

/* A negative x has x >> n = ~(~x >> n), where the shift has no sign. */
static fc_vector shift_in_sign(fc_builder *b, fc_request r) {
    fc_vector sign = fc_below_zero(b, r.type, r.x);
    r.type = with_sign(r.type, false);
    r.x = fc_compute(b, FC_P_XOR, r.type, r.x, sign);
    return fc_compute(b, FC_P_XOR, r.type, fc_request_primitive(b, r), sign);
}

/* By each bit of the count in turn. */
static fc_vector shift_in_stages(fc_builder *b, fc_request r) {
    fc_type type = with_sign(r.type, false);
    uint64_t bits = (uint64_t)bits_of(type);
    fc_vector x = r.x;
    for (uint64_t bit = 1; bit < bits; bit *= 2) {
        fc_vector unset =
            fc_compute_bits(b, FC_P_EQUAL, type, fc_compute_bits(b, FC_P_AND, type, r.y, bit), 0);
        fc_vector shifted =
            (r.primitive == FC_P_SHIFT_LEFT ? fc_shift_left : fc_shift_right)(b, type, x, bit);
        x = fc_compute3(b, FC_P_SELECT, type, unset, x, shifted);
    }
    fc_vector excess = fc_compute_bits(b, FC_P_AND, type, r.y, ~(bits - 1));
    return fc_compute(b, FC_P_AND, type, x, fc_compute_bits(b, FC_P_EQUAL, type, excess, 0));
}

/* ---- Order ---- */

static fc_vector greater_without_sign(fc_builder *b, fc_type type, fc_vector x, fc_vector y) {
    x = fc_compute_bits(b, FC_P_XOR, type, x, fc_sign_bit(type.dtype));
    y = fc_compute_bits(b, FC_P_XOR, type, y, fc_sign_bit(type.dtype));
    return fc_compute(b, FC_P_GREATER, with_sign(type, true), x, y);
}

/* The two orders differ only for zeros and NaNs, and a NaN survives an `or`. */
static fc_vector extreme_in_any_order(fc_builder *b, fc_primitive pick, fc_type type, fc_vector x,
                                      fc_vector y) {
    fc_vector one = fc_compute(b, pick, type, x, y);
    if (!fc_is_float(type.dtype)) return one;
    return fc_compute(b, FC_P_OR, type, one, fc_compute(b, pick, type, y, x));
}

static fc_vector absolute(fc_builder *b, fc_type type, fc_vector x) {
    if (fc_is_float(type.dtype))
        return fc_compute_bits(b, FC_P_AND, type, x, ~fc_sign_bit(type.dtype));
    if (!fc_has_sign(type.dtype)) return x;
    fc_vector sign = fc_below_zero(b, type, x);
    return fc_compute(b, FC_P_SUBTRACT, type, fc_compute(b, FC_P_XOR, type, x, sign), sign);
}

fc_vector fc_request_primitive(fc_builder *b, fc_request r) {
    fc_vector result = b->target->apply(b, &r);
    if (result) return result;
    fc_type type = r.type;
    bool has_sign = fc_has_sign(type.dtype);
    switch (r.primitive) {
    case FC_P_MULTIPLY:
        if (bits_of(type) == 8) return multiply_bytes(b, type, r.x, r.y);
        return multiply_64(b, with_sign(type, false), r.x, r.y);
    case FC_P_HIGH_PRODUCT: return high_product(b, type, r.x, r.y);
    case FC_P_ABSOLUTE: return absolute(b, type, r.x);
    case FC_P_MINIMUM:
        return fc_compute3(b, FC_P_SELECT, type, fc_compute(b, FC_P_GREATER, type, r.y, r.x), r.x,
                           r.y);
    case FC_P_MAXIMUM:
        return fc_compute3(b, FC_P_SELECT, type, fc_compute(b, FC_P_GREATER, type, r.x, r.y), r.x,
                           r.y);
    case FC_P_LEAST: return extreme_in_any_order(b, FC_P_MINIMUM, type, r.x, r.y);
    case FC_P_GREATEST: return extreme_in_any_order(b, FC_P_MAXIMUM, type, r.x, r.y);
    case FC_P_GREATER: return greater_without_sign(b, type, r.x, r.y);
    case FC_P_SHIFT_LEFT: return shift_in_stages(b, r);
    case FC_P_SHIFT_RIGHT: return has_sign ? shift_in_sign(b, r) : shift_in_stages(b, r);
    case FC_P_SHIFT_LEFT_BY: return shift_bytes_by(b, r);
    case FC_P_SHIFT_RIGHT_BY: return has_sign ? shift_in_sign(b, r) : shift_bytes_by(b, r);
    default: return 0; /* its callers know another way */
    }
}
