#include "wrapping.h"

#include <math.h>

#include "fusecast/tree.h"

double growth_of_call(fc_op op, double a, double b, bool is_unsigned) {
    switch (op) {
    case FC_ADD: return a + b;
    case FC_SUBTRACT:
    case FC_NEGATIVE: return is_unsigned ? INFINITY : a + b;
    case FC_MULTIPLY:
    case FC_SQUARE:
    case FC_LCM: return a * b;
    case FC_POWER: return pow(fmax(a, 1), b);
    case FC_LEFT_SHIFT: return a * exp2(fmin(b, 64));
    case FC_ABSOLUTE:
    case FC_FLOOR_DIVIDE: return a;
    case FC_ROUND: return 2 * a;
    default: return -1;
    }
}

static bool is_not(const fc_expr *node, void *root) { return node != root; }

static const fc_expr *as_float(const fc_expr *node, void *root) {
    (void)root;
    return fc_cast(node, FC_FLOAT64);
}

/* The node's true value, nearly: its last step is done in float64. */
static const fc_expr *estimate(const fc_expr *node, fc_op op) {
    fc_graph *graph = fc_expr_graph(node);
    const fc_expr *a = fc_expr_operand(node, 0);
    const fc_expr *b = fc_expr_operand(node, fc_expr_operand_count(node) - 1);
    const fc_expr *real = fc_cast(a, FC_FLOAT64);
    switch (op) {
    case FC_LEFT_SHIFT: return fc_multiply(real, fc_exp2(fc_cast(b, FC_FLOAT64)));
    case FC_LCM: return fc_absolute(fc_multiply(fc_divide(real, fc_gcd(a, b)), b));
    case FC_FLOOR_DIVIDE: return fc_where(fc_equal(b, fc_int(graph, -1)), fc_negative(real), node);
    case FC_ROUND: return real;
    default: break;
    }
    fc_rewrite_options options = {sizeof options, .stops_at = is_not, .replace = as_float,
                                  .data = (void *)node};
    return fc_expr_rewrite(graph, node, &options);
}

/* Wrapping moves a value by a multiple of 2^64, which no rounding of the estimate comes near. */
static const fc_expr *wraps(const fc_expr *node, fc_op op) {
    const fc_expr *distance = fc_absolute(fc_subtract(estimate(node, op), node));
    return fc_greater(distance, fc_num(fc_expr_graph(node), 0x1p62));
}

static const fc_expr *rows_of(const fc_expr *x, int axis, ptrdiff_t start, ptrdiff_t stop) {
    fc_index indices[FC_MAX_RANK];
    for (int i = 0; i < axis; i++) indices[i] = FC_WHOLE_AXIS;
    indices[axis] = FC_SLICE(start, stop, 1);
    return fc_slice(x, indices, (size_t)axis + 1);
}

/* A sweep does not say what it computes. It is a running sum or product along an axis if each
 * element follows from the one before, and then it wraps if one of those steps does. */
static const fc_expr *scan_wraps(const fc_expr *node) {
    const fc_expr *x = fc_expr_operand(node, 0);
    fc_shape shape = fc_expr_shape(node);
    const fc_expr *found = fc_scalar(fc_expr_graph(node), FC_BOOL, &(bool){false});
    if (fc_expr_operand_count(node) > 1 || fc_expr_dtype(x) != fc_expr_dtype(node) ||
        fc_expr_shape(x).rank != shape.rank ||
        fc_shape_size(fc_expr_shape(x)) != fc_shape_size(shape))
        return found;
    for (int axis = 0; axis < shape.rank; axis++)
        for (int multiplies = 0; multiplies < 2; multiplies++) {
            const fc_expr *before = rows_of(node, axis, 0, -1);
            const fc_expr *term = rows_of(x, axis, 1, FC_OMITTED);
            const fc_expr *step = multiplies ? fc_multiply(before, term) : fc_add(before, term);
            const fc_expr *follows =
                fc_reduce(FC_ALL, fc_equal(step, rows_of(node, axis, 1, FC_OMITTED)), NULL);
            const fc_expr *any_wraps =
                fc_reduce(FC_ANY, wraps(step, multiplies ? FC_MULTIPLY : FC_ADD), NULL);
            found = fc_logical_or(found, fc_logical_and(follows, any_wraps));
        }
    return found;
}

const fc_expr *where_it_wraps(const fc_expr *node, fc_op op) {
    return fc_expr_kind_of(node) == FC_EXPR_SWEEP ? scan_wraps(node) : wraps(node, op);
}
