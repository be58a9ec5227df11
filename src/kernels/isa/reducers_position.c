/* argmin and argmax of real dtypes. A state is a position and an int64 score that is higher the
 * better the element, and highest for NaN, so one set of loops keeps the states of every dtype. */
#include <math.h>

#include "kernels/isa/reducers_parts.h"

/* How many rows `along` takes at once, and how many elements `across` scores at once. */
enum { BATCH = FC_HAS_LANES ? 256 : 8, TILE = FC_HAS_LANES ? 1024 : 8 };

enum { LONG_ROW_BYTES = 256 * FC_REGISTER_BYTES, PIECES = 8 };

typedef struct ranking {
    fc_dtype dtype;
    /* `flip` is 0 for argmax and -1 for argmin. */
    void (*score)(int64_t *restrict scores, const void *restrict in, ptrdiff_t count, int64_t flip);
    /* The first index at which a row holds its own minimum or maximum, `extreme`. */
    ptrdiff_t (*find)(const char *row, ptrdiff_t count, const char *extreme);
} ranking;

static fc_states states_at(fc_states states, ptrdiff_t index) {
    return (fc_states){(int64_t *)states.value + index, (int64_t *)states.extra + index};
}

static void start(fc_states states, ptrdiff_t count) {
    int64_t *scores = states.value, *positions = states.extra;
    for (ptrdiff_t i = 0; i < count; i++) {
        scores[i] = INT64_MIN;
        positions[i] = FC_NO_POSITION;
    }
}

static inline bool beats(int64_t score, int64_t position, int64_t best, int64_t best_position) {
    return (score > best) | ((score == best) & (position < best_position));
}

static inline void offer(int64_t score, int64_t position, int64_t *best, int64_t *best_position) {
    bool better = beats(score, position, *best, *best_position);
    *best_position = better ? position : *best_position;
    *best = better ? score : *best;
}

static void merge(fc_states into, fc_states from, ptrdiff_t count) {
    int64_t *restrict best = into.value, *restrict positions = into.extra;
    const int64_t *restrict scores = from.value, *restrict others = from.extra;
    for (ptrdiff_t i = 0; i < count; i++) offer(scores[i], others[i], &best[i], &positions[i]);
}

/* Rows of scores come by rising position, so only a higher score displaces another. */
static inline void offer_column(fc_fold scores, ptrdiff_t column) {
    const int64_t *from = (const int64_t *)scores.in + column;
    int64_t score = *from;
    ptrdiff_t best_row = 0;
    for (ptrdiff_t row = 1; row < scores.rows; row++) {
        int64_t x = from[row * (scores.row_stride >> 3)];
        best_row = x > score ? row : best_row;
        score = x > score ? x : score;
    }
    offer(score, fc_fold_position(&scores, best_row), (int64_t *)scores.states.value + column,
          (int64_t *)scores.states.extra + column);
}

/* The same for a register of columns. */
static inline void offer_register(fc_fold scores, ptrdiff_t column) {
    const char *from = (const char *)scores.in + 8 * column;
    fc_lanes score = fc_load_lanes(from, 8, true);
    fc_lanes position = fc_splat((uint64_t)scores.position, 8), next = position;
    for (ptrdiff_t row = 1; row < scores.rows; row++) {
        fc_lanes x = fc_load_lanes(from + row * scores.row_stride, 8, true);
        next = FC_AS(i64, next.i64 + scores.position_step);
        position = FC_AS(i64, FC_CHOOSE(x.i64 > score.i64, next.i64, position.i64));
        score = FC_AS(i64, FC_CHOOSE(x.i64 > score.i64, x.i64, score.i64));
    }
    char *best = (char *)scores.states.value + 8 * column;
    char *best_position = (char *)scores.states.extra + 8 * column;
    fc_lanes old = fc_load_lanes(best, 8, true),
             old_position = fc_load_lanes(best_position, 8, true);
    FC_LANES_TYPE(i64)
    better = (score.i64 > old.i64) | ((score.i64 == old.i64) & (position.i64 < old_position.i64));
    fc_store_lanes(best, FC_AS(i64, FC_CHOOSE(better, score.i64, old.i64)), 8, true);
    fc_store_lanes(best_position, FC_AS(i64, FC_CHOOSE(better, position.i64, old_position.i64)), 8,
                   true);
}

