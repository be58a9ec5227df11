/* Running the regions of a fused function.
 *
 * fusecast/_fuse/ finds straight runs of statements in a function's bytecode, and puts a call to an
 * *entry* before each statement. An entry runs the region from there, on a small stack machine
 * whose steps mirror Python's instructions. For
 *
 *     t = a[1:] * 2
 *     b[1:] += t + c
 *
 * the slices become addresses and strides, `t` and the sums become pending arrays, and the write
 * runs one plan, which is found by the layouts of all that it reads. `t` is never made unless later
 * code needs it.
 *
 * A step that meets anything unusual *declines*: its statement is undone, and Python runs the
 * original instructions. So a statement has no effect until its end, no step runs the user's code,
 * and no error is ours to raise. Functions here return NULL or false to decline, with the reason in
 * the run or an exception set. */
#ifndef FUSECAST_PYTHON_FUSE_REGION_H
#define FUSECAST_PYTHON_FUSE_REGION_H

#include "values.h"

/* ---- host.c: what Python tells us once ---- */

typedef struct host_objects {
    PyObject *memmap, *function_type, *method_type, *field_type; /* classes */
    PyObject *get_errstate, *get_trace, *get_item, *warnings_names;
    PyObject *is_quiet;   /* () -> whether NumPy's floating-point errors can pass unseen */
    PyObject *run_styled; /* runs a statement that may have an operand with a style */
    PyObject *is_large;   /* whether an object is a library's array that `run_styled` could fuse */
    PyObject *follow;     /* gives the rewritten code of a helper, or None */
    PyObject *watch;      /* wraps a known function, to apply styles and the strict rule */
    bool has_styles;      /* the program has a style of its own, so no entry may rest */
} host_objects;

extern host_objects host;

/* Takes over the reference to `object`, which may be NULL. */
static inline void replace_object(PyObject **place, PyObject *object) {
    PyObject *old = *place;
    *place = object;
    Py_XDECREF(old);
}

/* Why a statement was left to Python. fusecast/_fuse/report.py has the words, in this order. */
typedef enum reason {
    REASON_NONE,
    REASON_OPERAND,
    REASON_LOOKUP,
    REASON_CALL,
    REASON_ARGUMENTS,
    REASON_ERROR,
    REASON_EMPTY,
    REASON_VALUES,
    REASON_WRITES,
    REASON_ERRSTATE,
    REASON_TRACER,
    REASON_COST
} reason;

/* REASON_NONE, unless something must see each of NumPy's operations. */
reason check_surroundings(void);

/* ---- region.c ---- */

/* fusecast/_fuse/steps.py has these in the same order. */
typedef enum step_kind {
    STEP_LOAD,
    STEP_STORE,
    STEP_CONSTANT,
    STEP_GLOBAL,
    STEP_ATTRIBUTE,
    STEP_ITEM,
    STEP_STORE_ITEM,
    STEP_UNARY,
    STEP_BINARY,
    STEP_IN_PLACE,
    STEP_TUPLE,
    STEP_SLICE,
    STEP_UNPACK,
    STEP_CALL,
    STEP_COPY,
    STEP_SWAP,
    STEP_POP,
    STEP_ENTER, /* checks that the callee under the arguments is the helper whose steps follow */
    STEP_BIND   /* stores to a variable of that helper, which Python never sees */
} step_kind;

typedef struct step {
    step_kind kind;
    int number;       /* a variable, a count, a depth, an fc_op or an array_attribute */
    PyObject *object; /* a name, the keywords of a call, or the operator as a function */
    value *constant;
    const known_function *known; /* the method of this name, or the function last called here */
} step;

typedef struct statement {
    const step *first, *end;
    const uint8_t *live; /* a bit for each variable that is read after it */
    int store_count;
    bool is_odd; /* it declined when last tried, so runs from earlier entries stop before it */
    /* For the report: */
    size_t times_fused, times_declined;
    reason why;
    PyObject *culprit; /* the name of a class, or NULL */
} statement;

typedef struct region {
    PyObject_HEAD PyObject *arguments; /* as given, which keeps what the steps borrow alive */
    step *steps;
    statement *statements;
    int statement_count, variable_count;
    unsigned rules;
    pool constants;
} region;

enum { MOST_VARIABLES = 256, DEEPEST_STACK = 64, MOST_STORES = 256, MOST_SPARES = 8 };

