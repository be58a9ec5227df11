#include "stores/pieces.h"

#include <stdlib.h>
#include <string.h>

#include "broadcast/masks.h"
#include "core/array.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "expr/kinds.h"
#include "expr/lookup.h"
#include "expr/sweep.h"
#include "fusecast/elementwise.h"
#include "fusecast/reduction.h"
#include "platform/platform.h"
#include "routines/routine.h"

enum { GRAPH_BYTES = 8192 };

/* The trees of one piece, in a graph of its own. */
typedef struct builder {
    const fc_piece_work *work;
    fc_graph *graph;
    const fc_expr **made; /* for each node of the pass */
    fc_assignment *assignments;
    size_t count;
} builder;

static fc_graph *new_graph(const fc_store_pass *pass, const fc_context *context, void *buffer,
                           size_t size) {
    unsigned rules = pass->tasks[0]->tree->graph->rules;
    return fc_graph_new_with(
        &(fc_graph_options){sizeof(fc_graph_options), context, rules, buffer, size});
}

/* ---- Leaves ---- */

static void seen_of(const fc_store_pass *pass, const fc_piece *piece, const fc_expr *leaf,
                    ptrdiff_t *first, ptrdiff_t *lengths) {
    int shift = fc_first_pass_axis(pass->shape, leaf);
    for (int axis = 0; axis < leaf->shape.rank; axis++)
        lengths[axis] =
            fc_seen_length(pass, piece, shift + axis, leaf->shape.lengths[axis], &first[axis]);
}

ptrdiff_t fc_elements_in_piece(const fc_store_pass *pass, const fc_piece *piece,
                               const fc_expr *leaf) {
    ptrdiff_t first[FC_CONFIG_RANK], lengths[FC_CONFIG_RANK];
    seen_of(pass, piece, leaf, first, lengths);
    return fc_shape_size((fc_shape){leaf->shape.rank, lengths});
}

/* The piece's share of a leaf. That of a store is in `part`. */
static const fc_expr *narrowed(const builder *b, const fc_expr *leaf, const fc_part *part) {
    ptrdiff_t first[FC_CONFIG_RANK], lengths[FC_CONFIG_RANK], offset = 0;
    fc_shape shape = {leaf->shape.rank, lengths};
    seen_of(b->work->pass, &b->work->piece, leaf, first, lengths);
    if (!fc_store_under(leaf)) {
        const ptrdiff_t *own = leaf->as.array.view.strides;
        for (int axis = 0; axis < shape.rank; axis++) offset += first[axis] * own[axis];
        return fc_leaf_with_layout(b->graph, leaf, offset, shape, own);
    }
    fc_span spans[FC_CONFIG_RANK];
    ptrdiff_t strides[FC_CONFIG_RANK] = {0};
    const fc_region *region = &part->region;
    fc_expr_window(leaf, spans);
    for (int axis = 0; axis < region->rank; axis++) {
        fc_span span = spans[axis];
        ptrdiff_t index = span.first + (span.along < 0 ? 0 : first[span.along] * span.step);
        offset += (index - region->first[axis]) / region->steps[axis] * part->strides[axis];
        if (span.along >= 0)
            strides[span.along] = span.step / region->steps[axis] * part->strides[axis];
    }
    char *data = part->view.data ? (char *)part->view.data + offset : NULL;
    return fc_wrap_view(b->graph, &(fc_view){data, leaf->dtype, part->view.flags, shape, strides});
}

static const fc_expr *whole(const builder *b, const fc_expr *leaf) {
    return leaf->kind == FC_EXPR_NUMBER ? fc_leaf_copy(b->graph, leaf)
                                        : fc_same_leaf(b->graph, leaf);
}

static const fc_expr *made_of(const builder *b, const fc_expr *node) {
    return b->made[fc_walk_position(&b->work->pass->nodes, node)];
}

