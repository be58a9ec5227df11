/* Python's operators on weak numbers. Each function sets the result's kind even when it fails. */
#include <math.h>

#include "expr/graph.h"
#include "expr/number.h"

#define HAS_COMPLEX (FC_HAS_DTYPE(FC_COMPLEX64) || FC_HAS_DTYPE(FC_COMPLEX128))

const fc_failure fc_integer_too_large = {.status = FC_ERROR_OVERFLOW,
                                         .message = "integer too large: write it as a float"};
const fc_failure fc_integer_past_floats = {.status = FC_ERROR_OVERFLOW,
                                           .message = "integer too large to convert to float"};
static const fc_failure out_of_range = {.status = FC_ERROR_OVERFLOW,
                                        .message = "the result is too large for a float"};
static const fc_failure division_by_zero = {.status = FC_ERROR_ZERO_DIVISION,
                                            .message = "division by zero"};
static const fc_failure power_of_zero = {.status = FC_ERROR_ZERO_DIVISION,
                                         .message = "0 to a negative or complex power"};
static const fc_failure negative_shift = {.status = FC_ERROR_VALUE,
                                          .message = "negative shift count"};
static const fc_failure needs_integers = {.status = FC_ERROR_TYPE,
                                          .message = "a bitwise operator needs integers"};
static const fc_failure needs_reals = {
    .status = FC_ERROR_TYPE, .message = "complex numbers cannot be ordered, floored or shifted"};

typedef struct pair {
    fc_float real, imag;
} pair;

bool fc_is_operator(fc_op op) {
    return (op >= FC_ADD && op <= FC_ABSOLUTE) || (op >= FC_EQUAL && op <= FC_LOGICAL_NOT) ||
           op == FC_REAL || op == FC_IMAG;
}

/* ---- Integers ---- */

static const fc_failure *shift(fc_op op, const fc_integer *x, const fc_integer *count,
                               fc_integer *result) {
    if (count->negative) return &negative_shift;
    int bits = fc_integer_bit_length(count) < 16 ? (int)fc_integer_low_bits(count) : 1 << 15;
    if (op == FC_LEFT_SHIFT)
        return fc_integer_shift_left(x, bits, result) ? NULL : &fc_integer_too_large;
    fc_integer_shift_right(x, bits, result);
    return NULL;
}

static const fc_failure *on_integers(fc_op op, const fc_integer *a, const fc_integer *b,
                                     fc_number *result) {
    fc_integer *r = &result->integer, other;
    fc_number_set_integer(result, false, 0);
    fc_integer_set(&other, true, 1);
    bool fits = true;
    switch (op) {
    case FC_ADD: fits = fc_integer_add(a, b, r); break;
    case FC_SUBTRACT: fits = fc_integer_subtract(a, b, r); break;
    case FC_MULTIPLY: fits = fc_integer_multiply(a, b, r); break;
    case FC_POWER: fits = fc_integer_power(a, b, r); break;
    case FC_NEGATIVE: fits = fc_integer_subtract(r, a, r); break;
    case FC_INVERT: fits = fc_integer_subtract(&other, a, r); break;
    case FC_BITWISE_AND: fits = fc_integer_bitwise('&', a, b, r); break;
    case FC_BITWISE_OR: fits = fc_integer_bitwise('|', a, b, r); break;
    case FC_BITWISE_XOR: fits = fc_integer_bitwise('^', a, b, r); break;
    case FC_LEFT_SHIFT:
    case FC_RIGHT_SHIFT: return shift(op, a, b, r);
    case FC_DIVIDE:
        fc_number_set_float(result, b->count ? fc_integer_ratio(a, b) : 0);
        return !b->count ? &division_by_zero : isinf(result->real) ? &out_of_range : NULL;
    case FC_FLOOR_DIVIDE:
    case FC_REMAINDER:
        if (!b->count) return &division_by_zero;
        fc_integer_divide(a, b, op == FC_REMAINDER ? &other : r, op == FC_REMAINDER ? r : &other);
        break;
    case FC_MINIMUM:
    case FC_MAXIMUM: *r = (fc_integer_compare(a, b) < 0) == (op == FC_MINIMUM) ? *a : *b; break;
    case FC_IMAG: break;
    default: *r = *a; r->negative &= op != FC_ABSOLUTE;
    }
    if (fits) return NULL;
    fc_integer_set(r, false, 0);
    return &fc_integer_too_large;
}

/* ---- Complex numbers ---- */

