/* How a reduction is computed: written out term by term, from the rows of each block, by an inner
 * nest for each block, or once by a pass of its own. */
#include "core/context.h"
#include "core/dtype.h"
#include "plan/draft.h"
#include "plan/order.h"

enum {
    DEEPEST_NEST = 6,
    MOST_INNER_NESTS = 4, /* for one node; more could multiply at every level */
    ONE_BLOCK = 256,      /* elements that surely fit */
    ENOUGH_ROWS = 64,     /* to share among threads */
    MOST_ROW_FOLDS = 16,  /* in one draft; each walks its operand again */
    LONGEST_ROW_BYTES = 8192,
    MOST_TERMS = 4,
    LARGEST_TERM = 32 /* nodes */
};

static bool finds_position(fc_reduction reduction) {
    return reduction == FC_ARGMIN || reduction == FC_ARGMAX;
}

static bool add_positions(fc_draft *draft, uint32_t reduced) {
    fc_value *positions = fc_value_new(draft, FC_VALUE_MEMORY, FC_NO_DTYPE, 0);
    if (!positions) return false;
    positions->place.axes = reduced & draft->all;
    ptrdiff_t stride = 1;
    for (int axis = draft->space.rank - 1; axis >= 0; axis--) {
        positions->place.strides[axis] = stride;
        if (fc_has_axis(reduced, axis)) stride *= draft->space.lengths[axis];
    }
    fc_value_add(draft, positions);
    draft->positions = positions;
    return true;
}

static const fc_reducer *reducer_of(fc_planner *planner, const fc_reduction_node *reduction) {
    const fc_kernel_set *kernels = planner->plan->kernels;
    if (FC_HAS_GROUP(ROUTINES) && reduction->skips_nan)
        return kernels->extreme_of_numbers(reduction->computes_in, reduction->reduction == FC_MAX);
    const fc_reducer *reducer = kernels->reducer(reduction->reduction, reduction->computes_in);
    if (reducer) return reducer;
    planner->status =
        fc_fail(planner->error, FC_ERROR_UNSUPPORTED, "this build has no %s for %s",
                fc_reduction_name(reduction->reduction), fc_dtype_name(reduction->computes_in));
    return NULL;
}

fc_draft *fc_draft_reduction(fc_planner *planner, const fc_expr *node, const int8_t *outer,
                             int depth) {
    const fc_reduction_node *reduction = &node->as.reduction;
    const fc_expr *operand = node->operands[0];
    int rank = operand->shape.rank;
    fc_draft *draft = fc_draft_new(planner, operand->shape);
    if (!draft || !(draft->outer = FC_PLANNER_NEW(planner, int8_t, rank))) return NULL;
    draft->depth = depth;
    draft->unmerged = draft->all & ~reduction->axes;
    draft->nest.reduction = reduction->reduction;
    draft->nest.reducer = reducer_of(planner, reduction);
    if (!draft->nest.reducer) return NULL;
    for (int axis = 0; axis < rank; axis++) draft->outer[axis] = FC_REDUCED_AXIS;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        if (node->shape.lengths[axis] == 1) continue;
        draft->outer[fc_axis_before_reduction(node, axis)] = outer[axis];
    }
    if (operand->elements == 0) return draft;

    fc_frame frame;
    fc_frame_whole(&frame, rank);
    if (!fc_lower(draft, &frame, &operand, &reduction->computes_in, 1, &draft->folded)) return NULL;
    draft->folded->uses++;
    if (finds_position(reduction->reduction) && !add_positions(draft, reduction->axes)) return NULL;
    return draft;
}

/* ---- Written out ---- */

/* Shared nodes are visited once per use, so the visits are counted. Picking one coordinate of an
 * operand is cheap if that is hoisted, or else if vectors can do it where it lies. */
static bool has_cheap_coordinates(const fc_expr *node, ptrdiff_t elements, int *visits_left) {
    if (--*visits_left < 0) return false;
    node = fc_expanded(node);
    if (node->kind == FC_EXPR_ARRAY)
        return node->elements < elements || (FC_ROOMY && !node->as.array.indirect);
    if (!node->number && node->kind != FC_EXPR_CALL) return false;
    for (size_t i = 0; !node->number && i < node->operand_count; i++) {
        if (!has_cheap_coordinates(node->operands[i], elements, visits_left)) return false;
    }
    return true;
}

