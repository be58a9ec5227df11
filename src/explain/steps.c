/* The lists of operands and of steps. */
#include "core/shape.h"
#include "explain/explainer.h"
#include "expr/graph.h"
#include "expr/number.h"

enum { MOST_LATE_WARNINGS = 5 };

static void tell_type(fc_text *text, const fc_expr *node) {
    static const char *const kinds[] = {"bool", "integer", "float", "complex number"};
    if (node->number)
        fc_say(text, "a weak %s", kinds[node->number->kind]);
    else
        fc_say(text, "%s %s", fc_dtype_name(node->dtype), FC_SHAPE_TEXT(node->shape));
}

void fc_tell_operand(fc_explainer *explainer, const fc_mention *operand, int name_width) {
    fc_text *text = &explainer->text;
    if (!explainer->operand_count) fc_say(text, "Operands\n");
    if (++explainer->operand_count > FC_MOST_LISTED) return;
    fc_say(text, "  %s  ", operand->name);
    fc_say_up_to(text, name_width + 4);
    tell_type(text, operand->node);
    char style[FC_MENTION_SIZE];
    if (operand->node->style.type)
        fc_say(text, ", of style %s", fc_style_text(operand->node->style, style, sizeof style));
    fc_say(text, "\n");
}

static void tell_more(fc_text *text, size_t count, const char *noun) {
    fc_say(text, "  and ");
    fc_say_count(text, count, noun);
    fc_say(text, "\n");
}

void fc_tell_unlisted(fc_text *text, size_t count, const char *noun) {
    if (count > FC_MOST_LISTED) tell_more(text, count - FC_MOST_LISTED, noun);
}

void fc_end_operands(fc_explainer *explainer) {
    fc_tell_unlisted(&explainer->text, explainer->operand_count, "more operand");
    if (explainer->operand_count) fc_say(&explainer->text, "\n");
}

static void tell_reduced_axes(fc_text *text, const fc_expr *node) {
    uint32_t axes = node->as.reduction.axes;
    if (!axes) return;
    fc_say(text, ", reducing %s", axes & (axes - 1) ? "axes" : "axis");
    for (; axes; axes &= axes - 1)
        fc_say(text, " %d%s", __builtin_ctz(axes), axes & (axes - 1) ? "," : "");
    fc_say(text, " of %s", FC_SHAPE_TEXT(node->operands[0]->shape));
}

static void tell_outcome(fc_text *text, const char *title, const fc_expr *node) {
    if (fc_failed(node)) {
        fc_say(text, "  %s fails\n", title);
        return;
    }
    fc_say(text, "  %s gives ", title);
    tell_type(text, node);
    if (node->kind == FC_EXPR_REDUCTION) tell_reduced_axes(text, node);
    if (node->kind == FC_EXPR_ARRAY && node->as.array.base != node) fc_say(text, ", a view");
    fc_say(text, "\n");
}

/* Without memory, what the plan holds for it merely goes unnamed. */
static void note_compound(fc_explainer *explainer, const fc_expr *node) {
    if (node->kind != FC_EXPR_REDUCTION || !node->expansion) return;
    fc_compound *compound = FC_ARENA_NEW(&explainer->graph->arena, fc_compound, 1);
    if (!compound) return;
    *compound = (fc_compound){explainer->compounds, node};
    explainer->compounds = compound;
}

bool fc_tell_step(fc_explainer *explainer, const char *title, const fc_expr *node,
                  const fc_mention *operands, size_t count) {
    bool tabled = (!fc_failed(node) || node->as.failure->status == FC_ERROR_SHAPE) &&
                  fc_shapes_need_telling(operands, count);
    note_compound(explainer, node);
    if (!explainer->step_count) fc_say(&explainer->text, "Steps\n");
    if (++explainer->step_count > FC_MOST_LISTED && !fc_failed(node)) {
        bool warns = tabled && fc_is_outer_product(operands, count, explainer->graph->rules);
        if (!warns || ++explainer->warning_count > MOST_LATE_WARNINGS) {
            explainer->unlisted_steps++;
            return false;
        }
    }
    if (explainer->unlisted_steps)
        tell_more(&explainer->text, explainer->unlisted_steps, "more step");
    explainer->unlisted_steps = 0;
    tell_outcome(&explainer->text, title, node);
    return tabled && fc_tell_shapes(explainer, operands, count);
}

void fc_end_steps(fc_explainer *explainer) {
    if (explainer->unlisted_steps)
        tell_more(&explainer->text, explainer->unlisted_steps, "more step");
    if (explainer->step_count) fc_end_paragraph(&explainer->text);
}
