#include "containers/stored.h"

#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "disk/file_store.h"
#include "disk/gzip.h"
#include "exact.h"
#include "fusecast/tree.h"
#include "holding.h"

/* Each has the file open for itself, with its array selected. */
typedef struct stored {
    container opened;
    const input_file *input;
    stored_array array;
    size_t cap;
    bool is_loaded;  /* from then on, its failures name its input themselves */
    bool is_checked; /* against the cap */
    size_t bytes_read;
} stored;

/* ---- As a store ---- */

static fc_status named(const stored *x, fc_status status, fc_error *error) {
    return status != FC_OK && x->is_loaded ? blame(x->input->name, error) : status;
}

/* What takes no more than its file has not been packed. */
static fc_status check_cap(const stored *x, size_t bytes, fc_error *error) {
    return bytes > (size_t)x->input->found.st_size ? check_unpack_cap(bytes, x->cap, error) : FC_OK;
}

static fc_status read_box(void *data, fc_box box, void *values, fc_error *error) {
    stored *x = data;
    x->bytes_read += (size_t)fc_shape_size(box.shape) * fc_dtype_size(x->array.layout.dtype);
    fc_status status = x->is_checked ? FC_OK : check_cap(x, x->bytes_read, error);
    if (status == FC_OK) status = x->opened.format->read_box(x->opened.file, box, values, error);
    return named(x, status, error);
}

static fc_status read_bytes(void *data, size_t done, size_t bytes, void *values, fc_error *error) {
    const stored *x = data;
    return named(x, x->opened.format->read_bytes(x->opened.file, done, bytes, values, error),
                 error);
}

static fc_status read_run(void *data, ptrdiff_t first, ptrdiff_t count, void *values, bool writes,
                          fc_error *error) {
    (void)writes;
    size_t size = fc_dtype_size(((stored *)data)->array.layout.dtype);
    return read_bytes(data, (size_t)first * size, (size_t)count * size, values, error);
}

static void close_stored(void *data) {
    container_close(&((stored *)data)->opened);
    free(data);
}

/* If it `owns` x, that is closed with the store. */
static fc_array *as_store(stored *x, bool owns, fc_error *error) {
    fc_npy_header in_file = in_c_order(&x->array.layout);
    fc_store store = store_like(&in_file);
    store.flags |= FC_READ_ONLY;
    store.chunks = x->array.chunk[0] ? x->array.chunk : NULL;
    store.data = x;
    store.read = x->opened.format->read_box ? read_box : NULL;
    store.move_run = store.read ? NULL : read_run;
    store.release = owns ? close_stored : NULL;
    return fc_array_store(NULL, &store, error);
}

static fc_status check_leaf(const fc_expr *leaf, void *error) {
    if (!fc_expr_steps(leaf, NULL)) return FC_OK;
    const fc_store *store = fc_store_of(fc_expr_array(whole_array_of(leaf)));
    if (!store || store->read != read_box) return FC_OK;
    stored *x = store->data;
    x->is_checked = true;
    ptrdiff_t seen = fc_shape_size(fc_expr_shape(leaf));
    ptrdiff_t all = fc_shape_size(store->shape);
    size_t bytes = (size_t)(seen < all ? seen : all) * fc_dtype_size(store->dtype);
    return named(x, check_cap(x, bytes, error), error);
}

fc_status stored_check_cap(const fc_expr *tree, fc_error *error) {
    return fc_expr_walk(tree, check_leaf, error, error);
}

/* ---- Loading ---- */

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