/* The function that joins two terms, or FC_NO_OP. */
static fc_op joining_op(const fc_expr *node) {
    if (FC_HAS_GROUP(ROUTINES) && node->as.reduction.skips_nan)
        return node->as.reduction.reduction == FC_MAX ? FC_FMAX : FC_FMIN;
    switch (node->as.reduction.reduction) {
    case FC_SUM: return FC_ADD;
    case FC_ALL:
    case FC_MIN: return FC_ROOMY ? FC_MINIMUM : FC_NO_OP;
    case FC_ANY:
    case FC_MAX: return FC_ROOMY ? FC_MAXIMUM : FC_NO_OP;
    default: return FC_NO_OP;
    }
}

/* A reduction over a few coordinates or channels is better as x[..., 0] + x[..., 1] + ...: the
 * terms run along a long axis, and fuse with what is around them. */
static bool is_worth_writing_out(const fc_expr *node) {
    const fc_reduction_node *reduction = &node->as.reduction;
    const fc_expr *operand = node->operands[0];
    if (joining_op(node) == FC_NO_OP || fc_is_complex(node->dtype)) return false;
    if (node->dtype == FC_FLOAT32 && !FC_HAS_DTYPE(FC_FLOAT64)) return false;
    if (!reduction->axes || (reduction->axes & (reduction->axes - 1))) return false;
    ptrdiff_t terms = operand->shape.lengths[fc_lowest_axis(reduction->axes)];
    if (terms < 2 || terms > MOST_TERMS || node->elements < ONE_BLOCK) return false;
    int visits = LARGEST_TERM;
    return !(operand->facts & (FC_TREE_REDUCES | FC_TREE_IMPURE)) &&
           has_cheap_coordinates(operand, operand->elements, &visits);
}

/* One after the other, as a reducer would. */
static fc_value *joined_terms(fc_draft *draft, fc_frame *frame, const fc_expr *node,
                              ptrdiff_t count) {
    bool widens = node->dtype == FC_FLOAT32 && node->as.reduction.reduction == FC_SUM;
    fc_dtype dtype = widens ? FC_FLOAT64 : node->dtype;
    fc_value *pair[2] = {0};
    for (frame->fixed_index = 0; frame->fixed_index < count; frame->fixed_index++) {
        if (!fc_lower(draft, frame, node->operands, &node->dtype, 1, &pair[1])) return NULL;
        pair[1] = fc_value_cast(draft, pair[1], dtype);
        pair[0] = pair[0] ? fc_value_call(draft, joining_op(node), dtype, dtype, pair, 2) : pair[1];
        if (!pair[0]) return NULL;
    }
    return pair[0];
}

/* A sum starts from 0, so it is never -0. Nor is a sum of squares. */
static fc_value *without_negative_zero(fc_draft *draft, const fc_expr *node, fc_value *sum) {
    const fc_expr *term = fc_expanded(node->operands[0]);
    if (!sum || !fc_is_float(sum->dtype) || node->as.reduction.reduction != FC_SUM) return sum;
    if (term->kind == FC_EXPR_CALL && term->as.call.op == FC_SQUARE) return sum;
    static const double zero = 0;
    fc_value *terms[] = {sum, fc_value_constant(draft, sum->dtype, &zero)};
    return fc_value_call(draft, FC_ADD, sum->dtype, sum->dtype, terms, 2);
}

/* Over axes of length 1 an extreme is the element itself. */
static bool changes_nothing(const fc_expr *node) {
    const fc_expr *operand = node->operands[0];
    fc_reduction reduction = node->as.reduction.reduction;
    return (reduction == FC_MIN || reduction == FC_MAX) && node->dtype != FC_BOOL &&
           node->elements == operand->elements && !(operand->facts & FC_TREE_REDUCES);
}

static fc_value *write_out(fc_draft *draft, const fc_expr *node, const int8_t *axes) {
    fc_shape shape = node->operands[0]->shape;
    fc_frame frame = {.rank = shape.rank};
    for (int axis = 0; axis < node->shape.rank; axis++) {
        frame.axes[fc_axis_before_reduction(node, axis)] = axes[axis];
    }
    int reduced = fc_lowest_axis(node->as.reduction.axes);
    frame.axes[reduced] = FC_FIXED_AXIS;
    fc_value *all = joined_terms(draft, &frame, node, shape.lengths[reduced]);
    return fc_value_cast(draft, without_negative_zero(draft, node, all), node->dtype);
}

/* ---- For each block, or held ---- */

