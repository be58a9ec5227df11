/* What the parts of the parser share. A function that fails fills in the parser's error and returns
 * false or NULL. */
#ifndef FC_FORMULA_PARSER_H
#define FC_FORMULA_PARSER_H

#include "formula/lexer.h"
#include "formula/syntax.h"

typedef struct fc_parser {
    fc_formula *formula;
    const fc_source *source;
    const fc_context *context;
    fc_error *error;
    fc_arena scratch;
    fc_lexer lexer;
    fc_token token; /* the next to be used */
    fc_term **tail; /* where the statement's next term goes */
    uint32_t node_count;
} fc_parser;

#define FC_REFUSE(parser, at, ...)                                                                 \
    fc_fail_at((parser)->error, (parser)->source, at, FC_ERROR_SYNTAX, __VA_ARGS__)

/* ---- terms.c ---- */

bool fc_advance(fc_parser *parser);
bool fc_refuse_token(fc_parser *parser, const char *expected);
void *fc_parser_take(fc_parser *parser, fc_arena *arena, size_t bytes);

/* Counts one more node of the tree against the limit. */
bool fc_count_node(fc_parser *parser, uint32_t at);

/* Appends a term to the statement. Its extent takes in `where` and the operands, which are copied
 * and may be NULL. */
fc_term *fc_new_term(fc_parser *parser, fc_term_kind kind, fc_extent where,
                     fc_term *const *operands, uint32_t count);

/* Refuses a term that cannot be an operand, such as None or a tuple. */
bool fc_require_value(fc_parser *parser, const fc_term *term);

/* fc_new_term, for operands that must all have values. */
fc_term *fc_new_operation(fc_parser *parser, fc_term_kind kind, fc_extent where,
                          fc_term *const *operands, uint32_t count);
fc_term *fc_new_call(fc_parser *parser, fc_op op, fc_extent where, fc_term *const *operands,
                     uint32_t count);

/* ---- literal.c ---- */

fc_term *fc_parse_number(fc_parser *parser, fc_extent literal);

/* ---- expression.c ---- */

/* Stops before the first token that cannot continue it. A bare `a, b` is a tuple. */
fc_term *fc_parse_expression(fc_parser *parser);

/* ---- calls.c ---- */

typedef struct fc_callee {
    fc_extent name;
    enum { FC_CALLEE_BARE, FC_CALLEE_NUMPY, FC_CALLEE_METHOD } form;
    uint32_t begin; /* of any `np.` */
} fc_callee;

/* A method's object is its first argument. */
fc_term *fc_parse_call(fc_parser *parser, fc_callee callee, fc_term **arguments, uint32_t count);
/* Takes `float32`, `np.float32` or `'float32'`. */
bool fc_parse_dtype(fc_parser *parser, fc_term *term, fc_dtype *dtype);
fc_term *fc_parse_attribute(fc_parser *parser, fc_term *object, fc_extent name);
fc_term *fc_parse_subscript(fc_parser *parser, fc_term *object, fc_extent bracket, fc_term *index);

/* ---- foreign.c ---- */

typedef fc_term *fc_call_parser(fc_parser *parser, fc_callee callee, fc_term **arguments,
                                uint32_t count);

/* Calls `parse`, and keeps the call as it was written. */
fc_term *fc_parse_written_call(fc_parser *parser, fc_call_parser *parse, fc_callee callee,
                               fc_term **arguments, uint32_t count);

/* Lets a string be one side of a comparison. */
bool fc_allow_string(fc_parser *parser, fc_term *term);

/* ---- names.c ---- */

/* Numbers the names in a finished statement, and notes which are read and which assigned. */
bool fc_resolve_names(fc_parser *parser, fc_statement *statement);

#endif
