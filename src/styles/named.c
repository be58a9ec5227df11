/* Named axes. Each hook takes the names off its operands, lines their axes up by position, lets
 * the inner styles do the work, and puts names on the outcome. */
#include "fusecast/named.h"

#include <string.h>

#include "fusecast/tree.h"

/* A style's data, and an array's state. The text of the names follows the list. */
typedef struct naming {
    fc_style inner;
    fc_array *unnamed; /* only in an array's state */
    int rank;
    const char *names[];
} naming;

/* Axes that are being put together. */
typedef struct axes {
    int rank;
    const char *names[FC_MAX_RANK];
    ptrdiff_t lengths[FC_MAX_RANK];
} axes;

static const fc_style_type named_style;
static const fc_array_type strided_type, indirect_type;

static const naming *naming_of(const fc_expr *x) {
    fc_style style = fc_expr_style(x);
    return style.type == &named_style ? style.data : NULL;
}

static int position_of(const char *name, const char *const *names, int count) {
    for (int axis = 0; axis < count; axis++)
        if (strcmp(names[axis], name) == 0) return axis;
    return -1;
}

/* ---- Putting names on and taking them off ---- */

static size_t naming_size(const char *const *names, int rank) {
    size_t size = sizeof(naming);
    for (int axis = 0; axis < rank; axis++) size += sizeof(char *) + strlen(names[axis]) + 1;
    return size;
}

static naming *write_naming(void *memory, fc_style inner, const char *const *names, int rank) {
    naming *n = memory;
    *n = (naming){.inner = inner, .rank = rank};
    char *text = (char *)&n->names[rank];
    for (int axis = 0; axis < rank; axis++) {
        size_t size = strlen(names[axis]) + 1;
        n->names[axis] = memcpy(text, names[axis], size);
        text += size;
    }
    return n;
}

static const fc_expr *out_of_memory(fc_graph *graph) {
    fc_error error;
    fc_fail(&error, FC_ERROR_MEMORY, "out of memory for named axes");
    return fc_error_node(graph, &error);
}

/* `x` has no names yet. */
static const fc_expr *with_names(const fc_expr *x, const char *const *names) {
    if (fc_expr_status(x, NULL)) return x;
    int rank = fc_expr_shape(x).rank;
    void *memory = fc_graph_allocate(fc_expr_graph(x), naming_size(names, rank));
    if (!memory) return out_of_memory(fc_expr_graph(x));
    const naming *n = write_naming(memory, fc_expr_style(x), names, rank);
    return fc_restyle(x, (fc_style){&named_style, .data = n});
}

const fc_expr *fc_unnamed(const fc_expr *x) {
    const naming *n = naming_of(x);
    if (!n) return x;
    return n->unnamed ? fc_operand(fc_expr_graph(x), n->unnamed) : fc_restyle(x, n->inner);
}

static fc_status check_names(int rank, const char *const *names, size_t count, fc_error *error) {
    if (count != (size_t)rank)
        return fc_fail(error, FC_ERROR_AXIS, "%zu names were given for %d axes", count, rank);
    for (int axis = 0; axis < rank; axis++) {
        if (!names || !names[axis] || !names[axis][0])
            return fc_fail(error, FC_ERROR_VALUE, "the name of axis %d is missing", axis);
        if (position_of(names[axis], names, axis) >= 0)
            return fc_fail(error, FC_ERROR_AXIS, "two axes are named '%s'", names[axis]);
    }
    return FC_OK;
}

const fc_expr *fc_named(const fc_expr *x, const char *const *names, size_t count) {
    fc_error error;
    if (fc_expr_status(x, &error) || check_names(fc_expr_shape(x).rank, names, count, &error))
        return fc_error_node(fc_expr_graph(x), &error);
    return with_names(fc_unnamed(x), names);
}

const char *const *fc_expr_names(const fc_expr *x) {
    return naming_of(x) ? naming_of(x)->names : NULL;
}

/* ---- Lining axes up ---- */

static fc_status add_axes(axes *all, const fc_expr *x, const char *operation, fc_error *error) {
    const naming *n = naming_of(x);
    for (int own = 0; n && own < n->rank; own++) {
        ptrdiff_t length = fc_expr_shape(x).lengths[own];
        int axis = position_of(n->names[own], all->names, all->rank);
        if (axis < 0 && all->rank == FC_MAX_RANK)
            return fc_fail(error, FC_ERROR_LIMIT, "%s: more than %d named axes", operation,
                           FC_MAX_RANK);
        if (axis < 0) {
            all->names[all->rank] = n->names[own];
            all->lengths[all->rank++] = length;
        } else if (all->lengths[axis] == 1) {
            all->lengths[axis] = length;
        } else if (length != 1 && length != all->lengths[axis]) {
            return fc_fail(error, FC_ERROR_SHAPE,
                           "%s: axis '%s' has length %td in one operand and %td in another",
                           operation, n->names[own], all->lengths[axis], length);
        }
    }
    return FC_OK;
}

