/* The order in which a reduction meets its terms. It decides how a float sum or product is rounded,
 * so it follows from shapes and layout alone: not from the steps, the blocks or the threads.
 *
 * `sum(a*b)` of a million elements is cut into 64 chunks, whose states are merged in order. A chunk
 * is visited from its first element to its last, in blocks of any size that hold whole groups of
 * 128 terms. kernels/reducers.h says how a group is added up. */
#include "core/dtype.h"
#include "plan/steps.h"

enum {
    MOST_CHUNKS = 64, /* at once */
    MOST_STATES = 8 * FC_SMALL_RESULT,
    /* Elements. */
    SMALLEST_CHUNK = FC_LARGE_WORK / 2,
    LARGEST_CHUNK = 1 << 17,
    TILE_WIDTH = FC_SUM_RUN,
    STRIP_WIDTH = 1024,
    SHORT_ROW = 32,
    /* Of a group of short rows. */
    FEWEST_JOINED_BYTES = 1024,
    MOST_JOINED_BYTES = 12288
};

static ptrdiff_t within(ptrdiff_t n, ptrdiff_t low, ptrdiff_t high) {
    return n > high ? high : n < low ? low : n;
}

/* ---- Groups ---- */

/* The first axis, and those of the same kind that follow it. */
static fc_axes leading_axes(const fc_nest *nest) {
    int count = 1;
    while (count < nest->rank && fc_is_reduced(nest, count) == fc_is_reduced(nest, 0)) count++;
    return ~(fc_axes)0 >> (32 - count);
}

fc_axes fc_folded_run(const fc_draft *draft) {
    return fc_run_axes(draft, draft->all) & leading_axes(&draft->nest);
}

static void group_along_rows(const fc_draft *draft, fc_term_groups *groups) {
    groups->axes = fc_folded_run(draft);
    ptrdiff_t inside = fc_elements_along(&draft->nest, groups->axes >> 1);
    groups->length = FC_SUM_RUN;
    while (groups->length * inside > FC_SUM_RUN) groups->length /= 2;
    groups->for_reducer =
        (fc_grouping){fc_elements_along(&draft->nest, groups->axes), groups->length * inside};
}

static void group_down_columns(const fc_draft *draft, fc_term_groups *groups) {
    const fc_nest *nest = &draft->nest;
    fc_axes kept = leading_axes(nest);
    groups->axes = (kept + 1) & draft->all;
    groups->length = FC_SUM_ROWS;
    groups->for_reducer = (fc_grouping){fc_elements_along(nest, kept), 0};
    /* In C order, a block that cuts the columns has only one row. */
    if (draft->ordered) groups->length = groups->for_reducer.run = 1;
    if (draft->ordered || groups->for_reducer.columns >= SHORT_ROW) return;
    ptrdiff_t row_bytes =
        groups->for_reducer.columns * (ptrdiff_t)fc_item_size(draft->folded->dtype);
    if (fc_elements_along(nest, groups->axes) < FEWEST_JOINED_BYTES / row_bytes) return;
    while (2 * groups->length * row_bytes <= MOST_JOINED_BYTES) groups->length *= 2;
    groups->for_reducer.run = groups->length;
}

bool fc_group_terms(fc_draft *draft) {
    fc_nest *nest = &draft->nest;
    bool rounds = draft->folded->dtype >= FC_FLOAT16 &&
                  (nest->reduction == FC_SUM || nest->reduction == FC_PROD);
    if (!rounds || !nest->rank) return true;
    fc_term_groups *groups = FC_PLANNER_NEW(draft->planner, fc_term_groups, 1);
    if (!groups) return false;
    (fc_is_reduced(nest, 0) ? group_along_rows : group_down_columns)(draft, groups);
    nest->groups = groups;
    return true;
}

/* ---- Chunks ---- */

static float elements_visited(const fc_draft *draft) {
    float elements = (float)draft->elements;
    for (const fc_value *value = draft->values; value; value = value->next) {
        if (value->kind == FC_VALUE_REDUCTION) elements += elements_visited(value->as.inner);
    }
    return elements;
}

static ptrdiff_t most_at_once(ptrdiff_t states) {
    return within(MOST_STATES / states - 1, 1, MOST_CHUNKS);
}

/* 0 if the draft is better whole. Elements with reductions inside are worth smaller chunks. */
static ptrdiff_t chunk_elements(const fc_draft *draft) {
    ptrdiff_t states = 1;
    for (int axis = 0; axis < draft->nest.rank; axis++) {
        if (!fc_is_reduced(&draft->nest, axis)) states *= draft->nest.axes[axis].length;
    }
    float visited = elements_visited(draft), each = visited / (float)draft->elements;
    if (draft->ordered || visited < FC_LARGE_WORK || most_at_once(states) == 1) return 0;
    /* Each chunk starts and merges all the states. */
    ptrdiff_t fewest = 32 * states > SMALLEST_CHUNK ? 32 * states : SMALLEST_CHUNK;
    return within((draft->elements - 1) / most_at_once(states) + 1,
                  (ptrdiff_t)((float)fewest / each) + 1, (ptrdiff_t)(LARGEST_CHUNK / each) + 1);
}

