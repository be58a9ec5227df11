/* Which of two styles wins. */
#include "broadcast/hooks.h"
#include "core/context.h"
#include "core/error.h"

static const fc_style_type conflict = {.size = sizeof(fc_style_type), .name = "conflict"};

enum { STYLE_TEXT_SIZE = FC_CONFIG_RANK < 8 ? 16 : 48 };

#define STYLE_TEXT(style) fc_style_text(style, (char[STYLE_TEXT_SIZE]){0}, STYLE_TEXT_SIZE)

const char *fc_style_text(fc_style style, char *buffer, size_t size) {
    if (size == 0) return buffer;
    buffer[0] = '\0';
    if (style.type)
        fc_append(buffer, size, "%s", style.type->name ? style.type->name : "unnamed");
    else
        fc_append(buffer, size, "dense(%d)", style.rank);
    return buffer;
}

fc_status fc_hook_outcome(fc_status status, const fc_error *report, const char *hook,
                          const char *owner, fc_error *error) {
    if (status == FC_OK || status == FC_DECLINED) return status;
    if (report->message[0]) return fc_fail(error, status, "%s", report->message);
    return fc_fail(error, status, "`%s` of %s failed and gave no reason", hook, owner);
}

/* What the rules have said so far about one pair. */
typedef struct poll {
    fc_graph *graph;
    fc_error *error;
    const char *first_rule; /* NULL until one has answered */
    fc_style first_left, first_right, winner;
} poll;

static fc_status ask(poll *p, const char *name, fc_style_rule *rule, fc_style left,
                     fc_style right) {
    if (!rule) return FC_OK;
    fc_error report;
    fc_style answer = {0};
    fc_status status = rule(p->graph, left, right, &answer, fc_blank(&report));
    if (status == FC_DECLINED) return FC_OK;
    if (status != FC_OK) return fc_hook_outcome(status, &report, "rule", name, p->error);
    if (!p->first_rule) *p = (poll){p->graph, p->error, name, left, right, answer};
    if (fc_same_style(answer, p->winner)) return FC_OK;
    return fc_fail(p->error, FC_ERROR_STYLE,
                   "style rules disagree: rule '%s' gives (%s, %s) -> %s, but rule '%s' gives "
                   "(%s, %s) -> %s",
                   p->first_rule, STYLE_TEXT(p->first_left), STYLE_TEXT(p->first_right),
                   STYLE_TEXT(p->winner), name, STYLE_TEXT(left), STYLE_TEXT(right),
                   STYLE_TEXT(answer));
}

static fc_status ask_own_rule(poll *p, fc_style self, fc_style other) {
    if (!self.type) return FC_OK;
    if (self.type->size != sizeof(fc_style_type) || !self.type->name)
        return fc_fail(p->error, FC_ERROR_VALUE,
                       "a style needs a name, and .size = sizeof(fc_style_type)");
    return ask(p, self.type->name, self.type->rule, self, other);
}

static fc_status ask_rules(poll *p, fc_style left, fc_style right) {
    fc_status status = ask_own_rule(p, left, right);
    if (status == FC_OK && left.type != right.type) status = ask_own_rule(p, right, left);
    const fc_context *context = p->graph ? p->graph->context : &fc_default_context;
    for (const fc_rule_entry *entry = context->rules; entry && !status; entry = entry->next) {
        status = ask(p, entry->name, entry->rule, left, right);
        if (status == FC_OK) status = ask(p, entry->name, entry->rule, right, left);
    }
    return status;
}

static fc_style at_least_rank(fc_style style, int rank) {
    if (style.type->kind != FC_RANKED_STYLE || rank <= style.rank) return style;
    if (style.type->at_rank) return style.type->at_rank(style, rank);
    return (fc_style){style.type, rank, style.data};
}

static bool is_free(fc_style style) { return style.type && style.type->kind == FC_FREE_STYLE; }

static fc_status join_without_rule(fc_style left, fc_style right, fc_style *winner,
                                   fc_error *error) {
    if (left.type == right.type && left.data != right.data)
        return fc_fail(error, FC_ERROR_STYLE,
                       "two operands of style %s carry different data, and no rule chooses",
                       left.type->name);
    if (is_free(left) || is_free(right)) return FC_DECLINED;
    if (!left.type) {
        *winner = at_least_rank(right, left.rank);
    } else if (!right.type || left.type == right.type) {
        *winner = at_least_rank(left, right.rank);
    } else if (left.type->refuses_conflict || right.type->refuses_conflict) {
        return fc_fail(error, FC_ERROR_STYLE,
                       "no rule combines the styles %s and %s, and a dense result would lose what "
                       "%s means",
                       left.type->name, right.type->name,
                       (left.type->refuses_conflict ? left : right).type->name);
    } else {
        *winner = (fc_style){.type = &conflict};
    }
    return FC_OK;
}

fc_status fc_style_join(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                        fc_error *error) {
    if ((!left.type && !right.type) || fc_same_style(left, right)) {
        *winner = left.rank >= right.rank ? left : right;
        return FC_OK;
    }
    poll p = {.graph = graph, .error = error};
    fc_status status = ask_rules(&p, left, right);
    if (status != FC_OK) return status;
    if (!p.first_rule) return join_without_rule(left, right, winner, error);
    *winner = p.winner;
    return FC_OK;
}

fc_status fc_style_combine(fc_graph *graph, fc_style left, fc_style right, fc_style *winner,
                           fc_error *error) {
    fc_status status = fc_style_join(graph, left, right, winner, error);
    if (status != FC_DECLINED) return status;
    return fc_fail(error, FC_ERROR_STYLE,
                   "unknown style: no rule combines %s and %s, and a free style needs one",
                   STYLE_TEXT(left), STYLE_TEXT(right));
}
