#include "containers/stored.h"

#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "containers/boxes.h"
#include "disk/gzip.h"
#include "disk/pager.h"
#include "fusecast/tree.h"

/* A box of the array, in C order. */
typedef struct unpacked {
    index_box box;
    fc_array *elements;
} unpacked;

/* Its axes are in the file's order, which for Fortran order is the reverse of the operand's. */
typedef struct stored {
    const fc_context *context;
    container_kind kind;
    const input_file *input;
    const char *name;
    stored_array array;
    size_t cap;
    bool is_used;
    unpacked used, whole;
} stored;

static fc_shape shape_of(const stored *x) {
    return (fc_shape){x->array.layout.rank, x->array.layout.lengths};
}

/* With NULL for `into`, the elements are only looked at. */
static fc_status read_pieces(const stored *x, const index_box *box, const fc_view *into,
                             fc_error *error) {
    container opened;
    if (container_open(&opened, x->kind, x->input->path, error) != FC_OK) return error->status;
    stored_array now;
    fc_status status = container_select(&opened, x->name, x->array.has_gaps, &now, error);
    if (status == FC_OK &&
        (now.layout.dtype != x->array.layout.dtype || now.layout.rank != box->rank))
        status = fc_fail(error, FC_ERROR_IO, "the file changed while the command was running");
    fc_dtype dtype = x->array.layout.dtype;
    box_cutter cutter = cut_box(box, x->array.chunk, fc_dtype_size(dtype));
    fc_view piece = {must_have(malloc(cutter.most * fc_dtype_size(dtype))),
                     dtype,
                     x->array.layout.byte_swapped ? FC_BYTE_SWAPPED : 0,
                     {box->rank, cutter.piece.count},
                     NULL};
    for (size_t done = 0; status == FC_OK && next_piece(&cutter); done += box_size(&cutter.piece)) {
        ptrdiff_t start[FC_MAX_RANK];
        for (int axis = 0; axis < box->rank; axis++)
            start[axis] = cutter.piece.start[axis] - box->start[axis];
        progress_show("reading", done, box_size(box));
        status = opened.format->read(opened.file, cutter.piece.start, cutter.piece.count,
                                     piece.data, error);
        if (status == FC_OK && into)
            status = copy_box(into, start, &piece, NULL, &cutter.piece, error);
    }
    free(piece.data);
    container_close(&opened);
    return status;
}

static fc_status unpack(const stored *x, unpacked *part, fc_error *error) {
    if (part->elements) return FC_OK;
    fc_dtype dtype = x->array.layout.dtype;
    fc_status status = check_unpack_cap(box_size(&part->box) * fc_dtype_size(dtype), x->cap, error);
    fc_array *elements =
        status == FC_OK
            ? fc_array_empty(x->context, dtype, (fc_shape){part->box.rank, part->box.count}, error)
            : NULL;
    if (elements && read_pieces(x, &part->box, fc_array_view(elements), error) == FC_OK) {
        part->elements = elements;
        return FC_OK;
    }
    fc_array_release(elements);
    return error->status;
}

/* For whatever reads the operand before its trees are rewritten, as x[mask] does to learn its
 * length. */
static fc_status read_run(const fc_array *self, fc_run run, void *values, fc_error *error) {

    stored *x = *(stored **)fc_array_state(self);
    if (unpack(x, &x->whole, error) != FC_OK) return blame(x->input->name, error);
    size_t size = fc_dtype_size(fc_array_dtype(self));
    const char *elements = fc_array_data(x->whole.elements);
    for (ptrdiff_t i = 0; i < run.count; i++)
        memcpy((char *)values + (size_t)i * size,
               elements + (size_t)(run.first + i * run.step) * size, size);
    return FC_OK;
}

static void release_stored(void *state) {
    stored *x = *(stored **)state;
    fc_array_release(x->used.elements);
    fc_array_release(x->whole.elements);
    free(x);
}

static const fc_array_type stored_type = {.size = sizeof stored_type,
                                          .name = "stored",
                                          .read = read_run,
                                          .serial = true,
                                          .release = release_stored};

/* ---- Loading ---- */

static const fc_expr *map_elements(fc_graph *graph, const stored *x, FILE *file, fc_error *error) {
    size_t end =
        (size_t)x->array.offset + box_size(&x->whole.box) * fc_dtype_size(x->array.layout.dtype);
    if (end > (size_t)x->input->found.st_size) {
        fc_fail(error, FC_ERROR_FORMAT, "the file is cut short");
        return NULL;
    }
    char *memory = pager_map(fileno(file), end, false, x->input->name, error);
    return memory
               ? fc_wrap_const(graph, x->array.layout.dtype, memory + x->array.offset, shape_of(x))
               : NULL;
}

