/* Binding a formula's statements, in order, to the caller's operands:
 *
 *   t = x*2       t is no operand, so it is a temporary, and for now only a tree
 *   x += 1        would change what t reads, so t is held first; the two assignments share a pass
 *   t + sum(x)    is the program's value: a tree over the memory as that pass leaves it
 */
#include <string.h>

#include "core/context.h"
#include "core/shape.h"
#include "expr/graph.h"
#include "expr/typing.h"
#include "formula/binder.h"
#include "formula/routines.h"
#include "formula/spelling.h"

#define REFUSE(binder, at, status, ...)                                                            \
    fc_fail_at((binder)->error, &(binder)->formula->source, at, status, __VA_ARGS__)

bool fc_blame(const fc_binder *binder, uint32_t at) {
    fc_locate(binder->error, &binder->formula->source, at);
    return false;
}

/* ---- Assignments ---- */

/* Whether the statement writes to memory of the caller's. A number or a tree has none. */
static bool is_in_place(const fc_binder *binder, const fc_statement *statement) {
    uint32_t name = statement->assigned->as.name;
    const fc_expr *operand = binder->operands[name];
    return !binder->temporaries[name] && operand && operand->kind == FC_EXPR_ARRAY &&
           !operand->as.array.copied;
}

/* `x[i] = v`, where `i` is an array, is `x[...] =` the `x` that has `v` in those places. */
static bool widen_to_object(fc_binder *binder, const fc_expr **destination,
                            const fc_expr **source) {
    const fc_statement *statement = binder->statement;
    *destination = binder->values[statement->target->operands[0]->index];
    const fc_expr *both[] = {*destination, *source};
    fc_dtype dtype = (*source)->number ? fc_promoted_dtype(both, 2) : (*source)->dtype;
    if (!fc_can_cast(dtype, (*destination)->dtype, binder->options.casting))
        return REFUSE(binder, statement->at, FC_ERROR_TYPE,
                      "cannot assign %s to %s under this casting", fc_dtype_name(dtype),
                      fc_dtype_name((*destination)->dtype));
    *source = fc_build_array_subscript(binder, statement->target, *source);
    return *source && (!fc_expr_status(*source, binder->error) || fc_blame(binder, statement->at));
}

static bool assign_in_place(fc_binder *binder, const fc_expr *source, const fc_expr **value) {
    const fc_statement *statement = binder->statement;
    const fc_term *target = statement->target;
    bool bare = target->kind == FC_TERM_TARGET;
    if (bare && (binder->options.from_scope || statement->last_read)) {
        const char *name = FC_QUOTE(&binder->formula->source, target->token);
        return REFUSE(binder, target->token.begin, FC_ERROR_VALUE,
                      "'%s' is an array %s: write %s[...] = to overwrite it, or "
                      "use another name for a temporary",
                      name,
                      binder->options.from_scope ? "in the caller's scope or table"
                                                 : "that was passed, and is read again later",
                      name);
    }
    *value = bare ? binder->operands[target->as.name] : binder->values[target->index];
    if (FC_HAS_GROUP(ROUTINES) && target->kind == FC_TERM_SUBSCRIPT && !binder->names_only &&
        fc_indexes_by_arrays(binder, target) && !widen_to_object(binder, value, &source))
        return false;
    if ((*value)->kind != FC_EXPR_ARRAY)
        return REFUSE(binder, target->token.begin, FC_ERROR_VALUE,
                      "cannot assign to %s: it is not a view of the array's memory",
                      FC_QUOTE(&binder->formula->source, target->extent));
    if (fc_is_update(statement) && source->shape.rank > (*value)->shape.rank)
        return REFUSE(binder, statement->at, FC_ERROR_SHAPE, "cannot update %s in place with %s",
                      FC_SHAPE_TEXT((*value)->shape), FC_SHAPE_TEXT(source->shape));
    return fc_hold_readers(binder, *value) &&
           fc_schedule_assignment(binder, (fc_assignment){*value, source, binder->options.casting});
}

/* `t += x` keeps the dtype and shape of `t`, as it does when `t` is a NumPy array. */
static const fc_expr *updated(const fc_binder *binder, const fc_expr *old, const fc_expr *value) {
    if (old->shape.rank == 0) return value;
    if (!fc_same_shape(old->shape, value->shape))
        return fc_refuse(binder->graph, FC_ERROR_SHAPE, "cannot update %s in place with %s",
                         FC_SHAPE_TEXT(old->shape), FC_SHAPE_TEXT(value->shape));
    if (!fc_can_cast(value->dtype, old->dtype, binder->options.casting))
        return fc_refuse(binder->graph, FC_ERROR_TYPE, "cannot update %s in place with %s",
                         fc_dtype_name(old->dtype), fc_dtype_name(value->dtype));
    return value->dtype == old->dtype ? value : fc_cast(value, old->dtype);
}

