/* Statements, and the formula as a whole. */
#include "formula/parse.h"

#include <string.h>

#include "core/context.h"
#include "formula/routines.h"

enum { SCRATCH_BYTES = FC_CONFIG_PLAN_BYTES / 16 };

/* Destinations are checked against each other in pairs, so untrusted text cannot have any number.
 */
enum { MOST_RESULTS = 1000 };

static bool set_target(fc_parser *parser, fc_statement *statement, fc_term *target) {
    fc_term *root = target;
    while (fc_is_view(root)) root = root->operands[0];
    if (target->kind == FC_TERM_TUPLE)
        return FC_REFUSE(parser, target->extent.begin,
                         "a statement assigns to one target; separate assignments with ';'");
    if (root->kind != FC_TERM_NAME || root->in_numpy)
        return FC_REFUSE(parser, target->extent.begin,
                         "cannot assign to %s, only to a name or a view of one; to compare, "
                         "write '=='",
                         FC_QUOTE(parser->source, target->extent));
    statement->target = target;
    statement->assigned = root;
    return true;
}

static bool parse_assignment(fc_parser *parser, fc_statement *statement, fc_term *target) {
    fc_token sign = parser->token;
    statement->at = sign.extent.begin;
    if (!set_target(parser, statement, target) || !fc_advance(parser)) return false;
    fc_term *value = fc_parse_expression(parser);
    if (!value || !fc_require_value(parser, value)) return false;
    if (!fc_ends_statement(parser->token.kind))
        return FC_REFUSE(parser, parser->token.extent.begin,
                         "a statement has one assignment; separate them with ';', or to compare, "
                         "write '=='");

    if (sign.kind == FC_TOKEN_UPDATE)
        value = fc_new_call(parser, sign.op, sign.extent, (fc_term *[]){target, value}, 2);
    else if (target->kind == FC_TERM_NAME)
        target->kind = FC_TERM_TARGET;
    if (FC_HAS_GROUP(ROUTINES) && value && target->kind == FC_TERM_SUBSCRIPT)
        fc_needs_no_length(sign.kind == FC_TOKEN_UPDATE ? value : target);
    statement->value = value;
    return value != NULL;
}

static bool require_results(fc_parser *parser, const fc_term *value) {
    if (value->kind != FC_TERM_TUPLE) return fc_require_value(parser, value);
    if (!value->count) return FC_REFUSE(parser, value->extent.begin, "an empty tuple has no value");
    if (value->count > MOST_RESULTS)
        return fc_fail_at(parser->error, parser->source,
                          value->operands[MOST_RESULTS]->extent.begin, FC_ERROR_LIMIT,
                          "the formula has more than %d results", MOST_RESULTS);
    for (uint32_t i = 0; i < value->count; i++)
        if (!fc_require_value(parser, value->operands[i])) return false;
    return true;
}

static fc_statement *parse_statement(fc_parser *parser) {
    fc_formula *formula = parser->formula;
    fc_statement *statement = fc_parser_take(parser, &formula->arena, sizeof *statement);
    if (!statement) return NULL;
    *statement = (fc_statement){.index = formula->statement_count++};
    parser->tail = &statement->terms;

    fc_term *first = fc_parse_expression(parser);
    if (!first) return NULL;
    statement->value = first;
    bool parsed = fc_ends_statement(parser->token.kind)
                      ? require_results(parser, first)
                      : parse_assignment(parser, statement, first);
    if (FC_HAS_GROUP(ROUTINES) && parsed && fc_is_update_at(first)) {
        statement->at = first->token.begin;
        parsed = set_target(parser, statement, first->operands[0]);
    }
    if (!parsed || !fc_resolve_names(parser, statement)) return NULL;
    statement->extent = (fc_extent){first->extent.begin, statement->value->extent.end};
    return statement;
}

static bool skip_separators(fc_parser *parser) {
    while (parser->token.kind != FC_TOKEN_END && fc_ends_statement(parser->token.kind))
        if (!fc_advance(parser)) return false;
    return true;
}

static bool parse_statements(fc_parser *parser) {
    if (!fc_advance(parser) || !skip_separators(parser)) return false;
    if (parser->token.kind == FC_TOKEN_END) return FC_REFUSE(parser, 0, "the formula is empty");
    for (fc_statement **tail = &parser->formula->statements;; tail = &(*tail)->next) {
        *tail = parse_statement(parser);
        if (!*tail || !skip_separators(parser)) return false;
        if (parser->token.kind == FC_TOKEN_END) return true;
        if (!(*tail)->target)
            return FC_REFUSE(parser, (*tail)->extent.begin,
                             "nothing uses the value of %s; assign it to a name, or, if it goes on "
                             "in the next line, put it in parentheses",
                             FC_QUOTE(parser->source, (*tail)->extent));
    }
}

/* The formula lives in its own arena, with a copy of the text. */
static fc_formula *new_formula(fc_arena arena, const char *text, size_t length) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (length >= 3 && memcmp(text, byte_order_mark, 3) == 0) {
        text += 3;
        length -= 3;
    }
    fc_formula *formula = fc_arena_take(&arena, sizeof *formula + length + 1);
    if (!formula) return NULL;
    char *copy = (char *)(formula + 1);
    if (length) memcpy(copy, text, length);
    copy[length] = '\0';
    *formula = (fc_formula){.arena = arena, .source = {copy, (uint32_t)length}};
    return formula;
}

fc_formula *fc_formula_parse_in(void *buffer, size_t size, const fc_context *context,
                                const char *text, size_t length, fc_error *error) {
    if (length > FC_MAX_FORMULA_BYTES) {
        fc_fail(error, FC_ERROR_LIMIT, "the formula has %zu bytes, and the limit is 1 MiB", length);
        return NULL;
    }
    context = fc_context_or_default(context);
    fc_formula *formula =
        new_formula(fc_arena_over(buffer, size, &context->allocator), text, text ? length : 0);
    if (!formula) {
        fc_out_of_memory(error);
        return NULL;
    }

    char scratch[SCRATCH_BYTES];
    fc_parser parser = {.formula = formula,
                        .source = &formula->source,
                        .context = context,
                        .error = error,
                        .scratch = fc_arena_over(scratch, sizeof scratch, &context->allocator),
                        .lexer = {.source = &formula->source}};
    bool parsed = parse_statements(&parser);
    fc_arena_free(&parser.scratch);
    if (parsed) return formula;
    fc_formula_free(formula);
    return NULL;
}

fc_formula *fc_formula_parse(const fc_context *context, const char *text, size_t length,
                             fc_error *error) {
    return fc_formula_parse_in(NULL, 0, context, text, length, error);
}

void fc_formula_free(fc_formula *formula) {
    if (formula) fc_arena_free(&formula->arena);
}
