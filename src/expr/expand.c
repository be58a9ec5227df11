/* Expansions of calls. The node stays as it was written, and the engine computes the right side:
 *
 *   x**2            square(x)
 *   x / 4           x * 0.25, which is exact
 *   round(x, 1)     rint(x * 10) / 10
 *   u8 < 300        u8 < 255 or 255 < 300, since 300 does not fit
 */
#include "expr/expand.h"

#include <math.h>
#include <string.h>

#include "expr/call.h"

/* ---- Integers that no one dtype holds ---- */

/* Whether `x` is a weak integer that `dtype` does not hold, now or in some run of a plan. */
static bool may_not_fit(const fc_expr *x, fc_dtype dtype) {
    if (!x->number || x->number->kind != FC_NUMBER_INTEGER || !fc_is_integer(dtype)) return false;
    if (fc_is_constant_number(x)) return !fc_number_fits(x->number, dtype);
    return x->kind != FC_EXPR_NUMBER || !fc_can_cast(x->as.parameter_dtype, dtype, FC_CASTING_SAFE);
}

/* The weak integer `x`, held back at one end of the range of `dtype`. */
static const fc_expr *limited(const fc_expr *x, fc_dtype dtype, bool above) {
    fc_number limit;
    fc_number_set_limit(&limit, dtype, above);
    const fc_expr *operands[] = {x, fc_number_node(x->graph, &limit)};
    fc_call call = {x->graph, above ? FC_MINIMUM : FC_MAXIMUM, .operands = operands, .count = 2};
    const fc_expr *fault = fc_call_fault(&call);
    return fault ? fault : fc_weak_call(&call);
}

/* Compares `x` with `y`, or `y` with `x`. */
static const fc_expr *compare(fc_op op, bool swapped, const fc_expr *x, const fc_expr *y) {
    return fc_binary(op, swapped ? y : x, swapped ? x : y);
}

static bool holds_when_equal(fc_op op) {
    return op == FC_EQUAL || op == FC_LESS_EQUAL || op == FC_GREATER_EQUAL;
}

/* With c the nearest value to n that the dtype holds, `x < n` is `x < c or c < n`, and `x <= n` is
 * `x <= c and c <= n`. That is right for any n, so n may be a parameter. */
static const fc_expr *compare_with_number(fc_op op, bool swapped, const fc_expr *x,
                                          const fc_expr *number) {
    const fc_expr *nearest = limited(limited(number, x->dtype, false), x->dtype, true);
    if (fc_failed(nearest)) return nearest;
    const fc_expr *operands[] = {swapped ? nearest : x, swapped ? x : nearest};
    const fc_expr *within =
        fc_literal_call(&(fc_call){x->graph, op, .operands = operands, .count = 2});
    return fc_binary(holds_when_equal(op) ? FC_LOGICAL_AND : FC_LOGICAL_OR, within,
                     compare(op, swapped, nearest, number));
}

/* A negative `x` decides the comparison by itself, and any other is a uint64. */
static const fc_expr *compare_with_uint64(fc_op op, bool swapped, const fc_expr *x,
                                          const fc_expr *other) {
    bool less = op == FC_LESS || op == FC_LESS_EQUAL;
    bool if_negative = op == FC_NOT_EQUAL || (op != FC_EQUAL && less != swapped);
    const fc_expr *sign =
        fc_binary(if_negative ? FC_LESS : FC_GREATER_EQUAL, x, fc_int(x->graph, 0));
    return fc_binary(if_negative ? FC_LOGICAL_OR : FC_LOGICAL_AND, sign,
                     compare(op, swapped, fc_as(x, FC_UINT64), other));
}

static const fc_expr *expand_comparison(const fc_call *call) {
    for (int side = 0; side < 2; side++) {
        const fc_expr *x = call->operands[side], *other = call->operands[!side];
        if (x->number || !fc_is_integer(x->dtype)) continue;
        if (may_not_fit(other, x->dtype)) return compare_with_number(call->op, side, x, other);
        if (FC_HAS_DTYPE(FC_UINT64) && !other->number && other->dtype == FC_UINT64 &&
            fc_has_sign(x->dtype))
            return compare_with_uint64(call->op, side, x, other);
    }
    return NULL;
}

/* NumPy's `clip` ignores a bound that cannot be reached. */
static const fc_expr *expand_clip(const fc_call *call, fc_dtype dtype) {
    const fc_expr *operands[] = {call->operands[0], call->operands[1], call->operands[2]};
    if (!fc_is_integer(operands[0]->dtype)) return NULL;
    for (int i = 1; i < 3; i++)
        if (may_not_fit(operands[i], dtype)) operands[i] = limited(operands[i], dtype, i == 2);
    if (operands[1] == call->operands[1] && operands[2] == call->operands[2]) return NULL;
    return fc_literal_call(&(fc_call){call->graph, call->op, .operands = operands, .count = 3});
}

/* ---- Constant operands ---- */

static bool is_real_constant(const fc_expr *x) {
    return fc_is_constant_number(x) && x->number->kind != FC_NUMBER_COMPLEX;
}

