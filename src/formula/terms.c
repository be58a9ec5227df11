/* Making terms, and the small steps that every part of the parser takes. */
#include "core/config.h"
#include "core/context.h"
#include "formula/parser.h"

bool fc_advance(fc_parser *parser) {
    return fc_next_token(&parser->lexer, &parser->token, parser->error);
}

bool fc_refuse_token(fc_parser *parser, const char *expected) {
    fc_token token = parser->token;
    if (token.kind == FC_TOKEN_END || token.kind == FC_TOKEN_NEWLINE)
        return FC_REFUSE(parser, token.extent.begin, "expected %s before the end of the %s",
                         expected, token.kind == FC_TOKEN_END ? "formula" : "line");
    return FC_REFUSE(parser, token.extent.begin, "expected %s, not '%s'", expected,
                     FC_QUOTE(parser->source, token.extent));
}

void *fc_parser_take(fc_parser *parser, fc_arena *arena, size_t bytes) {
    void *memory = fc_arena_take(arena, bytes);
    if (!memory) fc_out_of_memory(parser->error);
    return memory;
}

bool fc_count_node(fc_parser *parser, uint32_t at) {
    if (++parser->node_count <= FC_MAX_NODES) return true;
    return fc_fail_at(parser->error, parser->source, at, FC_ERROR_LIMIT,
                      "the formula has more than %d nodes", FC_MAX_NODES);
}

fc_term *fc_new_term(fc_parser *parser, fc_term_kind kind, fc_extent where,
                     fc_term *const *operands, uint32_t count) {
    fc_formula *formula = parser->formula;
    fc_term *term = fc_parser_take(parser, &formula->arena, sizeof *term + count * sizeof(void *));
    if (!term) return NULL;
    *term = (fc_term){.kind = kind,
                      .index = formula->term_count++,
                      .extent = where,
                      .token = where,
                      .count = count,
                      .operands = (fc_term **)(term + 1)};
    for (uint32_t i = 0; i < count; i++) {
        term->operands[i] = operands[i];
        if (!operands[i]) continue;
        fc_extent inner = operands[i]->extent;
        if (inner.begin < term->extent.begin) term->extent.begin = inner.begin;
        if (inner.end > term->extent.end) term->extent.end = inner.end;
    }
    *parser->tail = term;
    parser->tail = &term->next;

    /* A name is one node however often it appears. */
    bool is_node = fc_has_value(term) && kind != FC_TERM_NAME;
    return !is_node || fc_count_node(parser, where.begin) ? term : NULL;
}

bool fc_require_value(fc_parser *parser, const fc_term *term) {
    if (fc_has_value(term)) return true;
    const char *cause = "it is not a number or an array";
    if (term->kind == FC_TERM_TUPLE) cause = "only the last statement as a whole may be a tuple";
    if (term->kind == FC_TERM_LIST) cause = "pass a list as an array, under a name";
    return FC_REFUSE(parser, term->extent.begin, "cannot compute with %s: %s",
                     FC_QUOTE(parser->source, term->extent), cause);
}

fc_term *fc_new_operation(fc_parser *parser, fc_term_kind kind, fc_extent where,
                          fc_term *const *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!fc_require_value(parser, operands[i])) return NULL;
    return fc_new_term(parser, kind, where, operands, count);
}

fc_term *fc_new_call(fc_parser *parser, fc_op op, fc_extent where, fc_term *const *operands,
                     uint32_t count) {
    for (uint32_t i = 0; FC_ROOMY && op >= FC_EQUAL && op <= FC_GREATER_EQUAL && i < count; i++)
        if (!fc_allow_string(parser, operands[i])) return NULL;
    fc_term *term = fc_new_operation(parser, FC_TERM_CALL, where, operands, count);
    if (term) term->as.op = op;
    return term;
}
