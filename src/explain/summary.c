/* The result, and the memory that it takes. */
#include "core/context.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "explain/explainer.h"

static uint64_t saturating_sum(uint64_t a, uint64_t b) { return a + b < a ? UINT64_MAX : a + b; }

void fc_tally_node(fc_tally *tally, const fc_expr *node) {
    tally->bytes =
        saturating_sum(tally->bytes, (uint64_t)node->elements * fc_item_size(node->dtype));
    tally->arrays++;
}

void fc_tell_results(fc_explainer *explainer, const fc_expr *const *values, size_t count) {
    fc_text *text = &explainer->text;
    fc_say(text, count == 1 ? "Result\n" : "Results\n");
    for (size_t i = 0; i < count && i < FC_MOST_LISTED; i++) {
        char style[FC_MENTION_SIZE];
        fc_say(text, "  %s %s, of style %s\n", fc_dtype_name(values[i]->dtype),
               FC_SHAPE_TEXT(values[i]->shape),
               fc_style_text(values[i]->style, style, sizeof style));
    }
    fc_tell_unlisted(text, count, "more result");
    fc_say(text, "\nPlan\n");
}

const fc_expr *fc_result_layout(fc_explainer *explainer, const fc_expr *value) {
    fc_tally_node(&explainer->results, value);
    return fc_wrap(explainer->graph, value->dtype, NULL, value->shape);
}

void fc_count_held(fc_explainer *explainer, size_t bytes) {
    explainer->capped_bytes = saturating_sum(explainer->capped_bytes, bytes);
}

static void tell_tally(fc_text *text, const char *way, fc_tally tally, uint64_t held) {
    fc_say(text, "  %-14s%s", way, tally.arrays || held ? "" : "nothing");
    if (tally.arrays) {
        fc_say_count(text, tally.bytes, "byte");
        fc_say(text, " in ");
        fc_say_count(text, tally.arrays, "array");
    }
    if (tally.arrays && held) fc_say(text, ", and ");
    if (held) {
        fc_say_count(text, held, "byte");
        fc_say(text, " held or copied along the way");
    }
    fc_say(text, "\n");
}

void fc_tell_memory(fc_explainer *explainer) {
    fc_text *text = &explainer->text;
    fc_say(text, "\nAllocated\n");
    tell_tally(text, "fused", explainer->results, explainer->capped_bytes);
    tell_tally(text, "step by step", explainer->stepwise, 0);
    if (explainer->has_own_loop)
        fc_say(text, "  These count dense arrays; a style may store its results otherwise.\n");
    size_t cap = explainer->graph->context->memory_cap;
    if (explainer->capped_bytes <= cap) return;
    fc_say(text, "  What is held and copied, ");
    fc_say_count(text, explainer->capped_bytes, "byte");
    fc_say(text, ", is past the memory cap of ");
    fc_say_count(text, cap, "byte");
    fc_say(text, ".\n");
}
