/* Strided elements on a line that can only be read and written in runs: a file, or a store taken in
 * C order. */
#include <string.h>

#include "core/context.h"
#include "core/dtype.h"

#include "stores/boxes.h"

enum { SPAN_BYTES = 256 << 10 };

/* A run is the end of a row, then whole rows, whole planes and so on, and then the same in reverse.
 */
static fc_status move_run(void *data, ptrdiff_t first, ptrdiff_t count, void *values, bool writes,
                          fc_error *error) {
    const fc_store *store = data;
    fc_region region = {.rank = store->shape.rank};

    fc_status status = FC_OK;
    while (count && !status) {
        bool is_inside = false;
        ptrdiff_t stride = fc_shape_size(store->shape);
        for (int axis = 0; axis < region.rank; axis++) {
            ptrdiff_t length = store->shape.lengths[axis];
            stride /= length;
            bool is_cut = !is_inside && first % stride == 0 && count >= stride;
            region.first[axis] = first / stride % length;
            region.steps[axis] = 1;
            region.lengths[axis] = is_inside ? length : 1;
            if (is_cut)
                region.lengths[axis] = fc_lesser(count / stride, length - region.first[axis]);
            is_inside |= is_cut;
        }
        status = fc_move_region(store, &region, values, writes, error);
        ptrdiff_t done = fc_shape_size(fc_region_shape(&region));
        values = (char *)values + (size_t)done * fc_item_size(store->dtype);
        first += done;
        count -= done;
    }
    return status;
}

fc_line fc_line_of(const fc_store *store) {
    return (fc_line){move_run, (void *)store, fc_item_size(store->dtype),
                     !fc_can_move(store, false) && !store->lend};
}

typedef struct transfer {
    const fc_line *line;
    bool writes;
    int rank; /* the axes that are left once those inside a run are merged */
    const ptrdiff_t *steps, *lengths;
    ptrdiff_t run;
    char *values; /* moves on */
    fc_buffer span;
    fc_error *error;
} transfer;

/* Between the values and a span that is in memory. */
static void pick(transfer *t, int axis, ptrdiff_t count, char *place) {
    size_t bytes = (size_t)t->run * t->line->item_size;
    for (ptrdiff_t i = 0; i < count; i++) {
        char *at = place + i * t->steps[axis] * (ptrdiff_t)t->line->item_size;
        if (axis + 1 < t->rank) {
            pick(t, axis + 1, t->lengths[axis + 1], at);
            continue;
        }
        memcpy(t->writes ? at : t->values, t->writes ? t->values : at, bytes);
        t->values += bytes;
    }
}

/* How many elements one index of `axis` spans, or 0 if its runs are best moved one by one. */
static ptrdiff_t close_span(const transfer *t, int axis) {
    ptrdiff_t span = t->run, most = FC_SHORTEST_READ / (ptrdiff_t)t->line->item_size;
    for (int inner = axis; inner < t->rank; inner++) {
        if (t->steps[inner] < 0) return 0;
        if (inner > axis) span += (t->lengths[inner] - 1) * t->steps[inner];
    }
    return t->line->is_write_only || t->steps[axis] > most || span > most ? 0 : span;
}

static fc_status move_with_gaps(transfer *t, int axis, ptrdiff_t first, ptrdiff_t span) {
    const fc_line *line = t->line;
    ptrdiff_t step = t->steps[axis];
    ptrdiff_t batch = (SPAN_BYTES / (ptrdiff_t)line->item_size - span) / fc_larger(step, 1);
    fc_status status = FC_OK;
    for (ptrdiff_t i = 0; i < t->lengths[axis] && !status; i += batch) {
        ptrdiff_t count = fc_lesser(batch, t->lengths[axis] - i), from = first + i * step;
        ptrdiff_t length = (count - 1) * step + span;
        status = fc_buffer_reserve(&t->span, NULL, (size_t)length * line->item_size, t->error);
        if (!status) status = line->move(line->data, from, length, t->span.memory, false, t->error);
        if (status) break;
        pick(t, axis, count, t->span.memory);
        if (t->writes)
            status = line->move(line->data, from, length, t->span.memory, true, t->error);
    }
    return status;
}

static fc_status move_from(transfer *t, int axis, ptrdiff_t first) {
    if (axis == t->rank) {
        char *values = t->values;
        t->values += (size_t)t->run * t->line->item_size;
        return t->line->move(t->line->data, first, t->run, values, t->writes, t->error);
    }
    ptrdiff_t span = close_span(t, axis);
    if (span) return move_with_gaps(t, axis, first, span);
    fc_status status = FC_OK;
    for (ptrdiff_t i = 0; i < t->lengths[axis] && !status; i++)
        status = move_from(t, axis + 1, first + i * t->steps[axis]);
    return status;
}

fc_status fc_move_strided(const fc_line *line, ptrdiff_t first, const ptrdiff_t *steps,
                          fc_shape shape, void *values, bool writes, fc_error *error) {
    transfer t = {line, writes, shape.rank, steps, shape.lengths, 1, values, .error = error};
    while (t.rank && (steps[t.rank - 1] == t.run || shape.lengths[t.rank - 1] == 1))
        t.run *= shape.lengths[--t.rank];
    fc_status status = move_from(&t, 0, first);
    fc_buffer_free(&t.span, NULL);
    return status;
}

fc_status fc_move_box(const fc_line *line, ptrdiff_t first, const ptrdiff_t *steps, fc_box box,
                      void *values, bool writes, fc_error *error) {
    ptrdiff_t box_steps[FC_CONFIG_RANK] = {0};
    for (int axis = 0; axis < box.shape.rank; axis++) {
        first += box.first[axis] * steps[axis];
        box_steps[axis] = box.steps[axis] * steps[axis];
    }
    return fc_move_strided(line, first, box_steps, box.shape, values, writes, error);
}
