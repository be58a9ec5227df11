/* The shape rule at one call, as a table:
 *
 *          shape   padded    stretched
 *       x  (5,)    [1]  5    5*  5
 *       y  (5,1)    5   1    5   5*
 */
#include <stdio.h>

#include "broadcast/hooks.h"
#include "core/shape.h"
#include "explain/explainer.h"

enum { INDENT = 6, GAP = 3 };

typedef struct table {
    fc_text *text;
    const fc_mention *operands;
    fc_shape shapes[FC_CONFIG_ARITY];
    size_t count;
    unsigned rules;
    int rank;
    ptrdiff_t result[FC_CONFIG_RANK];
    int digits[FC_CONFIG_RANK]; /* of the longest length on each axis */
    int shape_column, padded_column, stretched_column;
} table;

static int larger(int a, int b) { return a > b ? a : b; }

static void list_shapes(const fc_mention *operands, size_t count, fc_shape *shapes) {
    for (size_t i = 0; i < count; i++) shapes[i] = operands[i].node->shape;
}

bool fc_shapes_need_telling(const fc_mention *operands, size_t count) {
    const fc_shape *first = NULL;
    bool differ = false;
    for (size_t i = 0; i < count; i++) {
        const fc_expr *node = operands[i].node;
        /* Such a style has a shape rule of its own. */
        if (FC_HOOK(node->style, instantiate) || FC_HOOK(node->style, align)) return false;
        if (node->shape.rank == 0) continue;
        if (!first) first = &node->shape;
        differ |= !fc_same_shape(*first, node->shape);
    }
    return differ;
}

bool fc_is_outer_product(const fc_mention *operands, size_t count, unsigned rules) {
    fc_shape shapes[FC_CONFIG_ARITY];
    fc_shape_fault fault;
    list_shapes(operands, count, shapes);
    return fc_find_outer_product(shapes, count, rules, &fault);
}

/* ---- The table ---- */

static ptrdiff_t length_at(const table *t, size_t operand, int axis) {
    return fc_padded_length(t->shapes[operand], t->rank, axis, t->rules);
}

/* Where the cell for `axis` starts, from the start of its group. It has room for a mark each side.
 */
static int cell_offset(const table *t, int axis) {
    int offset = 0;
    for (int before = 0; before < axis; before++) offset += t->digits[before] + 3;
    return offset;
}

static void measure(table *t) {
    int name_width = 0;
    int shape_width = fc_width("shape");
    for (size_t i = 0; i < t->count; i++) {
        t->rank = larger(t->rank, t->shapes[i].rank);
        name_width = larger(name_width, fc_width(t->operands[i].name));
        shape_width = larger(shape_width, fc_width(FC_SHAPE_TEXT(t->shapes[i])));
    }
    for (int axis = 0; axis < t->rank; axis++) {
        t->result[axis] = 1;
        for (size_t i = 0; i < t->count; i++) {
            ptrdiff_t length = length_at(t, i, axis);
            if (length != 1) t->result[axis] = length;
            t->digits[axis] = larger(t->digits[axis], snprintf(NULL, 0, "%td", length));
        }
    }
    t->shape_column = INDENT + name_width + GAP;
    t->padded_column = t->shape_column + shape_width + GAP;
    t->stretched_column =
        t->padded_column + larger(cell_offset(t, t->rank) - 1, fc_width("padded")) + GAP;
}

static void tell_row(const table *t, size_t i, bool stretches) {
    fc_say(t->text, "%*s%s", INDENT, "", t->operands[i].name);
    fc_say_up_to(t->text, t->shape_column);
    fc_say(t->text, "%s", FC_SHAPE_TEXT(t->shapes[i]));
    int first = fc_first_axis(t->shapes[i], t->rank, t->rules);
    for (int axis = 0; axis < t->rank; axis++) {
        bool added = axis < first || axis >= first + t->shapes[i].rank;
        fc_say_up_to(t->text, t->padded_column + cell_offset(t, axis));
        if (added)
            fc_say(t->text, "%*s", t->digits[axis] + 2, "[1]");
        else
            fc_say(t->text, " %*td", t->digits[axis], length_at(t, i, axis));
    }
    for (int axis = 0; stretches && axis < t->rank; axis++) {
        fc_say_up_to(t->text, t->stretched_column + cell_offset(t, axis));
        fc_say(t->text, "%*td%s", t->digits[axis], t->result[axis],
               length_at(t, i, axis) == t->result[axis] ? "" : "*");
    }
    fc_say(t->text, "\n");
}

static void tell_table(const table *t, bool stretches) {
    fc_say(t->text, "\n%*sshape", t->shape_column, "");
    fc_say_up_to(t->text, t->padded_column);
    fc_say(t->text, "padded");
    if (stretches) fc_say_up_to(t->text, t->stretched_column);
    fc_say(t->text, "%s\n", stretches ? "stretched" : "");
    for (size_t i = 0; i < t->count; i++) tell_row(t, i, stretches);
}