/* Reads all of it and keeps nothing, for what only reading can find out. */
static fc_status read_through(stored *x, fc_error *error) {
    if (check_cap(x, layout_bytes(&x->array.layout), error) != FC_OK) return error->status;
    fc_array *store = as_store(x, false, error);
    if (!store) return error->status;
    fc_context *context = must_have(fc_context_new(NULL));
    fc_context_set_threads(context, 1);
    show_progress_as(context, "reading");
    fc_graph *graph = fc_graph_new(context);
    fc_array *any = fc_materialize(fc_reduce(FC_ANY, fc_operand(graph, store), NULL), error);
    fc_status status = any ? FC_OK : error->status;
    fc_array_release(any);
    fc_graph_free(graph);
    fc_context_free(context);
    fc_array_release(store);
    x->bytes_read = 0;
    return status;
}

static fc_status describe(fc_graph *graph, stored *x, const operand *target, fc_error *error) {
    const char *name = target->column;
    if (!name && name_only_array(graph, &x->opened, &name, error) != FC_OK) return error->status;
    if (container_select(&x->opened, name, false, &x->array, error) != FC_OK) return error->status;
    if (!x->array.may_hide_gaps || target->use == USE_LAYOUT) return FC_OK;
    fc_status status = read_through(x, error);
    return status == FC_ERROR_TYPE ? container_select(&x->opened, name, true, &x->array, error)
                                   : status;
}

static fc_array *unpack(stored *x, fc_error *error) {
    if (check_cap(x, layout_bytes(&x->array.layout), error) != FC_OK) return NULL;
    if (x->opened.format->read_bytes) return hold_sequence(&x->array.layout, read_bytes, x, error);
    fc_array *store = as_store(x, false, error);
    fc_array *copy = store ? hold_copy(store, error) : NULL;
    fc_array_release(store);
    return copy;
}

static fc_array *open_in_place(const stored *x, input_file *input, FILE *file, fc_error *error) {
    if ((size_t)x->array.offset + layout_bytes(&x->array.layout) > (size_t)input->found.st_size) {
        fc_fail(error, FC_ERROR_FORMAT, "the file is cut short");
        return NULL;
    }
    if (input_keep_open(input, file, error) != FC_OK) return NULL;
    return file_store_for_reading(input->kept, x->array.offset, &x->array.layout, input->name,
                                  error);
}

/* Sets `is_loaded` if the array has taken x over. */
static fc_array *open_elements(stored *x, const operand *target, FILE *file, fc_error *error) {
    if (target->use == USE_WRITE || x->array.is_sequential ||
        layout_bytes(&x->array.layout) < SMALL_ARRAY)
        return unpack(x, error);
    if (x->array.offset > 0) return open_in_place(x, target->input, file, error);
    if (x->array.has_one_checksum && read_through(x, error) != FC_OK) return NULL;
    fc_array *store = as_store(x, true, error);
    x->is_loaded = store != NULL;
    return store;
}

static fc_status load_one(const operand_set *set, container_kind kind, FILE *file, operand *target,
                          fc_error *error) {
    stored *x = must_have(malloc(sizeof *x));
    *x = (stored){.input = target->input, .cap = set->unpack_cap};
    const fc_npy_header *layout = &x->array.layout;
    fc_array *elements = NULL;
    if (container_open(&x->opened, kind, target->input->path, error) == FC_OK &&
        describe(set->graph, x, target, error) == FC_OK) {
        if (target->use == USE_LAYOUT)
            target->leaf = leaf_without_elements(set->graph, layout);
        else
            elements = open_elements(x, target, file, error);
    }
    target->text.has_gaps = x->array.has_gaps;
    if (elements) target->leaf = leaf_as_laid_out(set->graph, fc_array_retain(elements), layout);
    if (!x->is_loaded) close_stored(x);
    fc_array_release(elements);
    return target->leaf ? FC_OK : error->status;
}

fc_status stored_load(const operand_set *set, container_kind kind, FILE *file,
                      operand *const *operands, size_t count, fc_error *error) {
    operands[0]->input->surplus = "named arrays";
    fc_status status = FC_OK;
    for (size_t i = 0; i < count && status == FC_OK; i++)
        status = load_one(set, kind, file, operands[i], error);
    return status;
}