bool init_regions(PyObject *module);
/* The last thing that a destructor of one of our classes does. */
void free_instance(PyObject *self);

/* ---- run.c ---- */

/* A write to memory or to a container, which waits for the end of its statement. */
typedef struct effect {
    enum { EFFECT_NONE, EFFECT_ASSIGN, EFFECT_BECOME, EFFECT_SET_ITEM } kind;
    value *target, *source;
    value *index; /* of EFFECT_SET_ITEM */
} effect;

typedef struct store {
    int variable;
    value *replaced;
} store;

typedef struct run {
    region *region;
    const statement *statement;
    pool values;
    value *variables[MOST_VARIABLES];
    value *stack[DEEPEST_STACK];
    store stores[MOST_STORES];
    value *spares[MOST_SPARES]; /* inputs that die with the run, and can hold its results */
    int depth, store_count, spare_count;
    effect effect;
    reason why;
    const value *culprit;
    bool is_checked;     /* the surroundings allow fusing */
    bool has_written;    /* it is too late to leave everything to Python */
    bool is_interrupted; /* the exception is a signal handler's */
    bool has_fused;      /* in this statement */
    bool has_pending;
    size_t new_bytes; /* allocated since dead arrays were last released */
    ptrdiff_t gain;   /* roughly, the nanoseconds saved over Python and NumPy */
} run;

/* What things cost NumPy and us, for `gain`. */
enum {
    GAIN_OPERATION = 350,
    GAIN_VIEW = 100,
    GAIN_ELEMENT = 85,
    GAIN_SCALAR = 30,
    COST_ENTRY = 120,
    COST_VALUE = 7,
    COST_STEP = 3,
    COST_DELEGATING = 40,
    COST_KEPT_PLAN = 200,
    COST_PLANNING = 500,
    COST_PLANNING_A_NODE = 150
};

/* Counts the runs that did work on arrays. */
extern uint64_t array_runs;

/* Runs statements from `first` up to `stop`. `inputs` has `stacked` values for the stack, and then
 * one for each of `variables`. Gives None if it did nothing, and else a *link* for the first
 * statement: a tuple of what it stores, followed by the next link or None. The last statement of
 * the region has what it leaves on the stack there instead. */
typedef struct entrance {
    int first, stop, stacked;
    unsigned expendable; /* a bit for each input whose count of references can be trusted */
    const uint8_t *variables;
} entrance;
/* Why the first statement, which the machine declined, should go to `host.run_styled`. */
typedef struct handover {
    bool needs_style, may_defer;
} handover;
PyObject *run_region(region *self, const entrance *from, PyObject *inputs, ptrdiff_t *gain,
                     handover *over);

static inline value *decline(run *r, reason why, const value *culprit) {
    r->why = why;
    r->culprit = culprit;
    return NULL;
}

static inline bool is_live(const statement *after, int variable) {
    return after->live[variable / 8] >> (variable % 8) & 1;
}

bool may_use_numpy(run *r);
/* Calls `function` on the objects of plain values, the last of which go with `keywords`. */
value *delegate(run *r, PyObject *function, value *const *passed, int count, PyObject *keywords);

/* ---- lookups.c ---- */

/* The `number` of an attribute's step. */
int array_attribute_named(PyObject *name, bool is_called);
value *load_global(run *r, PyObject *name);
value *load_attribute(run *r, value *x, const step *s);
/* An item of a tuple, list or dict. */
value *load_from_container(run *r, value *container, value *key);
bool is_plain_key(run *r, value *key);

/* ---- indexing.c ---- */

value *new_view_of(run *r, value *x);
value *transposed(run *r, value *x);
value *load_item(run *r, value *x, value *index);
/* `*view` is the view or window that a basic index picks, and NULL for any other index. */
bool take_view(run *r, value *x, value *index, value **view, bool *is_element);
bool is_mask_for(const value *index, const value *x);
value *select_by_mask(run *r, value *x, value *mask);
/* Counts a pending mask only if `is_worth_a_pass`. */
bool is_sparse_mask(run *r, value *mask, bool is_worth_a_pass);
bool is_plain_index(run *r, value *index);

/* ---- numbers.c ---- */

/* An operator on numbers alone. */
value *operate_on_numbers(run *r, const step *s, value *const *operands, int count);
value *new_integer(run *r, int64_t integer);
bool fits_dtype(const value *number, fc_dtype dtype);
bool read_real(const value *number, double *real);

