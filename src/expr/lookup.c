/* `x[i, 1:]`, for `x` of shape (5,4) and `i` of shape (2,), is
 *
 *   take(x[:, 1:], i[:, None], positions of shape (1,3))
 *
 * and a view of that is the same take at views of its indices. */
#include "expr/lookup.h"

#include "core/array.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "expr/call.h"
#include "expr/kinds.h"
#include "expr/sweep.h"
#include "expr/view.h"

/* ---- Positions ---- */

static fc_status read_positions(const fc_array *self, fc_run run, void *values, fc_error *error) {
    (void)self, (void)error;
    uint64_t *positions = values;
    /* Unsigned, since the last sum is one step past the end. */
    uint64_t position = (uint64_t)run.first;
    for (ptrdiff_t i = 0; i < run.count; i++, position += (uint64_t)run.step)
        positions[i] = position;
    return FC_OK;
}

static const fc_array_type positions_type = {sizeof positions_type, "range",
                                             .read = read_positions};

/* Every leaf of positions is a view of this one array, whose element n is n. Nothing retains it. */
const fc_array fc_positions_array = {
    {.dtype = FC_INT64}, .indirect = true, .type = &positions_type};

const fc_expr *fc_positions(fc_graph *graph, fc_shape shape, ptrdiff_t first,
                            const ptrdiff_t *steps) {
    fc_error error;
    ptrdiff_t elements, dense[FC_CONFIG_RANK];
    if (fc_check_shape(shape, sizeof(int64_t), &elements, &error))
        return fc_error_node(graph, &error);
    fc_dense_strides(shape, 1, dense);
    fc_view view = {NULL, FC_INT64, FC_READ_ONLY, shape, steps ? steps : dense};
    fc_expr *leaf = fc_leaf_new(graph, &view, elements);
    if (!leaf) return fc_no_node(graph);
    leaf->as.array.array = &fc_positions_array;
    leaf->as.array.offset = first;
    leaf->as.array.indirect = true;
    return leaf;
}

const fc_expr *fc_positions_along(fc_graph *graph, int rank, int axis, ptrdiff_t first,
                                  ptrdiff_t length) {
    ptrdiff_t lengths[FC_CONFIG_RANK];
    for (int i = 0; i < rank; i++) lengths[i] = i == axis ? length : 1;
    return fc_positions(graph, (fc_shape){rank, lengths}, first, NULL);
}

/* ---- Taking from a tree without holding it ---- */

static int nodes_left(const fc_expr *x, int left) {
    if (--left < 0 || x->shape.rank == 0) return left;
    for (size_t i = fc_whole_operands(x); i < x->operand_count && left >= 0; i++)
        left = nodes_left(x->operands[i], left);
    return left;
}

bool fc_has_more_nodes(const fc_expr *x, int most) { return nodes_left(x, most) < 0; }

/* `(a*b)[i]` as `a[i] * b[i]`. `part` is a node of the table. */
static const fc_expr *take_from_leaves(fc_lookup_node how, const fc_expr *part, fc_shape table,
                                       const fc_expr *const *indices, size_t count) {
    while (part->restyled) part = part->expansion;
    if (part->shape.rank == 0) return part;
    if (part->kind == FC_EXPR_ARRAY) {
        part = fc_view_of(part, &(fc_view_request){FC_VIEW_BROADCAST, .target = table});
        return fc_lookup(how, part, indices, count);
    }
    const fc_expr **operands =
        FC_ARENA_NEW(&part->graph->arena, const fc_expr *, part->operand_count);
    if (!operands) return fc_no_node(NULL);
    for (size_t i = 0; i < part->operand_count; i++)
        operands[i] = take_from_leaves(how, part->operands[i], table, indices, count);
    return fc_kinds[FC_EXPR_CALL].with_operands(part->graph, part, operands);
}

/* It is if the tree is small, and its elements would not be computed many times over. */
static bool is_worth_taking_from_leaves(const fc_expr *table, ptrdiff_t elements) {
    enum { MOST_NODES = 16, MOST_REPEATS = 2 };
    return table->kind == FC_EXPR_CALL && !(table->facts & (FC_TREE_REDUCES | FC_TREE_IMPURE)) &&
           elements / MOST_REPEATS <= table->elements && !fc_has_more_nodes(table, MOST_NODES);
}

/* ---- Nodes ---- */

const fc_expr *fc_whole_operand_fault(const fc_expr *x, const char *operation) {
    if (fc_failed(x)) return x;
    const fc_style_type *style = x->style.type;
    if (!(x->facts & FC_TREE_FOREIGN) &&
        !(style && (style->kind == FC_FREE_STYLE || style->align || style->refuses_conflict)))
        return NULL;
    return fc_refuse(x->graph, FC_ERROR_STYLE,
                     "%s: the result would be dense, and lose what the style %s means", operation,
                     style ? style->name : "of an operand");
}

static const char *name_of(fc_lookup_op op) {
    if (op == FC_CONTAINS) return "isin";
    return op == FC_TAKE ? "take" : op == FC_TAKE_FLAT ? "view" : "searchsorted";
}

