#include "stores/passes.h"

#include <string.h>

#include "core/context.h"
#include "core/shape.h"

/* The tasks of a pass are built in one graph, which has room for so many. */
enum { MOST_TASKS = 256 };

int fc_first_pass_axis(fc_shape pass, const fc_expr *leaf) {
    return fc_first_axis(leaf->shape, pass.rank, leaf->graph->rules);
}

void fc_region_of(const fc_store_pass *pass, const fc_store_access *access, const fc_piece *piece,
                  fc_region *region) {
    region->rank = access->store->shape.rank;
    for (int axis = 0; axis < region->rank; axis++) {
        fc_span span = access->spans[axis];
        ptrdiff_t first = 0, count = 1, step = fc_larger(access->steps[axis], 1);
        if (span.along >= 0) count = fc_seen_length(pass, piece, span.along, span.length, &first);
        ptrdiff_t reach = (count - 1) * fc_magnitude(span.step) + access->spreads[axis];
        region->first[axis] = span.first + (span.step > 0 ? first : first + count - 1) * span.step;
        region->lengths[axis] = reach / step + 1;
        region->steps[axis] = reach ? step : 1;
    }
}

bool fc_is_serial(const fc_store_pass *pass) {
    for (uint32_t i = 0; i < pass->nodes.count; i++) {
        const fc_expr *node = pass->nodes.nodes[i];
        if (node->kind == FC_EXPR_LOOKUP && fc_store_under(node->operands[0])) return true;
        if (node->kind == FC_EXPR_LOOKUP) node = node->operands[0];
        const fc_array_type *type =
            node->kind == FC_EXPR_ARRAY ? fc_array_type_of(node->as.array.array) : NULL;
        if (node->facts & FC_TREE_IMPURE || (type && type->serial && !fc_store_under(node)))
            return true;
    }
    for (size_t i = 0; i < pass->task_count; i++) {
        const fc_expr *destination = pass->tasks[i]->destination;
        if (destination->as.array.indirect && !fc_store_under(destination)) return true;
    }
    return false;
}

/* ---- What a pass reads ---- */

/* False when out of memory. The access of a leaf that is no store's stays empty. */
static bool describe(fc_store_access *access, const fc_expr *leaf, fc_shape shape) {
    *access = (fc_store_access){leaf->as.array.array, fc_store_under(leaf), .is_cached = false};
    if (!access->store) return true;
    size_t rank = (size_t)access->store->shape.rank;
    access->spans = FC_ARENA_NEW(&leaf->graph->arena, fc_span, rank);
    access->spreads = FC_ARENA_NEW(&leaf->graph->arena, ptrdiff_t, 2 * rank);
    if (!access->spans || !access->spreads) return false;
    access->steps = access->spreads + rank;
    fc_expr_window(leaf, access->spans);
    for (size_t axis = 0; axis < rank; axis++) {
        fc_span *span = &access->spans[axis];
        access->spreads[axis] = 0;
        access->steps[axis] = span->along < 0 ? 0 : fc_magnitude(span->step);
        if (span->along >= 0) span->along += fc_first_pass_axis(shape, leaf);
    }
    return true;
}

/* The indices along one axis that a small piece would read. */
static double typical_length(fc_span span, ptrdiff_t spread, ptrdiff_t step) {
    ptrdiff_t reach = (fc_lesser(span.length, 16) - 1) * fc_magnitude(span.step) + spread;
    ptrdiff_t steps = reach / fc_larger(step, 1);
    return (double)steps + 1;
}

/* Widens `read` to take in `other`, if that is no more to read than the two. */
static bool absorb(fc_store_access *read, const fc_store_access *other) {
    if (read->array != other->array || !other->store) return false;
    ptrdiff_t firsts[FC_CONFIG_RANK], spreads[FC_CONFIG_RANK], steps[FC_CONFIG_RANK];
    double own = 1, others = 1, both = 1;
    int rank = read->store->shape.rank;
    for (int axis = 0; axis < rank; axis++) {
        fc_span a = read->spans[axis], b = other->spans[axis];
        if (a.along != b.along || a.step != b.step || a.length != b.length) return false;
        firsts[axis] = fc_lesser(a.first, b.first);
        spreads[axis] = fc_larger(a.first + read->spreads[axis], b.first) - firsts[axis];
        steps[axis] = fc_common_divisor(read->steps[axis], a.first - b.first);
        own *= typical_length(a, read->spreads[axis], read->steps[axis]);
        others *= typical_length(b, 0, other->steps[axis]);
        both *= typical_length(a, spreads[axis], steps[axis]);
    }
    if (both > own + others) return false;
    for (int axis = 0; axis < rank; axis++) {
        read->spans[axis].first = firsts[axis];
        read->spreads[axis] = spreads[axis];
        read->steps[axis] = steps[axis];
    }
    return true;
}

