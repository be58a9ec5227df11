/* The loops of every reducer whose elements may be combined in any order. Each is specialised by a
 * constant description of the operation. The order depends only on the shape of a fold. */
#ifndef FC_KERNELS_ISA_REDUCERS_MONOID_H
#define FC_KERNELS_ISA_REDUCERS_MONOID_H

#include "kernels/fetch.h"
#include "kernels/isa/reducers_parts.h"

/* A register of states. */
typedef struct fc_partial {
    fc_lanes value, error;
} fc_partial;

typedef struct fc_monoid {
    ptrdiff_t size;    /* of one lane of state */
    ptrdiff_t parts;   /* lanes to an element: 2 for complex sums, otherwise 1 */
    uint64_t identity; /* as bits */
    fc_lanes (*combine)(fc_lanes a, fc_lanes b);
    /* If set, elements are half the size of states, and this loads them. */
    fc_lanes (*widen)(const char *from, bool whole);
    /* If set, states have an error term, and this adds to them. */
    fc_partial (*compensate)(fc_partial sum, fc_lanes x);
} fc_monoid;

FC_SPECIALISED ptrdiff_t input_size(const fc_monoid *m) { return m->widen ? m->size / 2 : m->size; }

FC_SPECIALISED fc_lanes load_input(const fc_monoid *m, const char *from, bool whole) {
    return m->widen ? m->widen(from, whole) : fc_load_lanes(from, m->size, whole);
}

FC_SPECIALISED fc_partial load_states(const fc_monoid *m, fc_states states, ptrdiff_t lane,
                                      bool whole) {
    fc_partial partial = {.value =
                              fc_load_lanes((char *)states.value + lane * m->size, m->size, whole)};
    if (m->compensate)
        partial.error = fc_load_lanes((char *)states.extra + lane * m->size, m->size, whole);
    return partial;
}

FC_SPECIALISED void store_states(const fc_monoid *m, fc_states states, ptrdiff_t lane,
                                 fc_partial partial, bool whole) {
    fc_store_lanes((char *)states.value + lane * m->size, partial.value, m->size, whole);
    if (m->compensate)
        fc_store_lanes((char *)states.extra + lane * m->size, partial.error, m->size, whole);
}

FC_SPECIALISED fc_partial accumulate(const fc_monoid *m, fc_partial partial, fc_lanes x) {
    return m->compensate ? m->compensate(partial, x)
                         : (fc_partial){.value = m->combine(partial.value, x)};
}

/* Combines 1 to 4 inputs, `stride` apart, as a tree. */
FC_SPECIALISED fc_lanes combine_inputs(const fc_monoid *m, const char *from, ptrdiff_t stride,
                                       ptrdiff_t count, bool whole) {
    fc_lanes front = load_input(m, from, whole);
    if (count == 1) return front;
    front = m->combine(front, load_input(m, from + stride, whole));
    if (count == 2) return front;
    fc_lanes back = load_input(m, from + 2 * stride, whole);
    if (count > 3) back = m->combine(back, load_input(m, from + 3 * stride, whole));
    return m->combine(front, back);
}

FC_SPECIALISED void monoid_start(const fc_monoid *m, fc_states states, ptrdiff_t count) {
    fc_partial empty = {.value = fc_splat(m->identity, m->size)};
    ptrdiff_t lanes = fc_lane_count(m->size), end = count * m->parts;
    if (end >= lanes) {
        for (ptrdiff_t i = 0; i < end - lanes; i += lanes) store_states(m, states, i, empty, true);
        store_states(m, states, end - lanes, empty, true);
        return;
    }
    FC_ROLLED
    for (ptrdiff_t i = 0; i < end; i++) store_states(m, states, i, empty, false);
}

/* ---- Across ---- */

FC_SPECIALISED fc_partial fold_down(const fc_monoid *m, fc_fold fold, ptrdiff_t lane, bool whole) {
    const char *from = (const char *)fold.in + lane * input_size(m);
    return accumulate(m, load_states(m, fold.states, lane, whole),
                      combine_inputs(m, from, fold.row_stride, fold.rows, whole));
}