static void offer_rows(fc_fold scores) {
    if (scores.position_step < 0) {
        scores.in = fc_fold_row(&scores, scores.rows - 1);
        scores.position = (ptrdiff_t)fc_fold_position(&scores, scores.rows - 1);
        scores.row_stride = -scores.row_stride;
        scores.position_step = -scores.position_step;
    }
    ptrdiff_t lanes = fc_lane_count(8), last = scores.columns - lanes;
    /* Two lanes gain nothing, and SSE2 cannot compare them. */
    if (lanes <= 2 || last < 0) {
        FC_ROLLED
        for (ptrdiff_t i = 0; i < scores.columns; i++) offer_column(scores, i);
        return;
    }
    /* The last register moves back to fit: offering an element twice changes nothing. */
    for (ptrdiff_t i = 0; i < scores.columns; i += lanes) offer_register(scores, fc_fewer(i, last));
}

static void finish(void *out, fc_states states, ptrdiff_t count) {
    memcpy(out, states.extra, (size_t)count * sizeof(int64_t));
}

static const fc_reducer *reducer_of(const ranking *rank, bool largest) {
    return FC_ISA_NAME(fc_position_reducer)(rank->dtype, largest);
}

static void across(const ranking *rank, bool largest, const fc_fold *fold) {
    const fc_reducer *reducer = reducer_of(rank, largest);
    ptrdiff_t size = (ptrdiff_t)fc_item_size(rank->dtype);
    if (FC_HAS_LANES && fc_suits_joining(reducer, fold)) {
        FC_ISA_NAME(fc_across_joined)(reducer, fold, size, true);
        return;
    }
    _Alignas(FC_HAS_LANES ? 64 : 8) int64_t scores[TILE];
    fc_fold tile = {.in = scores, .position_step = fold->position_step};
    ptrdiff_t width = TILE / fc_fewer(fold->rows, 8) & -fc_lane_count(8);
    for (ptrdiff_t left = 0; left < fold->columns; left += width) {
        tile.states = states_at(fold->states, left);
        tile.columns = fc_fewer(fold->columns - left, width);
        tile.row_stride = 8 * tile.columns;
        for (ptrdiff_t top = 0; top < fold->rows; top += tile.rows) {
            tile.rows = fc_fewer(fold->rows - top, TILE / tile.columns);
            tile.position = (ptrdiff_t)fc_fold_position(fold, top);
            ptrdiff_t together = fold->row_stride == tile.columns * size ? tile.rows : 1;
            for (ptrdiff_t row = 0; row < tile.rows; row += together)
                rank->score(scores + row * tile.columns, fc_fold_row(fold, top + row) + left * size,
                            together * tile.columns, -(int64_t)!largest);
            offer_rows(tile);
        }
    }
}

/* Where positions fall along a row, a tie goes to its last element with the score. */
static ptrdiff_t find_last(const ranking *rank, const char *row, ptrdiff_t count, int64_t score,
                           int64_t flip) {
    int64_t own = 0;
    do rank->score(&own, row + (size_t)--count * fc_item_size(rank->dtype), 1, flip);
    while (count > 0 && own != score);
    return count;
}

/* Leaves the extreme of each row in `extremes`, and its score in `scores`. */
static void score_rows(const ranking *rank, bool largest, fc_fold fold, void *extremes,
                       int64_t *scores) {
    const fc_reducer *extreme = FC_ISA_NAME(fc_extreme_reducer)(rank->dtype, largest);
    fold.states = (fc_states){extremes, NULL};
    extreme->start(fold.states, fold.rows);
    extreme->along(&fold);
    rank->score(scores, extremes, fold.rows, -(int64_t)!largest);
}

/* Looks for the place of a row's extreme only if it could win. */
static void along_batch(const ranking *rank, bool largest, fc_fold fold) {
    int64_t *best = fold.states.value, *positions = fold.states.extra;
    int64_t extremes[BATCH], scores[BATCH], flip = -(int64_t)!largest;
    ptrdiff_t size = (ptrdiff_t)fc_item_size(rank->dtype);
    score_rows(rank, largest, fold, extremes, scores);
    bool rising = fold.position_step >= 0;
    int64_t lowest = fc_fold_position(&fold, rising ? 0 : fold.columns - 1);
    for (ptrdiff_t r = 0; r < fold.rows; r++) {
        if (!beats(scores[r], lowest, best[r], positions[r])) continue;
        const char *row = fc_fold_row(&fold, r);
        ptrdiff_t index = rising ? rank->find(row, fold.columns, (char *)extremes + r * size)
                                 : find_last(rank, row, fold.columns, scores[r], flip);
        offer(scores[r], fc_fold_position(&fold, index), &best[r], &positions[r]);
    }
}

