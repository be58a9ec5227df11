/* What the planner makes of some assignments, and all that running them needs.
 *
 *   plan      passes, run one after the other
 *   pass      one sweep over memory, shared among threads
 *   nest      the loops of a pass or of a reduction inside it, cut into blocks
 *   step      one kernel over one block, at the shape of its own result
 */
#ifndef FC_PLAN_PLAN_H
#define FC_PLAN_PLAN_H

#include "compile/loop.h"
#include "core/dtype.h"
#include "expr/node.h"
#include "kernels/strided.h"

#define FC_SLOT_ALIGNMENT (FC_ROOMY ? 64 : 8)

/* The function whose kernel computes a call node. */
static inline fc_op fc_kernel_op(const fc_expr *node) {
    const fc_call_node *call = &node->as.call;
    bool by_number =
        call->op == FC_POWER && fc_is_float(call->computes_in) && !node->operands[1]->shape.rank;
    return by_number ? FC_POWER_BY_NUMBER : call->op;
}

/* A set of a nest's axes. Axis 0 is the innermost. */
typedef uint32_t fc_axes;

static inline fc_axes fc_axis_bit(int axis) { return (fc_axes)1 << axis; }
static inline bool fc_has_axis(fc_axes axes, int axis) { return (axes >> axis) & 1; }
static inline int fc_lowest_axis(fc_axes axes) { return __builtin_ctz(axes); }

/* What an offset counts from. A leaf without data counts from FC_ORIGIN_INPUTS plus its id. */
enum {
    FC_ORIGIN_ZERO,
    FC_ORIGIN_SCRATCH,
    FC_ORIGIN_HELD,
    FC_ORIGIN_NUMBERS,
    FC_ORIGIN_CHUNK, /* the result of the chunk of a scatter that the thread is at */
    FC_ORIGIN_INPUTS = FC_ORIGIN_CHUNK + FC_HAS_GROUP(ROUTINES)
};

/* Where the elements of a value lie. A place in scratch holds the current block alone. */
typedef struct fc_place {
    int origin;
    fc_axes axes; /* those that it varies along; only they have a stride */
    uintptr_t offset;
    ptrdiff_t *strides;
} fc_place;

/* The places of a step are its result and then its operands. */
typedef enum fc_step_kind {
    FC_STEP_KERNEL,
    FC_STEP_ROWS,  /* a kernel that loops over rows itself */
    FC_STEP_CHAIN, /* several operations in registers */
    FC_STEP_LOOP,  /* compiled; it may have several results, or the index of a state to fold into */
    FC_STEP_ROW_FOLD, /* reduces whole rows of its third operand; the others hold the states */
    FC_STEP_USER,
    FC_STEP_STRIDED, /* a look-up or a sweep */
    FC_STEP_MOVE,
    FC_STEP_READ,   /* from an array type without strided memory */
    FC_STEP_WRITE,  /* to one */
    FC_STEP_REDUCE, /* runs an inner nest; its operands are the two halves of the states */
    FC_STEP_FOLD    /* the index of the state; the elements; their positions */
} fc_step_kind;

enum {
    FC_MAX_PLACES = 1 + (FC_CONFIG_ARITY > FC_CHAIN_INPUTS ? FC_CONFIG_ARITY : FC_CHAIN_INPUTS)
};

_Static_assert(!FC_HAVE_COMPILER || (int)FC_MAX_PLACES >= FC_LOOP_PLACES,
               "a step holds a loop's places");

/* Runs `factor` times the block's length on `axis`, where the axis past the last has length 1. */
typedef struct fc_loop {
    int axis;
    ptrdiff_t factor;
    ptrdiff_t *strides; /* one per place */
} fc_loop;

typedef struct fc_nest fc_nest;

/* A look-up that a loop does itself. Its places are the table's and then those of its indices. */
typedef struct fc_loop_lookup {
    struct fc_loop_lookup *next;
    const fc_strided *kernel;
    int table;
    bool gathers; /* at listed indices; otherwise the loop is pointed at each even part in turn */
} fc_loop_lookup;

