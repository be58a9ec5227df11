/* A parsed formula: statements made of terms. */
#ifndef FC_FORMULA_SYNTAX_H
#define FC_FORMULA_SYNTAX_H

#include "core/arena.h"
#include "expr/number.h"
#include "formula/source.h"
#include "fusecast/formula.h"
#include "fusecast/functions.h"

enum { FC_MAX_FORMULA_BYTES = 1 << 20, FC_MAX_NESTING = 2000 };

typedef enum fc_term_kind {
    /* Terms that have a value. */
    FC_TERM_NAME,
    FC_TERM_NUMBER,
    FC_TERM_BIG_INTEGER,
    FC_TERM_CALL,
    FC_TERM_USER_CALL,
    FC_TERM_CAST,
    FC_TERM_REDUCTION, /* its operands are the FC_REDUCTION_* below */
    FC_TERM_FOREIGN,   /* parsed for a reader's sake, and refused by binding: see foreign.c */
    FC_TERM_ROUTINE,   /* its operands are the arguments as written, keywords too */
    /* Views of the first operand. Any other operand is a tuple, one entry, or NULL. */
    FC_TERM_SUBSCRIPT,
    FC_TERM_TRANSPOSE,
    FC_TERM_RESHAPE,
    FC_TERM_PART, /* `.real` or `.imag` */
    /* Terms that mean something only to the term or statement that holds them. */
    FC_TERM_TUPLE,
    FC_TERM_LIST,
    FC_TERM_SLICE, /* start, stop and perhaps step */
    FC_TERM_KEYWORD,
    FC_TERM_NONE,
    FC_TERM_ELLIPSIS,
    FC_TERM_STRING,
    FC_TERM_DTYPE,
    FC_TERM_TARGET /* the name before `=` */
} fc_term_kind;

/* All but the first may be NULL. */
enum { FC_REDUCTION_OPERAND, FC_REDUCTION_AXIS, FC_REDUCTION_KEEPDIMS, FC_REDUCTION_DDOF };

typedef struct fc_term fc_term;

/* A call before its arguments met parameters. A method's object is the first. */
typedef struct fc_written_call {
    fc_extent name;
    bool is_method;
    uint32_t count;
    fc_term *arguments[];
} fc_written_call;

struct fc_term {
    fc_term_kind kind;
    uint32_t index;   /* counts up through the formula */
    fc_extent extent; /* all of it, with any parentheses around it */
    fc_extent token;  /* its name, operator or function: where a caret goes */
    uint32_t count;
    fc_term **operands;
    fc_term *next;                  /* in the statement; operands come before their users */
    const fc_written_call *written; /* NULL unless it is the term that a call came to */
    union {
        uint32_t name;
        fc_op op;
        fc_dtype dtype;
        const fc_function *function;
        const char *routine;
        bool needs_no_length; /* of a subscript that is only reduced or assigned to */
        struct {
            fc_reduction reduction;
            fc_dtype dtype;
        } reduction;
        struct {
            fc_dtype dtype;
            union {
                bool truth;
                int64_t integer;
                fc_float parts[2];
            } value;
        } number;
        struct {
            const char *digits; /* without a prefix or underscores */
            uint32_t count;
            unsigned base;
        } big;
    } as;

    fc_term *below;     /* on the parser's stack of operands */
    uint8_t precedence; /* of its operator, unless it has none or is in parentheses */
    bool in_numpy;      /* a name after `np.` */
    bool is_implied;    /* part of what a call came to, and not in the text */
};

static inline bool fc_has_value(const fc_term *term) { return term->kind < FC_TERM_TUPLE; }

static inline bool fc_is_view(const fc_term *term) {
    return term->kind >= FC_TERM_SUBSCRIPT && term->kind <= FC_TERM_PART;
}

/* Reports a `&`, `|` or `^` that is one side of a comparison and lacks parentheses. */
void fc_refuse_bitwise(fc_error *error, const fc_source *source, const fc_term *side);

/* The entries of the tuple or list in `*slot`; any other term is its own only entry. */
static inline uint32_t fc_entries(fc_term *const *slot, fc_term *const **entries) {
    bool several = (*slot)->kind == FC_TERM_TUPLE || (*slot)->kind == FC_TERM_LIST;
    *entries = several ? (*slot)->operands : slot;
    return several ? (*slot)->count : 1;
}

typedef struct fc_statement fc_statement;
struct fc_statement {
    fc_statement *next;
    uint32_t index;
    fc_extent extent;
    fc_term *terms;
    fc_term *value; /* for `x += y` it is `x + y`; only a last expression may be a tuple */
    fc_term
        *target; /* NULL in an expression; a name for `+=` and the like; else TARGET or a view */
    fc_term *assigned; /* the name at the root of the target */
    uint32_t at;       /* of the `=` */
    /* The last statement that reads what this one gives to a bare name, or 0 if none does. */
    uint32_t last_read;
};

/* Whether it is `x += y` or the like. */
static inline bool fc_is_update(const fc_statement *statement) {
    const fc_term *value = statement->value;
    return statement->target && value->count && value->operands[0] == statement->target;
}

typedef struct fc_name {
    const char *text;
    uint32_t length;
    unsigned use;             /* FC_NAME_* */
    const fc_float *constant; /* its value when it is not bound, or NULL */
    fc_statement *definition; /* for the parser alone: the latest assignment to the bare name */
} fc_name;

struct fc_formula {
    fc_arena arena;
    fc_source source;
    fc_statement *statements;
    fc_name *names;
    uint32_t *name_table;    /* a hash table of positions in `names`, each plus one */
    const fc_error *foreign; /* why the first FC_TERM_FOREIGN cannot be bound */
    uint32_t statement_count, term_count, name_count, name_capacity;
};

#define FC_NO_NAME UINT32_MAX

/* The position of a name in `formula->names`, or FC_NO_NAME. */
uint32_t fc_find_name(const fc_formula *formula, const char *text);

typedef struct fc_constant {
    const char *name;
    fc_float value;
    bool needs_prefix; /* `np.`, since the bare name is likelier an operand that was forgotten */
} fc_constant;

/* `pi` and its kin. A NULL name ends the list. */
extern const fc_constant fc_constants[];

#endif
