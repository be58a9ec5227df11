/* A temporary stays a lazy tree for as long as that gives the value that it had when it was
 * defined. Otherwise it is held: computed into an array of its own, by one more assignment. */
#include "broadcast/check.h"
#include "broadcast/hooks.h"
#include "broadcast/impure.h"
#include "core/context.h"
#include "core/dtype.h"
#include "expr/alias.h"
#include "expr/graph.h"
#include "expr/lookup.h"
#include "expr/walk.h"
#include "formula/binder.h"
#include "formula/passes.h"
#include "fusecast/store.h"

/* Every write searches the lazy temporaries. Once that has cost this much they are held unsearched,
 * which happens to each only once and so keeps binding linear. */
enum { MOST_SEARCHED = 100 * FC_MAX_NODES, WALK_BYTES = FC_CONFIG_PLAN_BYTES / 4 };

bool fc_schedule_assignment(fc_binder *binder, fc_assignment assignment) {
    fc_status status = fc_check_in_style(&assignment, 1, binder->error);
    if (status == FC_OK)
        status = fc_scheduler_add(binder->scheduler, &assignment, 1, binder->error);
    return status == FC_OK || fc_blame(binder, binder->statement->at);
}

static bool count_against_cap(fc_binder *binder, const fc_temporary *temporary) {
    const fc_source *source = &binder->formula->source;
    size_t cap = binder->explaining ? SIZE_MAX : binder->graph->context->memory_cap;
    size_t bytes = (size_t)temporary->value->elements * fc_item_size(temporary->value->dtype);
    if (bytes <= cap - binder->bound->held_bytes) {
        binder->bound->held_bytes += bytes;
        return true;
    }
    return fc_fail_at(binder->error, source, binder->statement->at, FC_ERROR_MEMORY,
                      "%s'%s' must be held because %s, and its %zu bytes would pass the memory cap "
                      "of %zu bytes",
                      fc_held_part(temporary), FC_QUOTE(source, temporary->name),
                      fc_holding_reason(temporary->holding), bytes, cap);
}

/* What is computed from stores may be as large as they are. */
static bool belongs_in_a_file(const fc_expr *value) {
#if FC_ROOMY
    size_t budget = value->graph->context->store_budget;
    return value->facts & FC_TREE_OWN_ENGINE && !value->style.type &&
           (size_t)value->elements >
               (budget ? budget : FC_DEFAULT_STORE_BUDGET) / 4 / fc_item_size(value->dtype);
#else
    (void)value;
    return false;
#endif
}

/* An array for `value`, of the type that its style asks for. NULL with the binder's error. */
static const fc_expr *new_home(const fc_binder *binder, const fc_expr *value) {
    if (fc_check_element_cap(value, binder->error)) return NULL;
    if (binder->explaining) return fc_wrap(binder->graph, value->dtype, NULL, value->shape);
    fc_array *array = NULL;
    const fc_expr *home = NULL;
    if (FC_ROOMY && belongs_in_a_file(value)) {
        array =
            fc_array_temporary(binder->graph->context, value->dtype, value->shape, binder->error);
        if (array) home = fc_operand(binder->graph, array);
    } else if (fc_allocate_result(value, &array, binder->error) == FC_OK) {
        home = fc_operand(binder->graph, array);
    }
    fc_array_release(array);
    return home;
}

/* A style with no `similar` is held densely, but one whose meaning must not be lost, such as axis
 * names, goes on over the new memory. A leaf's own style may lead back to the old memory, so it is
 * that of a call on the leaf. */
static const fc_expr *in_style_of(const fc_expr *home, const fc_expr *value) {
    if (home->style.type || !FC_HOOK(value->style, align)) return home;
    if (value->kind == FC_EXPR_ARRAY) value = fc_where(fc_int(home->graph, 1), value, value);
    return fc_failed(value) ? value : fc_restyle(home, value->style);
}

