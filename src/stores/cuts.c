/* Where to cut a pass into pieces that fit the budget, and split few of the stores' chunks. */
#include "core/dtype.h"
#include "core/shape.h"
#include "stores/passes.h"
#include "stores/pieces.h"
#include "stores/store.h"

enum {
    /* A reduction's piece is this deep before it grows wide, so that merging costs little. */
    LEAST_DEPTH = 16,
    CHEAP_DEPTH = 128, /* and at this depth next to nothing */
    /* For each result, while two states merge into a third, each of two float64 parts or so. */
    STATE_BYTES = 48,
    /* Broadcasting can make much work of little reading, and a run stops only between pieces. */
    MOST_ELEMENTS = 1 << 26,
    /* A piece that one thread reads, computes and writes should stay in its cache. */
    OWN_PIECE_BYTES = 1 << 20,
    OWN_PIECE_ELEMENTS = 1 << 20
};

typedef struct cutter {
    const fc_store_pass *pass;
    int rank;
    const ptrdiff_t *shape;
    uint32_t reduced;
    int layout[FC_CONFIG_RANK]; /* the axes, from the slowest in the largest store */
    ptrdiff_t *lengths;
    double most_elements;
} cutter;

void fc_piece_of(const fc_store_pass *pass, const ptrdiff_t *lengths, fc_piece *piece) {
    piece->number = 0;
    for (int axis = 0; axis < pass->shape.rank; axis++) {
        piece->first[axis] = 0;
        piece->lengths[axis] = fc_lesser(lengths[axis], pass->shape.lengths[axis]);
    }
}

void fc_piece_at(const fc_store_pass *pass, ptrdiff_t number, fc_piece *piece) {
    const fc_cuts *cuts = &pass->cuts;
    piece->number = number;
    for (int place = pass->shape.rank; place-- > 0;) {
        int axis = cuts->order[place];
        ptrdiff_t start = number % cuts->counts[axis] * cuts->lengths[axis] - cuts->before[axis];
        ptrdiff_t end = fc_lesser(start + cuts->lengths[axis], pass->shape.lengths[axis]);
        piece->first[axis] = fc_larger(start, 0);
        piece->lengths[axis] = end - piece->first[axis];
        number /= cuts->counts[axis];
    }
}

void fc_grid_of(const fc_store_access *access, int rank, fc_grid *grid) {
    ptrdiff_t chunks[FC_CONFIG_RANK];
    fc_natural_chunks(access->store, chunks);
    for (int axis = 0; axis < rank; axis++) grid->lengths[axis] = 1, grid->before[axis] = 0;
    for (int axis = 0; axis < access->store->shape.rank; axis++) {
        fc_span span = access->spans[axis];
        if (span.along < 0) continue;
        ptrdiff_t stride = fc_magnitude(span.step), offset = span.first % chunks[axis];
        grid->lengths[span.along] = fc_divided_up(chunks[axis], stride);
        grid->before[span.along] = (span.step > 0 ? offset : chunks[axis] - 1 - offset) / stride;
    }
}

/* The reads and then the outputs. NULL for an output in memory. */
static const fc_store_access *access_at(const fc_store_pass *pass, size_t i) {
    const fc_store_access *access =
        i < pass->read_count ? &pass->reads[i] : &pass->outputs[i - pass->read_count];
    return access->store ? access : NULL;
}

static size_t access_count(const fc_store_pass *pass) {
    return pass->read_count + pass->task_count;
}

/* ---- What a piece costs ---- */

static double elements_off(int rank, const ptrdiff_t *lengths, uint32_t axes) {
    double product = 1;
    for (int axis = 0; axis < rank; axis++) product *= axes >> axis & 1 ? 1 : (double)lengths[axis];
    return product;
}

double fc_state_bytes(const fc_task *task, const ptrdiff_t *lengths) {
    return task->axes ? STATE_BYTES * elements_off(task->shape.rank, lengths, task->axes) : 0;
}

static double bytes_of(const fc_store_pass *pass, const fc_store_access *access,
                       const fc_piece *piece) {
    fc_region region;
    fc_region_of(pass, access, piece, &region);
    return elements_off(region.rank, region.lengths, 0) *
           (double)fc_item_size(access->store->dtype);
}

