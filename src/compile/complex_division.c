/* Lowers the division of complex numbers. It follows scalar_divide in kernels/scalar/complex.h,
 * rounding for rounding. */
#include <float.h>

#include "compile/lower.h"

typedef struct arithmetic {
    fc_builder *builder;
    fc_type type;
} arithmetic;

static fc_vector apply(arithmetic a, fc_primitive primitive, fc_vector x, fc_vector y) {
    return fc_compute(a.builder, primitive, a.type, x, y);
}

static fc_vector pick(arithmetic a, fc_vector mask, fc_vector x, fc_vector y) {
    return fc_compute3(a.builder, FC_P_SELECT, a.type, mask, x, y);
}

static fc_vector splat(arithmetic a, double x) {
    return fc_splat_float(a.builder, a.type.dtype, x);
}

static fc_vector rough_size(arithmetic a, fc_lowered z) {
    fc_vector real = apply(a, FC_P_ABSOLUTE, z.real, 0);
    return apply(a, FC_P_ADD, real, apply(a, FC_P_ABSOLUTE, z.imaginary, 0));
}

static fc_vector division_scale(arithmetic a, fc_lowered x, fc_lowered y) {
    fc_vector size = rough_size(a, x);
    size = apply(a, FC_P_ADD, size, rough_size(a, y));
    fc_vector is_small = apply(a, FC_P_GREATER, splat(a, 1), size);
    fc_vector scale = pick(a, is_small, splat(a, 0x1p60), splat(a, 1));
    double largest = a.type.dtype == FC_FLOAT32 ? (double)FLT_MAX : DBL_MAX;
    return pick(a, apply(a, FC_P_GREATER, size, splat(a, largest / 2)), splat(a, 0.25), scale);
}

static fc_lowered times_real(arithmetic a, fc_lowered z, fc_vector factor) {
    z.real = apply(a, FC_P_MULTIPLY, z.real, factor);
    z.imaginary = apply(a, FC_P_MULTIPLY, z.imaginary, factor);
    return z;
}

fc_lowered fc_lower_complex_division(fc_builder *b, fc_type type, fc_lowered x, fc_lowered y) {
    arithmetic a = {b, type};
    fc_vector height = apply(a, FC_P_ABSOLUTE, y.imaginary, 0);
    fc_vector flat = apply(a, FC_P_GREATER_EQUAL, apply(a, FC_P_ABSOLUTE, y.real, 0), height);
    fc_vector by_zero = apply(a, FC_P_EQUAL, rough_size(a, y), splat(a, 0));
    fc_lowered sorted = {.real = pick(a, flat, y.real, y.imaginary)};
    sorted.imaginary = pick(a, flat, y.imaginary, y.real);
    fc_vector ratio = apply(a, FC_P_DIVIDE, sorted.imaginary, sorted.real);
    fc_vector scale = division_scale(a, x, y);
    x = times_real(a, x, scale);
    sorted = times_real(a, sorted, scale);
    fc_vector bottom =
        apply(a, FC_P_ADD, sorted.real, apply(a, FC_P_MULTIPLY, sorted.imaginary, ratio));
    bottom = apply(a, FC_P_AND_NOT, bottom, by_zero);

    fc_lowered slanted = times_real(a, x, ratio), top = x;
    fc_vector other = apply(a, FC_P_ADD, slanted.real, x.imaginary);
    top.real = pick(a, flat, apply(a, FC_P_ADD, x.real, slanted.imaginary), other);
    other = apply(a, FC_P_SUBTRACT, slanted.imaginary, x.real);
    top.imaginary = pick(a, flat, apply(a, FC_P_SUBTRACT, x.imaginary, slanted.real), other);
    top.real = apply(a, FC_P_DIVIDE, pick(a, by_zero, x.real, top.real), bottom);
    top.imaginary = apply(a, FC_P_DIVIDE, pick(a, by_zero, x.imaginary, top.imaginary), bottom);
    return top;
}
