#include "containers/boxes.h"

#include "fusecast/evaluate.h"

enum { PIECE_BYTES = 8 << 20 };

static ptrdiff_t least(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }

index_box whole_box(fc_shape shape) {
    index_box box = {.rank = shape.rank};
    for (int axis = 0; axis < shape.rank; axis++) box.count[axis] = shape.lengths[axis];
    return box;
}

static size_t largest_piece(const box_cutter *cutter, int but_for_axis) {
    size_t size = 1;
    for (int axis = 0; axis < cutter->whole.rank; axis++)
        if (axis != but_for_axis)
            size *= (size_t)least(cutter->step[axis], cutter->whole.count[axis]);
    return size > 0 ? size : 1;
}

box_cutter cut_box(const index_box *whole, const ptrdiff_t *chunk, size_t element_size) {
    box_cutter cutter = {.whole = *whole, .piece = *whole};
    for (int axis = 0; axis < whole->rank; axis++)
        cutter.step[axis] = chunk && chunk[axis] > 0 ? chunk[axis] : 1;
    /* A piece grows from the last axis, and into the next only once it spans that one. */
    for (int axis = whole->rank - 1; axis >= 0; axis--) {
        ptrdiff_t end = whole->start[axis] + whole->count[axis];
        ptrdiff_t *step = &cutter.step[axis];
        ptrdiff_t room = (ptrdiff_t)(PIECE_BYTES / element_size / largest_piece(&cutter, axis));
        if (room >= whole->count[axis])
            *step = end;
        else if (*step > 0 && room > *step)
            *step = room - room % *step;
        if (*step < end) break;
    }
    cutter.most = largest_piece(&cutter, -1);
    return cutter;
}

bool next_piece(box_cutter *cutter) {
    const index_box *whole = &cutter->whole;
    index_box *piece = &cutter->piece;
    int axis = whole->rank - 1;
    for (; cutter->started && axis >= 0; axis--) {
        piece->start[axis] += piece->count[axis];
        if (piece->start[axis] < whole->start[axis] + whole->count[axis]) break;
        piece->start[axis] = whole->start[axis];
    }
    if ((cutter->started && axis < 0) || box_size(whole) == 0) return false;
    cutter->started = true;
    for (axis = 0; axis < whole->rank; axis++)
        piece->count[axis] = least(cutter->step[axis] - piece->start[axis] % cutter->step[axis],
                                   whole->start[axis] + whole->count[axis] - piece->start[axis]);
    return true;
}

static const fc_expr *part_of(fc_graph *graph, const fc_view *view, const ptrdiff_t *start,
                              const index_box *size) {
    fc_index indices[FC_MAX_RANK];
    for (int axis = 0; axis < size->rank; axis++) {
        ptrdiff_t first = start ? start[axis] : 0;
        indices[axis] = FC_SLICE(first, first + size->count[axis], 1);
    }
    return fc_slice(fc_wrap_view(graph, view), indices, (size_t)size->rank);
}

fc_status copy_box(const fc_view *to, const ptrdiff_t *to_start, const fc_view *from,
                   const ptrdiff_t *from_start, const index_box *size, fc_error *error) {
    fc_graph *graph = fc_graph_new(NULL);
    fc_status status = fc_assign(part_of(graph, to, to_start, size),
                                 part_of(graph, from, from_start, size), error);
    fc_graph_free(graph);
    return status;
}