/* The copies of a piece that the engine holds, or that wait to be written. */
static double working_bytes(const fc_task *task, const fc_piece *piece) {
    bool copies = task->kind == FC_TASK_SCAN || task->kind == FC_TASK_QUANTILES ||
                  task->kind == FC_TASK_SELECT;
    double bytes =
        elements_off(task->shape.rank, piece->lengths, 0) * (double)fc_item_size(task->tree->dtype);
    return copies ? bytes : 0;
}

/* Of one piece. Two are in flight, unless each thread has its own. */
static double cost(const cutter *c, const ptrdiff_t *lengths) {
    const fc_store_pass *pass = c->pass;
    fc_piece piece;
    fc_piece_of(pass, lengths, &piece);
    double bytes = 0;
    for (size_t i = 0; i < access_count(pass); i++)
        if (access_at(pass, i)) bytes += bytes_of(pass, access_at(pass, i), &piece);
    for (size_t i = 0; i < pass->task_count; i++)
        bytes += fc_state_bytes(pass->tasks[i], piece.lengths) / 2 +
                 working_bytes(pass->tasks[i], &piece);
    return bytes;
}

static bool fits(const cutter *c, double limit) {
    fc_piece piece;
    fc_piece_of(c->pass, c->lengths, &piece);
    return cost(c, c->lengths) <= limit &&
           elements_off(c->rank, piece.lengths, 0) <= c->most_elements;
}

/* ---- The lengths of a piece ---- */

static bool is_cut(const cutter *c, int axis) { return !(c->pass->uncut >> axis & 1); }

static ptrdiff_t rounded_up(ptrdiff_t length, ptrdiff_t unit) {
    return fc_divided_up(length, unit) * unit;
}

/* To write a chunk twice costs more than to read one twice, so the destinations' lead. */
static const fc_store_access *chunked_output(const fc_store_pass *pass) {
    for (size_t i = 0; i < pass->task_count && !pass->ordered; i++)
        if (pass->outputs[i].store && pass->outputs[i].store->chunks) return &pass->outputs[i];
    return NULL;
}

/* Makes the piece cover a chunk of each store, or with `exactly` a whole number of each's. */
static void cover_chunks(cutter *c, const ptrdiff_t *unit, bool exactly) {
    ptrdiff_t multiples[FC_CONFIG_RANK];
    for (int axis = 0; axis < c->rank; axis++) c->lengths[axis] = multiples[axis] = unit[axis];
    for (size_t i = 0; i < access_count(c->pass); i++) {
        const fc_store_access *access = access_at(c->pass, i);
        fc_grid grid;
        if (!access) continue;
        fc_grid_of(access, c->rank, &grid);
        for (int axis = 0; axis < c->rank; axis++) {
            ptrdiff_t chunk = grid.lengths[axis], *multiple = &multiples[axis];
            c->lengths[axis] = fc_larger(c->lengths[axis], chunk);
            if (!exactly || !access->store->chunks) continue;
            ptrdiff_t factor = chunk / fc_common_divisor(*multiple, chunk);
            *multiple = *multiple > c->shape[axis] / factor ? c->shape[axis] : *multiple * factor;
        }
    }
    for (int axis = 0; axis < c->rank; axis++) {
        ptrdiff_t length = fc_lesser(rounded_up(c->lengths[axis], multiples[axis]), c->shape[axis]);
        c->lengths[axis] = is_cut(c, axis) ? rounded_up(length, unit[axis]) : c->shape[axis];
    }
}

static bool halve_longest(cutter *c, const ptrdiff_t *unit) {
    int longest = -1;
    for (int axis = 0; axis < c->rank; axis++) {
        ptrdiff_t least = unit ? unit[axis] : 1;
        if (is_cut(c, axis) && c->lengths[axis] > least &&
            (longest < 0 || c->lengths[axis] > c->lengths[longest]))
            longest = axis;
    }
    if (longest < 0) return false;
    ptrdiff_t least = unit ? unit[longest] : 1;
    c->lengths[longest] = fc_divided_up(c->lengths[longest] / least, 2) * least;
    return true;
}

/* Reading part of a chunk costs as much as reading it all, so a piece may hold one. */
static double limit_for_one_chunk(const cutter *c, double limit) {
    for (size_t i = 0; i < access_count(c->pass); i++) {
        const fc_store_access *access = access_at(c->pass, i);
        fc_grid grid;
        if (!access || !access->store->chunks) continue;
        fc_grid_of(access, c->rank, &grid);
        double bytes = cost(c, grid.lengths);
        if (bytes > limit) limit = bytes;
    }
    return limit;
}