/* `holder` owns `x`. */
static const fc_expr *leaf_for(fc_graph *graph, const fc_array *holder, stored *x, FILE *file,
                               operand_use use, fc_error *error) {
    fc_dtype dtype = x->array.layout.dtype;
    if (use == USE_LAYOUT) return fc_wrap(graph, dtype, NULL, shape_of(x));
    if (use == USE_READ && x->array.offset > 0 &&
        box_size(&x->whole.box) * fc_dtype_size(dtype) >= PAGER_LEAST)
        return map_elements(graph, x, file, error);
    if (use == USE_READ && !x->array.is_sequential && box_size(&x->whole.box) > 1)
        return fc_operand(graph, holder);
    return unpack(x, &x->whole, error) == FC_OK ? fc_operand(graph, x->whole.elements) : NULL;
}

/* A file of one array needs no name for it. */
static fc_status name_only_array(fc_graph *graph, const container *opened, const char **name,
                                 fc_error *error) {
    byte_buffer names = {0};
    fc_status status = container_names(opened, &names, error);
    size_t count = names.size / sizeof(char *);
    const char *first = count > 0 ? *(char **)names.data : "";
    if (status == FC_OK && count == 1)
        *name = memcpy(must_have(fc_graph_allocate(graph, strlen(first) + 1)), first,
                       strlen(first) + 1);
    else if (status == FC_OK && count == 0)
        status = fc_fail(error, FC_ERROR_NAME,
                         "the file holds no arrays; save a spreadsheet as CSV, and unpack an "
                         "archive of other files");
    else if (status == FC_OK)
        status = fc_fail(error, FC_ERROR_NAME,
                         "the file holds %zu arrays; choose one, as in FILE:%.200s, from those "
                         "that `fusecast show` lists",
                         count, first);
    container_names_free(&names);
    return status;
}

static fc_status describe(fc_graph *graph, const container *opened, stored *x, operand_use use,
                          fc_error *error) {
    if (!x->name && name_only_array(graph, opened, &x->name, error) != FC_OK) return error->status;
    if (container_select(opened, x->name, false, &x->array, error) != FC_OK) return error->status;
    fc_npy_header *layout = &x->array.layout;
    for (int axis = 0; layout->fortran_order && axis < layout->rank / 2; axis++) {
        ptrdiff_t length = layout->lengths[axis];
        layout->lengths[axis] = layout->lengths[layout->rank - 1 - axis];
        layout->lengths[layout->rank - 1 - axis] = length;
    }
    x->whole.box = whole_box(shape_of(x));
    if (!x->array.may_hide_gaps || use == USE_LAYOUT) return FC_OK;
    fc_status status =
        check_unpack_cap(box_size(&x->whole.box) * fc_dtype_size(layout->dtype), x->cap, error);
    if (status == FC_OK) status = read_pieces(x, &x->whole.box, NULL, error);
    return status == FC_ERROR_TYPE ? container_select(opened, x->name, true, &x->array, error)
                                   : status;
}

static fc_status load_one(const operand_set *set, const container *opened, container_kind kind,
                          FILE *file, operand *target, fc_error *error) {
    stored *x = must_have(malloc(sizeof *x));
    *x = (stored){fc_graph_context(set->graph), kind, target->input, target->column,
                  .cap = set->unpack_cap};
    fc_array *holder = describe(set->graph, opened, x, target->use, error) == FC_OK
                           ? fc_array_custom(NULL, &stored_type, x->array.layout.dtype, shape_of(x),
                                             (const void *)&x, sizeof x, error)
                           : NULL;
    if (!holder) {
        free(x);
        return error->status;
    }
    const fc_expr *leaf = leaf_for(set->graph, holder, x, file, target->use, error);
    /* Wrapped anew, since an operand must be a whole array and not a view of one. */
    if (leaf && x->array.layout.fortran_order && x->array.layout.rank > 1)
        leaf = fc_wrap_view(set->graph, fc_expr_view(fc_transpose(leaf, NULL)));
    target->leaf = leaf;
    target->text.has_gaps = x->array.has_gaps;
    fc_array_release(holder);
    return leaf ? FC_OK : error->status;
}

fc_status stored_load(const operand_set *set, container_kind kind, FILE *file,
                      operand *const *operands, size_t count, fc_error *error) {
    container opened;
    if (container_open(&opened, kind, operands[0]->input->path, error) != FC_OK)
        return error->status;
    operands[0]->input->surplus = "named arrays";
    fc_status status = FC_OK;
    for (size_t i = 0; i < count && status == FC_OK; i++)
        status = load_one(set, &opened, kind, file, operands[i], error);
    container_close(&opened);
    return status;
}

/* ---- The box that is used ---- */

static stored *stored_under(const fc_expr *leaf) {
    const fc_array *array =
        fc_expr_kind_of(leaf) == FC_EXPR_ARRAY ? fc_expr_find(leaf, &stored_type) : NULL;
    return array ? *(stored **)fc_array_state(array) : NULL;
}

static const fc_expr *give(const fc_expr *leaf, void *replacement) {
    (void)leaf;
    return replacement;
}

/* A view, as places in the array. Each of its axes moves along one of the array's. */
typedef struct placement {
    ptrdiff_t first[FC_MAX_RANK];
    int along[FC_MAX_RANK];
    ptrdiff_t step[FC_MAX_RANK];
    index_box bounds;
} placement;

