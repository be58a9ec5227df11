/* The loops of every reducer whose elements may be combined in any order. Each is specialised by a
 * constant description of the operation. A float sum keeps to the order in reducers.h. */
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

FC_SPECIALISED bool rounds(const fc_monoid *m) { return m->widen || m->compensate; }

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

/* Combines `count` >= 1 inputs, one after the other. */
FC_SPECIALISED fc_lanes combine_in_order(const fc_monoid *m, const char *from, ptrdiff_t stride,
                                         ptrdiff_t count, bool whole) {
    fc_lanes total = load_input(m, from, whole);
    FC_ROLLED
    for (ptrdiff_t i = 1; i < count; i++)
        total = m->combine(total, load_input(m, from + i * stride, whole));
    return total;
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
                      combine_in_order(m, from, fold.row_stride, fold.rows, whole));
}

/* Several registers side by side use up each cache line, before the other rows can push it out. */
enum { STRIP = 4 };

FC_SPECIALISED void fold_strip(const fc_monoid *m, fc_fold fold, ptrdiff_t lane) {
    const ptrdiff_t lanes = fc_lane_count(m->size), stride = lanes * input_size(m);
    const char *from = (const char *)fold.in + lane * input_size(m);
    fc_lanes totals[STRIP];
#pragma GCC unroll 4
    for (int i = 0; i < STRIP; i++) totals[i] = load_input(m, from + i * stride, true);
    FC_ROLLED
    for (ptrdiff_t row = 1; row < fold.rows; row++) {
        from += fold.row_stride;
#pragma GCC unroll 4
        for (int i = 0; i < STRIP; i++)
            totals[i] = m->combine(totals[i], load_input(m, from + i * stride, true));
    }
#pragma GCC unroll 4
    for (int i = 0; i < STRIP; i++, lane += lanes) {
        fc_partial old = load_states(m, fold.states, lane, true);
        store_states(m, fold.states, lane, accumulate(m, old, totals[i]), true);
    }
}

/* For one group of rows. The last register may overlap the one before it, so it is computed first,
 * from the same old states. */
FC_SPECIALISED void fold_few_rows(const fc_monoid *m, fc_fold fold) {
    ptrdiff_t lanes = fc_lane_count(m->size), end = fold.columns * m->parts;
    if (!FC_HAS_LANES || end < lanes) {
        FC_ROLLED
        for (ptrdiff_t i = 0; i < end; i++)
            store_states(m, fold.states, i, fold_down(m, fold, i, false), false);
        return;
    }
    bool is_ragged = end % lanes != 0;
    fc_partial last = {0};
    if (is_ragged) last = fold_down(m, fold, end - lanes, true);
    ptrdiff_t i = 0;
    FC_ROLLED
    for (; i + STRIP * lanes <= end; i += STRIP * lanes) fold_strip(m, fold, i);
    FC_ROLLED
    for (; i + lanes <= end; i += lanes)
        store_states(m, fold.states, i, fold_down(m, fold, i, true), true);
    if (is_ragged) store_states(m, fold.states, end - lanes, last, true);
}

