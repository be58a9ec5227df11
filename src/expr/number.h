/* Weak numbers: Python's bool, int, float and complex. They need no graph and own no memory. */
#ifndef FC_EXPR_NUMBER_H
#define FC_EXPR_NUMBER_H

#include "core/dtype.h"
#include "expr/integer.h"
#include "expr/node.h"

/* In the order of promotion. */
typedef enum fc_number_kind {
    FC_NUMBER_BOOL,
    FC_NUMBER_INTEGER,
    FC_NUMBER_FLOAT,
    FC_NUMBER_COMPLEX
} fc_number_kind;

struct fc_number {
    fc_number_kind kind;
    /* Why there is no value, or NULL. `1 / p` is a sound node while the parameter is 0, since a
     * plan may be run with another; whatever uses such a number fails. */
    const struct fc_failure *failure;
    union {
        fc_integer integer; /* a bool too, as 0 or 1 */
        struct {
            fc_float real, imag; /* `imag` is 0 for a float */
        };
    };
};

static inline void fc_number_set_float(fc_number *number, fc_float value) {
    number->kind = FC_NUMBER_FLOAT;
    number->failure = NULL;
    number->real = value;
    number->imag = 0;
}

static inline void fc_number_set_complex(fc_number *number, fc_float real, fc_float imag) {
    fc_number_set_float(number, real);
    number->kind = FC_NUMBER_COMPLEX;
    number->imag = imag;
}

static inline void fc_number_set_integer(fc_number *number, bool negative, uint64_t magnitude) {
    number->kind = FC_NUMBER_INTEGER;
    number->failure = NULL;
    fc_integer_set(&number->integer, negative, magnitude);
}

static inline void fc_number_set_bool(fc_number *number, bool value) {
    fc_number_set_integer(number, false, value);
    number->kind = FC_NUMBER_BOOL;
}

static inline bool fc_number_truth(const fc_number *number) {
    if (number->kind < FC_NUMBER_FLOAT) return number->integer.count != 0;
    return number->real != 0 || number->imag != 0;
}

extern const fc_failure fc_integer_too_large, fc_integer_past_floats;

/* Reads digits that are valid in `base`, from 2 to 16, and skips underscores. An integer that is
 * too large is FC_ERROR_OVERFLOW, found without reading the rest. */
fc_status fc_number_set_digits(fc_number *number, const char *digits, size_t length, unsigned base,
                               fc_error *error);

/* From one element, of any alignment, of a valid dtype. fc_number_store is the way back. */
void fc_number_load(fc_number *number, fc_dtype dtype, const void *element);

static inline bool fc_is_comparison(fc_op op) { return op >= FC_EQUAL && op <= FC_GREATER_EQUAL; }

/* Whether `op` on weak numbers alone follows Python and stays weak. */
bool fc_is_operator(fc_op op);

/* Applies the function of a weak call node; `b` is NULL if it has one operand, and `result` is
 * neither. Only a power's kind depends on the values (`2**p`, `p**0.5`): a plan that finds another
 * kind than the node had was typed for other numbers, and has to refuse the run. */
fc_status fc_number_apply(fc_op op, const fc_number *a, const fc_number *b, fc_number *result,
                          fc_error *error);

fc_number_kind fc_number_kind_of(fc_dtype dtype);
/* bool, int64, float64 or complex128, or the widest of the kind that this build has. */
fc_dtype fc_number_dtype(fc_number_kind kind);
/* Whether an integer or bool is in the range of an integer dtype. */
bool fc_number_fits(const fc_number *number, fc_dtype dtype);
/* The smallest or the largest value of an integer dtype. */
void fc_number_set_limit(fc_number *number, fc_dtype dtype, bool largest);
/* The real part, rounded. It is infinite for an integer that is out of range. */
fc_float fc_number_real(const fc_number *number);

/* As Python prints it, cut to fit `size`, which is at least 8. Returns `buffer`. */
const char *fc_number_text(const fc_number *number, char *buffer, size_t size);

/* A leaf with a copy of `number`. */
const fc_expr *fc_number_node(fc_graph *graph, const fc_number *number);
const fc_expr *fc_float_node(fc_graph *graph, fc_float value);

/* Makes `node` weak. It was given room for a number by fc_node_new, and has its facts. */
void fc_node_set_number(fc_expr *node, const fc_number *number);

/* Whether `x` is a weak number that no run of a plan can change. */
static inline bool fc_is_constant_number(const fc_expr *x) {
    return x->number && !(x->facts & FC_TREE_HAS_PARAMETER);
}

#endif