/* `x` without its names, and with each axis where `all` has it. */
static const fc_expr *lined_up(const fc_expr *x, const axes *all) {
    const naming *n = naming_of(x);
    if (!n || n->rank == 0) return fc_unnamed(x);
    int order[FC_MAX_RANK];
    fc_index indices[FC_MAX_RANK];
    int placed = 0;
    bool permuted = false;
    /* Padding is left to the shape rule where it would do the same. */
    bool padded = n->rank < all->rank && fc_graph_rules(fc_expr_graph(x));
    for (int axis = 0; axis < all->rank; axis++) {
        int own = position_of(all->names[axis], n->names, n->rank);
        indices[axis] = own < 0 ? FC_NEW_AXIS : FC_WHOLE_AXIS;
        padded |= own < 0 && placed > 0;
        permuted |= own >= 0 && own != placed;
        if (own >= 0) order[placed++] = own;
    }
    const fc_expr *view = fc_unnamed(x);
    if (permuted) view = fc_transpose(view, order);
    if (padded) view = fc_slice(view, indices, (size_t)all->rank);
    if (!(permuted || padded) || !n->inner.type || n->inner.type->viewed) return view;

    /* The view is ours, not the user's, so it must not cost the operand its style. */
    fc_error error;
    fc_style style = {.rank = fc_expr_shape(view).rank};
    if (fc_style_combine(fc_expr_graph(x), n->inner, style, &style, &error))
        return fc_error_node(fc_expr_graph(x), &error);
    return fc_restyle(view, style);
}

static fc_status gather_axes(const fc_call *call, axes *all, fc_error *error) {
    const char *name = call->function ? call->function->name : fc_op_name(call->op);
    for (size_t i = 0; i < call->count; i++)
        if (add_axes(all, call->operands[i], name, error)) return error->status;
    for (size_t i = 0; i < call->count; i++)
        if (fc_expr_shape(call->operands[i]).rank > all->rank)
            return fc_fail(error, FC_ERROR_SHAPE,
                           "%s: an operand without names has %d axes, but only %d are named", name,
                           fc_expr_shape(call->operands[i]).rank, all->rank);
    return FC_OK;
}

/* ---- The hooks ---- */

/* Which names the result has is for `broadcasted` to say. */
static fc_status wraps_any(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                           fc_error *error) {
    (void)graph, (void)right, (void)error;
    *winner = left;
    return FC_OK;
}

static const fc_expr *broadcasted(fc_style self, const fc_call *call) {
    (void)self;
    axes all = {0};
    fc_error error;
    if (gather_axes(call, &all, &error)) return fc_error_node(call->graph, &error);
    const fc_expr **operands = fc_graph_allocate(call->graph, call->count * sizeof(fc_expr *));
    if (!operands) return out_of_memory(call->graph);
    for (size_t i = 0; i < call->count; i++) operands[i] = lined_up(call->operands[i], &all);
    fc_call inner = *call;
    inner.operands = operands;
    return with_names(fc_broadcasted(&inner), all.names);
}

static const fc_expr *reduced(fc_style self, fc_reduction reduction, const fc_expr *x,
                              const fc_reduce_options *options) {
    const naming *n = self.data;
    const fc_expr *result = fc_reduce(reduction, fc_unnamed(x), options);
    if (fc_expr_status(result, NULL) || options->keepdims) return with_names(result, n->names);
    const char *kept[FC_MAX_RANK] = {0};
    for (int axis = 0, count = 0; options->axes && axis < n->rank; axis++) {
        bool gone = false;
        for (int i = 0; i < options->axis_count; i++)
            gone |= (options->axes[i] + n->rank) % n->rank == axis;
        if (!gone) kept[count++] = n->names[axis];
    }
    return with_names(result, kept);
}

static const fc_expr *unnamed_leaf(const fc_expr *leaf, void *data) {
    (void)data;
    return fc_unnamed(leaf);
}