static bool find_reads(fc_store_pass *pass, fc_arena *arena) {
    const fc_expr **roots = FC_ARENA_NEW(arena, const fc_expr *, 2 * pass->task_count);
    size_t root_count = 0, leaves = 0;
    for (size_t i = 0; roots && i < pass->task_count; i++) {
        size_t count;
        const fc_expr *const *streams = fc_task_streams(pass->tasks[i], &count);
        for (size_t k = 0; k < count; k++) roots[root_count++] = streams[k];
    }
    const fc_walk *nodes = &pass->nodes;
    if (!roots || !fc_walk_trees(&pass->nodes, arena, roots, root_count,
                                 &(fc_walk_options){.skips_whole = true}))
        return false;
    for (uint32_t i = 0; i < nodes->count; i++) leaves += fc_store_under(nodes->nodes[i]) != NULL;
    pass->sources = FC_ARENA_NEW(arena, size_t, nodes->count);
    pass->reads = FC_ARENA_NEW(arena, fc_store_access, leaves);
    if (!pass->sources || !pass->reads) return false;
    for (uint32_t i = 0; i < nodes->count; i++) {
        if (!fc_store_under(nodes->nodes[i])) continue;
        fc_store_access *own = &pass->reads[pass->read_count], *read = pass->reads;
        if (!describe(own, nodes->nodes[i], pass->shape)) return false;
        while (read < own && !absorb(read, own)) read++;
        pass->sources[i] = (size_t)(read - pass->reads);
        pass->read_count += read == own;
    }
    return true;
}

/* ---- Which tasks share a pass ---- */

static bool has_chunks(const fc_store_access *output) {
    return output->store && output->store->chunks && !output->store->written_in_order;
}

/* Pieces are made of whole chunks of every destination. */
static bool are_written_alike(const fc_store_access *a, const fc_store_access *b, int rank) {
    if (!has_chunks(a) || !has_chunks(b)) return true;
    fc_grid grids[2];
    fc_grid_of(a, rank, &grids[0]);
    fc_grid_of(b, rank, &grids[1]);
    size_t bytes = (size_t)rank * sizeof(ptrdiff_t);
    return !memcmp(grids[0].lengths, grids[1].lengths, bytes) &&
           !memcmp(grids[0].before, grids[1].before, bytes);
}

static uint32_t inner_axes(const fc_task *task, const fc_budget *budget) {
    bool is_small = fc_state_bytes(task, task->shape.lengths) <= (double)budget->pieces / 8;
    return is_small ? 0 : task->axes;
}

static bool runs_alone(const fc_task *task) {
    return task->kind == FC_TASK_WHOLE || task->kind == FC_TASK_GATHER ||
           (task->in_order && task->destination->facts & FC_TREE_PERMUTED);
}

static bool may_join(const fc_store_pass *pass, const fc_task *task, const fc_store_access *output,
                     uint32_t inner) {
    if (runs_alone(task) || runs_alone(pass->tasks[0]) || task->uncut != pass->uncut ||
        (inner && pass->inner && inner != pass->inner))
        return false;
    bool in_order = pass->ordered || task->in_order;
    if (in_order && (inner || pass->inner || has_chunks(output))) return false;
    for (size_t i = 0; i < pass->task_count; i++)
        if ((in_order && has_chunks(&pass->outputs[i])) ||
            !are_written_alike(&pass->outputs[i], output, pass->shape.rank))
            return false;
    return true;
}

static bool are_akin(const fc_task *a, const fc_task *b) {
    return a->level == b->level && fc_same_shape(a->shape, b->shape);
}

/* Takes the first task of the list, and those that can join it. */
static fc_store_pass *take_pass(fc_task **list, const fc_budget *budget) {
    const fc_task *first = *list;
    fc_arena *arena = &first->tree->graph->arena;
    size_t most = 0;
    for (const fc_task *task = first; task && task->level == first->level; task = task->next)
        most += most < MOST_TASKS && are_akin(first, task);
    fc_store_pass *pass = FC_ARENA_NEW(arena, fc_store_pass, 1);
    const fc_task **tasks = FC_ARENA_NEW(arena, const fc_task *, most);
    fc_store_access *outputs = FC_ARENA_NEW(arena, fc_store_access, most);
    if (!pass || !tasks || !outputs) return NULL;
    *pass = (fc_store_pass){first->shape, first->uncut, .tasks = tasks, .outputs = outputs};
    while (*list && (*list)->level == first->level && pass->task_count < most) {
        fc_task *task = *list;
        fc_store_access *output = &outputs[pass->task_count];
        bool is_akin = are_akin(first, task);
        *output = (fc_store_access){0};
        if (is_akin && task->kind < FC_TASK_SELECT &&
            !describe(output, task->destination, task->shape))
            return NULL;
        uint32_t inner = inner_axes(task, budget);
        if (task != first && !(is_akin && may_join(pass, task, output, inner))) {
            list = &task->next;
            continue;
        }
        tasks[pass->task_count++] = task;
        pass->inner |= inner;
        if (task->in_order) pass->ordered = task;
        *list = task->next;
    }
    return find_reads(pass, arena) ? pass : NULL;
}

fc_status fc_gather_passes(fc_task *tasks, const fc_budget *budget, fc_store_pass **passes,
                           fc_error *error) {
    fc_status status = FC_OK;
    for (*passes = NULL; tasks && !status; passes = &(*passes)->next) {
        *passes = take_pass(&tasks, budget);
        if (!*passes) return fc_out_of_memory(error);
        status = fc_cut_pass(*passes, budget, error);
    }
    return status;
}
