/* Operators on numbers. The usual cases are done here, with no objects. Whatever could overflow,
 * raise or warn goes to the numbers' own classes. */
#include "region.h"

#include <math.h>

static value *new_number(run *r, fc_dtype dtype, bool is_weak) {
    value *x = new_value(&r->values, VALUE_NUMBER);
    if (!x) return NULL;
    x->dtype = dtype;
    x->is_weak = is_weak;
    return x;
}

value *new_integer(run *r, int64_t integer) {
    value *x = new_number(r, FC_INT64, true);
    if (x) x->integer = integer;
    return x;
}

bool fits_dtype(const value *number, fc_dtype dtype) {
    if (!is_weak_integer(number) || !is_integer_dtype(dtype) || dtype == FC_INT64) return true;
    int bits = 8 * (int)fc_dtype_size(dtype);
    if (fc_dtype_kind(dtype) == 'u')
        return number->integer >= 0 && (bits == 64 || number->integer >> bits == 0);
    int64_t limit = (int64_t)1 << (bits - 1);
    return number->integer >= -limit && number->integer < limit;
}

bool read_real(const value *number, double *real) {
    static const int64_t largest_exact = (int64_t)1 << 53;
    if (number->dtype == FC_FLOAT64) {
        *real = number->real;
        return true;
    }
    if (!is_weak_integer(number)) return false;
    *real = (double)number->integer;
    return number->integer >= -largest_exact && number->integer <= largest_exact;
}

static bool compute_integer(fc_op op, int64_t a, int64_t b, int64_t *result) {
    switch (op) {
    case FC_ADD: return !__builtin_add_overflow(a, b, result);
    case FC_SUBTRACT: return !__builtin_sub_overflow(a, b, result);
    case FC_MULTIPLY: return !__builtin_mul_overflow(a, b, result);
    case FC_NEGATIVE: return !__builtin_sub_overflow((int64_t)0, a, result);
    case FC_FLOOR_DIVIDE:
    case FC_REMAINDER:
        if (a < 0 || b <= 0) return false;
        *result = op == FC_REMAINDER ? a % b : a / b;
        return true;
    default: return false;
    }
}

static bool compute_real(fc_op op, double a, double b, double *result) {
    switch (op) {
    case FC_ADD: *result = a + b; break;
    case FC_SUBTRACT: *result = a - b; break;
    case FC_MULTIPLY: *result = a * b; break;
    case FC_DIVIDE: *result = a / b; break;
    case FC_NEGATIVE: *result = -a; break;
    case FC_POWER: *result = pow(a, b); break;
    default: return false;
    }
    bool is_true_zero = a == 0 || b == 0 || op == FC_ADD || op == FC_SUBTRACT;
    return isnormal(*result) || (*result == 0 && is_true_zero);
}

value *operate_on_numbers(run *r, const step *s, value *const *operands, int count) {
    const value *a = operands[0], *b = operands[count - 1];
    fc_op op = (fc_op)s->number;
    int64_t integer = 0;
    double x = 0, y = 0, real = 0;
    if (is_weak_integer(a) && is_weak_integer(b) && op != FC_DIVIDE) {
        if (compute_integer(op, a->integer, b->integer, &integer)) return new_integer(r, integer);
    } else if (read_real(a, &x) && read_real(b, &y) && compute_real(op, x, y, &real)) {
        value *result = new_number(r, FC_FLOAT64, a->is_weak && b->is_weak);
        if (!result) return NULL;
        result->real = real;
        if (!result->is_weak) r->gain += GAIN_SCALAR;
        return result;
    }
    return delegate(r, s->object, operands, count, NULL);
}