static const fc_expr *piece_of_node(const builder *b, uint32_t position) {
    const fc_store_pass *pass = b->work->pass;
    const fc_expr *node = pass->nodes.nodes[position];
    if (node->kind == FC_EXPR_NUMBER) return whole(b, node);
    if (node->kind == FC_EXPR_ARRAY)
        return narrowed(b, node,
                        fc_store_under(node) ? &b->work->inputs[pass->sources[position]] : NULL);
    const fc_expr *operands[1 + FC_CONFIG_RANK + FC_CONFIG_ARITY];
    const fc_expr **list =
        node->operand_count <= sizeof operands / sizeof *operands
            ? operands
            : FC_ARENA_NEW(&b->graph->arena, const fc_expr *, node->operand_count);
    if (!list) return fc_no_node(NULL);
    for (size_t i = 0; i < node->operand_count; i++) {
        list[i] = i < fc_whole_operands(node) ? whole(b, node->operands[i])
                                              : made_of(b, node->operands[i]);
        if (fc_failed(list[i])) return list[i];
    }
    return fc_kinds[node->kind].with_operands(b->graph, node, list);
}

/* ---- Partials ---- */

void fc_partial_release(fc_partial *partial) {
    fc_array_release(partial->value);
    fc_array_release(partial->extra);
    fc_array_release(partial->residue);
    *partial = (fc_partial){0};
}

/* Runs of pieces along the task's axes overlap in time if they differ on a faster axis. Returns how
 * many do, and which of them the piece is in. */
static ptrdiff_t find_run(const fc_store_pass *pass, const fc_task *task, const fc_piece *piece,
                          ptrdiff_t *run) {
    const fc_cuts *cuts = &pass->cuts;
    ptrdiff_t count = 0;
    *run = 0;
    for (int place = 0; place < pass->shape.rank; place++) {
        int axis = cuts->order[place];
        if (task->axes >> axis & 1) {
            count += !count && cuts->counts[axis] > 1;
        } else if (count) {
            count *= cuts->counts[axis];
            *run = *run * cuts->counts[axis] +
                   (piece->first[axis] + cuts->before[axis]) / cuts->lengths[axis];
        }
    }
    return count;
}

ptrdiff_t fc_partial_count(const fc_store_pass *pass, const fc_task *task) {
    ptrdiff_t run;
    return find_run(pass, task, &(fc_piece){0}, &run);
}

bool fc_gives_partials(const fc_store_pass *pass, const fc_task *task) {
    return task->kind == FC_TASK_SELECT || task->kind == FC_TASK_UPDATE ||
           (task->kind == FC_TASK_REDUCE && fc_partial_count(pass, task));
}

static fc_partial *carried_partial(const fc_piece_work *work, size_t task) {
    ptrdiff_t run;
    return find_run(work->pass, work->pass->tasks[task], &work->piece, &run)
               ? &work->carried[task].partials[run]
               : NULL;
}

static bool ends_run(const fc_piece_work *work, const fc_task *task) {
    for (int axis = 0; axis < task->shape.rank; axis++)
        if (task->axes >> axis & 1 &&
            work->piece.first[axis] + work->piece.lengths[axis] < task->shape.lengths[axis])
            return false;
    return true;
}

static void assign(builder *b, const fc_expr *destination, const fc_expr *source) {
    b->assignments[b->count++] = (fc_assignment){destination, source, FC_CASTING_UNSAFE};
}

static void save(builder *b, const fc_expr *tree, fc_array **array) {
    fc_error error;
    if (!fc_expr_status(tree, &error))
        *array = fc_array_dense(b->graph->context, tree->dtype, tree->shape, NULL, &error);
    assign(b, *array ? fc_operand(b->graph, *array) : fc_error_node(b->graph, &error), tree);
}

static void save_state(builder *b, fc_reduction_state state, fc_partial *partial) {
    partial->count = state.count;
    save(b, state.value, &partial->value);
    if (state.extra) save(b, state.extra, &partial->extra);
    if (state.residue) save(b, state.residue, &partial->residue);
}

/* ---- Each kind of task ---- */

static const fc_expr *reduced(const fc_expr *node, const fc_expr *piece) {
    fc_reduce_options options = fc_reduce_options_as_given(node);
    options.keepdims = true;
    return fc_reduce(node->as.reduction.reduction, piece, &options);
}

