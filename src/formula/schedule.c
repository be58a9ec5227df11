/* An assignment joins the last pass if its source can be put in terms of the memory before that
 * pass: where it reads one of the pass's destinations, it reads that destination's source instead.
 * That is done only where it costs nothing, with no copy and no reduction computed twice. */
#include "formula/schedule.h"

#include <string.h>

#include "broadcast/hooks.h"
#include "core/context.h"
#include "core/shape.h"
#include "expr/alias.h"
#include "expr/graph.h"
#include "expr/walk.h"

/* Each newcomer is compared with all that is in the pass, so this keeps the time linear. */
enum { MOST_JOINED = 64, WALK_BYTES = FC_CONFIG_PLAN_BYTES / 4 };

struct fc_read {
    fc_read *next;
    const fc_expr *leaf;
    bool in_step; /* read at the index being written, and so not by a reduction */
};

static fc_pass *last_pass(const fc_scheduler *s) { return &s->passes[s->pass_count - 1]; }

/* Styles may run loops of their own, and impure functions must keep their order. */
static bool may_share(const fc_assignment *assignment, fc_shape shape) {
    const fc_expr *destination = assignment->destination;
    const fc_expr *source = assignment->source;
    return !destination->style.type && !fc_leaf_type(destination) && !source->style.type &&
           !(source->facts & (FC_TREE_IMPURE | FC_TREE_FOREIGN)) &&
           source->shape.rank <= shape.rank && fc_same_shape(destination->shape, shape);
}

static bool all_may_share(const fc_assignment *assignments, size_t count, fc_shape shape) {
    for (size_t i = 0; i < count; i++)
        if (!may_share(&assignments[i], shape)) return false;
    return true;
}

/* The first assignment of the last pass whose destination overlaps `leaf`, or NULL. Destinations
 * are disjoint, so one that is the same view is the only one. */
static fc_assignment *writer_of(const fc_scheduler *s, const fc_expr *leaf) {
    for (size_t i = 0; i < last_pass(s)->count; i++)
        if (fc_leaves_may_overlap(s->open[i].destination, leaf)) return &s->open[i];
    return NULL;
}

/* ---- Rewriting a source ---- */

/* What the destination will hold, as a tree with its dtype and shape. */
static const fc_expr *written_value(const fc_assignment *assignment) {
    const fc_expr *destination = assignment->destination;
    const fc_expr *value = assignment->source;
    if (value->number || value->dtype != destination->dtype)
        value = fc_cast(value, destination->dtype);
    if (fc_same_shape(value->shape, destination->shape)) return value;

    fc_index padding[FC_MAX_RANK + 1] = {FC_ELLIPSIS};
    size_t count = 1;
    if (destination->graph->rules & FC_ALIGN_LEADING)
        for (int axis = value->shape.rank; axis < destination->shape.rank; axis++)
            padding[count++] = FC_NEW_AXIS;
    return fc_broadcast_to(count > 1 ? fc_slice(value, padding, count) : value, destination->shape);
}

typedef struct substitution {
    const fc_scheduler *scheduler;
    bool declined;
} substitution;

/* Puts what the pass writes in the place of each leaf that reads it. Only dense calls may change.
 */
static const fc_expr *substitute(const fc_expr *node, const fc_expr *original, void *data) {
    substitution *s = data;
    const fc_assignment *writer =
        original->kind == FC_EXPR_ARRAY ? writer_of(s->scheduler, node) : NULL;
    if (writer && !node->style.type && fc_is_same_view(writer->destination, node))
        return written_value(writer);
    bool may_change = original->kind == FC_EXPR_CALL && !original->style.type;
    s->declined |= writer || (node != original && (!may_change || node->dtype != original->dtype));
    return s->declined ? original : NULL;
}

static fc_status read_through_pass(const fc_scheduler *s, const fc_expr **source) {
    substitution state = {s, false};
    fc_rewrite_options options = {sizeof options, .revise = substitute, .data = &state};
    const fc_expr *result = fc_expr_rewrite((*source)->graph, *source, &options);
    if (fc_expr_status(result, NULL) == FC_ERROR_MEMORY) return FC_ERROR_MEMORY;
    if (state.declined || fc_failed(result)) return FC_DECLINED;
    *source = result;
    return FC_OK;
}

/* Notes the leaves of `*source`. For a `newcomer`, it also rewrites the source, or declines. */
static fc_status note_reads(fc_scheduler *s, const fc_expr **source, bool newcomer) {
    char buffer[WALK_BYTES];
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, s->scratch.allocator);
    fc_walk walk;
    fc_status status =
        fc_walk_trees(&walk, &arena, source, 1, &(fc_walk_options){0}) ? FC_OK : FC_ERROR_MEMORY;
    for (uint32_t i = 0; status == FC_OK && i < walk.count; i++) {
        if (walk.nodes[i]->kind != FC_EXPR_ARRAY) continue;
        fc_read *read = FC_ARENA_NEW(&s->scratch, fc_read, 1);
        if (read) *read = (fc_read){s->reads, walk.nodes[i], !((*source)->facts & FC_TREE_REDUCES)};
        s->reads = read;
        if (!read) status = FC_ERROR_MEMORY;
    }
    fc_arena_free(&arena);
    return status == FC_OK && newcomer ? read_through_pass(s, source) : status;
}

/* ---- Joining ---- */