static bool hold(fc_binder *binder, fc_temporary *temporary, fc_holding holding) {
    temporary->holding = holding;
    temporary->next = binder->held;
    binder->held = temporary;
    if (!count_against_cap(binder, temporary)) return false;
    fc_assignment filling = {new_home(binder, temporary->value), temporary->value,
                             FC_CASTING_SAME_KIND};
    if (!filling.destination) return fc_blame(binder, binder->statement->at);
    if (!fc_schedule_assignment(binder, filling)) return false;
    temporary->value = in_style_of(filling.destination, filling.source);
    return !fc_expr_status(temporary->value, binder->error) ||
           fc_blame(binder, binder->statement->at);
}

const char *fc_holding_reason(fc_holding holding) {
    if (holding == FC_HELD_COSTLY) return "many passes would compute it again";
    if (holding == FC_HELD_OPERAND) return "it is overwritten before the temporary's last use";
    return holding == FC_HELD_IMPURE ? "it calls an impure function"
                                     : "an operand of it is overwritten before its last use";
}

/* Notes the operands that the current statement names, since its temporary reads no others. */
static bool note_sources(fc_binder *binder) {
    uint32_t names = binder->formula->name_count;
    if (!binder->sources) {
        binder->sources = FC_ARENA_NEW(&binder->graph->arena, const fc_expr *, names);
        binder->is_source = FC_ARENA_NEW(&binder->graph->arena, bool, names);
        if (!binder->sources || !binder->is_source) return !fc_out_of_memory(binder->error);
        for (uint32_t i = 0; i < names; i++) binder->is_source[i] = false;
    }
    for (const fc_term *term = binder->statement->terms; term; term = term->next) {
        if (term->kind != FC_TERM_NAME || binder->is_source[term->as.name]) continue;
        const fc_expr *operand = binder->operands[term->as.name];
        if (!operand || !(operand->facts & FC_TREE_HAS_ARRAY)) continue;
        binder->is_source[term->as.name] = true;
        binder->sources[binder->source_count++] = operand;
    }
    return true;
}

/* False for the outputs of generated code, which follow hundreds of temporaries. */
static bool may_have_readers(const fc_binder *binder, const fc_expr *destination) {
    for (size_t i = 0; i < binder->source_count; i++) {
        const fc_expr *source = binder->sources[i];
        if (source->kind != FC_EXPR_ARRAY || source->style.type ||
            fc_leaves_may_overlap(source, destination))
            return true;
    }
    return false;
}

bool fc_define_temporary(fc_binder *binder, const fc_expr *value) {
    const fc_statement *statement = binder->statement;
    fc_temporary *temporary = FC_ARENA_NEW(&binder->graph->arena, fc_temporary, 1);
    if (!temporary) return !fc_out_of_memory(binder->error);
    *temporary =
        (fc_temporary){.statement = statement, .name = statement->target->token, .value = value};
    binder->temporaries[statement->assigned->as.name] = temporary;

    if (!statement->last_read) return true;
    if (value->facts & FC_TREE_IMPURE) return hold(binder, temporary, FC_HELD_IMPURE);
    if (!(value->facts & FC_TREE_HAS_ARRAY)) return true;
    temporary->next = binder->lazy;
    binder->lazy = temporary;
    return note_sources(binder);
}

/* The terms that read impure operands: for each name, its first in each statement. */
typedef struct impure_reads {
    fc_binder *binder;
    fc_temporary *temporaries;
    const fc_expr **trees;
    size_t count;
} impure_reads;

static bool is_impure_operand(const fc_binder *binder, uint32_t name) {
    const fc_expr *operand = binder->operands[name];
    return operand && operand->facts & FC_TREE_IMPURE &&
           binder->formula->names[name].use & FC_NAME_READ;
}

static bool list_impure_reads(impure_reads *reads, fc_arena *arena) {
    const fc_binder *binder = reads->binder;
    const fc_formula *formula = binder->formula;
    reads->temporaries = FC_ARENA_NEW(arena, fc_temporary, formula->term_count);
    reads->trees = FC_ARENA_NEW(arena, const fc_expr *, formula->term_count);
    if (!reads->temporaries || !reads->trees) return false;
    for (const fc_statement *statement = formula->statements; statement;
         statement = statement->next) {
        for (const fc_term *term = statement->terms; term; term = term->next) {
            if (term->kind != FC_TERM_NAME || !is_impure_operand(binder, term->as.name)) continue;
            fc_temporary **latest = &binder->temporaries[term->as.name];
            if (*latest && (*latest)->statement == statement) continue;
            *latest = &reads->temporaries[reads->count];
            **latest = (fc_temporary){.statement = statement, .name = term->token};
            reads->trees[reads->count++] = binder->operands[term->as.name];
        }
    }
    return true;
}

