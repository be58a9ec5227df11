/* Lowers casts. */
#include "compile/lower.h"

/* The target's own conversion, or 0. All have those between integers, and between floats. */
static fc_vector convert(fc_builder *b, fc_vector x, fc_dtype from, fc_dtype to) {
    bool both_integers = fc_is_integer(from) && fc_is_integer(to);
    if (from == to || (both_integers && fc_size_of(from) == fc_size_of(to))) return x;
    return fc_request_primitive(
        b, (fc_request){FC_P_CONVERT, fc_type_of(b, to), x, .number = (int)from});
}

/* ---- Bools ---- */

fc_lowered fc_truth_of(fc_builder *b, fc_lowered x) {
    if (x.dtype == FC_BOOL) return x;
    fc_type type = fc_type_of(b, fc_part_dtype(x.dtype));
    fc_vector zero = fc_compute_bits(b, FC_P_EQUAL, type, x.real, 0);
    if (x.imaginary) {
        zero = fc_compute(b, FC_P_AND, type, zero,
                          fc_compute_bits(b, FC_P_EQUAL, type, x.imaginary, 0));
    }
    return (fc_lowered){zero, 0, FC_BOOL, (uint8_t)fc_size_of(type.dtype), .inverted = true};
}

fc_vector fc_mask_of_size(fc_builder *b, fc_lowered truth, int size) {
    return convert(b, truth.real, fc_integer_of_size(truth.mask_size, true),
                   fc_integer_of_size(size, true));
}

fc_vector fc_where_true(fc_builder *b, fc_lowered truth, fc_type type, fc_vector lanes) {
    fc_vector mask = fc_mask_of_size(b, truth, fc_size_of(type.dtype));
    return truth.inverted ? fc_compute(b, FC_P_AND_NOT, type, lanes, mask)
                          : fc_compute(b, FC_P_AND, type, mask, lanes);
}

/* ---- Integers to floats ---- */

/* Each half converts exactly, so only their sum is rounded. */
static fc_vector float32_of_uint32(fc_builder *b, fc_vector x) {
    fc_type words = fc_type_of(b, FC_UINT32), floats = fc_type_of(b, FC_FLOAT32);
    fc_vector high = convert(b, fc_shift_right(b, words, x, 16), FC_INT32, FC_FLOAT32);
    fc_vector low =
        convert(b, fc_compute_bits(b, FC_P_AND, words, x, 0xffff), FC_INT32, FC_FLOAT32);
    return fc_compute(b, FC_P_ADD, floats, fc_compute_float(b, FC_P_MULTIPLY, floats, high, 0x1p16),
                      low);
}

/* Each half is put into the digits of a large power of two, which is then taken off. */
static fc_vector float64_of_64_bits(fc_builder *b, fc_vector x, bool has_sign) {
    fc_type words = fc_type_of(b, FC_UINT64), floats = fc_type_of(b, FC_FLOAT64);
    double bias = has_sign ? 0x1p63 : 0;
    fc_vector high =
        fc_compute_float(b, FC_P_XOR, floats, fc_shift_right(b, words, x, 32), 0x1p84 + bias);
    high = fc_compute_float(b, FC_P_SUBTRACT, floats, high, 0x1p84 + bias + 0x1p52);
    fc_vector low = fc_compute_bits(b, FC_P_AND, words, x, UINT32_MAX);
    fc_vector sum =
        fc_compute(b, FC_P_ADD, floats, high, fc_compute_float(b, FC_P_OR, floats, low, 0x1p52));
    /* When rounding downwards, the sum for 0 is -0. */
    if (!has_sign) return fc_compute(b, FC_P_ABSOLUTE, floats, sum, 0);
    return fc_compute(b, FC_P_AND, words, sum, fc_compute_bits(b, FC_P_OR, words, x, INT64_MAX));
}

static fc_vector float_of_integer(fc_builder *b, fc_vector x, fc_dtype from, fc_dtype to) {
    if (fc_size_of(from) < 4)
        return float_of_integer(b, convert(b, x, from, FC_INT32), FC_INT32, to);
    fc_vector result = convert(b, x, from, to);
    if (result) return result;
    if (to == FC_FLOAT32) return float32_of_uint32(b, x);
    if (fc_size_of(from) == 4)
        return float_of_integer(b, convert(b, x, from, FC_INT64), FC_INT64, to);
    return float64_of_64_bits(b, x, fc_has_sign(from));
}

/* ---- Floats to integers ---- */

/* The bits of a whole float that fits half a lane. */
static fc_vector half_lane_of(fc_builder *b, fc_type type, fc_vector x) {
    if (type.dtype == FC_FLOAT32) return convert(b, x, FC_FLOAT32, FC_INT32);
    return fc_compute_float(b, FC_P_ADD, type, x, 0x1.8p52);
}

