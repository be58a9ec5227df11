/* The kernels of one integer dtype. Its file first defines BITS and SIGNED. */
#ifndef FC_KERNELS_GENERATE_INTEGER_H
#define FC_KERNELS_GENERATE_INTEGER_H

#include "kernels/dtypes.h"

#define PASTE_(a, b, c) a##b##c
#define PASTE(a, b, c) PASTE_(a, b, c)
#define UNSIGNED_DTYPE PASTE(FC_UINT, BITS, )
#define UNSIGNED_KERNELS FC_KERNELS_OF(PASTE(uint, BITS, ))

typedef PASTE(uint, BITS, _t) word;
#if SIGNED
typedef PASTE(int, BITS, _t) item;
#else
typedef word item;
#endif

#include "kernels/scalar/integer.h"

#define KIND(boolean, integer, real, complex) integer

/* Where the sign makes no difference to the bits, a signed dtype borrows the unsigned kernel. */
FC_FOLDED bool ignores_sign(fc_op op) {
    switch (op) {
    case FC_ADD:
    case FC_SUBTRACT:
    case FC_MULTIPLY:
    case FC_POWER:
    case FC_NEGATIVE:
    case FC_POSITIVE:
    case FC_SQUARE:
    case FC_EQUAL:
    case FC_NOT_EQUAL:
    case FC_BITWISE_AND:
    case FC_BITWISE_OR:
    case FC_BITWISE_XOR:
    case FC_INVERT:
    case FC_LEFT_SHIFT:
    case FC_WHERE:
    case FC_FLOOR:
    case FC_CEIL:
    case FC_TRUNC:
    case FC_ISNAN:
    case FC_ISINF:
    case FC_ISFINITE:
    case FC_CONJUGATE:
    case FC_REAL:
    case FC_IMAG: return true;
    default: return false;
    }
}

FC_FOLDED bool cast_ignores_sign(fc_dtype to) { return to <= UNSIGNED_DTYPE; }
FC_FOLDED bool is_signed(fc_dtype dtype) { return fc_is_integer(dtype) && dtype % 2 == 0; }

FC_FOLDED bool generates(fc_op op) {
    return ignores_sign(op) ? !SIGNED : SIGNED || FC_HAS_DTYPE(UNSIGNED_DTYPE);
}

/* A cast to a signed dtype is that to its unsigned twin, which is numbered next. */
FC_FOLDED bool generates_cast(fc_dtype to) {
    if (is_signed(to)) return false;
    if (!FC_HAS_DTYPE(to) && !(is_signed(to - 1) && FC_HAS_DTYPE(to - 1))) return false;
    return cast_ignores_sign(to) ? !SIGNED : SIGNED || FC_HAS_DTYPE(UNSIGNED_DTYPE);
}

#include "kernels/generate/casts.h"
#include "kernels/generate/functions.h"

#include "kernels/generate/division.h"

/* Squares and multiplies a whole chunk for as long as any of its exponents has bits left. */
static inline void raise_chunk(item *out, const item *x, const item *y) {
    enum { LANES = FC_LANES(item, item) };
    item base[LANES];
    word rest[LANES];
    word longest = 0;
    FC_INDEPENDENT for (int i = 0; i < LANES; i++) {
        base[i] = x[i];
        longest |= rest[i] = (word)y[i];
        out[i] = scalar_where(rest[i] & 1, base[i], 1);
    }
    while (longest >>= 1) {
        FC_INDEPENDENT for (int i = 0; i < LANES; i++) {
            base[i] = scalar_square(base[i]);
            rest[i] >>= 1;
            out[i] = scalar_multiply(out[i], scalar_where(rest[i] & 1, base[i], 1));
        }
    }
}

FC_CHUNK_KERNEL(power_by_chunks, 2, FC_LANES(item, item), item, item, item, item,
                raise_chunk(out, x, y))

static bool checked_power(ptrdiff_t count, void *out, const void *const *in, unsigned scalars) {
    const item *exponents = in[1];
    item all = 0;
    for (ptrdiff_t i = 0; i < (scalars & 2 ? 1 : count); i++) all |= exponents[i];
    return !is_negative(all) && UNSIGNED_KERNELS.function(FC_POWER)(count, out, in, scalars);
}

static void warn_of_zeros(ptrdiff_t count, const item *divisors) {
    word zeros = 0;
    for (ptrdiff_t i = 0; i < count; i++) zeros |= divisors[i] == 0;
    if (zeros) fc_warn(FC_WARNING_ZERO_DIVISION);
}

#define WARNING_DIVISION(name, divisor, kernel)                                                    \
    static bool name(ptrdiff_t count, void *out, const void *const *in, unsigned scalars) {        \
        warn_of_zeros(scalars >> (divisor)&1 ? 1 : count, in[divisor]);                            \
        return (kernel)(count, out, in, scalars);                                                  \
    }
WARNING_DIVISION(checked_floor_divide, 1,
                 FC_HAS_VECTORS ? floor_divide_quickly : kernel_floor_divide)
WARNING_DIVISION(checked_remainder, 1, FC_HAS_VECTORS ? remainder_quickly : kernel_remainder)
WARNING_DIVISION(checked_fmod, 1, kernel_fmod)
WARNING_DIVISION(checked_reciprocal, 0, kernel_reciprocal)

static fc_kernel_function *integer_function(fc_op op) {
    if (FC_HAS_GROUP(OPERATORS)) {
        if (op == FC_POWER && SIGNED) return checked_power;
        if (op == FC_POWER && FC_HAS_VECTORS) return power_by_chunks;
        if (op == FC_FLOOR_DIVIDE && generates(FC_FLOOR_DIVIDE)) return checked_floor_divide;
        if (op == FC_REMAINDER && generates(FC_REMAINDER)) return checked_remainder;
        if (op == FC_RECIPROCAL && generates(FC_RECIPROCAL)) return checked_reciprocal;
    }
    if (FC_HAS_GROUP(MISCELLANY) && op == FC_FMOD && generates(FC_FMOD)) return checked_fmod;
    fc_kernel_function *own = generated_function(op);
    return SIGNED && !own ? UNSIGNED_KERNELS.function(op) : own;
}

static fc_kernel_function *integer_cast(fc_dtype to) {
    if (SIGNED && cast_ignores_sign(to)) return UNSIGNED_KERNELS.cast_to(to);
    return generated_cast(is_signed(to) ? to + 1 : to);
}

#endif