FC_SPECIALISED void monoid_across(const fc_monoid *m, const fc_reducer *reducer,
                                  const fc_fold *fold) {
    if (FC_HAS_LANES && fc_suits_joining(reducer, fold)) {
        FC_ISA_NAME(fc_across_joined)(reducer, fold, input_size(m) * m->parts, false);
        return;
    }
    fc_fold all = *fold, few = all;
    for (ptrdiff_t row = 0; row < all.rows; row += FC_SUM_ROWS) {
        few.in = fc_fold_row(&all, row);
        few.rows = fc_fewer(all.rows - row, FC_SUM_ROWS);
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

/* A register of elements. Widened, they fill two. */
FC_SPECIALISED fc_lanes load_terms(const fc_monoid *m, const char *from) {
    fc_lanes terms = load_input(m, from, true);
    return m->widen ? m->combine(terms, load_input(m, from + FC_REGISTER_BYTES / 2, true)) : terms;
}

/* Adds up `count` lanes of a long row, as a compiled loop does. */
FC_SPECIALISED fc_lanes sum_run(const fc_monoid *m, const char *from, ptrdiff_t count) {
    const ptrdiff_t lanes = fc_lane_count(input_size(m));
    fc_lanes zero = fc_splat(0, m->size), total = zero;
    FC_ROLLED
    for (; count >= FC_SUM_TURN * lanes; count -= FC_SUM_TURN * lanes) {
        fc_lanes turn = load_terms(m, from);
#pragma GCC unroll 4
        for (int i = 1; i < FC_SUM_TURN; i++)
            turn = m->combine(turn, load_terms(m, from + i * FC_REGISTER_BYTES));
        total = m->combine(total, turn);
        from += FC_SUM_TURN * FC_REGISTER_BYTES;
    }
    FC_ROLLED
    for (; count >= lanes; count -= lanes, from += FC_REGISTER_BYTES)
        total = m->combine(total, load_terms(m, from));
    FC_ROLLED
    for (ptrdiff_t i = 0; i < count; i++) {
        ptrdiff_t first = i % m->parts * m->size;
        fc_lanes term = load_input(m, from + i * input_size(m), false);
        total = m->combine(total, fc_keep_bytes(term, first, first + m->size, zero));
    }
    return total;
}

/* The states stay in registers from run to run. */
FC_SPECIALISED void sum_long_row(const fc_monoid *m, fc_fold fold, ptrdiff_t row) {
    const ptrdiff_t size = m->parts * input_size(m);
    const ptrdiff_t run = fold.summed ? 1 : fold.grouping ? fold.grouping->run : FC_SUM_RUN;
    const char *from = fc_fold_row(&fold, row);
    fc_partial sums[2];
    for (ptrdiff_t part = 0; part < m->parts; part++)
        sums[part] = load_states(m, fold.states, row * m->parts + part, false);
    FC_ROLLED
    for (ptrdiff_t i = 0; i < fold.columns; i += run) {
        if (fold.uncached) fc_fetch_ahead(from + i * size, run * size);
        fc_lanes x = fold.summed
                         ? fc_load_lanes(from + i * FC_REGISTER_BYTES, m->size, true)
                         : sum_run(m, from + i * size, fc_fewer(fold.columns - i, run) * m->parts);
        x = combine_lanes(m, x);
        for (ptrdiff_t part = 0; part < m->parts; part++)
            sums[part] = accumulate(m, sums[part], part ? fc_second_part(x, m->size) : x);
    }
    for (ptrdiff_t part = 0; part < m->parts; part++)
        store_states(m, fold.states, row * m->parts + part, sums[part], false);
}

/* A few terms are one group, as they would be if they were transposed. */
FC_SPECIALISED void fold_row_singly(const fc_monoid *m, fc_fold fold, ptrdiff_t row) {
    const ptrdiff_t stride = m->parts * input_size(m), group = FC_HAS_LANES ? fold.columns : 1;
    for (ptrdiff_t part = 0; part < m->parts; part++) {
        const char *from = fc_fold_row(&fold, row) + part * input_size(m);
        fc_partial partial = load_states(m, fold.states, row * m->parts + part, false);
        FC_ROLLED
        for (ptrdiff_t i = 0; i < fold.columns; i += group)
            partial = accumulate(m, partial,
                                 combine_in_order(m, from + i * stride, stride, group, false));
        store_states(m, fold.states, row * m->parts + part, partial, false);
    }
}

FC_SPECIALISED void monoid_along(const fc_monoid *m, const fc_reducer *reducer,
                                 const fc_fold *given) {
    const fc_fold fold = *given;
    const ptrdiff_t lanes = fc_lane_count(m->size), count = fold.columns * m->parts;
    const ptrdiff_t whole_row = fold.grouping ? fold.grouping->columns : fold.columns;
    if (FC_HAS_LANES && rounds(m) && (fold.summed || whole_row >= FC_SUM_RUN)) {
        for (ptrdiff_t row = 0; row < fold.rows; row++) sum_long_row(m, fold, row);
        return;
    }
    bool is_short = fold.columns <= SHORT_ROW(m->size);
    if (FC_HAS_LANES && is_short && fold.rows >= FC_FEWEST_SHORT_ROWS) {
        FC_ISA_NAME(fc_along_transposed)(reducer, given, input_size(m) * m->parts);
        return;
    }
    const ptrdiff_t earlier = !rounds(m) && fold.row_stride == count * input_size(m) ? count : 0;
    for (ptrdiff_t row = 0; row < fold.rows; row++) {
        /* A short row borrows the rows before it to fill a register, if they adjoin it. */
        if (!FC_HAS_LANES || (rounds(m) && is_short) || count + row * earlier < lanes) {
            fold_row_singly(m, fold, row);
        } else {
            fold_register(m, fold.states, row,
                          combine_run(m, fc_fold_row(&fold, row), count, fold.uncached));
        }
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
