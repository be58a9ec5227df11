/* A parsed formula as it was written, for a front end whose operands cannot be bound, because they
 * match by label or have arithmetic of their own.
 *
 * "y = x.sum(axis=0) + 1" is read as these terms, operands first:
 *
 *   NAME y   NAME x   NUMBER 0   KEYWORD axis(0)   METHOD sum(x, axis)   NUMBER 1
 *   OPERATOR add(sum, 1)   ASSIGNMENT(y, add)
 *
 * For such a reader the parser also takes strings in comparisons, dimension names in reductions and
 * a few methods, such as `fillna`. Binding refuses those. Firmware has none of this. */
#ifndef FUSECAST_SYNTAX_H
#define FUSECAST_SYNTAX_H

#include "fusecast/formula.h"

FC_BEGIN_DECLS

typedef enum fc_syntax_kind {
    /* Without operands. */
    FC_SYNTAX_NAME,
    FC_SYNTAX_NUMBER,
    FC_SYNTAX_STRING, /* the word has no quotation marks */
    FC_SYNTAX_DTYPE,
    FC_SYNTAX_NONE,
    FC_SYNTAX_ELLIPSIS,
    /* With them. */
    FC_SYNTAX_TUPLE,
    FC_SYNTAX_LIST,
    FC_SYNTAX_SLICE,
    FC_SYNTAX_KEYWORD,
    FC_SYNTAX_OPERATOR, /* the word is its function's name: "add", or "where" for a conditional */
    FC_SYNTAX_FUNCTION,
    FC_SYNTAX_METHOD, /* the object is the first operand */
    FC_SYNTAX_ATTRIBUTE,
    FC_SYNTAX_SUBSCRIPT,
    /* Statements. An assignment has a target and a value, which for `x += y` is `x + y`. */
    FC_SYNTAX_ASSIGNMENT,
    FC_SYNTAX_UPDATE,
    FC_SYNTAX_EXPRESSION
} fc_syntax_kind;

/* It is valid during the visit. */
typedef struct fc_syntax {
    fc_syntax_kind kind;
    size_t id;        /* by which later terms name it; a statement has none */
    const char *word; /* `length` bytes, with no NUL after them */
    size_t length;
    const size_t *operands;
    size_t count;
    /* A number is a bool, int64, float64 or complex128. A larger integer has only its word. */
    fc_dtype dtype;
    const void *number;
    size_t at;           /* for fc_formula_locate */
    bool in_parentheses; /* of an operator */
} fc_syntax;

/* Visits each statement after its terms. A status other than FC_OK ends it, and is returned. */
FC_API fc_status fc_formula_read(const fc_formula *formula,
                                 fc_status (*visit)(const fc_syntax *term, void *data), void *data);

typedef enum fc_name_kind { FC_UNBOUND, FC_BOUND_TO_VALUE, FC_BOUND_TO_ARRAY } fc_name_kind;

/* Makes those checks of fc_formula_bind that need only to know what kind of thing each name is: for
 * a name that is not defined, a temporary that nothing reads, and a write that may be a mistake. */
FC_API fc_status fc_formula_check_names(const fc_formula *formula, const fc_name_kind *kinds,
                                        const fc_bind_options *options, fc_error *error);

/* Adds the line, the column and a caret to an error. */
FC_API void fc_formula_locate(const fc_formula *formula, size_t at, fc_error *error);

FC_END_DECLS

#endif
