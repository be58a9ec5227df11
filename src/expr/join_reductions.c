/* A reduction of a join needs no memory for the join:
 *
 *   sum(concatenate([a, b]) * 2)        is   sum(a * 2) + sum(b * 2)
 *   max(concatenate([a, b]), axis=1)    is   concatenate([max(a, axis=1), max(b, axis=1)])
 */
#include "core/dtype.h"
#include "core/shape.h"
#include "expr/call.h"
#include "expr/kinds.h"
#include "expr/sweep.h"
#include "expr/view.h"

enum { MOST_PARTS = 16, MOST_VISITS = 48 };

/* A join under the element-wise calls of `x` that is as large as `x`, or NULL. */
static const fc_expr *join_under(const fc_expr *x, fc_shape shape, int *visits) {
    x = fc_expanded(x);
    if (--*visits < 0 || !(x->facts & FC_TREE_REDUCES) || !fc_same_shape(x->shape, shape))
        return NULL;
    if (x->kind == FC_EXPR_JOIN)
        return x->operand_count > 1 && x->operand_count <= MOST_PARTS ? x : NULL;
    const fc_expr *join = NULL;
    for (size_t i = 0; x->kind == FC_EXPR_CALL && !join && i < x->operand_count; i++)
        join = join_under(x->operands[i], shape, visits);
    return join;
}

typedef struct cut {
    const fc_expr *join;
    size_t part;
    ptrdiff_t start, length; /* of that part, along the join's axis */
    int visits;
} cut;

static bool is_cut_alike(const fc_expr *x, const fc_expr *join) {
    int axis = join->as.join_axis;
    bool alike = x->kind == FC_EXPR_JOIN && x->operand_count == join->operand_count &&
                 x->shape.rank == join->shape.rank && x->as.join_axis == axis;
    for (size_t i = 0; alike && i < x->operand_count; i++)
        alike = x->operands[i]->shape.lengths[axis] == join->operands[i]->shape.lengths[axis];
    return alike;
}

/* What lies over one part of the join, or NULL where that would take a hold or many nodes. */
static const fc_expr *over_part(const fc_expr *x, cut *c) {
    if (x->number) return x;
    int axis =
        c->join->as.join_axis - fc_first_axis(x->shape, c->join->shape.rank, x->graph->rules);
    if (axis < 0 || axis >= x->shape.rank || x->shape.lengths[axis] == 1) return x;
    if (--c->visits < 0) return NULL;
    x = fc_expanded(x);
    if (is_cut_alike(x, c->join)) return fc_as(x->operands[c->part], x->dtype);
    if (x->kind == FC_EXPR_ARRAY) {
        fc_index indices[FC_CONFIG_RANK];
        for (int i = 0; i < axis; i++) indices[i] = FC_WHOLE_AXIS;
        indices[axis] = FC_SLICE(c->start, c->start + c->length, 1);
        return fc_view_of(
            x, &(fc_view_request){FC_VIEW_SLICE, .indices = indices, .count = (size_t)axis + 1});
    }
    const fc_expr *operands[3];
    if (x->kind != FC_EXPR_CALL || x->operand_count > 3) return NULL;
    for (size_t i = 0; i < x->operand_count; i++)
        if (!(operands[i] = over_part(x->operands[i], c))) return NULL;
    return fc_kinds[FC_EXPR_CALL].with_operands(x->graph, x, operands);
}

static const fc_expr *reshaped(const fc_expr *x, fc_shape shape) {
    if (fc_failed(x) || fc_same_shape(x->shape, shape)) return x;
    return fc_view_of(x, &(fc_view_request){FC_VIEW_RESHAPE, .target = shape});
}

const fc_expr *fc_reduce_in_parts(const fc_reduction_node *how, const fc_expr *x, fc_shape result) {
    static const fc_op merges[FC_ARGMAX + 1] = {
        [FC_SUM] = FC_ADD,     [FC_PROD] = FC_MULTIPLY,  [FC_MIN] = FC_MINIMUM,
        [FC_MAX] = FC_MAXIMUM, [FC_ANY] = FC_LOGICAL_OR, [FC_ALL] = FC_LOGICAL_AND};
    int visits = MOST_VISITS, axes[FC_CONFIG_RANK];
    if (!x->elements || x->facts & (FC_TREE_IMPURE | FC_TREE_FOREIGN | FC_TREE_SIZED_BY_VALUES))
        return NULL;
    cut c = {.join = join_under(x, x->shape, &visits)};
    if (!c.join || how->reduction > FC_ARGMAX) return NULL;
    int axis = c.join->as.join_axis;
    bool is_reduced = how->axes >> axis & 1;
    if (is_reduced && !merges[how->reduction]) return NULL;

    fc_reduce_options options = {sizeof options, axes, .keepdims = how->keepdims};
    for (int i = 0; i < x->shape.rank; i++)
        if (how->axes >> i & 1) axes[options.axis_count++] = i;
    fc_dtype dtype = how->computes_in;
    /* A narrow sum is rounded once, as it would be in one piece. */
    if (is_reduced && how->reduction == FC_SUM && dtype >= FC_FLOAT16)
        dtype = fc_promote(dtype, FC_FLOAT64);
    if (how->reduction == FC_SUM || how->reduction == FC_PROD) options.dtype = dtype;

    const fc_expr *results[MOST_PARTS];
    size_t count = 0;
    for (; c.part < c.join->operand_count; c.part++, c.start += c.length) {
        c.length = c.join->operands[c.part]->shape.lengths[axis];
        c.visits = MOST_VISITS;
        if (!c.length) continue;
        const fc_expr *part = over_part(x, &c);
        if (!part || fc_failed(part = fc_as(part, how->computes_in))) return part;
        bool is_one_term = is_reduced && part->elements == fc_shape_size(result);
        part = is_one_term ? fc_as(reshaped(part, result), dtype)
                           : fc_plain_reduce(how->reduction, part, &options);
        if (fc_failed(part)) return part;
        results[count++] = part;
    }
    if (!count) return NULL;
    if (!is_reduced) {
        int gone = how->keepdims ? 0 : __builtin_popcount(how->axes & fc_all_axes(axis));
        return fc_join(results, count, axis - gone, results[0]->dtype);
    }
    /* A sum starts from 0, so it is never -0. */
    const fc_expr *total = results[0];
    if (how->reduction == FC_SUM) total = fc_binary(FC_ADD, total, fc_int(x->graph, 0));
    for (size_t i = 1; i < count; i++) total = fc_binary(merges[how->reduction], total, results[i]);
    return total;
}