/* The last result goes in front, so that the sums are those of one scan, to the bit. */
static const fc_expr *scanned(const fc_expr *node, const fc_expr *piece, const fc_partial *last) {
    int axis = node->as.sweep.axis;
    bool continues = last && last->value;
    if (continues)
        piece = fc_join((const fc_expr *[]){fc_operand(piece->graph, last->value), piece}, 2, axis,
                        node->dtype);
    const fc_expr *scan = fc_sweep(node->as.sweep, &piece, 1, node->dtype, piece->shape);
    return continues ? fc_slice_along(scan, axis, FC_SLICE(1, FC_OMITTED, 1)) : scan;
}

/* In the layout of the destination, which has those of each line side by side. */
static const fc_expr *quantiles(const builder *b, const fc_task *task, const fc_expr *piece,
                                const fc_expr *into) {
    const fc_expr *node = task->tree, *fractions = node->operands[1]->operands[0];
    ptrdiff_t lines = into->elements / fractions->elements;
    const fc_expr *operands[] = {fc_join(&piece, 1, 0, node->operands[0]->dtype),
                                 fc_held(whole(b, fractions)),
                                 fc_positions(b->graph, FC_SHAPE(lines), 0, NULL)};
    const fc_expr *found =
        fc_sweep(node->as.sweep, operands, 3, node->dtype, FC_SHAPE(fractions->elements, lines));
    return fc_reshape(fc_transpose(found, NULL), into->shape);
}

/* The look-up's index on one axis of the table, after its rule for the edges. */
static const fc_expr *index_within(const builder *b, const fc_expr *node, int axis) {
    const fc_expr *given = whole(b, node->operands[1 + axis]);
    ptrdiff_t length = node->operands[0]->shape.lengths[axis];
    return fc_lookup(node->as.lookup, fc_positions(b->graph, FC_SHAPE(length), 0, NULL), &given, 1);
}

static const fc_expr *gathered(const builder *b, const fc_expr *node, const fc_expr *piece,
                               const fc_expr *so_far) {
    const fc_expr *indices[FC_CONFIG_RANK], *inside = fc_int(b->graph, 1);
    for (int axis = 0; axis < piece->shape.rank; axis++) {
        const fc_expr *index = indices[axis] =
            fc_subtract(index_within(b, node, axis), fc_int(b->graph, b->work->piece.first[axis]));
        inside = fc_logical_and(inside, fc_greater_equal(index, fc_int(b->graph, 0)));
        inside =
            fc_logical_and(inside, fc_less(index, fc_int(b->graph, piece->shape.lengths[axis])));
    }
    return fc_where(inside, fc_taken(piece, indices, FC_EDGE_CLIP), so_far);
}