/* Whether blocks can be visited so that all that need one part of the result come together. */
static bool is_read_in_one_go(const fc_draft *draft, fc_axes varies) {
    if (varies == draft->all || draft->elements <= ONE_BLOCK) return true;
    if (draft->nest.reducer) return varies == draft->unmerged;
    if (!draft->outputs) return false;
    const fc_place *guide = &draft->outputs[0].destination->place;
    for (fc_axes kept = varies; kept; kept &= kept - 1) {
        ptrdiff_t stride = fc_magnitude(guide->strides[fc_lowest_axis(kept)]);
        for (fc_axes others = draft->all & ~varies; others; others &= others - 1) {
            if (fc_magnitude(guide->strides[fc_lowest_axis(others)]) > stride) return false;
        }
    }
    return varies != 0;
}

/* Whether to compute a reduction for each block although other blocks may need the same results.
 * In `sum(d / sum(d*d, axis=-1, keepdims=True), axis=1)` the inner sums, one for each pair of
 * points, are stretched along the short last axis alone. A block takes most of that axis, so little
 * is computed twice. Along other axes it may all be, which only a memory cap is worth. */
static bool is_too_large_to_hold(const fc_draft *draft, const fc_expr *node, fc_axes varies) {
    enum { LARGE_RESULT = 1 << 20, MOST_REPEATS = 256 };
    if (!FC_ROOMY || node->elements <= FC_SMALL_RESULT ||
        draft->elements / MOST_REPEATS > node->elements)
        return false;
    size_t cap = draft->planner->plan->context->memory_cap;
    if ((size_t)node->elements > cap / fc_item_size(node->dtype)) return true;
    fc_axes stretched = draft->all & ~varies;
    bool comes_last = stretched && varies < fc_axis_bit(fc_lowest_axis(stretched));
    return draft->nest.reducer && node->elements >= LARGE_RESULT && comes_last &&
           !(stretched & ~draft->unmerged) && !draft->permuted && !(node->facts & FC_TREE_PERMUTED);
}

static bool reduces_rows(const fc_expr *node) {
    const fc_expr *operand = node->operands[0];
    ptrdiff_t strides[FC_CONFIG_RANK];
    fc_guess_strides(operand, strides);
    int innermost = -1;
    for (int axis = 0; axis < operand->shape.rank; axis++) {
        if (strides[axis] == 0) continue;
        if (innermost < 0 || fc_magnitude(strides[axis]) <= fc_magnitude(strides[innermost])) {
            innermost = axis;
        }
    }
    return innermost < 0 || fc_has_axis(node->as.reduction.axes, innermost);
}

/* Threads share an inner nest's work by its results, so few results need another way. */
static bool needs_own_pass_for_threads(const fc_expr *node) {
    ptrdiff_t work = node->operands[0]->elements;
    if (FC_CONFIG_THREADS == 1 || node->elements > FC_SMALL_RESULT) return false;
    if (work < FC_LARGE_WORK || work / 8 < node->elements) return false;
    return node->elements < ENOUGH_ROWS || !reduces_rows(node);
}

static fc_value *inner_nest(fc_draft *draft, const fc_expr *node, const int8_t *axes,
                            fc_axes varies) {
    fc_value *value = fc_value_new(draft, FC_VALUE_REDUCTION, node->dtype, 0);
    if (!value) return NULL;
    value->as.inner = fc_draft_reduction(draft->planner, node, axes, draft->depth + 1);
    if (!value->as.inner) return NULL;
    ptrdiff_t guess[FC_CONFIG_RANK];
    fc_guess_strides(node, guess);
    for (int axis = 0; axis < node->shape.rank; axis++) {
        if (node->shape.lengths[axis] != 1) value->place.strides[axes[axis]] = guess[axis];
    }
    value->place.axes = varies;
    draft->serial |= value->as.inner->serial;
    draft->permuted |= value->as.inner->permuted;
    fc_value_add(draft, value);
    return value;
}

/* Such a pass visits its elements in C order. */
static bool has_impure_source(const fc_plan_request *request) {
    for (size_t i = 0; i < request->count; i++) {
        if (request->assignments[i].source->facts & FC_TREE_IMPURE) return true;
    }
    return false;
}