typedef struct fc_planned_loop {
    struct fc_planned_loop *next; /* in the plan */
    fc_loop_form *form;
    const fc_compiled_loop *code; /* in a plan that is to run */
    fc_loop_lookup *lookups;
    bool folds;
} fc_planned_loop;

typedef struct fc_step {
    struct fc_step *next;
    fc_step_kind kind;
    fc_op op;          /* of a kernel */
    fc_dtype dtype;    /* of the result */
    fc_axes axes;      /* that it loops over */
    fc_axes depends;   /* it is skipped for a block that has moved along none of these */
    float cost;        /* per element */
    uint8_t reduction; /* of a row fold */
    uint8_t widest;    /* the largest item that it reads or writes */
    unsigned scalars;
    int place_count, loop_count;
    const fc_place **places;
    fc_loop *loops; /* columns, rows, then any others */
    union {
        fc_kernel_function *kernel;
        fc_rows_function *rows;
        const fc_chain *chain;
        fc_planned_loop *loop;
        const fc_call_node *user;
        const fc_strided *strided;
        uint8_t swap_size;
        const fc_array *array;
        const fc_nest *inner;
        const fc_reducer *reducer;
    } as;
} fc_step;

enum { FC_REDUCED_AXIS = -1 };

typedef struct fc_axis {
    ptrdiff_t length, block;
    int outer; /* in a reduction: the same axis in the nest around it, or FC_REDUCED_AXIS */
} fc_axis;

/* A block holds whole groups of terms. They lie along `axes`, and are `length` long on the last. */
typedef struct fc_term_groups {
    fc_axes axes;
    ptrdiff_t length;
    fc_grouping for_reducer;
} fc_term_groups;

struct fc_nest {
    int rank;
    fc_axis *axes;
    uint8_t *walk; /* the axes in the order that blocks advance along them, fastest first */
    fc_step *steps;
    ptrdiff_t block_size; /* elements in a whole block; 0 if the nest is empty */
    ptrdiff_t weight;     /* what an element counts towards progress: 1, unless it is costly */

    /* For a reduction. */
    fc_reduction reduction;
    const fc_reducer *reducer;
    fc_place states; /* counts states, not bytes */
    ptrdiff_t state_count;
    const fc_term_groups *groups; /* if the order of the terms matters; else NULL */
    ptrdiff_t *chunk;             /* the lengths of a chunk of a pass, or NULL */
    bool folds_uncached;          /* see fc_fold */
    bool settles; /* a state that has changed from its start is final, as for `any` */
};

/* A result that a pass leaves in memory for later ones. */
typedef enum fc_hold_reason {
    FC_HOLD_OVERLAP,   /* a copy of an operand that overlaps a destination */
    FC_HOLD_REDUCTION, /* a reduction that is re-read across blocks or reads a destination */
    FC_HOLD_IMPURE,    /* an impure value that several nests read */
    FC_HOLD_SHARED,    /* a costly value that many nests read */
    FC_HOLD_TABLE,     /* what is read at other indices than the reader's own */
    FC_HOLD_BUILT,     /* a join or a sweep */
    FC_HOLD_RESULT,    /* one that is built in the destination, and takes no memory */
    FC_HOLD_UPDATE,    /* the same, for a scatter that starts as what is there */
    FC_HOLD_SCRATCH    /* a reduction with a small result, given a pass so that threads share it */
} fc_hold_reason;

typedef struct fc_hold {
    const fc_expr *node;
    fc_hold_reason reason;
    int origin; /* FC_ORIGIN_HELD, unless it is the destination */
    size_t offset, bytes;
    ptrdiff_t *lengths, *strides;
} fc_hold;

typedef struct fc_engine_pass {
    struct fc_engine_pass *next;
    const fc_nest *nest;
    const fc_hold *hold; /* NULL for a pass that writes destinations */
    bool continues_hold; /* that the pass before has begun to fill */
    bool joins_previous; /* each of its chunks is folded just after that of the pass before */
    size_t destination_count;
    ptrdiff_t blocks;
    size_t scratch_bytes; /* for each thread */
    float cost;           /* in float64 additions */
    int most_workers;     /* that the work is worth */

    /* A pass whose nest is a reduction folds each chunk into states of its own, `chunks_at_once` at
     * a time, and merges them in order: threads can't change the result. So does a scatter. The
     * chunks of a scan hold whole lines, and have no states. */
    ptrdiff_t chunks, chunks_at_once;
    size_t states_offset, states_bytes; /* in held memory; the total comes before the chunks */
    size_t extras_offset;               /* within one set of states */
} fc_engine_pass;

