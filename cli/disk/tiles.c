#include "disk/tiles.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/report.h"
#include "fusecast/context.h"
#include "fusecast/evaluate.h"

#define TILE_BYTES ((ptrdiff_t)16 << 20)

/* One end of the copy: the array on disk, and a tile in memory with the same order of axes. */
typedef struct side {
    const fc_view *disk;
    int axes[FC_MAX_RANK]; /* from the fastest to the slowest */
    fc_array *memory;
} side;

static void order_axes(side *end) {
    const ptrdiff_t *strides = end->disk->strides;
    for (int axis = 0; axis < end->disk->shape.rank; axis++) {
        int slot = axis;
        for (; slot > 0 && llabs(strides[end->axes[slot - 1]]) > llabs(strides[axis]); slot--)
            end->axes[slot] = end->axes[slot - 1];
        end->axes[slot] = axis;
    }
}

/* Lengthens the runs that this side sees, by up to twice. */
static bool grow_tile(const side *end, ptrdiff_t *tile) {
    fc_shape shape = end->disk->shape;
    ptrdiff_t most = TILE_BYTES / (ptrdiff_t)fc_dtype_size(end->disk->dtype);
    for (int i = 0; i < shape.rank; i++) {
        int axis = end->axes[i];
        if (tile[axis] == shape.lengths[axis]) continue;
        ptrdiff_t room = most / (fc_shape_size((fc_shape){shape.rank, tile}) / tile[axis]);
        ptrdiff_t length = 2 * tile[axis] < room ? 2 * tile[axis] : room;
        if (length == tile[axis]) return false;
        tile[axis] = length < shape.lengths[axis] ? length : shape.lengths[axis];
        return true;
    }
    return false;
}

static const fc_expr *tile_on_disk(fc_graph *graph, const side *end, const ptrdiff_t *corner,
                                   fc_shape shape) {
    fc_view view = *end->disk;
    view.shape = shape;
    for (int axis = 0; axis < shape.rank; axis++)
        view.data = (char *)view.data + corner[axis] * view.strides[axis];
    return fc_wrap_view(graph, &view);
}

static const fc_expr *tile_in_memory(fc_graph *graph, const side *end, fc_shape shape) {
    ptrdiff_t strides[FC_MAX_RANK];
    ptrdiff_t stride = (ptrdiff_t)fc_dtype_size(end->disk->dtype);
    for (int i = 0; i < shape.rank; i++) {
        strides[end->axes[i]] = stride;
        stride *= shape.lengths[end->axes[i]];
    }
    fc_view view = {fc_array_data(end->memory), end->disk->dtype, 0, shape, strides};
    return fc_wrap_view(graph, &view);
}

static fc_status copy_tile(const fc_context *context, const side *to, const side *from,
                           const ptrdiff_t *corner, const ptrdiff_t *tile, fc_error *error) {
    fc_shape whole = to->disk->shape;
    ptrdiff_t lengths[FC_MAX_RANK];
    for (int axis = 0; axis < whole.rank; axis++) {
        ptrdiff_t left = whole.lengths[axis] - corner[axis];
        lengths[axis] = left < tile[axis] ? left : tile[axis];
    }
    fc_shape shape = {whole.rank, lengths};
    fc_graph *graph = fc_graph_new(context);
    const fc_expr *route[] = {tile_on_disk(graph, from, corner, shape),
                              tile_in_memory(graph, from, shape), tile_in_memory(graph, to, shape),
                              tile_on_disk(graph, to, corner, shape)};
    fc_status status = FC_OK;
    for (size_t i = 1; i < sizeof route / sizeof *route && status == FC_OK; i++)
        status = fc_assign(route[i], route[i - 1], error);
    fc_graph_free(graph);
    return status;
}

/* Tiles follow the destination's order, so that each part of it is finished before the next. */
static bool next_corner(const side *to, const ptrdiff_t *tile, ptrdiff_t *corner) {
    for (int i = 0; i < to->disk->shape.rank; i++) {
        int axis = to->axes[i];
        corner[axis] += tile[axis];
        if (corner[axis] < to->disk->shape.lengths[axis]) return true;
        corner[axis] = 0;
    }
    return false;
}

static fc_status copy_all(const fc_context *context, const side *to, const side *from,
                          fc_error *error) {
    fc_shape shape = to->disk->shape;
    ptrdiff_t tile[FC_MAX_RANK];
    for (int axis = 0; axis < FC_MAX_RANK; axis++) tile[axis] = 1;
    for (bool grew = true; grew;) {
        grew = grow_tile(to, tile);
        grew |= grow_tile(from, tile);
    }
    uint64_t total = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        total *= (uint64_t)((shape.lengths[axis] + tile[axis] - 1) / tile[axis]);

    ptrdiff_t corner[FC_MAX_RANK] = {0};
    uint64_t done = 0;
    fc_status status = FC_OK;
    do {
        status = copy_tile(context, to, from, corner, tile, error);
        progress_show("reordering", ++done, total);
    } while (status == FC_OK && next_corner(to, tile, corner));
    return status;
}

fc_status copy_in_tiles(const fc_view *to, const fc_view *from, int threads, fc_error *error) {
    fc_context *context = must_have(fc_context_new(NULL));
    fc_context_set_threads(context, threads);
    side ends[] = {{.disk = to}, {.disk = from}};
    for (int i = 0; i < 2; i++) {
        order_axes(&ends[i]);
        ends[i].memory = must_have(fc_array_empty(context, FC_UINT8, FC_SHAPE(TILE_BYTES), NULL));
    }
    fc_status status = copy_all(context, &ends[0], &ends[1], error);
    for (int i = 0; i < 2; i++) fc_array_release(ends[i].memory);
    fc_context_free(context);
    return status;
}