/* ---- pending.c ---- */

/* Roughly, in additions for each element. */
enum { COST_OF_DIVIDING = 4, COST_OF_A_FUNCTION = 12, COST_OF_REDUCING = 200 };
int cost_of(fc_op op);

/* Walks over pending arrays recurse, and a thread's stack can be small. */
enum { TALLEST_TREE = 96 };

/* It has no dtype or shape yet. */
value *new_pending(run *r, recipe how, value *const *operands, int count);
/* A result without axes is a NumPy scalar, and is computed at once. */
value *as_number(run *r, value *x);
value *elementwise(run *r, fc_op op, value *const *operands, int count);
value *operate(run *r, const step *s, value *const *operands, int count);
/* `x` as a new array of `dtype`, with the shape and layout of `model`. */
value *cast_like(run *r, value *x, fc_dtype dtype, const value *model);
value *reduce(run *r, value *x, recipe how);
bool have_same_elements(const value *a, const value *b);

/* ---- routines.c ---- */

const fc_expr *tree_of_routine(fc_graph *graph, const value *routine,
                               const fc_expr *const *operands);
/* Writes the words that tell its plan from others, and returns how many. */
size_t sign_routine(const value *routine, uint64_t *words);

/* ---- calls.c and known.c ---- */

bool is_known_function(PyObject *callable);
const known_function *method_named(PyObject *name);
/* Its `outer`, or else its `accumulate`. */
const known_function *ufunc_method(PyObject *ufunc, bool is_outer);
/* `x[index]` for arrays of integers. NULL, with no reason, where NumPy had better do it. */
value *look_up_items(run *r, value *x, value *index);
value *call(run *r, step *s, value *callee, value *const *passed);
PyObject *add_known_function(PyObject *module, PyObject *args);

/* ---- writes.c ---- */

value *operate_in_place(run *r, const step *s, value *target, value *operand);
/* A ufunc's `out=`. */
value *write_result(run *r, value *out, value *result);
/* Whether NumPy would convert `source` with no error or warning, and as the engine's cast does. */
bool converts_plainly(const value *source, fc_dtype dtype);
bool store_item(run *r, value *target, value *index, value *source);
bool commit_effect(run *r);

/* ---- compute.c ---- */

/* Computes whatever is pending or selected in these, so that they can have objects. */
bool settle(run *r, value *const *values, int count);
bool settle_selection(run *r, value *x);
/* Assigns `x` to memory that nothing reads. */
bool compute_into(run *r, value *place, value *x);
/* Computes the arrays still needed that read `target`, and then assigns `source` if there is one.
 */
bool overwrite(run *r, value *target, value *source);
/* Settles what a run hands back, in the memory of its spares where they fit. */
bool settle_results(run *r, value *const *values, int count);

/* What is left of `budget` after computing `x`, in additions for each element. */
int spend(const value *x, int budget);

/* ---- windows.c ---- */

/* `view` has the layout of `x[index]`. */
void make_window(value *view, value *x, value *index);
/* `x` has just got memory, so its windows become views. */
void place_windows(run *r, value *x);
const fc_expr *build_window(const value *window, const fc_expr *x);
/* Calls `hold` on each array marked with `visit`, and a `place` of 0, that its windows would
 * compute too often. */
bool hold_under_windows(run *r, uint64_t visit, bool (*hold)(run *, value *, void *), void *data);

/* ---- lifetimes.c ---- */

enum { BYTES_WORTH_RELEASING = 1 << 18 };

/* Returns whether the run should end here, so that Python can free an array that it has replaced.
 */
bool release_dead_arrays(run *r);
bool is_only_ours(const value *input);
void find_spares(run *r, value *const *stacked, int count);

/* ---- plan_cache.c ---- */

/* One simultaneous assignment of each source to its MEMORY destination. */
bool run_assignments(run *r, value *const *destinations, value *const *sources, int count);
/* FC_NO_DTYPE if the engine has no such call. */
fc_dtype result_dtype(const recipe *how, value *const *operands, int count);

/* ---- callees.c ---- */

bool init_callees(PyObject *module);
/* Whether it is a function of the running code's module, with `code`. */
bool is_helper(PyObject *callee, PyObject *code);

#endif