static void start_small(cutter *c, double limit, bool is_firm) {
    fc_grid written;
    for (int axis = 0; axis < c->rank; axis++) written.lengths[axis] = 1;
    if (chunked_output(c->pass)) fc_grid_of(chunked_output(c->pass), c->rank, &written);
    if (!is_firm) limit = limit_for_one_chunk(c, limit);
    cover_chunks(c, written.lengths, true);
    if (!fits(c, limit)) cover_chunks(c, written.lengths, false);
    while (!fits(c, limit) && halve_longest(c, written.lengths)) continue;
    while (is_firm && !fits(c, limit) && halve_longest(c, NULL)) continue;
}

static bool doubles(cutter *c, int axis, double limit) {
    if (c->lengths[axis] >= c->shape[axis]) return false;
    c->lengths[axis] *= 2;
    if (fits(c, limit)) return true;
    c->lengths[axis] /= 2;
    return false;
}

static void grow(cutter *c, double limit) {
    for (int place = c->rank; place-- > 0;) {
        int axis = c->layout[place];
        while (c->reduced >> axis & 1 &&
               elements_off(c->rank, c->lengths, ~c->reduced) < LEAST_DEPTH &&
               doubles(c, axis, limit))
            continue;
    }
    for (int place = c->rank; place-- > 0;)
        while (doubles(c, c->layout[place], limit)) continue;
}

/* The grid that the cuts on an axis follow. */
static void leading_grid(const cutter *c, int axis, fc_grid *leader) {
    const fc_store_access *output = chunked_output(c->pass);
    leader->lengths[axis] = 1;
    leader->before[axis] = 0;
    if (output) fc_grid_of(output, c->rank, leader);
    bool is_settled = leader->lengths[axis] > 1;
    for (size_t i = 0; i < c->pass->read_count && !is_settled; i++) {
        fc_grid grid;
        fc_grid_of(&c->pass->reads[i], c->rank, &grid);
        if (c->pass->reads[i].store->chunks && grid.lengths[axis] > leader->lengths[axis])
            *leader = grid;
    }
}

/* Whole inner axes, part of the next, and one index of the others. */
static void grow_in_order(cutter *c, double limit) {
    for (int axis = 0; axis < c->rank; axis++)
        c->lengths[axis] = is_cut(c, axis) ? 1 : c->shape[axis];
    for (int place = c->rank; place-- > 0;) {
        int axis = c->layout[place];
        while (doubles(c, axis, limit)) continue;
        if (c->lengths[axis] >= c->shape[axis]) continue;
        fc_grid grid;
        leading_grid(c, axis, &grid);
        if (c->lengths[axis] > grid.lengths[axis])
            c->lengths[axis] -= c->lengths[axis] % grid.lengths[axis];
        return;
    }
}

/* ---- The order of the pieces ---- */

static void find_layout(cutter *c) {
    const fc_store_pass *pass = c->pass;
    const fc_expr *leader = NULL;
    for (size_t i = 0; i < pass->nodes.count + pass->task_count; i++) {
        bool is_read = i < pass->nodes.count;
        const fc_expr *x =
            is_read ? pass->nodes.nodes[i] : pass->tasks[i - pass->nodes.count]->destination;
        if (!is_read && !pass->outputs[i - pass->nodes.count].store) continue;
        if (fc_store_under(x) && x->shape.rank == c->rank &&
            (!leader || x->elements > leader->elements))
            leader = x;
    }
    if (pass->ordered) {
        const fc_store *store = fc_store_under(pass->ordered->destination);
        leader = store && store->written_in_order ? pass->ordered->destination : NULL;
        if (leader && !(leader->facts & FC_TREE_PERMUTED)) leader = NULL;
    }
    for (int axis = 0; axis < c->rank; axis++) c->layout[axis] = axis;
    if (leader) fc_axes_by_stride(leader, c->layout);
}

static void settle(const cutter *c, fc_cuts *cuts) {
    int place = 0;
    for (uint32_t inner = 0; inner < 2; inner++)
        for (int i = 0; i < c->rank; i++)
            if ((c->pass->inner >> c->layout[i] & 1) == inner) cuts->order[place++] = c->layout[i];
    cuts->count = 1;
    for (int axis = 0; axis < c->rank; axis++) {
        fc_grid grid;
        leading_grid(c, axis, &grid);
        ptrdiff_t length = cuts->lengths[axis] = fc_lesser(cuts->lengths[axis], c->shape[axis]);
        bool follows = length < c->shape[axis] && length % grid.lengths[axis] == 0;
        cuts->before[axis] = follows ? grid.before[axis] : 0;
        cuts->counts[axis] = fc_divided_up(c->shape[axis] + cuts->before[axis], length);
        cuts->count *= cuts->counts[axis];
    }
}

