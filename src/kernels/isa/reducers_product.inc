/* The real and complex products for one REAL type.
 *
 * A product that has reached 0 or infinity stays there unless it meets a 0, an infinity or a NaN.
 * A later part that was multiplied apart may have overflowed to one of those, so its state also
 * holds what its elements themselves would do to such a product, and `merge` uses that. */

/* A finite nonzero factor counts only for its sign. */
static inline REAL NAME(effect)(REAL x) { return x != 0 && isfinite(x) ? COPY_SIGN(1, x) : x; }

static void NAME(start_real)(fc_states states, ptrdiff_t count) {
    REAL *products = states.value, *effects = states.extra;
    for (ptrdiff_t i = 0; i < count; i++) products[i] = effects[i] = 1;
}

/* The product of the effects of a run, by counting, which vectorises. */
static REAL NAME(run_effect)(const REAL *x, ptrdiff_t count) {
    unsigned negative = 0, zero = 0, infinite = 0, undefined = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        negative ^= COPY_SIGN(1, x[i]) < 0;
        zero |= x[i] == 0;
        infinite |= COPY_SIGN(x[i], 1) == INFINITY;
        undefined |= x[i] != x[i];
    }
    REAL size = undefined | (zero & infinite) ? NAN : zero ? 0 : infinite ? INFINITY : 1;
    return negative ? -size : size;
}

static void NAME(along_real)(const fc_fold *fold) {
    enum { RUN = 512 };
    REAL *products = fold->states.value, *effects = fold->states.extra;
    for (ptrdiff_t row = 0; row < fold->rows; row++) {
        const REAL *x = (const void *)fc_fold_row(fold, row);
        REAL product = products[row];
        ptrdiff_t done = 0;
        while (done < fold->columns && product != 0 && isfinite(product)) {
            FC_ROLLED
            for (ptrdiff_t end = fc_fewer(done + RUN, fold->columns); done < end; done++)
                product *= x[done];
        }
        if (product != 0 && isfinite(product)) {
            effects[row] = COPY_SIGN(1, product);
        } else {
            REAL rest = NAME(run_effect)(x + done, fold->columns - done);
            product *= rest;
            effects[row] *= NAME(run_effect)(x, done) * rest;
        }
        products[row] = product;
    }
}

static void NAME(across_real)(const fc_fold *fold) {
    REAL *restrict products = fold->states.value, *restrict effects = fold->states.extra;
    for (ptrdiff_t row = 0; row < fold->rows; row++) {
        const REAL *restrict x = (const void *)fc_fold_row(fold, row);
        for (ptrdiff_t i = 0; i < fold->columns; i++) {
            products[i] *= x[i];
            effects[i] *= NAME(effect)(x[i]);
        }
    }
}

static void NAME(merge_real)(fc_states into, fc_states from, ptrdiff_t count) {
    REAL *products = into.value, *effects = into.extra;
    const REAL *later = from.value, *later_effects = from.extra;
    FC_ROLLED
    for (ptrdiff_t i = 0; i < count; i++) {
        products[i] *= products[i] == 0 || isinf(products[i]) ? later_effects[i] : later[i];
        effects[i] *= later_effects[i];
    }
}

static void NAME(finish_real)(void *out, fc_states states, ptrdiff_t count) {
    if (out != states.value) memcpy(out, states.value, (size_t)count * sizeof(REAL));
}

static const fc_reducer NAME(real_product) = {sizeof(REAL),     sizeof(REAL),      NAME(start_real),
                                              NAME(along_real), NAME(across_real), NAME(merge_real),
                                              NAME(finish_real)};

/* A complex infinity soon turns to NaN, so only 0 lasts. The effect is 0 while every factor has
 * been finite, and NaN after that. */

typedef struct {
    REAL real, imag;
} NAME(pair);

static inline NAME(pair) NAME(times)(NAME(pair) a, NAME(pair) b) {
    return (NAME(pair)){a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

static inline REAL NAME(complex_effect)(NAME(pair) x) { return x.real * 0 + x.imag * 0; }

static void NAME(start_complex)(fc_states states, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) ((NAME(pair) *)states.value)[i] = (NAME(pair)){1, 0};
    memset(states.extra, 0, (size_t)count * sizeof(REAL));
}

static void NAME(along_complex)(const fc_fold *fold) {
    for (ptrdiff_t row = 0; row < fold->rows; row++) {
        const NAME(pair) *x = (const void *)fc_fold_row(fold, row);
        NAME(pair) product = ((NAME(pair) *)fold->states.value)[row];
        REAL effect = 0;
        FC_ROLLED
        for (ptrdiff_t i = 0; i < fold->columns; i++) {
            product = NAME(times)(product, x[i]);
            effect += NAME(complex_effect)(x[i]);
        }
        ((NAME(pair) *)fold->states.value)[row] = product;
        ((REAL *)fold->states.extra)[row] += effect;
    }
}

static void NAME(across_complex)(const fc_fold *fold) {
    NAME(pair) *restrict products = fold->states.value;
    REAL *restrict effects = fold->states.extra;
    for (ptrdiff_t row = 0; row < fold->rows; row++) {
        const NAME(pair) *restrict x = (const void *)fc_fold_row(fold, row);
        for (ptrdiff_t i = 0; i < fold->columns; i++) {
            products[i] = NAME(times)(products[i], x[i]);
            effects[i] += NAME(complex_effect)(x[i]);
        }
    }
}

static void NAME(merge_complex)(fc_states into, fc_states from, ptrdiff_t count) {
    NAME(pair) *products = into.value;
    const REAL *later_effects = from.extra;
    FC_ROLLED
    for (ptrdiff_t i = 0; i < count; i++) {
        if (products[i].real != 0 || products[i].imag != 0 || later_effects[i] != 0)
            products[i] = NAME(times)(products[i], ((const NAME(pair) *)from.value)[i]);
        ((REAL *)into.extra)[i] += later_effects[i];
    }
}

static void NAME(finish_complex)(void *out, fc_states states, ptrdiff_t count) {
    NAME(finish_real)(out, states, 2 * count);
}

static const fc_reducer NAME(complex_product) = {
    2 * sizeof(REAL),     sizeof(REAL),        NAME(start_complex), NAME(along_complex),
    NAME(across_complex), NAME(merge_complex), NAME(finish_complex)};

#undef REAL
#undef NAME
#undef COPY_SIGN