/* For an `x` that fits `to`, which has at least 32 bits and is no wider than `from`. */
static fc_vector truncated(fc_builder *b, fc_vector x, fc_dtype from, fc_dtype to) {
    fc_vector result = convert(b, x, from, to);
    if (result) return result;
    int size = fc_size_of(from), half = 4 * size;
    if (fc_size_of(to) < size) return convert(b, truncated(b, x, from, FC_INT64), FC_INT64, to);

    fc_type floats = fc_type_of(b, from), words = fc_type_of(b, to);
    double unit = (double)((uint64_t)1 << half);
    x = fc_compute(b, FC_P_TRUNC, floats, x, 0);
    fc_vector high = fc_compute(b, FC_P_FLOOR, floats,
                                fc_compute_float(b, FC_P_MULTIPLY, floats, x, 1 / unit), 0);
    fc_vector low =
        fc_compute3(b, FC_P_SUBTRACT_PRODUCT, floats, x, high, fc_splat_float(b, from, unit));
    high = fc_shift_left(b, words, half_lane_of(b, floats, high), (uint64_t)half);
    low = fc_compute_bits(b, FC_P_AND, words, half_lane_of(b, floats, low), (uint64_t)unit - 1);
    return fc_compute(b, FC_P_OR, words, high, low);
}

/* NumPy converts through at least 32 bits, and warns of what does not fit those. */
static void note_invalid_casts(fc_builder *b, fc_copy *copy, fc_type type, fc_vector x,
                               double above) {
    double limit = above > 0x1p31 ? above : 0x1p31;
    fc_vector not_under = fc_compute_float(b, FC_P_GREATER_EQUAL, type, x, -limit);
    fc_vector not_over = fc_compute(b, FC_P_GREATER, type, fc_splat_float(b, type.dtype, limit), x);
    fc_vector valid = fc_compute(b, FC_P_AND, type, not_under, not_over);
    fc_vector invalid = fc_compute_bits(b, FC_P_XOR, type, valid, UINT64_MAX);
    fc_type whole = {FC_UINT8, b->target->vector_bytes};
    copy->invalid_casts =
        copy->invalid_casts ? fc_compute(b, FC_P_OR, whole, copy->invalid_casts, invalid) : invalid;
}

/* It saturates, and NaN becomes 0. */
static fc_vector integer_of_float(fc_builder *b, fc_copy *copy, fc_vector x, fc_dtype from,
                                  fc_dtype to) {
    if (fc_size_of(to) > fc_size_of(from)) {
        x = convert(b, x, from, FC_FLOAT64);
        from = FC_FLOAT64;
    }
    fc_type type = fc_type_of(b, from);
    bool has_sign = fc_has_sign(to);
    double above = (double)fc_sign_bit(to) * (has_sign ? 1 : 2);
    note_invalid_casts(b, copy, type, x, above);
    if (has_sign) x = fc_compute(b, FC_P_AND, type, x, fc_compute(b, FC_P_EQUAL, type, x, x));
    x = fc_compute_float(b, FC_P_MAXIMUM, type, x, has_sign ? -above : 0);
    if (fc_size_of(to) < fc_size_of(from)) {
        fc_dtype through = to == FC_UINT32 ? to : FC_INT32;
        x = fc_compute_float(b, FC_P_MINIMUM, type, x, above - 1);
        return convert(b, truncated(b, x, from, through), through, to);
    }
    fc_vector over = fc_compute_float(b, FC_P_GREATER_EQUAL, type, x, above);
    fc_vector greatest = fc_splat_bits(b, to, has_sign ? fc_sign_bit(to) - 1 : UINT64_MAX);
    return fc_compute3(b, FC_P_SELECT, type, over, greatest, truncated(b, x, from, to));
}

/* ---- Any to any ---- */

/* Few processors take 64-bit integers to float32, and going through float64 would round twice.
 * A cast that drops imaginary parts is left to its kernel, which warns. */
bool fc_can_lower_cast(fc_dtype from, fc_dtype to) {
    if (fc_is_complex(from)) return fc_is_complex(to) || to == FC_BOOL;
    return !(fc_is_integer(from) && fc_size_of(from) == 8 && fc_part_dtype(to) == FC_FLOAT32);
}

static fc_vector real_part_as(fc_builder *b, fc_copy *copy, fc_lowered x, fc_dtype to) {
    fc_dtype from = fc_part_dtype(x.dtype);
    if (from == FC_BOOL) {
        fc_vector one = fc_is_float(to) ? fc_splat_float(b, to, 1) : fc_splat_bits(b, to, 1);
        return fc_where_true(b, x, fc_type_of(b, to), one);
    }
    if (fc_is_float(from) == fc_is_float(to)) return convert(b, x.real, from, to);
    return fc_is_float(to) ? float_of_integer(b, x.real, from, to)
                           : integer_of_float(b, copy, x.real, from, to);
}

fc_lowered fc_lower_cast(fc_builder *b, fc_copy *copy, fc_lowered x, fc_dtype to) {
    if (to == FC_BOOL) return fc_truth_of(b, x);
    fc_dtype part = fc_part_dtype(to);
    fc_lowered result = {.real = real_part_as(b, copy, x, part), .dtype = (uint8_t)to};
    if (fc_is_complex(to)) {
        result.imaginary = x.imaginary ? convert(b, x.imaginary, fc_part_dtype(x.dtype), part)
                                       : fc_splat_bits(b, part, 0);
    }
    return result;
}
