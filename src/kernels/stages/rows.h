/* The four operators over many rows in one call, for floats of STAGE_BITS bits. They are exact, so
 * they give the same bits as the kernels, which cost too much per call on short rows. */
#include "kernels/stages/vector.h"

FC_FOLDED vector operate(fc_op op, vector x, vector y) {
    return op == FC_ADD ? x + y : op == FC_SUBTRACT ? x - y : op == FC_MULTIPLY ? x * y : x / y;
}

FC_FOLDED vector read(const real *from, ptrdiff_t index, bool single, vector repeated) {
    return single ? repeated : load(from + index);
}

FC_FOLDED void finish_row(fc_op op, unsigned scalars, ptrdiff_t index, ptrdiff_t count, real *out,
                          const real *x, const real *y) {
#ifdef __AVX512F__
    BY_DTYPE(__mmask16, __mmask8)
    rest = (__typeof__(rest))_bzhi_u32(~0U, (unsigned)(count - index));
    vector a = scalars & 1 ? repeat(*x) : (vector)X86(maskz_loadu)(rest, x + index);
    vector b = scalars & 2 ? repeat(*y) : (vector)X86(maskz_loadu)(rest, y + index);
    X86(mask_storeu)(out + index, rest, operate(op, a, b));
#else
    do {
        real a = x[scalars & 1 ? 0 : index];
        real b = y[scalars & 2 ? 0 : index];
        out[index] = op == FC_ADD        ? a + b
                     : op == FC_SUBTRACT ? a - b
                     : op == FC_MULTIPLY ? a * b
                                         : a / b;
        __asm__("" : "+r"(index)); /* too short to be worth vectorising */
    } while (++index < count);
#endif
}

FC_FOLDED void run_rows(fc_op op, unsigned scalars, ptrdiff_t rows, ptrdiff_t columns,
                        char *const *at, const ptrdiff_t *strides) {
    char *to = at[0];
    const char *left = at[1];
    const char *right = at[2];
    ptrdiff_t whole = columns & -LANES;
    for (;; to += strides[0], left += strides[1], right += strides[2]) {
        real *out = (real *)to;
        const real *x = (const real *)left;
        const real *y = (const real *)right;
        vector single = scalars ? repeat(scalars & 1 ? *x : *y) : (vector){0};
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < whole; i += LANES) {
            vector a = read(x, i, scalars & 1, single);
            store(out + i, operate(op, a, read(y, i, scalars & 2, single)));
        }
        if (whole < columns) finish_row(op, scalars, whole, columns, out, x, y);
        if (--rows == 0) return;
    }
}

#define ROW_FORMS(X, OP) X(OP, 0) X(OP, 1) X(OP, 2)
#define ROW_FUNCTIONS(X)                                                                           \
    ROW_FORMS(X, ADD) ROW_FORMS(X, SUBTRACT) ROW_FORMS(X, MULTIPLY) ROW_FORMS(X, DIVIDE)

#define DEFINE_ROWS(OP, scalars)                                                                   \
    static void rows_##OP##_##scalars(ptrdiff_t rows, ptrdiff_t columns, char *const *at,          \
                                      const ptrdiff_t *strides) {                                  \
        run_rows(FC_##OP, scalars, rows, columns, at, strides);                                    \
    }
ROW_FUNCTIONS(DEFINE_ROWS)

static fc_rows_function *by_rows(fc_op op, unsigned scalars) {
#define ENTRY(OP, scalars) [FC_##OP - FC_ADD][scalars] = rows_##OP##_##scalars,
    static fc_rows_function *const functions[][4] = {ROW_FUNCTIONS(ENTRY)};
#undef ENTRY
    return FC_CHUNK_BYTES && op >= FC_ADD && op <= FC_DIVIDE ? functions[op - FC_ADD][scalars]
                                                             : NULL;
}
