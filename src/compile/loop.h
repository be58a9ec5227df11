/* Loops that are compiled at run time. The planner writes a loop's form, which knows no instruction
 * set, and gets machine code for it from the cache. `where(a > t, a*b, 0)` has this form:
 *
 *   v0 = load float64 from place 1          v4 = multiply(v0, v3)
 *   v1 = load float64 from place 2, once    v5 = load float64 from place 4, once
 *   v2 = greater(v0, v1)                    v6 = where(v2, v4, v5)
 *   v3 = load float64 from place 3          store v6 to place 0
 *
 * Addresses, lengths and strides between rows are arguments of a run, so they are not in the form.
 * The code gives the same bits as the kernels do. */
#ifndef FC_COMPILE_LOOP_H
#define FC_COMPILE_LOOP_H

#include "fusecast/functions.h"

enum {
    FC_LOOP_PLACES = 32,
    FC_LOOP_OPERATIONS = 96, /* as fc_loop_weight counts them, times the loop's width */
    FC_LOOP_WIDTH = 16,
    FC_LOOP_STEP = 4,
    FC_NUMBER_OPERAND = UINT8_MAX
};

/* A fold has the dtype of its states, and works on place 0. */
typedef enum fc_action {
    FC_LOOP_LOAD,
    FC_LOOP_CALL,
    FC_LOOP_STORE,
    FC_LOOP_FOLD_COLUMNS, /* each element into the item that is there */
    FC_LOOP_FOLD_ROW /* leaves a register for each row, or each run of a float sum, end to end */
} fc_action;

/* How the items of a place go with the elements of a row. */
typedef enum fc_access {
    FC_ACCESS_STEPPED,   /* every `step`th item; 1 for a store */
    FC_ACCESS_STRETCHED, /* one item for each column, however wide */
    FC_ACCESS_PER_ROW,   /* one item for each row */
    FC_ACCESS_CONSTANT,
    FC_ACCESS_LISTED /* at the indices in the next place, which are unsigned and `step` bytes each
                      */
} fc_access;

/* It has no padding, so forms are compared as bytes. */
typedef struct fc_instruction {
    uint8_t action;
    uint8_t dtype; /* of the result */
    union {
        uint8_t op, access, reduction;
    };
    union {
        uint8_t computes_in;
        int8_t step;
    };
    uint8_t operands[3]; /* earlier instructions; the second may be FC_NUMBER_OPERAND */
    union {
        uint8_t place, operand_count;
    };
    int64_t number; /* a shift count, divisor or exponent, on which the code itself depends */
} fc_instruction;

/* Stores come last, so a result may lie where an operand does. A fold is the only result. */
typedef struct fc_loop_form {
    uint32_t uncached; /* bit i: place i lies beyond the near caches, and is fetched ahead */
    uint8_t count, place_count;
    uint8_t width;  /* the elements in a column: a short inner axis, or 1 */
    bool streaming; /* the one result is stored past the cache */
    fc_instruction instructions[];
} fc_loop_form;

static inline size_t fc_loop_form_size(int count) {
    return sizeof(fc_loop_form) + (size_t)count * sizeof(fc_instruction);
}

/* ---- lower.c ---- */

/* How much of a loop the call takes up, or 0 if it has no lowering. For a cast, `computes_in` is
 * the operand's dtype. */
int fc_loop_weight(const fc_instruction *call);

/* ---- cache.c ---- */

typedef struct fc_compiled_loop fc_compiled_loop;

/* The size of a vector register, or 0 if this machine has no emitter. It maps no memory. */
int fc_loop_vector_bytes(void);

/* The code stays until it is released. NULL if the system refuses executable memory, if the cache
 * is full of loops in use, or if the code would be too large. */
const fc_compiled_loop *fc_loop_acquire(const fc_loop_form *form);
void fc_loop_release(const fc_compiled_loop *loop);

/* Whether the system lets us run code, which this finds out by compiling some. */
bool fc_loop_probe(void);

/* ---- run.c ---- */

/* Runs `rows` >= 1 rows of `columns` >= 1 columns. Place i starts at `at[i]`, and its rows are
 * `row_strides[i]` bytes apart. */
void fc_loop_run(const fc_compiled_loop *loop, ptrdiff_t rows, ptrdiff_t columns, char *const *at,
                 const ptrdiff_t *row_strides);

/* The size of a register that FC_LOOP_FOLD_ROW leaves, and how many of its lanes count. */
typedef struct fc_partials {
    int bytes, lanes;
} fc_partials;

fc_partials fc_loop_partials(const fc_compiled_loop *loop);

#endif