/* Long rows are better cut into narrow boxes if an operand lies across them, or is the same for
 * each of them. Returns the axis that such a box is high along, or 0. */
static int axis_across_rows(const fc_draft *draft, ptrdiff_t *width) {
    if (draft->nest.rank < 2 || !fc_is_reduced(&draft->nest, 0)) return 0;
    int across = 0;
    for (const fc_value *value = draft->values; value; value = value->next) {
        if (value->kind != FC_VALUE_MEMORY || !value->dtype || !(value->place.axes & 1)) continue;
        int nearest = fc_nearest_axis(&value->place);
        if (nearest) {
            *width = TILE_WIDTH;
            return nearest;
        }
        if (!fc_has_axis(value->place.axes, 1)) across = 1;
    }
    *width = STRIP_WIDTH;
    return across;
}

/* Lengthens the chunk along `axis` to about `elements` in all. False if that leaves the axis cut.
 */
static bool lengthen(fc_draft *draft, int axis, ptrdiff_t elements) {
    ptrdiff_t inside = 1, length = draft->nest.axes[axis].length, unit = FC_SUM_RUN;
    for (int other = 0; other < draft->nest.rank; other++) inside *= draft->nest.chunk[other];
    ptrdiff_t room = (elements - 1) / inside + 1;
    while (unit > 1 && unit > room / 2) unit /= 2;
    bool stays_whole = axis == 0 && (length <= FC_LOOP_WIDTH || draft->whole_rows);
    draft->nest.chunk[axis] = stays_whole ? length : within((room + unit - 1) & -unit, 1, length);
    return draft->nest.chunk[axis] == length;
}

bool fc_cut_chunks(fc_draft *draft) {
    return fc_cut_chunks_of(draft, draft->elements ? chunk_elements(draft) : 0);
}

bool fc_cut_chunks_of(fc_draft *draft, ptrdiff_t elements) {
    const fc_nest *nest = &draft->nest;
    ptrdiff_t width = 0;
    if (!elements || elements >= draft->elements) return true;
    draft->nest.chunk = FC_PLANNER_NEW(draft->planner, ptrdiff_t, nest->rank);
    if (!draft->nest.chunk) return false;
    for (int axis = 0; axis < nest->rank; axis++) draft->nest.chunk[axis] = 1;
    int across = axis_across_rows(draft, &width);
    if (nest->axes[0].length <= 2 * width || elements <= 2 * width) across = 0;
    if (across) {
        /* A box is visited row by row if the order matters, so it must stay narrow. */
        ptrdiff_t area = fc_is_reduced(nest, across) ? SMALLEST_CHUNK : elements;
        lengthen(draft, 0, within(area / nest->axes[across].length, width, area));
        if (!lengthen(draft, across, elements)) return true;
    } else if (!lengthen(draft, 0, elements)) {
        return true;
    }
    for (int axis = 1; axis < nest->rank; axis++) {
        if (axis != across && !lengthen(draft, axis, elements)) break;
    }
    return true;
}

ptrdiff_t fc_chunk_count(const fc_nest *nest) {
    ptrdiff_t count = 1;
    for (int axis = 0; nest->chunk && axis < nest->rank; axis++)
        count *= (nest->axes[axis].length - 1) / nest->chunk[axis] + 1;
    return count;
}

bool fc_hold_states(fc_draft *draft, fc_engine_pass *pass) {
    const fc_nest *nest = &draft->nest;
    if (FC_CONFIG_THREADS > 1 && draft->nest.chunk) {
        pass->chunks = fc_chunk_count(nest);
        pass->chunks_at_once = within(pass->chunks, 1, most_at_once(nest->state_count));
    }
    if (pass->chunks_at_once < pass->most_workers)
        pass->most_workers = pass->chunks_at_once ? (int)pass->chunks_at_once : 1;
    size_t count = (size_t)nest->state_count;
    pass->extras_offset = fc_round_up(count * nest->reducer->value_size, FC_SLOT_ALIGNMENT);
    pass->states_bytes =
        pass->extras_offset + fc_round_up(count * nest->reducer->extra_size, FC_SLOT_ALIGNMENT);
    if (count > FC_SMALL_RESULT) draft->planner->plan->capped_bytes += pass->states_bytes;
    return fc_hold_bytes(draft->planner, (size_t)pass->chunks_at_once + 1, pass->states_bytes,
                         &pass->states_offset);
}
