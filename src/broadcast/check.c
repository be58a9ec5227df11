#include "broadcast/check.h"

#include "broadcast/hooks.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/overlap.h"
#include "core/shape.h"
#include "expr/alias.h"

fc_status fc_check_nodes(const fc_assignment *assignment, fc_error *error) {
    const fc_expr *destination = assignment->destination;
    const fc_expr *source = assignment->source;
    if (!destination || destination->kind == FC_EXPR_ERROR)
        return fc_expr_status(destination, error);
    if (!source || source->kind == FC_EXPR_ERROR) return fc_expr_status(source, error);
    if (destination->kind != FC_EXPR_ARRAY)
        return fc_fail(error, FC_ERROR_VALUE, "the destination must be an array or a view of one");
    if (destination->graph != source->graph)
        return fc_fail(error, FC_ERROR_VALUE, "the destination and source are of different graphs");
    return FC_OK;
}

fc_status fc_check_element_cap(const fc_expr *result, fc_error *error) {
    size_t cap = result->graph->context->element_cap;
    if ((size_t)result->elements <= cap) return FC_OK;
    return fc_fail(error, FC_ERROR_LIMIT, "a result of %td elements passes the cap of %zu",
                   result->elements, cap);
}

static bool in_c_order(const fc_view *view) {
    ptrdiff_t stride = (ptrdiff_t)fc_item_size(view->dtype);
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        if (view->strides[axis] != stride) return false;
        stride *= view->shape.lengths[axis];
    }
    return true;
}

static fc_status check_writable(const fc_array_node *leaf, fc_error *error) {
    if (leaf->view.flags & FC_READ_ONLY)
        return fc_fail(error, FC_ERROR_VALUE, "the destination is read-only");
    if (!leaf->indirect && !in_c_order(&leaf->view) && fc_view_may_overlap_itself(&leaf->view))
        return fc_fail(error, FC_ERROR_VALUE, "the destination overlaps itself");
    return FC_OK;
}

static int kind_order(fc_dtype dtype) {
    return (dtype > FC_BOOL) + (dtype >= FC_FLOAT16) + fc_is_complex(dtype);
}

static bool is_swapped(const fc_expr *x) {
    return x->kind == FC_EXPR_ARRAY && (x->as.array.view.flags & FC_BYTE_SWAPPED);
}

static fc_status check_cast(const fc_assignment *assignment, fc_error *error) {
    static const char modes[][10] = {"same_kind", "no", "equiv", "safe", "unsafe"};
    const fc_expr *source = assignment->source;
    fc_dtype to = assignment->destination->dtype;
    fc_casting casting = assignment->casting;
    if ((unsigned)casting > FC_CASTING_UNSAFE)
        return fc_fail(error, FC_ERROR_VALUE, "%d is no casting mode", (int)casting);
    if (source->number && kind_order(source->dtype) <= kind_order(to)) {
        max_align_t element[FC_LARGEST_ITEM / sizeof(max_align_t) + 1];
        if (source->facts & FC_TREE_HAS_PARAMETER) return FC_OK;
        return fc_number_store(source->number, to, element, error);
    }
    if (casting == FC_CASTING_NO && is_swapped(source) != is_swapped(assignment->destination))
        return fc_fail(error, FC_ERROR_TYPE, "cannot change the byte order under casting 'no'");
    if (source->dtype == to || fc_can_cast(source->dtype, to, casting)) return FC_OK;
    return fc_fail(error, FC_ERROR_TYPE, "cannot assign %s to %s under casting '%s'",
                   fc_dtype_name(source->dtype), fc_dtype_name(to), modes[casting]);
}

/* NumPy lets a source have more axes than its destination, if they have length 1. */
static fc_status check_shapes(const fc_expr *destination, fc_shape source, fc_error *error) {
    if (fc_same_shape(source, destination->shape)) return FC_OK;
    unsigned rules = destination->graph->rules;
    bool leading = rules & FC_ALIGN_LEADING;
    while (source.rank > destination->shape.rank &&
           source.lengths[leading ? source.rank - 1 : 0] == 1)
        source = (fc_shape){source.rank - 1, source.lengths + !leading};
    return fc_check_stretch("assign", source, destination->shape, rules, error);
}

static fc_status check_one(const fc_assignment *assignment, fc_error *error) {
    const fc_expr *destination = assignment->destination;
    fc_status status = fc_check_nodes(assignment, error);
    if (status == FC_OK) status = check_writable(&destination->as.array, error);
    if (status == FC_OK) status = check_shapes(destination, assignment->source->shape, error);
    if (status == FC_OK) status = check_cast(assignment, error);
    if (status == FC_OK) status = fc_check_element_cap(destination, error);
    return status;
}

static fc_status check_apart(const fc_assignment *assignments, size_t count, fc_error *error) {
    fc_arena arena = fc_arena_over(NULL, 0, &assignments->source->graph->context->allocator);
    fc_destinations destinations = fc_sort_destinations(assignments, count, &arena);
    fc_status status = FC_OK;
    for (size_t i = 1, other; i < count && !status; i++)
        if (fc_find_overlap(&destinations, assignments[i].destination, i, &other))
            status = fc_fail(error, FC_ERROR_VALUE, "destinations %zu and %zu overlap", other, i);
    if (FC_ROOMY) fc_arena_free(&arena);
    return status;
}

fc_status fc_check_styled_assignments(const fc_assignment *assignments, size_t count,
                                      fc_error *error) {
    for (size_t i = 0; i < count; i++) {
        fc_status status = check_one(&assignments[i], error);
        if (status != FC_OK) return status;
        if (assignments[i].destination->graph != assignments->destination->graph)
            return fc_fail(error, FC_ERROR_VALUE, "the assignments are of different graphs");
    }
    return count > 1 ? check_apart(assignments, count, error) : FC_OK;
}

fc_status fc_check_assignments(const fc_assignment *assignments, size_t count, fc_error *error) {
    fc_status status = fc_check_styled_assignments(assignments, count, error);
    for (size_t i = 0; i < count && !status; i++) {
        const fc_array_node *leaf = &assignments[i].destination->as.array;
        if (leaf->indirect && !leaf->array->type->write)
            return fc_fail(error, FC_ERROR_VALUE,
                           "the destination is read-only: the array type %s has no `write`",
                           leaf->array->type->name);
    }
    return status;
}