static const fc_expr *hold_part_of_operand(const fc_expr *x, size_t read, void *data) {
    const impure_reads *reads = data;
    fc_binder *binder = reads->binder;
    fc_temporary *temporary = FC_ARENA_NEW(&binder->graph->arena, fc_temporary, 1);
    if (!temporary) return fc_no_node(NULL);
    *temporary = reads->temporaries[read];
    temporary->value = x;
    binder->statement = temporary->statement;
    fc_error error;
    fc_error *callers = binder->error;
    binder->error = &error;
    bool held = hold(binder, temporary, FC_HELD_IMPURE);
    binder->error = callers;
    return held ? temporary->value : fc_error_node(binder->graph, &error);
}

bool fc_hold_impure_operands(fc_binder *binder) {
    bool any = false;
    for (uint32_t i = 0; i < binder->formula->name_count; i++) any |= is_impure_operand(binder, i);
    if (!any || binder->formula->statement_count == 1) return true;
    binder->statement = binder->formula->statements;
    if (!FC_ROOMY) return !fc_refuse_impure(binder->error);
    impure_reads reads = {.binder = binder};
    if (!list_impure_reads(&reads, &binder->graph->arena)) return !fc_out_of_memory(binder->error);
    if (fc_hold_shared_impure(reads.trees, reads.count, hold_part_of_operand, &reads,
                              binder->error))
        return false;
    for (size_t i = 0; i < reads.count; i++) reads.temporaries[i].value = reads.trees[i];
    return true;
}

/* Unlinks the temporaries that no later statement reads, and counts the others. */
static size_t drop_dead(fc_binder *binder) {
    size_t count = 0;
    for (fc_temporary **link = &binder->lazy; *link;) {
        if ((*link)->statement->last_read > binder->statement->index) {
            link = &(*link)->next;
            count++;
        } else {
            *link = (*link)->next;
        }
    }
    return count;
}

/* For each lazy temporary, whether it reads `destination`. NULL when out of memory. */
static bool *find_readers(fc_binder *binder, size_t count, const fc_expr *destination,
                          fc_arena *arena) {
    bool *readers = FC_ARENA_NEW(arena, bool, count);
    const fc_expr **roots = FC_ARENA_NEW(arena, const fc_expr *, count);
    if (!readers || !roots) return NULL;
    size_t root_count = 0;
    for (const fc_temporary *t = binder->lazy; t; t = t->next) {
        readers[root_count] = true;
        roots[root_count++] = t->value;
    }
    if (binder->searched > MOST_SEARCHED) return readers;

    fc_walk walk;
    if (!fc_walk_trees(&walk, arena, roots, root_count, &(fc_walk_options){0})) return NULL;
    bool *reads = FC_ARENA_NEW(arena, bool, walk.count);
    if (!reads) return NULL;
    binder->searched += walk.count + count;
    for (uint32_t i = 0; i < walk.count; i++) {
        const fc_expr *node = walk.nodes[i];
        reads[i] = node->kind == FC_EXPR_ARRAY && fc_leaves_may_overlap(node, destination);
        for (size_t j = 0; j < node->operand_count; j++)
            reads[i] |= reads[fc_walk_position(&walk, node->operands[j])];
    }
    for (size_t i = 0; i < root_count; i++) readers[i] = reads[fc_walk_position(&walk, roots[i])];
    return readers;
}

/* The rule of plan/sharing.c, for passes that are planned apart. A held temporary keeps its memory
 * to the end, so this waits for a much larger tree. */