static void along_part(const ranking *rank, bool largest, fc_fold row, ptrdiff_t first,
                       ptrdiff_t count) {
    row.in = (const char *)row.in + (size_t)first * fc_item_size(rank->dtype);
    row.position = (ptrdiff_t)fc_fold_position(&row, first);
    row.columns = count;
    if (count) along_batch(rank, largest, row);
}

/* Only the best piece of a long row is read a second time. */
static void along_long_row(const ranking *rank, bool largest, fc_fold row) {
    ptrdiff_t size = (ptrdiff_t)fc_item_size(rank->dtype), best = 0;
    ptrdiff_t length = row.columns / PIECES & -fc_lane_count(size);
    fc_fold pieces = {.in = row.in, .rows = PIECES, .columns = length, .row_stride = length * size};
    int64_t extremes[PIECES], scores[PIECES];
    score_rows(rank, largest, pieces, extremes, scores);
    for (ptrdiff_t i = 1; i < PIECES; i++)
        if (beats(scores[i], i * row.position_step, scores[best], best * row.position_step))
            best = i;
    if (scores[best] >= *(int64_t *)row.states.value)
        along_part(rank, largest, row, best * length, length);
    along_part(rank, largest, row, PIECES * length, row.columns - PIECES * length);
}

static void along(const ranking *rank, bool largest, const fc_fold *fold) {
    const fc_reducer *reducer = reducer_of(rank, largest);
    ptrdiff_t size = (ptrdiff_t)fc_item_size(rank->dtype);
    if (FC_HAS_LANES && fold->columns * size <= FC_REGISTER_BYTES * 2 && fold->columns <= 16 &&
        fold->rows >= FC_FEWEST_SHORT_ROWS) {
        FC_ISA_NAME(fc_along_transposed)(reducer, fold, size);
        return;
    }
    bool is_long = FC_HAS_LANES && fold->columns * size >= LONG_ROW_BYTES;
    fc_fold batch = *fold;
    for (ptrdiff_t row = 0; row < fold->rows; row += batch.rows) {
        batch.states = states_at(fold->states, row);
        batch.in = fc_fold_row(fold, row);
        batch.rows = is_long ? 1 : fc_fewer(fold->rows - row, BATCH);
        (is_long ? along_long_row : along_batch)(rank, largest, batch);
    }
}

/* ---- Each dtype ---- */

/* `matches` compares elements with the extreme. The last register moves back to fit. */
FC_SPECIALISED ptrdiff_t find(const char *row, ptrdiff_t count, const char *extreme, ptrdiff_t size,
                              fc_lanes (*matches)(fc_lanes x, fc_lanes wanted)) {
    fc_lanes wanted = fc_load_lanes(extreme, size, false);
    ptrdiff_t lanes = fc_lane_count(size), i = 0;
    if (!FC_HAS_LANES || count < lanes) {
        FC_ROLLED
        for (; i < count - 1; i++)
            if (matches(fc_load_lanes(row + i * size, size, false), wanted).u8[0]) break;
        return i;
    }
    for (; i + 4 * lanes < count; i += 4 * lanes) {
        FC_LANES_TYPE(u64) any = {0};
        for (ptrdiff_t j = 0; j < 4; j++)
            any |= matches(fc_load_lanes(row + (i + j * lanes) * size, size, true), wanted).u64;
        if (fc_first_set_byte(FC_AS(u64, any)) < FC_REGISTER_BYTES) break;
    }
    for (;; i += lanes) {
        ptrdiff_t first = fc_fewer(i, count - lanes);
        ptrdiff_t byte =
            fc_first_set_byte(matches(fc_load_lanes(row + first * size, size, true), wanted));
        if (byte < FC_REGISTER_BYTES) return first + byte / size;
        /* Only if another thread wrote to the row between the two passes. */
        if (first == count - lanes) return count - 1;
    }
}

#define FINDER(name, lane, test)                                                                   \
    static inline fc_lanes matches_##name(fc_lanes elements, fc_lanes extreme) {                   \
        FC_LANES_TYPE(lane) x = elements.lane, wanted = extreme.lane;                              \
        return FC_AS(lane, test);                                                                  \
    }                                                                                              \
    static ptrdiff_t find_##name(const char *row, ptrdiff_t count, const char *extreme) {          \
        return find(row, count, extreme, FC_LANE_SIZE(lane), matches_##name);                      \
    }