/* Whether the pass can also write `destination` without copying anything that it reads. */
static bool may_write(const fc_scheduler *s, const fc_expr *destination) {
    const fc_assignment *writer = writer_of(s, destination);
    if (writer && !fc_is_same_view(writer->destination, destination)) return false;
    for (const fc_read *read = s->reads; read; read = read->next)
        if (fc_leaves_may_overlap(read->leaf, destination) &&
            !(read->in_step && fc_is_same_view(read->leaf, destination)))
            return false;
    return true;
}

/* The group stands right after the last pass. If this declines, its sources may have changed. */
static fc_status join(fc_scheduler *s, fc_assignment *group, size_t count) {
    fc_pass *pass = last_pass(s);
    fc_shape shape = s->open->destination->shape;
    if (s->joined + count >= MOST_JOINED || !all_may_share(group, count, shape) ||
        !all_may_share(s->open, pass->count, shape))
        return FC_DECLINED;

    fc_status status = FC_OK;
    for (size_t i = 0; !s->joined && i < pass->count && !status; i++)
        status = note_reads(s, &s->open[i].source, false);
    for (size_t i = 0; i < count && !status; i++)
        if (!may_write(s, group[i].destination)) status = FC_DECLINED;
    for (size_t i = 0; i < count && !status; i++) status = note_reads(s, &group[i].source, true);
    if (status != FC_OK) return status;

    for (size_t i = 0; i < count; i++) {
        fc_assignment *superseded = writer_of(s, group[i].destination);
        *(superseded ? superseded : &s->open[pass->count++]) = group[i];
    }
    s->joined += count;
    return FC_OK;
}

static void forget_reads(fc_scheduler *s, const fc_allocator *allocator) {
    s->joined = 0;
    s->reads = NULL;
    s->scratch = fc_arena_over(s->buffer, sizeof s->buffer, allocator);
}

fc_status fc_scheduler_add(fc_scheduler *s, const fc_assignment *group, size_t count,
                           fc_error *error) {
    if (s->pass_count) {
        fc_assignment *after = s->open + last_pass(s)->count;
        fc_status status = join(s, memcpy(after, group, count * sizeof *group), count);
        if (status != FC_DECLINED) return status ? fc_out_of_memory(error) : FC_OK;
        fc_arena_free(&s->scratch);
        forget_reads(s, s->scratch.allocator);
        s->open = after;
    }
    s->passes[s->pass_count++] = (fc_pass){memcpy(s->open, group, count * sizeof *group), count};
    return FC_OK;
}

bool fc_scheduler_start(fc_scheduler *s, fc_graph *graph, const fc_pass *passes, size_t pass_count,
                        size_t more) {
    size_t reopened = pass_count ? passes[pass_count - 1].count : 0;
    forget_reads(s, &graph->context->allocator);
    s->passes = FC_ARENA_NEW(&graph->arena, fc_pass, pass_count + more);
    s->pass_count = pass_count;
    s->open = FC_ARENA_NEW(&graph->arena, fc_assignment, reopened + more);
    if (!s->passes || !s->open) return false;
    if (!pass_count) return true;
    memcpy(s->passes, passes, pass_count * sizeof *passes);
    last_pass(s)->assignments =
        memcpy(s->open, passes[pass_count - 1].assignments, reopened * sizeof *s->open);
    return true;
}

void fc_scheduler_end(fc_scheduler *s) { fc_arena_free(&s->scratch); }

/* ---- Values that are yet to be written ---- */

typedef struct foreseeing {
    const fc_pass *pass;
    bool declined;
} foreseeing;

static const fc_assignment *writer_in(const fc_pass *pass, const fc_expr *leaf) {
    for (size_t i = 0; leaf->kind == FC_EXPR_ARRAY && i < pass->count; i++)
        if (fc_leaves_may_overlap(pass->assignments[i].destination, leaf))
            return &pass->assignments[i];
    return NULL;
}

static bool is_written_whole(const fc_assignment *writer, const fc_expr *leaf) {
    return !leaf->as.array.indirect && may_share(writer, writer->destination->shape) &&
           fc_is_same_view(writer->destination, leaf);
}

/* A view of what is written is followed to its base. */
static bool needs_no_origin(const fc_expr *node, void *data) {
    const fc_assignment *writer = writer_in(((foreseeing *)data)->pass, node);
    return node->kind == FC_EXPR_ARRAY && (!writer || is_written_whole(writer, node));
}

static const fc_expr *foreseen(const fc_expr *node, void *data) {
    foreseeing *state = data;
    const fc_assignment *writer = writer_in(state->pass, node);
    if (writer && is_written_whole(writer, node)) return written_value(writer);
    state->declined |= writer != NULL;
    return NULL;
}

const fc_expr *fc_scheduler_foresee(const void *scheduler, const fc_expr *x) {
    enum { MOST_PASSES = 32 }; /* each goes over the whole tree */
    const fc_scheduler *s = scheduler;
    foreseeing state = {.declined = s->pass_count > MOST_PASSES};
    fc_rewrite_options options = {sizeof options, needs_no_origin, foreseen, .under_views = true,
                                  .data = &state};
    for (size_t i = s->pass_count; i-- > 0 && !state.declined;) {
        state.pass = &s->passes[i];
        x = fc_expr_rewrite(x->graph, x, &options);
        state.declined |= fc_failed(x) || x->facts & FC_TREE_UNCOUNTED;
    }
    return state.declined ? NULL : x;
}