static bool refuse_unread(const fc_binder *binder) {
    const fc_term *target = binder->statement->target;
    fc_speller speller = fc_speller_for(binder->formula->names[target->as.name].text);
    fc_try_bound_names(binder, &speller);
    return REFUSE(binder, target->token.begin, FC_ERROR_NAME,
                  "nothing reads this value of '%s', which is not an array that was passed%s",
                  FC_QUOTE(&binder->formula->source, target->token), fc_speller_advice(&speller));
}

static bool assign(fc_binder *binder, const fc_expr **value) {
    const fc_statement *statement = binder->statement;
    const fc_term *target = statement->target;
    *value = binder->values[statement->value->index];
    binder->bound->program.in_place = is_in_place(binder, statement);
    if (binder->bound->program.in_place) return assign_in_place(binder, *value, value);

    if (target != statement->assigned)
        return REFUSE(binder, target->extent.begin, FC_ERROR_VALUE,
                      "cannot assign to part of '%s': it is not an array that was passed",
                      FC_QUOTE(&binder->formula->source, statement->assigned->token));
    if (statement->next && !statement->last_read) return refuse_unread(binder);
    if (target->kind == FC_TERM_NAME)
        *value = updated(binder, binder->values[target->index], *value);
    if (fc_expr_status(*value, binder->error)) return fc_blame(binder, statement->at);
    return fc_define_temporary(binder, *value);
}

/* ---- Statements ---- */

static bool bind_expression(fc_binder *binder) {
    fc_program *program = &binder->bound->program;
    const fc_term *term = binder->statement->value;
    program->in_place = false;
    program->values = &binder->values[term->index];
    if (term->kind != FC_TERM_TUPLE) return true;

    const fc_expr **values = FC_ARENA_NEW(&binder->graph->arena, const fc_expr *, term->count);
    if (!values) return !fc_out_of_memory(binder->error);
    for (uint32_t i = 0; i < term->count; i++) values[i] = binder->values[term->operands[i]->index];
    program->values = values;
    program->value_count = term->count;
    program->is_tuple = true;
    return true;
}

static bool bind_statements(fc_binder *binder) {
    fc_bound *bound = binder->bound;
    for (const fc_statement *s = binder->formula->statements; s; s = s->next) {
        binder->statement = s;
        if (!fc_build_terms(binder, s)) return false;
        if (!(s->target ? assign(binder, &bound->assigned) : bind_expression(binder))) return false;
    }
    return true;
}

/* Kept out of line, so that a plain expression needs no room for a scheduler. */
static __attribute__((noinline)) bool bind_with_assignments(fc_binder *binder) {
    const fc_formula *formula = binder->formula;
    binder->temporaries = FC_ARENA_NEW(&binder->graph->arena, fc_temporary *, formula->name_count);
    fc_scheduler scheduler;
    /* A statement writes in place, or defines a temporary that may be held. */
    if (!binder->temporaries ||
        !fc_scheduler_start(&scheduler, binder->graph, NULL, 0, formula->statement_count))
        return !fc_out_of_memory(binder->error);
    for (uint32_t i = 0; i < formula->name_count; i++) binder->temporaries[i] = NULL;

    binder->scheduler = &scheduler;
    bool ok = fc_hold_impure_operands(binder) && bind_statements(binder);
    binder->scheduler = NULL;
    binder->bound->program.passes = scheduler.passes;
    binder->bound->program.pass_count = scheduler.pass_count;
    fc_scheduler_end(&scheduler);
    if (scheduler.pass_count && formula->statement_count > 1) binder->graph->has_statements = true;
    return ok;
}

static bool take_arguments(fc_binder *binder, const fc_bind_options *options) {
    if (!binder->formula) return !fc_fail(binder->error, FC_ERROR_VALUE, "the formula is NULL");
    if (!binder->graph) return !fc_out_of_memory(binder->error);
    if (!binder->operands && binder->formula->name_count)
        return !fc_fail(binder->error, FC_ERROR_VALUE, "the operands are NULL");
    if (options && options->size != sizeof *options)
        return !fc_fail(binder->error, FC_ERROR_VALUE, "an fc_bind_options needs its size");
    if (options) binder->options = *options;
    return true;
}

bool fc_bind(fc_binder *binder, const fc_bind_options *options) {
    if (!take_arguments(binder, options)) return false;
    size_t values_bytes = binder->formula->term_count * sizeof(void *);
    fc_bound *bound = fc_arena_take(&binder->graph->arena, sizeof *bound + values_bytes);
    if (!bound) return !fc_out_of_memory(binder->error);
    *bound = (fc_bound){.program = {.values = &bound->assigned, .value_count = 1},
                        .graph = binder->graph};
    binder->bound = bound;
    binder->values = (const fc_expr **)(bound + 1);
    /* Only the last statement can be an expression. */
    if (!binder->formula->statements->target) return bind_statements(binder);
    return bind_with_assignments(binder) && fc_check_workload(binder);
}

const fc_program *fc_formula_bind(const fc_formula *formula, fc_graph *graph,
                                  const fc_expr *const *operands, const fc_bind_options *options,
                                  fc_error *error) {
    fc_binder binder = {.formula = formula, .graph = graph, .operands = operands, .error = error};
    return fc_bind(&binder, options) ? &binder.bound->program : NULL;
}