static pair multiply(pair a, pair b) {
    return (pair){a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/* Smith's method, which does not overflow on the way. */
static pair divide(pair a, pair b) {
    if (FC_MATH(fabs)(b.real) >= FC_MATH(fabs)(b.imag)) {
        fc_float ratio = b.imag / b.real, scale = b.real + b.imag * ratio;
        return (pair){(a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale};
    }
    fc_float ratio = b.real / b.imag, scale = b.real * ratio + b.imag;
    return (pair){(a.real * ratio + a.imag) / scale, (a.imag * ratio - a.real) / scale};
}

static bool is_zero(pair z) { return z.real == 0 && z.imag == 0; }

static pair polar_power(pair a, pair b) {
    if (is_zero(a)) return (pair){0, 0};
    fc_float radius = FC_MATH(hypot)(a.real, a.imag), angle = FC_MATH(atan2)(a.imag, a.real);
    fc_float length = FC_MATH(pow)(radius, b.real), phase = angle * b.real;
    if (b.imag != 0) {
        length /= FC_MATH(exp)(angle * b.imag);
        phase += b.imag * FC_MATH(log)(radius);
    }
    return (pair){length * FC_MATH(cos)(phase), length * FC_MATH(sin)(phase)};
}

/* Python multiplies out a whole exponent of up to 100, so that 1j**2 is exactly -1. */
static const fc_failure *complex_power(pair a, pair b, pair *power) {
    if (is_zero(a) && (b.imag != 0 || b.real < 0)) return &power_of_zero;
    fc_float size = FC_MATH(fabs)(b.real);
    if (b.imag != 0 || size > 100 || size != FC_MATH(floor)(size)) {
        *power = polar_power(a, b);
    } else {
        *power = (pair){1, 0};
        for (int n = (int)size; n; n >>= 1, a = multiply(a, a))
            if (n & 1) *power = multiply(*power, a);
        if (b.real < 0 && is_zero(*power)) return &power_of_zero;
        if (b.real <= 0) *power = divide((pair){1, 0}, *power);
    }
    return isinf(power->real) || isinf(power->imag) ? &out_of_range : NULL;
}

static const fc_failure *on_complex(fc_op op, pair a, pair b, fc_number *result) {
    const fc_failure *failure = NULL;
    pair z = a;
    switch (op) {
    case FC_ADD: z = (pair){a.real + b.real, a.imag + b.imag}; break;
    case FC_SUBTRACT: z = (pair){a.real - b.real, a.imag - b.imag}; break;
    case FC_MULTIPLY: z = multiply(a, b); break;
    case FC_DIVIDE:
        z = divide(a, b);
        if (is_zero(b)) failure = &division_by_zero;
        break;
    case FC_POWER: failure = complex_power(a, b, &z); break;
    case FC_NEGATIVE: z = (pair){-a.real, -a.imag}; break;
    case FC_POSITIVE: break;
    case FC_REAL:
    case FC_IMAG: fc_number_set_float(result, op == FC_REAL ? a.real : a.imag); return NULL;
    case FC_ABSOLUTE:
        fc_number_set_float(result, FC_MATH(hypot)(a.real, a.imag));
        return isinf(result->real) && isfinite(a.real) && isfinite(a.imag) ? &out_of_range : NULL;
    default: failure = &needs_reals;
    }
    fc_number_set_complex(result, z.real, z.imag);
    return failure;
}

/* ---- Floats ---- */

/* The quotient comes from the exact remainder, which makes 1 // 0.2 four and not five. */
static fc_float floored(fc_op op, fc_float a, fc_float b) {
    fc_float remainder = FC_MATH(fmod)(a, b), quotient = (a - remainder) / b;
    if (remainder != 0 && (b < 0) != (remainder < 0)) {
        remainder += b;
        quotient -= 1;
    }
    if (op == FC_REMAINDER) return remainder != 0 ? remainder : FC_MATH(copysign)(0, b);
    if (quotient == 0) return FC_MATH(copysign)(0, a / b);
    fc_float whole = FC_MATH(floor)(quotient);
    return quotient - whole > 0.5F ? whole + 1 : whole;
}

static const fc_failure *float_power(fc_float a, fc_float b, fc_number *result) {
    bool finite = isfinite(a) && isfinite(b);
    if (HAS_COMPLEX && finite && a < 0 && b != FC_MATH(floor)(b))
        return on_complex(FC_POWER, (pair){a, 0}, (pair){b, 0}, result);
    result->real = FC_MATH(pow)(a, b);
    if (!finite || !isinf(result->real)) return NULL;
    return a == 0 ? &power_of_zero : &out_of_range;
}

static const fc_failure *on_floats(fc_op op, fc_float a, fc_float b, fc_number *result) {
    fc_number_set_float(result, a);
    switch (op) {
    case FC_ADD: result->real = a + b; return NULL;
    case FC_SUBTRACT: result->real = a - b; return NULL;
    case FC_MULTIPLY: result->real = a * b; return NULL;
    case FC_DIVIDE:
    case FC_FLOOR_DIVIDE:
    case FC_REMAINDER:
        if (b == 0) return &division_by_zero;
        result->real = op == FC_DIVIDE ? a / b : floored(op, a, b);
        return NULL;
    case FC_POWER: return float_power(a, b, result);
    case FC_NEGATIVE: result->real = -a; return NULL;
    case FC_ABSOLUTE: result->real = FC_MATH(fabs)(a); return NULL;
    case FC_IMAG: result->real = 0; return NULL;
    case FC_POSITIVE:
    case FC_REAL: return NULL;
    default: return &needs_integers;
    }
}

/* ---- Any kinds ---- */

enum { UNORDERED = 2 };

static fc_float imaginary_part(const fc_number *x) {
    return x->kind == FC_NUMBER_COMPLEX ? x->imag : 0;
}

static int order_of_floats(fc_float a, fc_float b) {
    return a < b ? -1 : a > b ? 1 : a == b ? 0 : UNORDERED;
}

/* Of the real parts, exactly: -1, 0, 1 or UNORDERED. */
static int order(const fc_number *a, const fc_number *b) {
    bool a_whole = a->kind < FC_NUMBER_FLOAT, b_whole = b->kind < FC_NUMBER_FLOAT;
    if (a_whole && b_whole) return fc_integer_compare(&a->integer, &b->integer);
    int rounded = order_of_floats(fc_number_real(a), fc_number_real(b));
    if (rounded != 0 || a_whole == b_whole) return rounded;

    fc_float value = a_whole ? b->real : a->real;
    int exact = value > 0 ? -1 : 1;
    if (isfinite(value)) {
        fc_integer converted;
        fc_integer_from_float(&converted, value);
        exact = fc_integer_compare(a_whole ? &a->integer : &b->integer, &converted);
    }
    return a_whole ? exact : -exact;
}

static bool holds(fc_op op, const fc_number *a, const fc_number *b) {
    switch (op) {
    case FC_LOGICAL_AND: return fc_number_truth(a) && fc_number_truth(b);
    case FC_LOGICAL_OR: return fc_number_truth(a) || fc_number_truth(b);
    case FC_LOGICAL_XOR: return fc_number_truth(a) != fc_number_truth(b);
    case FC_LOGICAL_NOT: return !fc_number_truth(a);
    default: break;
    }
    int sign = imaginary_part(a) == imaginary_part(b) ? order(a, b) : UNORDERED;
    switch (op) {
    case FC_EQUAL: return sign == 0;
    case FC_NOT_EQUAL: return sign != 0;
    case FC_LESS: return sign == -1;
    case FC_LESS_EQUAL: return sign <= 0;
    case FC_GREATER: return sign == 1;
    default: return sign == 1 || sign == 0;
    }
}

static const fc_failure *apply(fc_op op, const fc_number *a, const fc_number *b,
                               fc_number *result) {
    fc_number_kind kind = a->kind > b->kind ? a->kind : b->kind;
    /* Python's ~True is -2, which is true as well. */
    if (op == FC_INVERT && kind == FC_NUMBER_BOOL) op = FC_LOGICAL_NOT;
    if (fc_is_comparison(op) || (op >= FC_LOGICAL_AND && op <= FC_LOGICAL_NOT)) {
        fc_number_set_bool(result, holds(op, a, b));
        bool orders = op >= FC_LESS && op <= FC_GREATER_EQUAL;
        return orders && kind == FC_NUMBER_COMPLEX ? &needs_reals : NULL;
    }
    if (kind < FC_NUMBER_FLOAT && !(op == FC_POWER && b->integer.negative)) {
        const fc_failure *failure = on_integers(op, &a->integer, &b->integer, result);
        if (op >= FC_BITWISE_AND && op <= FC_BITWISE_XOR) result->kind = kind;
        return failure;
    }
    pair x = {fc_number_real(a), imaginary_part(a)}, y = {fc_number_real(b), imaginary_part(b)};
    const fc_failure *failure = HAS_COMPLEX && kind == FC_NUMBER_COMPLEX
                                    ? on_complex(op, x, y, result)
                                    : on_floats(op, x.real, y.real, result);
    bool overflows = (a->kind < FC_NUMBER_FLOAT && isinf(x.real)) ||
                     (b->kind < FC_NUMBER_FLOAT && isinf(y.real));
    bool mistyped = failure && failure->status == FC_ERROR_TYPE;
    return overflows && !mistyped ? &fc_integer_past_floats : failure;
}

fc_status fc_number_apply(fc_op op, const fc_number *a, const fc_number *b, fc_number *result,
                          fc_error *error) {
    if (!b) b = a;
    const fc_failure *failure = apply(op, a, b, result);
    if (!failure || failure->status != FC_ERROR_TYPE)
        failure = a->failure ? a->failure : b->failure ? b->failure : failure;
    result->failure = failure;
    return failure ? fc_report(failure, error) : FC_OK;
}
