/* Planning costs more than it can save on a few hundred elements. Those are computed a node at a
 * time in a buffer on the stack, by the same kernels. The destination is written last, so nothing
 * can overlap, and anything unusual, a failure too, can still be left to the planner. */
#include <string.h>

#include "core/context.h"
#include "core/dtype.h"
#include "exec/job.h"
#include "platform/platform.h"

enum { MOST_ELEMENTS = 256, MOST_VISITS = 48, BUFFER_BYTES = FC_CONFIG_SCRATCH_BYTES / 3 };

/* Any shape counts as rows of its last axis. A stride is 0 where the length is 1. */
typedef struct table {
    char *data;
    ptrdiff_t rows, columns;
    ptrdiff_t row_stride, column_stride;
} table;

typedef struct evaluator {
    const fc_kernel_set *kernels;
    const fc_expr *destination;
    char *free, *end;
    int visits_left; /* bounds the recursion, and the work on nodes that are shared */
} evaluator;

static bool make_table(evaluator *e, table *t, ptrdiff_t rows, ptrdiff_t columns, fc_dtype dtype) {
    ptrdiff_t size = (ptrdiff_t)fc_item_size(dtype);
    *t = (table){e->free, rows, columns, rows > 1 ? columns * size : 0, columns > 1 ? size : 0};
    size_t bytes = fc_round_up((size_t)(rows * columns * size), FC_SLOT_ALIGNMENT);
    if (bytes > (size_t)(e->end - e->free)) return false;
    e->free += bytes;
    return true;
}

static inline bool table_of_leaf(const evaluator *e, const fc_expr *leaf, table *t) {
    const fc_view *view = &leaf->as.array.view;
    int axis = view->shape.rank - 1;
    const ptrdiff_t *lengths = view->shape.lengths;
    *t = (table){view->data, 1, 1, 0, 0};
    if (axis >= 0 && lengths[axis] > 1) {
        t->columns = lengths[axis];
        t->column_stride = view->strides[axis];
    }
    while (--axis >= 0) {
        if (lengths[axis] == 1) continue;
        if (t->rows == 1) t->row_stride = view->strides[axis];
        if (view->strides[axis] != t->rows * t->row_stride) return false;
        t->rows *= lengths[axis];
    }
    /* Rows line up only if the leaf has all of the destination's, or one. */
    if (t->rows > 1 && e->destination->shape.rank > 2 &&
        t->rows * e->destination->shape.lengths[e->destination->shape.rank - 1] !=
            e->destination->elements) {
        return false;
    }
    uintptr_t bits = (uintptr_t)t->data | (uintptr_t)(t->row_stride | t->column_stride);
    return t->data && !(view->flags & FC_BYTE_SWAPPED) && !(bits & (fc_part_size(leaf->dtype) - 1));
}

static bool is_flat(const table *t, const table *like) {
    return t->row_stride == like->row_stride && t->column_stride == like->column_stride;
}

static void copy_table(const evaluator *e, const table *to, const table *from, fc_dtype dtype) {
    fc_move move = {
        to->data,         from->data,          to->rows,
        to->columns,      to->row_stride,      to->column_stride,
        from->row_stride, from->column_stride, .item_size = (uint8_t)fc_item_size(dtype)};
    e->kernels->move(&move);
}

static bool run_kernel(evaluator *e, fc_kernel kernel, const table *result, const table *operands,
                       const fc_dtype *dtypes, size_t count) {
    const void *in[3] = {0};
    unsigned scalars = 0;
    ptrdiff_t elements = result->rows * result->columns;
    for (size_t i = 0; i < count; i++) {
        const table *operand = &operands[i];
        in[i] = operand->data;
        if (elements == 1) continue;
        if (operand->rows * operand->columns == 1 && (kernel.scalars >> i & 1)) {
            scalars |= 1U << i;
            continue;
        }
        table flat;
        if (!make_table(e, &flat, result->rows, result->columns, dtypes[i])) return false;
        if (is_flat(operand, &flat)) continue;
        copy_table(e, &flat, operand, dtypes[i]);
        in[i] = flat.data;
    }
    return kernel.run && kernel.run(elements, result->data, in, scalars);
}

