/* Explaining a formula, in its own words: each node is called by the text that made it. */
#include <string.h>

#include "core/context.h"
#include "core/dtype.h"
#include "explain/explainer.h"
#include "expr/graph.h"
#include "formula/binder.h"
#include "fusecast/explain.h"

_Static_assert((int)FC_QUOTE_SIZE <= (int)FC_MENTION_SIZE, "a mention holds a quotation");

/* Whether an operator stands outside all of the term's brackets. */
static bool is_bare_operation(const fc_term *term) { return term->precedence != 0; }

static fc_mention mention(const fc_binder *binder, const fc_term *term) {
    fc_mention result = {binder->values[term->index], .needs_parentheses = is_bare_operation(term)};
    fc_quote(&binder->formula->source, term->extent, result.name);
    return result;
}

static const char *name_of(const fc_explainer *explainer, const fc_expr *node, char *buffer) {
    const fc_binder *binder = explainer->subject;
    for (const fc_statement *s = binder->formula->statements; s; s = s->next)
        for (const fc_term *term = s->terms; term; term = term->next)
            if (fc_has_value(term) && binder->values[term->index] == node)
                return fc_quote(&binder->formula->source, term->extent, buffer);
    return NULL;
}

static void tell_operands(fc_explainer *explainer, const fc_binder *binder) {
    const fc_formula *formula = binder->formula;
    int width = 0;
    for (int telling = 0; telling < 2; telling++) {
        for (uint32_t i = 0; i < formula->name_count; i++) {
            fc_mention operand = {.node = binder->operands[i]};
            if (!operand.node || fc_failed(operand.node)) continue;
            const fc_source name = {formula->names[i].text, formula->names[i].length};
            fc_quote(&name, (fc_extent){0, name.length}, operand.name);
            if (fc_width(operand.name) > width) width = fc_width(operand.name);
            if (telling) fc_tell_operand(explainer, &operand, width);
        }
    }
    fc_end_operands(explainer);
}

/* ---- Steps ---- */

static bool is_element_wise(const fc_term *term) {
    return term->kind == FC_TERM_CALL || term->kind == FC_TERM_USER_CALL;
}

/* Returns whether it said why the term failed. */
static bool tell_term(fc_explainer *explainer, const fc_binder *binder, const fc_term *term) {
    fc_mention result = mention(binder, term);
    bool is_operand = term->kind == FC_TERM_NAME;
    if (!result.node || is_operand || (result.node->number && fc_expr_is_constant(result.node)))
        return false;
    fc_mention operands[FC_CONFIG_ARITY];
    size_t count = is_element_wise(term) && term->count <= FC_CONFIG_ARITY ? term->count : 0;
    for (size_t i = 0; i < count; i++) operands[i] = mention(binder, term->operands[i]);
    return fc_tell_step(explainer, result.name, result.node, operands, count);
}

/* NumPy makes an array for every term but a view, a number, and the `+` of a `+=`. */
static bool allocates_stepwise(const fc_statement *statement, const fc_term *term,
                               const fc_expr *node) {
    bool updates = term == statement->value && fc_is_update(statement);
    return term->kind != FC_TERM_NAME && !fc_is_view(term) && !node->number && !updates;
}

/* Returns whether it said why the formula failed. */
static bool tell_steps(fc_explainer *explainer, const fc_binder *binder) {
    for (const fc_statement *s = binder->formula->statements;; s = s->next) {
        for (const fc_term *term = s->terms; term; term = term->next) {
            if (!fc_has_value(term)) continue;
            bool told_why = tell_term(explainer, binder, term);
            if (term == binder->failed) return told_why;
            const fc_expr *node = binder->values[term->index];
            if (allocates_stepwise(s, term, node)) fc_tally_node(&explainer->stepwise, node);
        }
        if (s == binder->statement) return false;
    }
}

/* ---- Running it ---- */

static void tell_temporaries(fc_explainer *explainer, const fc_binder *binder) {
    size_t count = 0;
    for (const fc_temporary *held = binder->held; held; held = held->next) {
        size_t bytes = (size_t)held->value->elements * fc_item_size(held->value->dtype);
        fc_count_held(explainer, bytes);
        if (++count > FC_MOST_LISTED) continue;
        fc_say(&explainer->text, "  %s%s is held in ", fc_held_part(held),
               FC_QUOTE(&binder->formula->source, held->name));
        fc_say_count(&explainer->text, bytes, "byte");
        fc_say(&explainer->text, ", because %s\n", fc_holding_reason(held->holding));
    }
    fc_tell_unlisted(&explainer->text, count, "more held name");
}

static fc_status add_results(fc_explainer *explainer, fc_program *program, fc_error *error) {
    fc_graph *graph = explainer->graph;
    const fc_expr **layouts = FC_ARENA_NEW(&graph->arena, const fc_expr *, program->value_count);
    if (!layouts) return fc_out_of_memory(error);
    for (size_t i = 0; i < program->value_count; i++)
        layouts[i] = fc_result_layout(explainer, program->values[i]);
    return fc_add_results(program, graph, layouts, FC_CASTING_SAME_KIND, error);
}

static fc_status tell_evaluation(fc_explainer *explainer, const fc_binder *binder) {
    fc_program program = binder->bound->program;
    fc_tell_results(explainer, program.values, program.value_count);
    tell_temporaries(explainer, binder);
    fc_status status = program.in_place ? FC_OK : add_results(explainer, &program, binder->error);
    for (size_t i = 0; i < program.pass_count && !status; i++)
        status = fc_tell_plan(explainer, program.passes[i].assignments, program.passes[i].count,
                              binder->error);
    if (status == FC_OK) fc_tell_memory(explainer);
    return status;
}

static fc_status explain(fc_explainer *explainer, fc_binder *binder,
                         const fc_bind_options *options) {
    fc_status status = fc_bind(binder, options) ? FC_OK : binder->error->status;
    bool told_why = false;
    if (binder->statement) {
        tell_operands(explainer, binder);
        told_why = tell_steps(explainer, binder);
        fc_end_steps(explainer);
    }
    if (status == FC_OK) status = tell_evaluation(explainer, binder);
    if (status == FC_OK || told_why) return status;
    fc_end_paragraph(&explainer->text);
    fc_say(&explainer->text, "Error\n");
    fc_say_indented(&explainer->text, 2, binder->error->message);
    return status;
}

fc_status fc_explain_formula(const fc_formula *formula, fc_graph *graph,
                             const fc_expr *const *operands, const fc_bind_options *options,
                             const char **text, fc_error *error) {
    if (!text) return fc_fail(error, FC_ERROR_VALUE, "the place for the text is NULL");
    *text = NULL;
    if (!graph) return fc_out_of_memory(error);
    fc_error fault;
    fc_binder binder = {formula, graph, operands, &fault, .explaining = true};
    fc_explainer explainer = {
        .graph = graph, .text = {.arena = &graph->arena}, .name_of = name_of, .subject = &binder};
    fc_status status = explain(&explainer, &binder, options);
    *text = status == FC_ERROR_MEMORY ? NULL : fc_text_result(&explainer.text);
    if (!*text) return fc_out_of_memory(error);
    if (status != FC_OK && error) *error = fault;
    return status;
}
