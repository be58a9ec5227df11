#include "stores/shifts.h"

#include "core/shape.h"
#include "expr/lookup.h"

enum { MOST_SLICES = 256 };

/* The positions that one axis of the table is read at, before the rule for the edges. */
static fc_span positions_of(const fc_expr *node, int axis, bool *is_simple) {
    const fc_expr *index = node->operands[1 + axis];
    fc_span span = {index->as.array.offset, 0, 1, -1};
    int first = fc_first_axis(index->shape, node->shape.rank, node->graph->rules);
    for (int own = 0; own < index->shape.rank; own++) {
        ptrdiff_t step = index->as.array.view.strides[own];
        if (!step || index->shape.lengths[own] == 1) continue;
        *is_simple &= span.along < 0;
        span = (fc_span){span.first, step, index->shape.lengths[own], first + own};
    }
    return span;
}

static ptrdiff_t divided_down(ptrdiff_t a, ptrdiff_t b) { return a / b - (a % b < 0); }

/* The slice of the table that the positions from number `i` on are, as far as it goes. Positions
 * are in bands as long as the table, and a mirror runs back through every other one. */
static fc_span slice_from(fc_span positions, ptrdiff_t i, ptrdiff_t length, fc_edge edge) {
    ptrdiff_t at = positions.first + i * positions.step, step = positions.step;
    fc_span slice = {0, 0, positions.length - i, positions.along};
    if (length == 1) return slice;
    ptrdiff_t period = length - (edge == FC_EDGE_REFLECT);
    ptrdiff_t band = divided_down(at, period), within = at - band * period;
    ptrdiff_t left = step > 0 ? period - 1 - within : within;
    if (edge == FC_EDGE_CLIP && band) {
        slice.first = band < 0 ? 0 : length - 1;
        left = (band < 0) != (step > 0) ? PTRDIFF_MAX - 1 : band < 0 ? -1 - at : at - length;
    } else {
        bool runs_back = edge != FC_EDGE_WRAP && band % 2;
        slice.first = runs_back ? length - 1 - within : within;
        slice.step = runs_back ? -step : step;
    }
    if (step) slice.length = fc_lesser(slice.length, left / fc_magnitude(step) + 1);
    return slice;
}

bool fc_is_shift(const fc_expr *node) {
    fc_edge edge = node->as.lookup.edge;
    if (node->as.lookup.op != FC_TAKE || edge == FC_EDGE_RAISE || edge == FC_EDGE_ZERO)
        return false;
    fc_shape table = node->operands[0]->shape;
    bool is_simple = true;
    uint32_t used = 0;
    ptrdiff_t slices = 1;
    for (int axis = 0; axis < table.rank && is_simple; axis++) {
        if (!fc_is_positions(node->operands[1 + axis])) return false;
        fc_span positions = positions_of(node, axis, &is_simple);
        if (positions.along < 0) continue;
        ptrdiff_t count = 0;
        for (ptrdiff_t i = 0; i < positions.length && count <= MOST_SLICES; count++)
            i += slice_from(positions, i, table.lengths[axis], edge).length;
        slices *= count;
        is_simple &= !(used >> positions.along & 1) && slices <= MOST_SLICES;
        used |= 1U << positions.along;
    }
    return is_simple;
}

typedef struct shift {
    fc_splitter *splitter;
    const fc_expr *node, *table, *destination;
    int level;
    ptrdiff_t lengths[FC_CONFIG_RANK], strides[FC_CONFIG_RANK]; /* of the slice in hand */
} shift;

static void add_slices(shift *self, int axis, ptrdiff_t read_at, ptrdiff_t written_at) {
    const fc_expr *table = self->table;
    const ptrdiff_t *written_strides = self->destination->as.array.view.strides;
    if (axis == table->shape.rank) {
        fc_graph *graph = table->graph;
        fc_shape shape = {self->node->shape.rank, self->lengths};
        fc_add_task(
            self->splitter,
            (fc_task){
                FC_TASK_ASSIGN, self->level,
                fc_leaf_with_layout(graph, self->destination, written_at, shape, written_strides),
                .tree = fc_leaf_with_layout(graph, table, read_at, shape, self->strides)});
        return;
    }
    fc_span positions = positions_of(self->node, axis, &(bool){true});
    ptrdiff_t stride = table->as.array.view.strides[axis];
    int along = positions.along;
    for (ptrdiff_t i = 0; i < positions.length;) {
        fc_span slice =
            slice_from(positions, i, table->shape.lengths[axis], self->node->as.lookup.edge);
        if (along >= 0) {
            self->lengths[along] = slice.length;
            self->strides[along] = slice.step * stride;
        }
        add_slices(self, axis + 1, read_at + slice.first * stride,
                   written_at + (along < 0 ? 0 : i * written_strides[along]));
        i += slice.length;
    }
}

void fc_add_shift(fc_splitter *s, const fc_expr *node, const fc_expr *table,
                  const fc_expr *destination, int level) {
    shift self = {s, node, table, destination, level, {0}, {0}};
    for (int axis = 0; axis < node->shape.rank; axis++)
        self.lengths[axis] = node->shape.lengths[axis];
    add_slices(&self, 0, 0, 0);
}
