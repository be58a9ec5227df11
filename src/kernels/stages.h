/* Register stages, which fuse cheap float32 or float64 arithmetic without a compiler. A stage takes
 * the running value in eight vector arguments, combines it with operands from memory, and
 * tail-calls the next. A chain of stages runs once for each group of eight vectors. */
#ifndef FC_KERNELS_STAGES_H
#define FC_KERNELS_STAGES_H

#include "fusecast/functions.h"

/* `v` is the running value, and `a`, `b` and `c` are the stage's operands. */
typedef enum fc_stage_op {
    FC_STAGE_LOAD, /* a */
    FC_STAGE_ADD,  /* v + a */
    FC_STAGE_SUBTRACT,
    FC_STAGE_SUBTRACT_FROM, /* a - v */
    FC_STAGE_MULTIPLY,
    FC_STAGE_DIVIDE,
    FC_STAGE_DIVIDE_INTO, /* a / v */
    FC_STAGE_MINIMUM,
    FC_STAGE_MINIMUM_SECOND, /* minimum(a, v), which differs in the sign of zero */
    FC_STAGE_MAXIMUM,
    FC_STAGE_MAXIMUM_SECOND,
    FC_STAGE_NEGATIVE,
    FC_STAGE_ABSOLUTE,
    FC_STAGE_SQUARE,
    FC_STAGE_SQRT,
    FC_STAGE_MULTIPLY_ADD, /* v * a + b, rounded twice */
    FC_STAGE_SQUARE_ADD,   /* v * v + a, likewise */
    FC_STAGE_IF_LESS,      /* b < c ? v : a */
    FC_STAGE_IF_LESS_EQUAL,
    FC_STAGE_IF_EQUAL,
    FC_STAGE_SPILL, /* a = v; the next stage loads */
    FC_STAGE_STORE, /* a = v; the last stage */
    FC_STAGE_OP_COUNT
} fc_stage_op;

/* A chain's places are its result, its inputs, and then cells that hold one group each. */
enum { FC_CHAIN_INPUTS = 24, FC_CHAIN_CELLS = 6, FC_STAGE_OPERANDS = 4 };

typedef void fc_stage_code(void); /* the true type depends on the instruction set */

typedef struct fc_stage {
    fc_stage_code *code;
    uint8_t places[FC_STAGE_OPERANDS]; /* of a, b and c; the last is where a stage loads `v` from */
    int8_t advances[FC_STAGE_OPERANDS]; /* -1 for a place that moves with the group, else 0 */
} fc_stage;

typedef struct fc_chain fc_chain;

/* A kernel of two operands over `rows` >= 1 runs. `at` and `strides` start with the result. */
typedef void fc_rows_function(ptrdiff_t rows, ptrdiff_t columns, char *const *at,
                              const ptrdiff_t *strides);

typedef struct fc_stage_set {
    ptrdiff_t group; /* elements */
    /* Bit i of `scalars` makes operand i a single value. A stage that `loads` starts a running
     * value from memory. NULL if there is no such stage. */
    fc_stage_code *(*find)(fc_stage_op op, unsigned scalars, bool loads);
    /* A stage that loads the running value from elements of a narrower dtype, or NULL. */
    fc_stage_code *(*widen)(fc_dtype from);
    /* Like a kernel. `places` has room for the cells. */
    void (*run)(const fc_chain *chain, ptrdiff_t count, char **places);
    /* NULL for all but the commonest operators. */
    fc_rows_function *(*by_rows)(fc_op op, unsigned scalars);
} fc_stage_set;

struct fc_chain {
    const fc_stage_set *set;
    const fc_stage *stages;
    int first_cell, cell_count;
    int operations;
    uint8_t item_sizes[1 + FC_CHAIN_INPUTS]; /* by place; 0 for a single value */
};

#endif
