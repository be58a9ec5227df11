/* The rows of functions.def as a table, and the other names that functions go by. */
#ifndef FC_CORE_FUNCTION_H
#define FC_CORE_FUNCTION_H

#include "core/config.h"
#include "fusecast/functions.h"

/* Each domain is a set of dtypes, in which bit n stands for the dtype numbered n. */
#define FC_DTYPES_BETWEEN(first, last) ((2 << (last)) - (1 << (first)))
typedef enum fc_domain {
    FC_DOMAIN_ANY = FC_DTYPES_BETWEEN(FC_BOOL, FC_COMPLEX128),
    FC_DOMAIN_NUMBER = FC_DTYPES_BETWEEN(FC_INT8, FC_COMPLEX128),
    FC_DOMAIN_ORDERED = FC_DTYPES_BETWEEN(FC_BOOL, FC_FLOAT64),
    FC_DOMAIN_REAL = FC_DTYPES_BETWEEN(FC_INT8, FC_FLOAT64),
    FC_DOMAIN_BITS = FC_DTYPES_BETWEEN(FC_BOOL, FC_UINT64),
    FC_DOMAIN_INTEGER = FC_DTYPES_BETWEEN(FC_INT8, FC_UINT64),
    FC_DOMAIN_INEXACT = FC_DTYPES_BETWEEN(FC_FLOAT16, FC_COMPLEX128),
    FC_DOMAIN_FLOAT = FC_DTYPES_BETWEEN(FC_FLOAT16, FC_FLOAT64),
    FC_DOMAIN_DOUBLE = 1 << FC_FLOAT64 | 1 << FC_COMPLEX128,
    FC_DOMAIN_TRUTH = 1 << FC_BOOL
} fc_domain;

typedef enum fc_result_rule {
    FC_RESULT_SAME,
    FC_RESULT_BOOL,
    FC_RESULT_PART,
    FC_RESULT_COUNT
} fc_result_rule;

typedef struct fc_op_info {
    const char *name;
    uint16_t domain;    /* fc_domain */
    uint8_t group;      /* FC_GROUP_*; a build has the function if FC_CONFIG_GROUPS has this bit */
    uint8_t arity : 4;  /* 1 to 3 */
    uint8_t result : 4; /* fc_result_rule */
} fc_op_info;

/* The rows are numbered from FC_ADD without gaps. */
enum {
    FC_OP_COUNT = FC_ADD
#define FC_FUNCTION(...) +1 /* NOLINT(bugprone-macro-parentheses) */
#include "fusecast/functions.def"
#undef FC_FUNCTION
};

/* Indexed by fc_op. The rows of FC_USER_FUNCTION and FC_CAST hold a name and an arity, 0 and 1. */
extern const fc_op_info fc_ops[FC_OP_COUNT];

/* Whether `op` is a row of functions.def. */
static inline bool fc_is_builtin(fc_op op) { return op >= FC_ADD && (int)op < FC_OP_COUNT; }

typedef struct fc_op_alias {
    const char *name;
    fc_op op;
} fc_op_alias;

/* NumPy's and numexpr's. A NULL name ends the list. */
extern const fc_op_alias fc_op_aliases[];

/* Refuses a user function whose table is incomplete. */
fc_status fc_check_function(const fc_function *function, fc_error *error);

#endif