/* ---- Which reads need chunks to be kept ---- */

/* Whether no chunk is in two pieces. */
static bool is_aligned(const fc_store_pass *pass, const fc_store_access *read) {
    const fc_cuts *cuts = &pass->cuts;
    ptrdiff_t followed = 1;
    for (int axis = 0; axis < read->store->shape.rank; axis++) {
        fc_span span = read->spans[axis];
        if (span.along < 0 || cuts->counts[span.along] == 1) continue;
        ptrdiff_t chunk = read->store->chunks[axis], stride = fc_magnitude(span.step);
        ptrdiff_t length = cuts->lengths[span.along];
        /* The lowest index of the later side of the first cut, and the highest of the other. */
        ptrdiff_t cut = span.first + (length - cuts->before[span.along]) * span.step;
        ptrdiff_t high = span.step > 0 ? cut : cut + stride,
                  low = high - stride + read->spreads[axis];
        bool repeats = length * stride % chunk == 0 || cuts->counts[span.along] == 2;
        if (high - low < chunk && !(repeats && high / chunk > low / chunk)) return false;
        followed *= cuts->counts[span.along];
    }
    return followed == cuts->count;
}

/* As when an operand lies across a result that is written in order. */
static bool reads_slivers(const fc_store_pass *pass, const fc_store_access *read) {
    enum { SLIVER = 8 };
    fc_grid grid;
    fc_grid_of(read, pass->shape.rank, &grid);
    for (int axis = 0; axis < pass->shape.rank; axis++)
        if (pass->cuts.counts[axis] > 1 && pass->cuts.lengths[axis] * SLIVER <= grid.lengths[axis])
            return true;
    return false;
}

static bool needs_cache(const fc_store_pass *pass, const fc_store_access *read,
                        const fc_budget *budget) {
    const fc_store *store = read->store;
    ptrdiff_t chunks[FC_CONFIG_RANK];
    fc_natural_chunks(store, chunks);
    double bytes = elements_off(store->shape.rank, chunks, 0) * (double)fc_item_size(store->dtype);
    if (bytes > (double)budget->chunks && (budget->is_firm || !store->chunks)) return false;
    if (!store->chunks) return reads_slivers(pass, read);
    for (size_t i = 0; i < pass->read_count; i++)
        if (&pass->reads[i] != read && pass->reads[i].array == read->array) return true;
    return !is_aligned(pass, read);
}

/* ---- The whole ---- */

static bool may_run_apart(const fc_store_pass *pass) {
    bool has_store = false;
    for (size_t i = 0; i < access_count(pass); i++) {
        const fc_store_access *access = access_at(pass, i);
        if (!access) continue;
        has_store = true;
        /* A regrouped store writes the gaps between its elements too. */
        bool is_exact = i < pass->read_count || fc_store_base(access->array) == access->array;
        if (!access->store->concurrent || !is_exact) return false;
    }
    for (size_t i = 0; i < pass->task_count; i++)
        if (pass->tasks[i]->kind == FC_TASK_SCAN || pass->tasks[i]->kind > FC_TASK_UPDATE)
            return false;
    return has_store && !pass->ordered && !fc_is_serial(pass);
}

static bool have_one_window(const fc_store_access *a, const fc_store_access *b) {
    for (int axis = 0; axis < a->store->shape.rank; axis++) {
        fc_span x = a->spans[axis], y = b->spans[axis];
        if (x.first != y.first || x.step != y.step || x.along != y.along ||
            a->spreads[axis] != b->spreads[axis])
            return false;
    }
    return true;
}

/* To write part of a chunk is to replace it all, so no other piece may touch it meanwhile. */
static bool owns_written_chunks(const fc_store_pass *pass) {
    for (const fc_store_access *out = pass->outputs; out < pass->outputs + pass->task_count;
         out++) {
        if (!out->store || !out->store->chunks) continue;
        if (!is_aligned(pass, out)) return false;
        for (size_t i = 0; i < access_count(pass); i++) {
            const fc_store_access *other = access_at(pass, i);
            if (other && other->array == out->array && !have_one_window(other, out)) return false;
        }
    }
    return true;
}