/* A weak number that depends on a parameter, which each run stores at FC_ORIGIN_NUMBERS. */
typedef struct fc_late_number {
    struct fc_late_number *next;
    const fc_expr *node;
    fc_dtype dtype;
    size_t offset;
} fc_late_number;

typedef struct fc_engine_plan {
    const fc_context *context;
    const fc_kernel_set *kernels;
    fc_engine_pass *passes;
    const fc_step *sole_call; /* if the whole plan is one call of FC_STEP_ROWS or FC_STEP_LOOP */
    fc_planned_loop *loops;
    size_t held_bytes;    /* all that lies at FC_ORIGIN_HELD */
    size_t capped_bytes;  /* the part that counts against the memory cap */
    size_t scratch_bytes; /* the most that a pass needs for each thread */
    uint64_t work;        /* the elements of all nests, by their weights, for progress */
    size_t nodes;         /* each counted once for every nest that computes it */
    fc_late_number *late_numbers;
    size_t number_bytes;
} fc_engine_plan;

typedef struct fc_plan_request {
    const fc_assignment *assignments; /* checked as exec/engine.h says */
    size_t count;
    bool prepared;          /* parameters, and leaves without data, are supplied by each run */
    bool explaining;        /* allows leaves without data, and ignores the caps */
    void *const *arguments; /* if given, the data of the leaves that have none, by their ids */
    bool uncompiled;
} fc_plan_request;

/* Whether two leaves may share elements, given the request's arguments. */
bool fc_request_overlap(const fc_plan_request *request, const fc_expr *a, const fc_expr *b);

/* A value that is not held is computed by each nest that needs it, so where a memory cap allows no
 * holds, a plan can grow with the square of the tree. This bounds it. */
static inline fc_status fc_check_plan_size(const fc_engine_plan *plan, fc_error *error) {
    if (plan->nodes <= 10 * (size_t)FC_MAX_NODES) return FC_OK;
    return fc_fail(error, FC_ERROR_LIMIT,
                   "reductions or passes compute their operands again in more than %d nodes: "
                   "store a value that they share in an array",
                   10 * FC_MAX_NODES);
}

/* Refuses a plan whose passes together cost more than the context's cap on work. */
fc_status fc_check_work(const fc_engine_plan *plan, fc_error *error);

/* The plan lives in `arena`, and refers to the graph. */
fc_status fc_plan_assignments(fc_engine_plan *plan, const fc_plan_request *request, fc_arena *arena,
                              fc_error *error);

/* The same for a plan that is to run. It holds the code of its loops until fc_plan_release, which
 * may also follow a failure. */
fc_status fc_plan_to_run(fc_engine_plan *plan, const fc_plan_request *request, fc_arena *arena,
                         fc_error *error);
void fc_plan_release(fc_engine_plan *plan);

/* Has `whole` hold the loops of `part`, whose passes it is to run. */
static inline void fc_plan_take_loops(fc_engine_plan *whole, fc_engine_plan *part) {
    while (FC_HAVE_COMPILER && part->loops) {
        fc_planned_loop *loop = part->loops;
        part->loops = loop->next;
        loop->next = whole->loops;
        whole->loops = loop;
    }
}

/* Never FC_COMPILE_DEFAULT. Only for a build with FC_HAVE_COMPILER. */
fc_compiling fc_compiling_in(const fc_context *context);

/* How many threads will share `pass`. */
static inline int fc_pass_workers(const fc_engine_plan *plan, const fc_engine_pass *pass) {
    if (FC_CONFIG_THREADS == 1 || pass->most_workers == 1) return 1;
    int threads = fc_context_threads(plan->context);
    return threads < pass->most_workers ? threads : pass->most_workers;
}

#endif