static const fc_expr *viewed(fc_style self, const fc_expr *view, const int *sources) {
    const naming *n = self.data;
    const char *names[FC_MAX_RANK] = {0};
    for (int axis = 0; axis < fc_expr_shape(view).rank; axis++) {
        if (sources[axis] < 0) {
            fc_error error;
            fc_fail(&error, FC_ERROR_AXIS,
                    "axis %d of this view would have no name: take the view without names, and "
                    "name its axes again",
                    axis);
            return fc_error_node(fc_expr_graph(view), &error);
        }
        names[axis] = n->names[sources[axis]];
    }
    if (n->unnamed)
        return with_names(fc_expr_rebuild(fc_expr_graph(view), view, unnamed_leaf, NULL), names);
    const fc_style_type *inner = n->inner.type;
    const fc_expr *answer = inner && inner->viewed ? inner->viewed(n->inner, view, sources) : NULL;
    return with_names(answer ? answer : view, names);
}

static fc_status align(fc_style self, fc_assignment *assignment, fc_error *error) {
    (void)self;
    if (naming_of(assignment->destination)) {
        axes all = {0};
        fc_status status = add_axes(&all, assignment->destination, "assign", error);
        int rank = all.rank;
        if (status == FC_OK) status = add_axes(&all, assignment->source, "assign", error);
        if (status != FC_OK) return status;
        if (all.rank > rank)
            return fc_fail(error, FC_ERROR_SHAPE, "assign: the destination has no axis '%s'",
                           all.names[rank]);
        assignment->source = lined_up(assignment->source, &all);
    }
    assignment->destination = fc_unnamed(assignment->destination);
    assignment->source = fc_unnamed(assignment->source);
    return FC_OK;
}

static fc_status copy(fc_style self, const fc_expr *tree, fc_array **result, fc_error *error) {
    const naming *n = self.data;
    fc_graph *graph = fc_expr_graph(tree);
    fc_array *inner = fc_materialize(fc_unnamed(tree), error);
    if (!inner) return error->status;
    /* A result that was sized by its values has other axes than the tree. */
    if (fc_array_shape(inner).rank != n->rank) {
        *result = inner;
        return FC_OK;
    }
    const fc_expr *leaf = fc_operand(graph, inner);
    size_t size = naming_size(n->names, n->rank);
    if (fc_expr_status(leaf, error) == FC_OK)
        *result = fc_array_view(inner) ? fc_array_typed(&strided_type, inner, n, size, error)
                                       : fc_array_custom(fc_graph_context(graph), &indirect_type,
                                                         fc_array_dtype(inner),
                                                         fc_array_shape(inner), n, size, error);
    if (!*result) {
        fc_array_release(inner);
        return error->status;
    }
    write_naming(fc_array_state(*result), fc_expr_style(leaf), n->names, n->rank)->unnamed = inner;
    return FC_OK;
}

static const fc_style_type named_style = {.size = sizeof(fc_style_type),
                                          .name = "named axes",
                                          .refuses_conflict = true,
                                          .rule = wraps_any,
                                          .broadcasted = broadcasted,
                                          .reduced = reduced,
                                          .viewed = viewed,
                                          .align = align,
                                          .copy = copy};

/* ---- Arrays with names ---- */

static const naming *naming_of_array(const fc_array *array) {
    const fc_array_type *type = fc_array_type_of(array);
    return type == &strided_type || type == &indirect_type ? fc_array_state(array) : NULL;
}

const char *const *fc_array_names(const fc_array *array) {
    return naming_of_array(array) ? naming_of_array(array)->names : NULL;
}

const fc_array *fc_array_unnamed(const fc_array *array) {
    return naming_of_array(array) ? naming_of_array(array)->unnamed : NULL;
}

static fc_style style_of(const fc_array *self) {
    return (fc_style){&named_style, .data = fc_array_state(self)};
}

static void release(void *state) { fc_array_release(((naming *)state)->unnamed); }

static fc_status read_run(const fc_array *self, fc_run run, void *values, fc_error *error) {
    const fc_array *inner = fc_array_unnamed(self);
    const fc_array_type *type = fc_array_type_of(inner);
    if (type->read) return type->read(inner, run, values, error);
    return fc_fail(error, FC_ERROR_STYLE, "the array type %s has no `read`", type->name);
}

static bool touches(const fc_array *self, const fc_view *memory) {
    const fc_array *inner = fc_array_unnamed(self);
    const fc_array_type *type = fc_array_type_of(inner);
    return type->touches && type->touches(inner, memory);
}

static const fc_array_type strided_type = {
    .size = sizeof(fc_array_type), .name = "named", .style_of = style_of, .release = release};

static const fc_array_type indirect_type = {.size = sizeof(fc_array_type),
                                            .name = "named",
                                            .style_of = style_of,
                                            .read = read_run,
                                            .serial = true,
                                            .touches = touches,
                                            .release = release};