/* The axis of the draft along which `node` reduces whole rows that fit a block, or -1. */
static int row_axis(const fc_draft *draft, const fc_expr *node, fc_axes varies) {
    const fc_reduction_node *reduction = &node->as.reduction;
    fc_axes reduced = reduction->axes, others = draft->all & ~varies;
    if (!FC_ROOMY || !others || (others & (others - 1)) || !reduced || (reduced & (reduced - 1)))
        return -1;
    if (finds_position(reduction->reduction) || draft->row_folds == MOST_ROW_FOLDS) return -1;
    ptrdiff_t length = node->operands[0]->shape.lengths[fc_lowest_axis(reduced)];
    bool fits =
        length > 0 && length <= LONGEST_ROW_BYTES / (ptrdiff_t)fc_item_size(reduction->computes_in);
    if (!fits || length != draft->space.lengths[fc_lowest_axis(others)]) return -1;
    /* The nest around a reduction cuts the axes that it keeps. */
    if ((others & draft->unmerged) || (draft->whole_rows & ~others)) return -1;
    if (has_impure_source(draft->planner->request) || !reduces_rows(node)) return -1;
    return fc_lowest_axis(others);
}

/* The operand becomes a value of the draft itself, so in `e / sum(e, axis=-1, keepdims=True)` each
 * block of `e` is computed once. */
static fc_value *row_fold(fc_draft *draft, const fc_expr *node, const int8_t *axes, int row) {
    const fc_reduction_node *reduction = &node->as.reduction;
    fc_frame frame = {.rank = node->operands[0]->shape.rank};
    for (int axis = 0; axis < node->shape.rank; axis++) {
        frame.axes[fc_axis_before_reduction(node, axis)] = axes[axis];
    }
    frame.axes[fc_lowest_axis(reduction->axes)] = (int8_t)row;
    draft->whole_rows = fc_axis_bit(row);
    draft->row_folds++;
    fc_value *value = fc_value_new(draft, FC_VALUE_ROW_FOLD, node->dtype, 1);
    if (!value || !(value->as.reducer = reducer_of(draft->planner, reduction))) return NULL;
    if (!fc_lower(draft, &frame, node->operands, &reduction->computes_in, 1, value->operands))
        return NULL;
    value->reduction = (uint8_t)reduction->reduction;
    value->place.axes = value->operands[0]->place.axes & ~draft->whole_rows;
    return fc_value_share(draft, value);
}

static fc_value *held(fc_draft *draft, const fc_frame *frame, const fc_expr *node, bool reread) {
    bool is_scratch = !reread && node->elements <= FC_SMALL_RESULT;
    fc_hold *hold =
        fc_hold_node(draft->planner, node, is_scratch ? FC_HOLD_SCRATCH : FC_HOLD_REDUCTION);
    return fc_value_share(draft, fc_lower_hold(draft, frame, hold));
}

fc_value *fc_lower_reduction(fc_draft *draft, const fc_frame *frame, const fc_expr *given) {
    fc_mark *mark = fc_mark_of(draft->planner, given);
    const char *name = fc_reduction_name(given->as.reduction.reduction);
    if (!mark || !fc_is_within_element_cap(draft->planner, given->operands[0], name)) return NULL;
    const fc_expr *node = mark->first_equal;
    mark = fc_mark_of(draft->planner, node);

    /* The two have the same axes of length other than 1, in the same order. */
    fc_frame own = {.rank = node->shape.rank};
    const int8_t *axes = own.axes;
    fc_axes varies = 0;
    for (int i = 0, j = 0; i < node->shape.rank; i++) {
        if (node->shape.lengths[i] == 1) continue;
        while (given->shape.lengths[j] == 1) j++;
        own.axes[i] = (int8_t)fc_frame_axis(draft, frame, given->shape.rank, j++);
        varies |= fc_axis_bit(axes[i]);
    }
    if (node != draft->holding) {
        /* A few terms, read again a few times, cost less than holding their sums. */
        bool is_cheap =
            is_worth_writing_out(node) && draft->elements / MOST_TERMS <= node->elements;
        bool reread = !is_cheap && !is_read_in_one_go(draft, varies) &&
                      !is_too_large_to_hold(draft, node, varies);
        bool too_many = draft->depth == DEEPEST_NEST || mark->inner_nests == MOST_INNER_NESTS;
        bool unsafe =
            (node->facts & FC_TREE_IMPURE) || (mark->reads_destination && draft->written_count);
        if (mark->hold || reread || too_many || unsafe || needs_own_pass_for_threads(node)) {
            return held(draft, &own, node, reread);
        }
        mark->inner_nests++;
    }
    if (changes_nothing(node) || is_worth_writing_out(node)) return write_out(draft, node, axes);
    int row = row_axis(draft, node, varies);
    if (row < 0) return inner_nest(draft, node, axes, varies);
    return row_fold(draft, node, axes, row);
}