/* For 1 to 4 rows. The last register may overlap the one before it, so it is computed first, from
 * the same old states. */
FC_SPECIALISED void fold_few_rows(const fc_monoid *m, fc_fold fold) {
    ptrdiff_t lanes = fc_lane_count(m->size), end = fold.columns * m->parts;
    if (!FC_HAS_LANES || end < lanes) {
        FC_ROLLED
        for (ptrdiff_t i = 0; i < end; i++)
            store_states(m, fold.states, i, fold_down(m, fold, i, false), false);
        return;
    }
    fc_partial last = fold_down(m, fold, end - lanes, true);
    for (ptrdiff_t i = 0; i < end - lanes; i += lanes)
        store_states(m, fold.states, i, fold_down(m, fold, i, true), true);
    store_states(m, fold.states, end - lanes, last, true);
}

FC_SPECIALISED void monoid_across(const fc_monoid *m, const fc_reducer *reducer,
                                  const fc_fold *fold) {
    if (FC_HAS_LANES && fc_suits_joining(reducer, fold)) {
        FC_ISA_NAME(fc_across_joined)(reducer, fold, input_size(m) * m->parts, false);
        return;
    }
    fc_fold all = *fold, few = all;
    for (ptrdiff_t row = 0; row < all.rows; row += 4) {
        few.in = fc_fold_row(&all, row);
        few.rows = fc_fewer(all.rows - row, 4);
        fold_few_rows(m, few);
    }
}

/* ---- Along ---- */

/* Up to here, transposing rows costs less than folding the lanes of each. */
#define SHORT_ROW(size) ((size) >= 4 ? 8 : 4)

/* Folds the lanes of `x` into the first, or into the first two for complex numbers. */
FC_SPECIALISED fc_lanes combine_lanes(const fc_monoid *m, fc_lanes x) {
#pragma GCC unroll 6
    for (int halving = 1; halving <= 6; halving++) {
        ptrdiff_t bytes = FC_REGISTER_BYTES >> halving;
        if (bytes >= m->size * m->parts) x = m->combine(x, fc_second_part(x, bytes));
    }
    return x;
}

FC_SPECIALISED void fold_register(const fc_monoid *m, fc_states states, ptrdiff_t row, fc_lanes x) {
    x = combine_lanes(m, x);
    for (ptrdiff_t part = 0; part < m->parts; part++) {
        ptrdiff_t lane = row * m->parts + part;
        fc_lanes total = part ? fc_second_part(x, m->size) : x;
        store_states(m, states, lane, accumulate(m, load_states(m, states, lane, false), total),
                     false);
    }
}

/* Combines a run of `count` >= 1 lanes into one register. A register's worth of memory that ends
 * where the run does must be readable. */
FC_SPECIALISED fc_lanes combine_run(const fc_monoid *m, const char *from, ptrdiff_t count,
                                    bool uncached) {
    const ptrdiff_t lanes = fc_lane_count(m->size), stride = lanes * input_size(m);
    const char *last = from + (count - lanes) * input_size(m);
    ptrdiff_t repeated = -count & (lanes - 1), whole = (count - 1) / lanes;
    fc_lanes total = fc_keep_bytes(load_input(m, last, true), repeated * m->size, FC_REGISTER_BYTES,
                                   fc_splat(m->identity, m->size));
    FC_ROLLED
    for (; whole >= 8; whole -= 8, from += 8 * stride) {
        if (uncached) fc_fetch_ahead(from, 8 * stride);
        total =
            m->combine(total, m->combine(combine_inputs(m, from, stride, 4, true),
                                         combine_inputs(m, from + 4 * stride, stride, 4, true)));
    }
    FC_ROLLED
    for (; whole > 0; whole -= 4, from += 4 * stride)
        total = m->combine(total, combine_inputs(m, from, stride, whole, true));
    return total;
}