FINDER(truth, u8, (x == 0) == (wanted == 0)) /* for bool, in which any nonzero byte is true */
FINDER(u8, u8, x == wanted)
FINDER(u16, u16, x == wanted)
FINDER(u32, u32, x == wanted)
FINDER(u64, u64, x == wanted)
FINDER(f32, f32, x == wanted)
FINDER(f64, f64, x == wanted)
FINDER(nan32, f32, (x != x) & (wanted != wanted))
FINDER(nan64, f64, (x != x) & (wanted != wanted))

static ptrdiff_t find_float32(const char *row, ptrdiff_t count, const char *extreme) {
    float value;
    memcpy(&value, extreme, sizeof value);
    return isnan(value) ? find_nan32(row, count, extreme) : find_f32(row, count, extreme);
}

static ptrdiff_t find_float64(const char *row, ptrdiff_t count, const char *extreme) {
    double value;
    memcpy(&value, extreme, sizeof value);
    return isnan(value) ? find_nan64(row, count, extreme) : find_f64(row, count, extreme);
}

/* From the bits of a float. Both zeros score the same. */
static inline int64_t score_float(int64_t bits, int64_t magnitude, int64_t infinity, int64_t flip) {
    return magnitude > infinity ? INT64_MAX : (bits < 0 ? -magnitude : magnitude) ^ flip;
}

#define RANKING(name, DTYPE, bits_type, finder, expression)                                        \
    static void score_##name(int64_t *restrict scores, const void *restrict in, ptrdiff_t count,   \
                             int64_t flip) {                                                       \
        for (ptrdiff_t i = 0; i < count; i++) {                                                    \
            bits_type x;                                                                           \
            memcpy(&x, (const char *)in + (size_t)i * sizeof x, sizeof x);                         \
            scores[i] = (expression);                                                              \
        }                                                                                          \
    }                                                                                              \
    static const ranking rank_##name = {DTYPE, score_##name, finder};                              \
    static void along_min_##name(const fc_fold *fold) { along(&rank_##name, false, fold); }        \
    static void along_max_##name(const fc_fold *fold) { along(&rank_##name, true, fold); }         \
    static void across_min_##name(const fc_fold *fold) { across(&rank_##name, false, fold); }      \
    static void across_max_##name(const fc_fold *fold) { across(&rank_##name, true, fold); }       \
    static const fc_reducer name[2] = {                                                            \
        {8, 8, start, along_min_##name, across_min_##name, merge, finish},                         \
        {8, 8, start, along_max_##name, across_max_##name, merge, finish}}

RANKING(truth, FC_BOOL, uint8_t, find_truth, (x != 0) ^ flip);
RANKING(int8, FC_INT8, int8_t, find_u8, x ^ flip);
RANKING(uint8, FC_UINT8, uint8_t, find_u8, x ^ flip);
RANKING(int16, FC_INT16, int16_t, find_u16, x ^ flip);
RANKING(uint16, FC_UINT16, uint16_t, find_u16, x ^ flip);
RANKING(int32, FC_INT32, int32_t, find_u32, x ^ flip);
RANKING(uint32, FC_UINT32, uint32_t, find_u32, x ^ flip);
RANKING(int64, FC_INT64, int64_t, find_u64, x ^ flip);
RANKING(uint64, FC_UINT64, int64_t, find_u64, x ^ INT64_MIN ^ flip);
RANKING(float32, FC_FLOAT32, int32_t, find_float32, score_float(x, x &INT32_MAX, 0xff << 23, flip));
RANKING(float64, FC_FLOAT64, int64_t, find_float64,
        score_float(x, x &INT64_MAX, INT64_C(0x7ff) << 52, flip));

const fc_reducer *FC_ISA_NAME(fc_position_reducer)(fc_dtype dtype, bool largest) {
    switch (dtype) {
        FC_CASE_IF_BUILT(FC_BOOL, &truth[largest]);
        FC_CASE_IF_BUILT(FC_INT8, &int8[largest]);
        FC_CASE_IF_BUILT(FC_UINT8, &uint8[largest]);
        FC_CASE_IF_BUILT(FC_INT16, &int16[largest]);
        FC_CASE_IF_BUILT(FC_UINT16, &uint16[largest]);
        FC_CASE_IF_BUILT(FC_INT32, &int32[largest]);
        FC_CASE_IF_BUILT(FC_UINT32, &uint32[largest]);
        FC_CASE_IF_BUILT(FC_INT64, &int64[largest]);
        FC_CASE_IF_BUILT(FC_UINT64, &uint64[largest]);
        FC_CASE_IF_BUILT(FC_FLOAT32, &float32[largest]);
        FC_CASE_IF_BUILT(FC_FLOAT64, &float64[largest]);
    default: return NULL;
    }
}