static bool run_by_rows(const evaluator *e, const fc_expr *node, const table *result,
                        const table *x) {
    ptrdiff_t size = result->column_stride;
    unsigned scalars = (x[0].column_stride ? 0U : 1U) | (x[1].column_stride ? 0U : 2U);
    if ((x[0].column_stride | x[1].column_stride) & ~size) return false;
    const fc_stage_set *set = e->kernels->stages(node->as.call.computes_in);
    fc_rows_function *run = set ? set->by_rows(node->as.call.op, scalars) : NULL;
    if (!run) return false;
    char *at[] = {result->data, x[0].data, x[1].data};
    ptrdiff_t strides[] = {result->row_stride, x[0].row_stride, x[1].row_stride};
    run(result->rows, result->columns, at, strides);
    return true;
}

static bool evaluate(evaluator *e, const fc_expr *node, fc_dtype dtype, table *result);

static bool evaluate_call(evaluator *e, const fc_expr *node, table *result) {
    const fc_call_node *call = &node->as.call;
    if (call->op == FC_USER_FUNCTION) return false;
    table operands[3];
    ptrdiff_t rows = 1;
    ptrdiff_t columns = 1;
    for (size_t i = 0; i < node->operand_count; i++) {
        if (!evaluate(e, node->operands[i], call->takes[i], &operands[i])) return false;
        if (operands[i].rows > 1) rows = operands[i].rows;
        if (operands[i].columns > 1) columns = operands[i].columns;
    }
    if (!make_table(e, result, rows, columns, node->dtype)) return false;
    if (node->operand_count == 2 && run_by_rows(e, node, result, operands)) return true;
    fc_kernel kernel = call->op == FC_CAST
                           ? e->kernels->cast(call->takes[0], node->dtype)
                           : e->kernels->function(fc_kernel_op(node), call->computes_in);
    return run_kernel(e, kernel, result, operands, call->takes, node->operand_count);
}

static bool evaluate(evaluator *e, const fc_expr *node, fc_dtype dtype, table *result) {
    node = fc_expanded(node);
    if (node->number) {
        return make_table(e, result, 1, 1, dtype) &&
               fc_number_store(node->number, dtype, result->data, NULL) == FC_OK;
    }
    if (node->kind == FC_EXPR_ARRAY ? !table_of_leaf(e, node, result)
                                    : !e->visits_left-- || !evaluate_call(e, node, result)) {
        return false;
    }
    if (node->dtype == dtype) return true;
    table own = *result;
    return make_table(e, result, own.rows, own.columns, dtype) &&
           run_kernel(e, e->kernels->cast(node->dtype, dtype), result, &own, &node->dtype, 1);
}

bool fc_assign_small(const fc_assignment *assignment) {
    const fc_expr *destination = assignment->destination;
    const fc_expr *source = fc_expanded(assignment->source);
    const fc_graph *graph = source->graph;
    if (destination->elements < 1 || destination->elements > MOST_ELEMENTS) return false;
    if (source->kind != FC_EXPR_CALL || (source->facts & (FC_TREE_REDUCES | FC_TREE_FOREIGN))) {
        return false;
    }
    if (FC_HAVE_COMPILER && fc_compiling_in(graph->context) == FC_COMPILE_ALWAYS) return false;
    /* A cap must refuse the same trees at every size. */
    if (graph->context->memory_cap != SIZE_MAX || (graph->rules & FC_ALIGN_LEADING)) return false;

    FC_STACK_BUFFER(buffer, BUFFER_BYTES);
    evaluator e = {fc_kernels(), destination, buffer, buffer + sizeof buffer, MOST_VISITS};
    table to;
    table values;
    if (!table_of_leaf(&e, destination, &to)) return false;
    if (!evaluate(&e, source, destination->dtype, &values)) return false;
    if (is_flat(&to, &values)) {
        memcpy(to.data, values.data,
               (size_t)destination->elements * fc_item_size(destination->dtype));
    } else {
        copy_table(&e, &to, &values, destination->dtype);
    }
    return true;
}