static const fc_expr *expand_power(const fc_call *call, fc_dtype dtype) {
    const fc_expr *base = call->operands[0], *exponent = call->operands[1];
    if (!is_real_constant(exponent)) return NULL;
    fc_float value = fc_number_real(exponent->number);
    if (value == 0.5F && FC_HAS_GROUP(COMMON)) return fc_unary(FC_SQRT, fc_as(base, dtype));
    if (fc_is_complex(dtype) && exponent->number->kind == FC_NUMBER_FLOAT) return NULL;
    if (value == 2) return fc_unary(FC_SQUARE, fc_as(base, dtype));
    if (value == 1 && !fc_is_complex(dtype)) return fc_as(base, dtype);
    if (value == -1 && !fc_is_integer(dtype)) return fc_unary(FC_RECIPROCAL, fc_as(base, dtype));
    return NULL;
}

/* Exact where both the divisor and its reciprocal are normal powers of two. */
static const fc_expr *expand_division(const fc_call *call, fc_dtype dtype) {
    const fc_expr *divisor = call->operands[1];
    if (!fc_is_float(dtype) || !is_real_constant(divisor)) return NULL;
    fc_float value = fc_number_real(divisor->number);
    int exponent, widest = dtype == FC_FLOAT64 ? 1022 : dtype == FC_FLOAT32 ? 126 : 14;
    if (FC_MATH(fabs)(FC_MATH(frexp)(value, &exponent)) != 0.5F) return NULL;
    if (exponent - 1 > widest || exponent - 1 < -widest) return NULL;
    return fc_binary(FC_MULTIPLY, fc_as(call->operands[0], dtype),
                     fc_float_node(call->graph, 1 / value));
}

/* ---- Rounding ---- */

/* NumPy's method: scale by a power of ten, itself made by repeated multiplication. */
static const fc_expr *round_real(const fc_expr *x, const fc_integer *decimals) {
    fc_float scale = 1;
    for (uint64_t n = fc_integer_low_bits(decimals); n && isfinite(scale); n--) scale *= 10;
    const fc_expr *factor = fc_float_node(x->graph, scale);
    const fc_expr *scaled = fc_binary(decimals->negative ? FC_DIVIDE : FC_MULTIPLY, x, factor);
    return fc_binary(decimals->negative ? FC_MULTIPLY : FC_DIVIDE, fc_unary(FC_RINT, scaled),
                     factor);
}

static void interleave(ptrdiff_t count, char *results, const void *const *parts, size_t size) {
    for (size_t at = 0; at < (size_t)count * size; at += size) {
        memcpy(results + 2 * at, (const char *)parts[0] + at, size);
        memcpy(results + 2 * at + size, (const char *)parts[1] + at, size);
    }
}

static fc_status join_floats(ptrdiff_t count, void *results, const void *const *parts, void *data,
                             fc_error *error) {
    (void)data, (void)error;
    interleave(count, results, parts, sizeof(float));
    return FC_OK;
}

static fc_status join_doubles(ptrdiff_t count, void *results, const void *const *parts, void *data,
                              fc_error *error) {
    (void)data, (void)error;
    interleave(count, results, parts, sizeof(double));
    return FC_OK;
}

/* `real + imag * 1j` would lose infinities and the signs of zeros. */
const fc_expr *fc_join_parts(const fc_expr *real, const fc_expr *imag) {
    static const fc_dtype floats[] = {FC_FLOAT32, FC_FLOAT32}, doubles[] = {FC_FLOAT64, FC_FLOAT64};
    static const fc_signature signatures[] = {{FC_COMPLEX64, floats, NULL, join_floats},
                                              {FC_COMPLEX128, doubles, NULL, join_doubles}};
    static const fc_function join = {sizeof join, "complex", 2, false, signatures, 2, NULL};
    const fc_expr *parts[] = {real, imag};
    return fc_plain_call(&(fc_call){real->graph, FC_USER_FUNCTION, FC_NO_DTYPE, &join, parts, 2});
}

static const fc_expr *expand_round(const fc_call *call, fc_dtype dtype) {
    const fc_expr *x = fc_as(call->operands[0], dtype);
    const fc_integer *decimals = &call->operands[1]->number->integer;
    if (fc_is_integer(dtype) && !decimals->negative) return x;
    if (!decimals->count) return fc_unary(FC_RINT, x);
    if (!fc_is_complex(dtype)) return fc_as(round_real(x, decimals), dtype);
    const fc_expr *real = round_real(fc_unary(FC_REAL, x), decimals);
    return fc_join_parts(real, round_real(fc_unary(FC_IMAG, x), decimals));
}

const fc_expr *fc_expand_call(const fc_call *call, const fc_typing *typing) {
    fc_dtype dtype = typing->computes_in;
    switch (call->op) {
    case FC_CAST: {
        const fc_expr *x = call->operands[0];
        return !x->number && x->dtype == call->dtype ? x : NULL;
    }
    case FC_POWER: return expand_power(call, dtype);
    case FC_DIVIDE: return expand_division(call, dtype);
    case FC_ROUND: return FC_HAS_GROUP(MISCELLANY) ? expand_round(call, dtype) : NULL;
    case FC_CLIP: return expand_clip(call, dtype);
    default: return fc_is_comparison(call->op) ? expand_comparison(call) : NULL;
    }
}