const char *fc_lookup_name(const fc_expr *node) { return name_of(node->as.lookup.op); }

static fc_status measure(fc_graph *graph, const fc_expr *const *operands, size_t count,
                         fc_dtype dtype, fc_shape *shape, ptrdiff_t *elements, fc_error *error) {
    fc_shape shapes[FC_CONFIG_RANK];
    ptrdiff_t lengths[FC_CONFIG_RANK];
    for (size_t i = 0; i < count; i++) shapes[i] = operands[i]->shape;
    if (fc_combine_shapes("the indices", shapes, count, graph->rules & FC_ALIGN_LEADING, lengths,
                          shape, error))
        return error->status = FC_ERROR_INDEX;
    shape->lengths = fc_graph_copy(graph, lengths, (size_t)shape->rank * sizeof *lengths);
    if (!shape->lengths) return fc_out_of_memory(error);
    return fc_check_shape(*shape, fc_item_size(dtype), elements, error);
}

/* The kernel reads the indices of images and of labels as they are. */
static fc_dtype index_dtype(const fc_expr *index) {
    bool is_common =
        index->dtype == FC_UINT8 || index->dtype == FC_UINT16 || index->dtype == FC_INT32;
    return is_common ? index->dtype : FC_INT64;
}

const fc_expr *fc_lookup(fc_lookup_node how, const fc_expr *table, const fc_expr *const *operands,
                         size_t count) {
    const char *name = name_of(how.op);
    const fc_expr *all[1 + FC_CONFIG_RANK] = {table};
    bool takes = how.op <= FC_TAKE_FLAT;
    const fc_expr *fault = fc_whole_operand_fault(table, name);
    for (size_t i = 0; i < count && !fault; i++) {
        fault = fc_whole_operand_fault(operands[i], name);
        if (!fault)
            all[1 + i] = fc_as(operands[i], takes ? index_dtype(operands[i]) : table->dtype);
        if (!fault && fc_failed(all[1 + i])) fault = all[1 + i];
    }
    if (fault) return fault;

    fc_graph *graph = table->graph;
    fc_dtype dtype = takes ? table->dtype : how.op == FC_CONTAINS ? FC_BOOL : FC_INT64;
    fc_error error;
    fc_shape shape;
    ptrdiff_t elements = 0;
    if (measure(graph, all + 1, count, dtype, &shape, &elements, &error))
        return fc_refuse_on(table, name, &error);
    if (elements && !table->elements)
        return fc_refuse(graph, FC_ERROR_INDEX,
                         "every index is out of bounds for an empty axis of %s",
                         FC_SHAPE_TEXT(table->shape));

    uint32_t visible = fc_visible_nodes(graph);
    const fc_expr *expansion = how.op == FC_TAKE && how.edge != FC_EDGE_ZERO &&
                                       is_worth_taking_from_leaves(table, elements)
                                   ? take_from_leaves(how, table, table->shape, all + 1, count)
                                   : NULL;
    if (expansion && fc_failed(expansion)) return expansion;
    fc_hide_nodes_since(graph, visible);

    fc_expr *node = fc_node_new(graph, FC_EXPR_LOOKUP, all, 1 + count, 0);
    if (!node) return fc_no_node(graph);
    node->as.lookup = how;
    node->dtype = dtype;
    node->shape = shape;
    node->elements = elements;
    node->style.rank = shape.rank;
    node->facts = (table->facts & ~(unsigned)(FC_TREE_VIEWED | FC_TREE_PERMUTED)) | FC_TREE_REDUCES;
    for (size_t i = 0; i < count; i++) node->facts |= all[1 + i]->facts;
    if (expansion) fc_node_expand(node, expansion);
    return node;
}

const fc_expr *fc_lookup_with(fc_graph *graph, const fc_expr *node,
                              const fc_expr *const *operands) {
    const fc_expr *table = node->operands[0];
    bool searches = node->as.lookup.op > FC_TAKE_FLAT;
    if (!fc_same_shape(operands[0]->shape, table->shape) ||
        (searches && (operands[0]->dtype != table->dtype || operands[1]->dtype != table->dtype)))
        return fc_refuse(graph, FC_ERROR_SHAPE, "rewrite: the table of a %s must stay %s %s",
                         fc_lookup_name(node), fc_dtype_name(table->dtype),
                         FC_SHAPE_TEXT(table->shape));
    /* Zeros beyond the edge need a table in memory. */
    if (node->as.lookup.edge == FC_EDGE_ZERO && fc_is_positions(operands[0]))
        return fc_lookup(node->as.lookup, fc_held(operands[0]), operands + 1,
                         node->operand_count - 1);
    return fc_lookup(node->as.lookup, operands[0], operands + 1, node->operand_count - 1);
}

const fc_expr *fc_view_barrier(const fc_expr *x) {
    const fc_expr *positions = fc_positions(x->graph, x->shape, 0, NULL);
    return fc_lookup((fc_lookup_node){.op = FC_TAKE_FLAT}, x, &positions, 1);
}