static void tell_rule(const table *t) {
    fc_say(t->text,
           "\n      Shapes combine in two steps:\n"
           "      1. The shorter is padded with 1s at the %s, marked [1].\n"
           "      2. Each 1 is stretched to the other length by re-reading, marked *.\n",
           t->rules & FC_ALIGN_LEADING ? "end" : "front");
}

/* ---- What went wrong, and what to write ---- */

static void tell_advice(const table *t, const char *purpose, const fc_mention *operand,
                        const fc_shape_advice *advice) {
    fc_say(t->text,
           operand->needs_parentheses ? "%*s%s, write (%s)%s, which is %s.\n"
                                      : "%*s%s, write %s%s, which is %s.\n",
           INDENT, "", purpose, operand->name, advice->spelling, advice->shape);
}

/* Whether `x` is a reduction of something like `other`, and padding moves the axes that it kept. */
static bool is_misplaced(const fc_expr *x, const fc_expr *other, unsigned rules) {
    if (x->kind != FC_EXPR_REDUCTION || x->as.reduction.keepdims || x->elements <= 1 ||
        !fc_same_shape(x->operands[0]->shape, other->shape))
        return false;
    int first = fc_first_axis(x->shape, other->shape.rank, rules);
    for (int axis = first; axis < first + x->shape.rank; axis++)
        if (x->as.reduction.axes >> axis & 1) return true;
    return false;
}

/* The mistake of `x - mean(x, axis=1)`, which a square `x` lets through. */
static bool tell_dropped_axis(const table *t, const char *lead) {
    for (size_t i = 0; i < t->count; i++)
        for (size_t other = 0; other < t->count; other++) {
            if (!is_misplaced(t->operands[i].node, t->operands[other].node, t->rules)) continue;
            fc_say(t->text,
                   "\n%*s%s%s dropped an axis, and padding puts the 1 in another place.\n"
                   "%*sTo line its values up with those that they came from, add keepdims=True.\n",
                   INDENT, "", lead, t->operands[i].name, INDENT, "");
            return true;
        }
    return false;
}

static void tell_mismatch(const table *t, fc_shape_fault fault) {
    const fc_mention *pair[] = {&t->operands[fault.first], &t->operands[fault.second]};
    int caret = t->padded_column + cell_offset(t, fault.axis) + t->digits[fault.axis];
    fc_say(t->text, "%*s^\n", caret, "");
    fc_say(t->text,
           "%*sAxis %d fails: %s has length %td and %s has length %td.\n"
           "%*sLengths on an axis must be equal, or one of them must be 1.\n",
           INDENT, "", fault.axis, pair[0]->name, length_at(t, fault.first, fault.axis),
           pair[1]->name, length_at(t, fault.second, fault.axis), INDENT, "");
    if (tell_dropped_axis(t, "")) return;
    fc_shape_advice advice;
    if (fc_advise_fit(pair[0]->node->shape, pair[1]->node->shape, t->rules, &advice))
        tell_advice(t, "To make them fit", pair[advice.operand], &advice);
    else
        fc_say(t->text, "%*sNo transpose or new axis makes them fit.\n", INDENT, "");
}

static void tell_outer_product(const table *t, fc_shape_fault fault) {
    const fc_mention *padded = &t->operands[fault.first];
    const fc_mention *stretched = &t->operands[fault.second];
    bool strict = t->rules & FC_STRICT;
    fc_say(t->text,
           "\n%*s%s: an outer product, which strict broadcasting %s.\n"
           "%*s%s was padded, and %s was stretched as well.\n",
           INDENT, "", strict ? "Error" : "Warning", strict ? "refuses" : "would refuse", INDENT,
           "", padded->name, stretched->name);
    fc_shape_advice advice;
    if (fc_advise_pairing(padded->node->shape, stretched->node->shape, &advice))
        tell_advice(t, "To pair the elements one to one", padded, &advice);
    fc_advise_outer(padded->node->shape, stretched->node->shape, t->rules, &advice);
    tell_advice(t, "If the outer product is meant", padded, &advice);
}

bool fc_tell_shapes(fc_explainer *explainer, const fc_mention *operands, size_t count) {
    table t = {.text = &explainer->text,
               .operands = operands,
               .count = count,
               .rules = explainer->graph->rules};
    list_shapes(operands, count, t.shapes);
    measure(&t);
    if (!explainer->told_rule) tell_rule(&t);
    explainer->told_rule = true;

    fc_shape_fault fault;
    bool mismatch = fc_find_mismatch(t.shapes, count, t.rules, &fault);
    bool outer = !mismatch && fc_find_outer_product(t.shapes, count, t.rules, &fault);
    tell_table(&t, !mismatch);
    if (mismatch) tell_mismatch(&t, fault);
    if (outer) tell_outer_product(&t, fault);
    if (!mismatch) tell_dropped_axis(&t, "Warning: ");
    fc_say(t.text, "\n");
    return mismatch || (outer && (t.rules & FC_STRICT));
}