static bool is_costly(const fc_binder *binder, const fc_expr *value) {
    enum { MOST_NODES = 256 };
    const fc_context *context = binder->graph->context;
    return FC_HAS_GROUP(ROUTINES) && context->memory_cap == SIZE_MAX &&
           context->element_cap == SIZE_MAX && value->elements <= binder->largest_written &&
           fc_has_more_nodes(value, MOST_NODES);
}

typedef struct copying {
    fc_binder *binder;
    const fc_temporary *reader;
    const fc_expr *destination;
    ptrdiff_t elements_left; /* negative once the operands are too large, or one has a style */
    bool failed;
} copying;

static bool is_overwritten(const copying *c, const fc_expr *node) {
    return node->kind == FC_EXPR_ARRAY && fc_leaves_may_overlap(node, c->destination);
}

static fc_status weigh_operand(const fc_expr *node, void *data) {
    copying *c = data;
    if (is_overwritten(c, node)) c->elements_left -= node->elements;
    return node->style.type || c->elements_left < 0 ? FC_DECLINED : FC_OK;
}

static const fc_expr *copy_operand(const fc_expr *node, void *data) {
    copying *c = data;
    if (c->failed || !is_overwritten(c, node)) return NULL;
    fc_temporary *copy = FC_ARENA_NEW(&node->graph->arena, fc_temporary, 1);
    if (!copy) return fc_no_node(NULL);
    *copy =
        (fc_temporary){.statement = c->reader->statement, .name = c->reader->name, .value = node};
    c->failed = !hold(c->binder, copy, FC_HELD_OPERAND);
    return c->failed ? NULL : copy->value;
}

/* In `r = sum((p[:, None] - p)**2, axis=-1); p += v; min(r)` a copy of `p` is far smaller than `r`,
 * which can then stay lazy. FC_DECLINED if that is not so. */
static fc_status copy_operands(fc_binder *binder, fc_temporary *reader,
                               const fc_expr *destination) {
    enum { FEWEST_ELEMENTS = 1 << 16, SMALL_SHARE = 16, MOST_NODES = 256 };
    const fc_expr *value = reader->value;
    copying c = {binder, reader, destination, value->elements / SMALL_SHARE, false};
    if (!FC_ROOMY || value->elements < FEWEST_ELEMENTS || value->size > MOST_NODES ||
        binder->searched > MOST_SEARCHED || fc_expr_walk(value, weigh_operand, &c, NULL))
        return FC_DECLINED;
    fc_rewrite_options options = {sizeof options, .replace = copy_operand, .data = &c};
    reader->value = fc_expr_rewrite(binder->graph, value, &options);
    return c.failed ? FC_ERROR_VALUE : fc_expr_status(reader->value, binder->error);
}

bool fc_hold_readers(fc_binder *binder, const fc_expr *destination) {
    enum { MOST_PASSES = 8 };
    if (destination->elements > binder->largest_written)
        binder->largest_written = destination->elements;
    bool weighs = binder->scheduler->pass_count >= binder->passes_weighed + MOST_PASSES;
    if (weighs) binder->passes_weighed = binder->scheduler->pass_count;
    bool searches = binder->lazy && may_have_readers(binder, destination);
    size_t count = searches || weighs ? drop_dead(binder) : 0;
    if (!count) return true;
    char buffer[WALK_BYTES];
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, &binder->graph->context->allocator);
    const bool *readers = searches ? find_readers(binder, count, destination, &arena) : NULL;
    bool ok = readers || !searches;
    if (!ok) fc_out_of_memory(binder->error);
    fc_temporary **link = &binder->lazy;
    for (size_t i = 0; ok && i < count; i++) {
        fc_temporary *temporary = *link;
        bool reads = searches && readers[i];
        fc_status copied = reads ? copy_operands(binder, temporary, destination) : FC_DECLINED;
        if (copied != FC_DECLINED) {
            ok = copied == FC_OK;
            link = &temporary->next;
        } else if (reads || (weighs && is_costly(binder, temporary->value))) {
            *link = temporary->next;
            ok = hold(binder, temporary, reads ? FC_HELD_OVERWRITTEN : FC_HELD_COSTLY);
        } else {
            link = &temporary->next;
        }
    }
    fc_arena_free(&arena);
    return ok;
}