/* Takes the same view of addresses that are never read, and works back from its strides. False for
 * a view such as a reshape, which runs from one row into the next. */
static bool place_view(const fc_expr *leaf, const stored *x, placement *place) {
    enum { NOWHERE = 4096 };
    fc_graph *graph = fc_expr_graph(leaf);
    fc_dtype dtype = x->array.layout.dtype;
    const fc_expr *whole = fc_wrap_const(graph, dtype, (void *)NOWHERE, shape_of(x));
    const fc_view *view = fc_expr_view(fc_expr_rebuild(graph, leaf, give, (void *)whole));
    if (!view || view->dtype != dtype || fc_shape_size(view->shape) == 0) return false;
    const ptrdiff_t *strides = fc_expr_view(whole)->strides;
    const ptrdiff_t *lengths = x->array.layout.lengths;
    index_box *bounds = &place->bounds;
    bounds->rank = x->array.layout.rank;
    for (int axis = 0; axis < bounds->rank; axis++) {
        place->first[axis] =
            lengths[axis] == 1 ? 0
                               : ((ptrdiff_t)view->data - NOWHERE) / strides[axis] % lengths[axis];
        bounds->start[axis] = place->first[axis];
        bounds->count[axis] = 1;
    }
    for (int i = 0; i < view->shape.rank; i++) {
        ptrdiff_t stride = view->shape.lengths[i] == 1 ? 0 : view->strides[i];
        int axis = 0;
        while (axis + 1 < bounds->rank && (lengths[axis] == 1 || stride % strides[axis] != 0))
            axis++;
        place->along[i] = axis;
        place->step[i] = stride == 0 ? 0 : stride / strides[axis];
        ptrdiff_t reach = place->step[i] * (view->shape.lengths[i] - 1);
        if (reach < 0) bounds->start[axis] += reach;
        bounds->count[axis] += llabs(reach);
        if (bounds->start[axis] < 0 || bounds->start[axis] + bounds->count[axis] > lengths[axis])
            return false;
    }
    return true;
}

static fc_status note_leaf(const fc_expr *leaf, void *data) {
    (void)data;
    stored *x = stored_under(leaf);
    if (!x || fc_shape_size(fc_expr_shape(leaf)) == 0) return FC_OK;
    placement place = {0};
    index_box box = place_view(leaf, x, &place) ? place.bounds : x->whole.box;
    const index_box *before = &x->used.box;
    for (int axis = 0; x->is_used && axis < box.rank; axis++) {
        ptrdiff_t end = box.start[axis] + box.count[axis];
        if (end < before->start[axis] + before->count[axis])
            end = before->start[axis] + before->count[axis];
        if (box.start[axis] > before->start[axis]) box.start[axis] = before->start[axis];
        box.count[axis] = end - box.start[axis];
    }
    x->used.box = box;
    x->is_used = true;
    return FC_OK;
}

void stored_note_use(const fc_expr *tree) {
    if (fc_expr_walk(tree, note_leaf, NULL, NULL) == FC_ERROR_MEMORY) must_have(NULL);
}

static const fc_expr *unpack_leaf(const fc_expr *leaf, void *data) {
    (void)data;
    stored *x = stored_under(leaf);
    if (!x || fc_shape_size(fc_expr_shape(leaf)) == 0) return NULL;
    fc_graph *graph = fc_expr_graph(leaf);
    bool is_whole = x->whole.elements || box_size(&x->used.box) == box_size(&x->whole.box);
    unpacked *part = is_whole ? &x->whole : &x->used;
    fc_error error;
    if (unpack(x, part, &error) != FC_OK) {
        blame(x->input->name, &error);
        return fc_error_node(graph, &error);
    }
    const fc_expr *elements = fc_operand(graph, part->elements);
    placement place = {0};
    if (is_whole || !place_view(leaf, x, &place)) {
        const fc_expr *same_view = fc_expr_rebuild(graph, leaf, give, (void *)elements);
        return is_whole && fc_expr_status(same_view, NULL) == FC_OK ? same_view : NULL;
    }
    const fc_view *box = fc_array_view(part->elements);
    ptrdiff_t strides[FC_MAX_RANK];
    fc_view view = {box->data, box->dtype, FC_READ_ONLY, fc_expr_shape(leaf), strides};
    for (int axis = 0; axis < box->shape.rank; axis++)
        view.data =
            (char *)view.data + (place.first[axis] - part->box.start[axis]) * box->strides[axis];
    for (int i = 0; i < view.shape.rank; i++)
        strides[i] = place.step[i] * box->strides[place.along[i]];
    return fc_wrap_view(graph, &view);
}

const fc_expr *stored_unpack(const fc_expr *tree) {
    if (!fc_expr_find(tree, &stored_type)) return tree;
    fc_rewrite_options options = {sizeof options, .replace = unpack_leaf};
    return fc_expr_rewrite(fc_expr_graph(tree), tree, &options);
}
