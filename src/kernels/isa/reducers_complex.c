/* min, max, argmin and argmax of complex numbers, which NumPy orders by the real part and then the
 * imaginary. The first with a NaN in either part wins. A state is an element and its position. */
#include <math.h>

#include "kernels/isa/reducers_parts.h"

typedef struct order {
    ptrdiff_t size; /* of an element */
    bool largest;
} order;

typedef struct candidate {
    double real, imag;
    int64_t position;
} candidate;

FC_SPECIALISED candidate load(order by, const void *elements, ptrdiff_t i, int64_t position) {
    const float *narrow = elements;
    const double *wide = elements;
    if (by.size == 8)
        return (candidate){(double)narrow[2 * i], (double)narrow[2 * i + 1], position};
    return (candidate){wide[2 * i], wide[2 * i + 1], position};
}

FC_SPECIALISED candidate load_state(order by, fc_states states, ptrdiff_t i) {
    return load(by, states.value, i, ((const int64_t *)states.extra)[i]);
}

FC_SPECIALISED void store_state(order by, fc_states states, ptrdiff_t i, candidate x) {
    char *to = (char *)states.value + i * by.size;
    if (by.size == 8)
        memcpy(to, (float[]){(float)x.real, (float)x.imag}, 8);
    else
        memcpy(to, (double[]){x.real, x.imag}, 16);
    ((int64_t *)states.extra)[i] = x.position;
}

FC_SPECIALISED bool beats(order by, candidate x, candidate best) {
    bool is_nan = isunordered(x.real, x.imag), best_is_nan = isunordered(best.real, best.imag);
    if (is_nan || best_is_nan) return is_nan && (!best_is_nan || x.position < best.position);
    if (by.largest ? x.real < best.real : x.real > best.real) return false;
    if (x.real != best.real) return true;
    return x.imag == best.imag ? x.position < best.position : (x.imag > best.imag) == by.largest;
}

FC_SPECIALISED void offer(order by, fc_states states, ptrdiff_t i, candidate x) {
    if (beats(by, x, load_state(by, states, i))) store_state(by, states, i, x);
}

FC_SPECIALISED void start(order by, fc_states states, ptrdiff_t count) {
    double worst = (double)(by.largest ? -INFINITY : INFINITY);
    FC_ROLLED
    for (ptrdiff_t i = 0; i < count; i++)
        store_state(by, states, i, (candidate){worst, worst, FC_NO_POSITION});
}

FC_SPECIALISED void along(order by, fc_fold fold) {
    for (ptrdiff_t row = 0; row < fold.rows; row++) {
        candidate best = load_state(by, fold.states, row);
        for (ptrdiff_t i = 0; i < fold.columns; i++) {
            candidate x = load(by, fc_fold_row(&fold, row), i, fc_fold_position(&fold, i));
            if (beats(by, x, best)) best = x;
        }
        store_state(by, fold.states, row, best);
    }
}

FC_SPECIALISED void across(order by, fc_fold fold) {
    for (ptrdiff_t row = 0; row < fold.rows; row++)
        for (ptrdiff_t i = 0; i < fold.columns; i++)
            offer(by, fold.states, i,
                  load(by, fc_fold_row(&fold, row), i, fc_fold_position(&fold, row)));
}

FC_SPECIALISED void merge(order by, fc_states into, fc_states from, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) offer(by, into, i, load_state(by, from, i));
}

static void finish_position(void *out, fc_states states, ptrdiff_t count) {
    memcpy(out, states.extra, (size_t)count * sizeof(int64_t));
}

/* Defines `name`[0], which gives the element, and `name`[1], which gives its position. */
#define ORDER(name, size, largest)                                                                 \
    static const order name##_order = {size, largest};                                             \
    static void name##_start(fc_states states, ptrdiff_t count) {                                  \
        start(name##_order, states, count);                                                        \
    }                                                                                              \
    static void name##_along(const fc_fold *fold) { along(name##_order, *fold); }                  \
    static void name##_across(const fc_fold *fold) { across(name##_order, *fold); }                \
    static void name##_merge(fc_states into, fc_states from, ptrdiff_t count) {                    \
        merge(name##_order, into, from, count);                                                    \
    }                                                                                              \
    static void name##_finish(void *out, fc_states states, ptrdiff_t count) {                      \
        memmove(out, states.value, (size_t)count *(size));                                         \
    }                                                                                              \
    static const fc_reducer name[2] = {                                                            \
        {size, 8, name##_start, name##_along, name##_across, name##_merge, name##_finish},         \
        {size, 8, name##_start, name##_along, name##_across, name##_merge, finish_position}}

ORDER(min_complex64, 8, false);
ORDER(max_complex64, 8, true);
ORDER(min_complex128, 16, false);
ORDER(max_complex128, 16, true);

const fc_reducer *FC_ISA_NAME(fc_complex_order_reducer)(fc_dtype dtype, bool largest,
                                                        bool position) {
    switch (dtype) {
        FC_CASE_IF_BUILT(FC_COMPLEX64, &(largest ? max_complex64 : min_complex64)[position]);
        FC_CASE_IF_BUILT(FC_COMPLEX128, &(largest ? max_complex128 : min_complex128)[position]);
    default: return NULL;
    }
}