/* Whether merging the states of pieces would cost more than they gain by staying in the cache. */
static bool has_costly_seams(const fc_store_pass *pass, const ptrdiff_t *lengths) {
    for (size_t i = 0; i < pass->task_count; i++) {
        const fc_task *task = pass->tasks[i];
        if (task->axes && fc_gives_partials(pass, task) &&
            elements_off(pass->shape.rank, lengths, ~task->axes) < CHEAP_DEPTH)
            return true;
    }
    return false;
}

/* As tiles do. A file takes several times as long over a short write as over a short read. */
static bool writes_short_runs(const fc_store_pass *pass, const ptrdiff_t *lengths) {
    enum { LONG_RUN_BYTES = 64 << 10 };
    fc_piece piece;
    fc_piece_of(pass, lengths, &piece);
    for (size_t i = 0; i < pass->task_count; i++) {
        const fc_store *store = pass->outputs[i].store;
        if (!store || store->chunks || pass->tasks[i]->axes) continue;
        fc_region region;
        fc_region_of(pass, &pass->outputs[i], &piece, &region);
        ptrdiff_t run = 1;
        for (int axis = region.rank; axis-- > 0;) {
            run *= region.lengths[axis];
            if (region.lengths[axis] < store->shape.lengths[axis]) break;
        }
        if (run < fc_shape_size(fc_region_shape(&region)) &&
            (size_t)run * fc_item_size(store->dtype) < LONG_RUN_BYTES)
            return true;
    }
    return false;
}

/* Returns whether any read is cached. */
static bool cut(cutter *c, fc_store_pass *pass, const fc_budget *budget, double goal) {
    double limit = (double)budget->pieces / 2;
    for (int axis = 0; axis < c->rank; axis++) c->lengths[axis] = c->shape[axis];
    if (pass->ordered) {
        grow_in_order(c, limit);
    } else if (!fits(c, goal) && pass->tasks[0]->kind != FC_TASK_WHOLE) {
        start_small(c, limit, budget->is_firm);
        grow(c, goal);
    }
    settle(c, &pass->cuts);
    bool is_cached = false;
    for (size_t i = 0; i < pass->read_count; i++)
        is_cached |= pass->reads[i].is_cached = needs_cache(pass, &pass->reads[i], budget);
    return is_cached;
}

fc_status fc_cut_pass(fc_store_pass *pass, const fc_budget *budget, fc_error *error) {
    cutter c = {pass, pass->shape.rank, pass->shape.lengths, .lengths = pass->cuts.lengths};
    for (size_t i = 0; i < pass->task_count; i++) c.reduced |= pass->tasks[i]->axes;
    find_layout(&c);
    double room = (double)(budget->pieces + budget->chunks);
    if (may_run_apart(pass)) {
        c.most_elements = OWN_PIECE_ELEMENTS;
        bool is_cached =
            cut(&c, pass, budget, room / 4 < OWN_PIECE_BYTES ? room / 4 : OWN_PIECE_BYTES);
        if (has_costly_seams(pass, c.lengths)) is_cached = cut(&c, pass, budget, room / 4);
        if (writes_short_runs(pass, c.lengths)) is_cached = cut(&c, pass, budget, room / 2);
        double at_once = room / cost(&c, c.lengths);
        if (!is_cached && at_once >= 2 && owns_written_chunks(pass)) {
            pass->cuts.at_once = at_once < FC_CONFIG_THREADS ? (int)at_once : FC_CONFIG_THREADS;
            return FC_OK;
        }
    }
    c.most_elements = fc_is_serial(pass) ? FC_MOST_GATHERED : MOST_ELEMENTS;
    cut(&c, pass, budget, (double)budget->pieces / 2);
    for (size_t i = 0; i < pass->task_count; i++)
        if (pass->tasks[i]->kind == FC_TASK_QUANTILES && cost(&c, c.lengths) > (double)budget->cap)
            return fc_fail(error, FC_ERROR_MEMORY,
                           "%s needs all that goes into one result in memory: that takes %.0f "
                           "bytes, and the memory cap is %zu",
                           pass->tasks[i]->tree->as.sweep.name, cost(&c, c.lengths), budget->cap);
    return FC_OK;
}
