/* Explaining a tree. Leaves without a label are called x1, x2... and other nodes t1, t2... */
#include <stdio.h>

#include "core/error.h"
#include "explain/explainer.h"
#include "expr/kinds.h"
#include "expr/number.h"
#include "expr/walk.h"
#include "fusecast/explain.h"

typedef struct subject {
    fc_walk walk;
    uint32_t *numbers; /* by position in the walk, for nodes that have no name of their own */
} subject;

/* A number whose value is its name. */
static bool is_literal(const fc_expr *node) {
    return node->number && fc_expr_is_constant(node) && !node->label;
}

/* A view has the label of its base, but is another operand. */
static const char *own_label(const fc_expr *node) {
    bool is_view = node->kind == FC_EXPR_ARRAY && node->as.array.base != node;
    return is_view && !node->expansion ? NULL : node->label;
}

static const char *name_of(const fc_explainer *explainer, const fc_expr *node, char *buffer) {
    const subject *tree = explainer->subject;
    uint32_t position = fc_walk_position(&tree->walk, node);
    if (position == FC_NOT_WALKED) return NULL;
    if (is_literal(node)) return fc_number_text(node->number, buffer, FC_MENTION_SIZE);
    const char *base = node->kind == FC_EXPR_ARRAY ? node->as.array.base->label : NULL;
    buffer[0] = '\0';
    if (own_label(node))
        fc_append(buffer, FC_MENTION_SIZE, "%s", node->label);
    else if (base)
        fc_append(buffer, FC_MENTION_SIZE, "%.32s_view%u", base, tree->numbers[position]);
    else
        fc_append(buffer, FC_MENTION_SIZE, fc_is_leaf(node) ? "x%u" : "t%u",
                  tree->numbers[position]);
    return buffer;
}

static fc_mention mention(const fc_explainer *explainer, const fc_expr *node) {
    fc_mention result = {.node = node};
    name_of(explainer, node, result.name);
    return result;
}

static void number_nodes(subject *tree) {
    uint32_t counts[2] = {0, 0};
    for (uint32_t i = 0; i < tree->walk.count; i++) {
        const fc_expr *node = tree->walk.nodes[i];
        tree->numbers[i] = is_literal(node) || own_label(node) ? 0 : ++counts[fc_is_leaf(node)];
    }
}

static void tell_operands(fc_explainer *explainer, const fc_walk *walk) {
    int width = 0;
    for (int telling = 0; telling < 2; telling++) {
        for (uint32_t i = 0; i < walk->count; i++) {
            if (!fc_is_leaf(walk->nodes[i]) || is_literal(walk->nodes[i])) continue;
            fc_mention operand = mention(explainer, walk->nodes[i]);
            if (fc_width(operand.name) > width) width = fc_width(operand.name);
            if (telling) fc_tell_operand(explainer, &operand, width);
        }
    }
    fc_end_operands(explainer);
}

static const char *operation_of(const fc_expr *node) {
    return fc_failed(node) ? node->as.failure->operation : fc_kinds[node->kind].name(node);
}

static void tell_node(fc_explainer *explainer, const fc_expr *node) {
    fc_mention operands[FC_CONFIG_ARITY];
    size_t count = node->operand_count < FC_CONFIG_ARITY ? node->operand_count : FC_CONFIG_ARITY;
    char title[8 * FC_MENTION_SIZE] = "";
    const char *operation = operation_of(node);
    fc_append(title, sizeof title, "%s", mention(explainer, node).name);
    if (operation) fc_append(title, sizeof title, " = %s(", operation);
    for (size_t i = 0; i < count; i++) {
        operands[i] = mention(explainer, node->operands[i]);
        if (operation) fc_append(title, sizeof title, "%s%s", i ? ", " : "", operands[i].name);
    }
    if (operation) fc_append(title, sizeof title, ")");

    bool told_why = fc_tell_step(explainer, title, node, operands, count);
    if (fc_failed(node) && !told_why)
        fc_say_indented(&explainer->text, 6, node->as.failure->message);
    if (!fc_failed(node) && !node->number) fc_tally_node(&explainer->stepwise, node);
}

/* False when out of memory. */
static bool tell_evaluation(fc_explainer *explainer, const fc_expr *tree) {
    fc_tell_results(explainer, &tree, 1);
    fc_assignment assignment = {fc_result_layout(explainer, tree), tree, FC_CASTING_SAME_KIND};
    fc_error error;
    fc_status status = fc_tell_plan(explainer, &assignment, 1, &error);
    if (status == FC_OK)
        fc_tell_memory(explainer);
    else
        fc_say_indented(&explainer->text, 2, error.message);
    return status != FC_ERROR_MEMORY;
}

const char *fc_explain(const fc_expr *tree) {
    if (!tree || !tree->graph) {
        fc_status status = fc_expr_status(tree, NULL);
        if (status == FC_ERROR_MEMORY) return NULL;
        return status == FC_ERROR_LIMIT ? "The graph has reached its limit on nodes.\n"
                                        : "The tree, or an operand in it, is NULL.\n";
    }
    fc_arena *arena = &tree->graph->arena;
    subject nodes;
    if (!fc_walk_trees(&nodes.walk, arena, &tree, 1, &(fc_walk_options){0})) return NULL;
    nodes.numbers = FC_ARENA_NEW(arena, uint32_t, nodes.walk.count);
    if (!nodes.numbers) return NULL;
    number_nodes(&nodes);

    fc_explainer explainer = {
        .graph = tree->graph, .text = {.arena = arena}, .name_of = name_of, .subject = &nodes};
    tell_operands(&explainer, &nodes.walk);
    for (uint32_t i = 0; i < nodes.walk.count; i++) {
        const fc_expr *node = nodes.walk.nodes[i];
        if (!fc_is_leaf(node) && !is_literal(node)) tell_node(&explainer, node);
    }
    fc_end_steps(&explainer);
    if (!fc_failed(tree) && !tell_evaluation(&explainer, tree)) return NULL;
    return fc_text_result(&explainer.text);
}