static int compare_numbers(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

fc_status fc_gathered_pieces(const fc_store_pass *pass, const fc_context *context,
                             fc_array **numbers, fc_error *error) {
    builder b = {.graph = new_graph(pass, context, NULL, 0)};
    if (!b.graph) return fc_out_of_memory(error);
    const fc_cuts *cuts = &pass->cuts;
    const fc_expr *number = fc_cast(fc_int(b.graph, 0), FC_INT64);
    for (int place = 0; place < pass->shape.rank; place++) {
        int axis = cuts->order[place];
        const fc_expr *index = fc_add(index_within(&b, pass->tasks[0]->tree, axis),
                                      fc_int(b.graph, cuts->before[axis]));
        number = fc_add(fc_multiply(number, fc_int(b.graph, cuts->counts[axis])),
                        fc_floor_divide(index, fc_int(b.graph, cuts->lengths[axis])));
    }
    fc_status status = fc_default_copy(number, numbers, error);
    if (!status)
        qsort((*numbers)->view.data, (size_t)number->elements, sizeof(int64_t), compare_numbers);
    fc_graph_free(b.graph);
    return status;
}

static void add_partial(builder *b, size_t i, const fc_expr *piece) {
    const fc_piece_work *work = b->work;
    const fc_expr *node = work->pass->tasks[i]->tree;
    fc_partial *partial = &work->partials[i];
    if (node->kind == FC_EXPR_REDUCTION) {
        save_state(b, fc_reduction_add(fc_reduction_start(node), piece, work->piece.first),
                   partial);
    } else if (node->as.sweep.op == FC_SWEEP_SELECT) {
        save(b, fc_selection_of(piece, made_of(b, node->operands[1])), &partial->value);
    } else {
        fc_sweep_node how = node->as.sweep;
        how.length_facts = 0;
        const fc_expr *operands[] = {fc_cast(fc_int(b->graph, 0), node->dtype), piece,
                                     made_of(b, node->operands[2])};
        save(b, fc_sweep(how, operands, 3, node->dtype, node->shape), &partial->value);
    }
}

static void add_task(builder *b, size_t i) {
    const fc_piece_work *work = b->work;
    const fc_task *task = work->pass->tasks[i];
    const fc_expr *piece = made_of(b, *fc_task_streams(task, &(size_t){0}));
    if (fc_gives_partials(work->pass, task)) {
        add_partial(b, i, piece);
        return;
    }
    const fc_expr *into = task->kind == FC_TASK_GATHER
                              ? whole(b, task->destination)
                              : narrowed(b, task->destination, &work->outputs[i]);
    if (fc_failed(into))
        piece = into;
    else if (task->kind == FC_TASK_REDUCE)
        piece = reduced(task->tree, piece);
    else if (task->kind == FC_TASK_SCAN)
        piece = scanned(task->tree, piece, carried_partial(work, i));
    else if (task->kind == FC_TASK_QUANTILES)
        piece = quantiles(b, task, piece, into);
    else if (task->kind == FC_TASK_GATHER)
        piece = gathered(b, task->tree, piece, into);
    assign(b, into, piece);
}

static fc_status carry_scans(builder *b, fc_error *error) {
    const fc_piece_work *work = b->work;
    b->count = 0;
    for (size_t i = 0; i < work->pass->task_count; i++) {
        const fc_task *task = work->pass->tasks[i];
        fc_partial *last = task->kind == FC_TASK_SCAN ? carried_partial(work, i) : NULL;
        if (!last) continue;
        fc_partial_release(last);
        if (ends_run(work, task)) continue;
        const fc_expr *results = narrowed(b, task->destination, &work->outputs[i]);
        save(b, fc_slice_along(results, task->tree->as.sweep.axis, FC_SLICE(-1, FC_OMITTED, 1)),
             &last->value);
    }
    return fc_assign_all(b->assignments, b->count, error);
}

static fc_status compute(builder *b, fc_error *error) {
    const fc_store_pass *pass = b->work->pass;
    if (!b->graph) return fc_out_of_memory(error);
    b->made = FC_ARENA_NEW(&b->graph->arena, const fc_expr *, pass->nodes.count);
    b->assignments = FC_ARENA_NEW(&b->graph->arena, fc_assignment, 3 * pass->task_count);
    if (!b->made || !b->assignments) return fc_out_of_memory(error);
    for (uint32_t i = 0; i < pass->nodes.count; i++) {
        b->made[i] = piece_of_node(b, i);
        if (fc_failed(b->made[i])) return fc_expr_status(b->made[i], error);
    }
    for (size_t i = 0; i < pass->task_count; i++) add_task(b, i);
    fc_status status = fc_assign_all(b->assignments, b->count, error);
    return status ? status : carry_scans(b, error);
}

fc_status fc_compute_piece(const fc_piece_work *work, const fc_context *context, fc_error *error) {
    const fc_task *first = work->pass->tasks[0];
    if (first->kind == FC_TASK_WHOLE)
        return fc_default_copyto(first->destination, first->tree, error);
    FC_STACK_BUFFER(buffer, GRAPH_BYTES);
    builder b = {work, new_graph(work->pass, context, buffer, sizeof buffer), .count = 0};
    fc_status status = compute(&b, error);
    fc_graph_free(b.graph);
    return status;
}

/* ---- Taking partials in ---- */

static fc_reduction_state state_of(fc_graph *graph, const fc_expr *node,
                                   const fc_partial *partial) {
    return (fc_reduction_state){node, partial->count,
                                partial->value ? fc_operand(graph, partial->value) : NULL,
                                partial->extra ? fc_operand(graph, partial->extra) : NULL,
                                partial->residue ? fc_operand(graph, partial->residue) : NULL};
}

static fc_status write_result(builder *b, size_t i, const fc_expr *result, fc_error *error) {
    const fc_piece_work *work = b->work;
    const fc_store_access *output = &work->pass->outputs[i];
    fc_part part = {output->store, .is_lent = false};
    if (output->store) fc_region_of(work->pass, output, &work->piece, &part.region);
    fc_status status = output->store ? fc_part_open(&part, b->graph->context, true, error) : FC_OK;
    if (!status) {
        const fc_expr *into = narrowed(b, work->pass->tasks[i]->destination, &part);
        status = fc_default_copyto(into, fc_reshape(result, into->shape), error);
    }
    fc_status closed = output->store ? fc_part_close(&part, !status, status ? NULL : error) : FC_OK;
    fc_buffer_free(&part.buffer, b->graph->context);
    return status ? status : closed;
}

static fc_status merge(builder *b, size_t i, ptrdiff_t *written, fc_error *error) {
    const fc_piece_work *work = b->work;
    const fc_task *task = work->pass->tasks[i];
    fc_partial *carried = carried_partial(work, i), *given = &work->partials[i];
    if (!carried->count) {
        *carried = *given;
        *given = (fc_partial){0};
        return FC_OK;
    }
    fc_reduction_state state = fc_reduction_merge(state_of(b->graph, task->tree, carried),
                                                  state_of(b->graph, task->tree, given));
    if (fc_failed(state.value)) return fc_expr_status(state.value, error);
    fc_partial_release(carried);
    if (!ends_run(work, task)) {
        save_state(b, state, carried);
        return fc_assign_all(b->assignments, b->count, error);
    }
    fc_status status = write_result(b, i, fc_reduction_finish(state), error);
    if (!status) *written += fc_elements_in_piece(work->pass, &work->piece, task->destination);
    return status;
}

static fc_status append(const fc_piece_work *work, size_t i, fc_error *error) {
    const fc_expr *into = work->pass->tasks[i]->destination;
    const fc_view *values = &work->partials[i].value->view;
    ptrdiff_t first = work->carried[i].taken, count = values->shape.lengths[0];
    bool is_last = work->piece.number + 1 == work->pass->cuts.count;
    work->carried[i].taken += count;
    if (first + count > into->elements || (is_last && first + count < into->elements))
        return fc_fail(error, FC_ERROR_VALUE,
                       "selection: the values that gave this result its length of %td have "
                       "changed, so build the tree again",
                       into->elements);
    const fc_store *store = fc_store_under(into);
    if (store)
        return count ? fc_move_in_runs(store, (fc_box){values->shape, &first, &(ptrdiff_t){1}},
                                       values->data, true, error)
                     : FC_OK;
    size_t size = fc_item_size(into->dtype);
    memcpy((char *)into->as.array.view.data + (size_t)first * size, values->data,
           (size_t)count * size);
    return FC_OK;
}

fc_status fc_take_partial(const fc_piece_work *work, size_t task, const fc_context *context,
                          ptrdiff_t *written, fc_error *error) {
    const fc_task *own = work->pass->tasks[task];
    if (own->kind == FC_TASK_SELECT) return append(work, task, error);
    FC_STACK_BUFFER(buffer, GRAPH_BYTES);
    fc_assignment assignments[3];
    builder b = {work, new_graph(work->pass, context, buffer, sizeof buffer),
                 .assignments = assignments};
    if (!b.graph) return fc_out_of_memory(error);
    fc_status status;
    if (own->kind == FC_TASK_REDUCE) {
        status = merge(&b, task, written, error);
    } else {
        const fc_expr *sums = whole(&b, own->destination);
        const fc_expr *given = fc_operand(b.graph, work->partials[task].value);
        status = fc_default_copyto(sums, fc_add(sums, given), error);
    }
    fc_graph_free(b.graph);
    return status;
}
