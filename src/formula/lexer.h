/* Cuts a formula into Python's tokens. */
#ifndef FC_FORMULA_LEXER_H
#define FC_FORMULA_LEXER_H

#include "formula/source.h"
#include "fusecast/functions.h"

/* From the loosest to the tightest. */
typedef enum fc_precedence {
    FC_BINDS_NOTHING,
    FC_BINDS_KEYWORD,
    FC_BINDS_SLICE,
    FC_BINDS_CONDITIONAL,
    FC_BINDS_OR,
    FC_BINDS_AND,
    FC_BINDS_NOT,
    FC_BINDS_COMPARISON,
    FC_BINDS_BITWISE_OR,
    FC_BINDS_BITWISE_XOR,
    FC_BINDS_BITWISE_AND,
    FC_BINDS_SHIFT,
    FC_BINDS_SUM,
    FC_BINDS_PRODUCT,
    FC_BINDS_SIGN,
    FC_BINDS_POWER
} fc_precedence;

static inline bool fc_is_bitwise(unsigned precedence) {
    return precedence >= FC_BINDS_BITWISE_OR && precedence <= FC_BINDS_BITWISE_AND;
}

typedef enum fc_token_kind {
    FC_TOKEN_END,
    FC_TOKEN_NEWLINE,
    FC_TOKEN_SEMICOLON,
    FC_TOKEN_NAME,
    FC_TOKEN_NUMBER, /* literal.c checks its spelling */
    FC_TOKEN_STRING,
    FC_TOKEN_TRUE,
    FC_TOKEN_FALSE,
    FC_TOKEN_NONE,
    FC_TOKEN_ELLIPSIS,
    FC_TOKEN_INFIX,
    FC_TOKEN_PREFIX,
    FC_TOKEN_IF,
    FC_TOKEN_ELSE,
    FC_TOKEN_ASSIGN,
    FC_TOKEN_UPDATE, /* `+=` and the like */
    FC_TOKEN_DOT,
    FC_TOKEN_COMMA,
    FC_TOKEN_COLON,
    FC_TOKEN_OPEN,
    FC_TOKEN_CLOSE,
    FC_TOKEN_OPEN_SQUARE,
    FC_TOKEN_CLOSE_SQUARE
} fc_token_kind;

static inline bool fc_ends_statement(fc_token_kind kind) { return kind <= FC_TOKEN_SEMICOLON; }

typedef struct fc_token {
    fc_token_kind kind;
    fc_extent extent;
    fc_op op;
    fc_precedence precedence;
} fc_token;

typedef struct fc_lexer {
    const fc_source *source;
    uint32_t at;
    uint32_t depth; /* of brackets, inside which a line break is a space */
} fc_lexer;

bool fc_next_token(fc_lexer *lexer, fc_token *token, fc_error *error);

#endif
