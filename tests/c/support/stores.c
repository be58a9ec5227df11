#include "support/stores.h"

#include <stdlib.h>
#include <string.h>

static pthread_mutex_t counters = PTHREAD_MUTEX_INITIALIZER;

static ptrdiff_t element_at(const mock_store *mock, fc_box box, ptrdiff_t i, ptrdiff_t *chunk) {
    fc_shape shape = fc_array_shape(mock->values);
    ptrdiff_t element = 0;
    ptrdiff_t stride = 1;
    *chunk = 0;
    for (int axis = shape.rank; axis-- > 0;) {
        ptrdiff_t index = box.first[axis] + (i % box.shape.lengths[axis] * box.steps[axis]);
        if (index < 0 || index >= shape.lengths[axis] || box.steps[axis] < 1) abort();
        element += index * stride;
        *chunk += (mock->chunks[0] ? index / mock->chunks[axis] : index) * stride;
        stride *= shape.lengths[axis];
        i /= box.shape.lengths[axis];
    }
    return element;
}

/* Each chunk has its counts of reads and writes, and the last call that touched it. */
static fc_status note(mock_store *mock, fc_box box, bool writes, fc_error *error) {
    static int call;
    pthread_mutex_lock(&counters);
    call++;
    ptrdiff_t size = fc_shape_size(box.shape);
    int *most = writes ? &mock->most_writes : &mock->most_reads;
    for (ptrdiff_t i = 0, chunk = 0; i < size; i++) {
        ptrdiff_t element = element_at(mock, box, i, &chunk);
        if (writes && mock->in_order && element != mock->next_written++) abort();
        int *counts = &mock->counts[3 * chunk];
        counts[writes] += counts[2] != call;
        counts[2] = call;
        if (counts[writes] > *most) *most = counts[writes];
    }
    mock->used_elsewhere += !pthread_equal(pthread_self(), mock->maker);
    mock->elements_read += writes ? 0 : size;
    bool fails = !writes && ++mock->reads == mock->failing_read;
    pthread_mutex_unlock(&counters);
    return fails ? fc_fail(error, FC_ERROR_IO, "the disk is on fire") : FC_OK;
}

static void copy(const mock_store *mock, fc_box box, char *values, bool writes) {
    size_t size = fc_dtype_size(fc_array_dtype(mock->values));
    for (ptrdiff_t i = 0, chunk = 0, count = fc_shape_size(box.shape); i < count;
         i++, values += size) {
        char *own =
            (char *)fc_array_data(mock->values) + ((size_t)element_at(mock, box, i, &chunk) * size);
        memcpy(writes ? own : values, writes ? values : own, size);
    }
}

static fc_status read_box(void *data, fc_box box, void *values, fc_error *error) {
    copy(data, box, values, false);
    return note(data, box, false, error);
}

static fc_status write_box(void *data, fc_box box, const void *values, fc_error *error) {
    copy(data, box, (char *)values, true);
    return note(data, box, true, error);
}

static void count_loan(mock_store *mock, int change) {
    pthread_mutex_lock(&counters);
    mock->loans += change;
    pthread_mutex_unlock(&counters);
}

static fc_status lend(void *data, fc_box box, bool to_write, fc_view *view, ptrdiff_t *strides,
                      void **loan, fc_error *error) {
    mock_store *mock = data;
    const fc_view *whole = fc_array_view(mock->values);
    view->data = whole->data;
    for (int axis = 0; axis < box.shape.rank; axis++) {
        view->data = (char *)view->data + (box.first[axis] * whole->strides[axis]);
        strides[axis] = box.steps[axis] * whole->strides[axis];
    }
    *loan = mock;
    fc_status status = to_write ? FC_OK : note(mock, box, false, error);
    count_loan(mock, !status);
    return status;
}

static fc_status take_back(void *data, fc_box box, bool written, void *loan, fc_error *error) {
    count_loan(loan, -1);
    return written ? note(data, box, true, error) : FC_OK;
}

static void release(void *data) {
    mock_store *mock = data;
    if (mock->loans) abort();
    fc_array_release(mock->values);
    free(mock->counts);
}

const fc_expr *mock_leaf(mock_store *mock, const fc_expr *tree) {
    fc_error error;
    fc_shape shape = fc_expr_shape(tree);
    mock->values = fc_materialize(tree, &error);
    assert_non_null(mock->values);
    mock->counts = calloc((3 * (size_t)fc_shape_size(shape)) + 1, sizeof(int));
    mock->maker = pthread_self();
    fc_store store = {.size = sizeof store,
                      .dtype = fc_expr_dtype(tree),
                      .shape = shape,
                      .chunks = mock->chunks[0] ? mock->chunks : NULL,
                      .written_in_order = mock->in_order,
                      .concurrent = mock->concurrent,
                      .shares = mock->shares,
                      .data = mock,
                      .read = mock->lends ? NULL : read_box,
                      .write = mock->lends ? NULL : write_box,
                      .lend = mock->lends ? lend : NULL,
                      .take_back = take_back,
                      .release = release};
    return adopted(fc_array_store(test_context, &store, &error));
}

const fc_expr *mock_values(const mock_store *mock) { return fc_operand(test_graph, mock->values); }