FC_SPECIALISED void fold_row_singly(const fc_monoid *m, fc_fold fold, ptrdiff_t row) {
    const ptrdiff_t stride = m->parts * input_size(m);
    for (ptrdiff_t part = 0; part < m->parts; part++) {
        const char *from = fc_fold_row(&fold, row) + part * input_size(m);
        fc_partial partial = load_states(m, fold.states, row * m->parts + part, false);
        FC_ROLLED
        for (ptrdiff_t i = 0; i < fold.columns; i++)
            partial = accumulate(m, partial, load_input(m, from + i * stride, false));
        store_states(m, fold.states, row * m->parts + part, partial, false);
    }
}

FC_SPECIALISED void monoid_along(const fc_monoid *m, const fc_reducer *reducer,
                                 const fc_fold *given) {
    const fc_fold fold = *given;
    const ptrdiff_t lanes = fc_lane_count(m->size), count = fold.columns * m->parts;
    /* How a row is rounded should not depend on how many come with it. */
    bool transposes = m->compensate || fold.rows >= FC_FEWEST_SHORT_ROWS;
    if (FC_HAS_LANES && fold.columns <= SHORT_ROW(m->size) && transposes) {
        FC_ISA_NAME(fc_along_transposed)(reducer, given, input_size(m) * m->parts);
        return;
    }
    /* A compensated sum adds plainly only within a run, which bounds the depth of its tree. */
    const ptrdiff_t run = m->compensate ? 32 * lanes : count;
    const ptrdiff_t earlier = fold.row_stride == count * input_size(m) ? count : 0;
    for (ptrdiff_t row = 0; row < fold.rows; row++) {
        /* A short row borrows the rows before it to fill a register, if they adjoin it. */
        if (!FC_HAS_LANES || count + row * earlier < lanes) {
            fold_row_singly(m, fold, row);
            continue;
        }
        const char *from = fc_fold_row(&fold, row);
        for (ptrdiff_t i = 0; i < count; i += run)
            fold_register(
                m, fold.states, row,
                combine_run(m, from + i * input_size(m), fc_fewer(count - i, run), fold.uncached));
    }
}

/* For states that are just like elements. */
FC_SPECIALISED void monoid_merge(const fc_reducer *reducer, fc_states into, fc_states from,
                                 ptrdiff_t count) {
    reducer->across(&(fc_fold){.states = into, .in = from.value, .rows = 1, .columns = count});
}

/* Defines `name`_start, `name`_along and `name`_across for the reducer `name`. */
#define FC_MONOID_LOOPS(name, ...)                                                                 \
    static const fc_reducer name;                                                                  \
    static const fc_monoid name##_monoid = {__VA_ARGS__};                                          \
    static void name##_start(fc_states states, ptrdiff_t count) {                                  \
        monoid_start(&name##_monoid, states, count);                                               \
    }                                                                                              \
    static void name##_along(const fc_fold *fold) { monoid_along(&name##_monoid, &name, fold); }   \
    static void name##_across(const fc_fold *fold) { monoid_across(&name##_monoid, &name, fold); }

/* Defines the reducer `name`, whose states are just like its elements. */
#define FC_MONOID_FINISHED_BY(name, bytes, identity_bits, operation, finish)                       \
    FC_MONOID_LOOPS(name, .size = (bytes), .parts = 1, .identity = (uint64_t)(identity_bits),      \
                    .combine = (operation))                                                        \
    static void name##_merge(fc_states into, fc_states from, ptrdiff_t count) {                    \
        monoid_merge(&name, into, from, count);                                                    \
    }                                                                                              \
    static const fc_reducer name = {                                                               \
        bytes, 0, name##_start, name##_along, name##_across, name##_merge, finish}

/* The same, where the states are also the results. */
#define FC_MONOID_REDUCER(name, bytes, identity_bits, operation)                                   \
    static void name##_finish(void *out, fc_states states, ptrdiff_t count) {                      \
        if (out != states.value) memcpy(out, states.value, (size_t)count *(bytes));                \
    }                                                                                              \
    FC_MONOID_FINISHED_BY(name, bytes, identity_bits, operation, name##_finish)

#endif
