/* What the files of the extension share. As usual in Python's C API, a function that fails
 * returns NULL or false with an exception set. */
#ifndef FUSECAST_PYTHON_BINDING_H
#define FUSECAST_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL fusecast_numpy_api
#define PY_UFUNC_UNIQUE_SYMBOL fusecast_ufunc_api
#ifndef DEFINE_NUMPY_API
#define NO_IMPORT_ARRAY
#define NO_IMPORT_UFUNC
#endif
#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>

#include <string.h>

#include "fusecast/explain.h"
#include "fusecast/fusecast.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* ---- Python without a GIL ----
 *
 * There the module has one lock of its own, which its caches and counters rely on as they do on the
 * GIL. Python lets go of it at the same places: while the engine runs, and while a thread waits.
 * It does not stop other threads from changing a user's dict, so nothing is borrowed from one. */
#ifdef Py_GIL_DISABLED
extern PyObject *module_lock;
#define LOCK_UNTIL_RETURN()                                                                        \
    __attribute__((cleanup(PyCriticalSection_End))) PyCriticalSection section;                     \
    PyCriticalSection_Begin(&section, module_lock)
#else
#define LOCK_UNTIL_RETURN() ((void)0)
#endif

/* A new reference, or NULL, with an exception only if the look-up itself failed. */
static inline PyObject *dict_item(PyObject *dict, PyObject *key) {
#ifdef Py_GIL_DISABLED
    PyObject *item = NULL;
    PyDict_GetItemRef(dict, key, &item);
    return item;
#else
    return Py_XNewRef(PyDict_GetItemWithError(dict, key));
#endif
}

/* ---- errors.c ---- */

/* Raises what NumPy would, unless a callback has raised already. Returns NULL. */
PyObject *raise_error(const fc_error *error);
/* False, with the exception raised, for an error node. */
bool check_tree(const fc_expr *tree);

/* ---- options.c ---- */

typedef enum parameter {
    ARG_FORMULA,
    ARG_LOCAL_DICT,
    ARG_GLOBAL_DICT,
    ARG_OUT,
    ARG_ORDER,
    ARG_CASTING,
    ARG_STRICT,
    ARG_ALIGN,
    ARG_MEMORY_CAP,
    ARG_ELEMENT_CAP,
    ARG_WORK_CAP,
    ARG_COUNT
} parameter;

/* The arguments of `evaluate` as given: borrowed, and NULL where left out or None. */
typedef struct arguments {
    PyObject *given[ARG_COUNT];
} arguments;

typedef struct options {
    PyObject *out; /* borrowed, or NULL */
    NPY_ORDER order;
    fc_casting casting;
    unsigned rules;
    size_t memory_cap, element_cap;
    float work_cap;
    size_t store_budget; /* 0 for the default */
    PyObject *progress;  /* borrowed, or NULL; only a run over stores has these two */
} options;

static inline bool has_own_caps(const options *chosen) {
    return chosen->memory_cap != SIZE_MAX || chosen->element_cap != SIZE_MAX ||
           chosen->work_cap != FC_DEFAULT_WORK_CAP || chosen->store_budget;
}

bool init_options(void);
/* Fills in what a vectorcall gives. Its positional arguments are those from `first` to `last`. */
bool read_arguments(PyObject *const *values, Py_ssize_t count, PyObject *keywords, parameter first,
                    parameter last, arguments *into);
/* Options cross to Python and back as a dict of keywords. */
PyObject *options_as_dict(const arguments *from);
bool options_from_dict(PyObject *dict, options *into);
bool options_from_arguments(const arguments *from, options *into);

/* ---- evaluation.c ---- */

/* One call from Python: its graph, which starts on the stack, and its hold on the GIL. */
typedef struct evaluation {
    options options;
    fc_graph *graph;
    PyObject *context;        /* a capsule, so that set_num_threads cannot free it under us */
    ptrdiff_t largest;        /* the elements of the largest operand or result */
    bool fortran_operands;    /* every array so far is in Fortran order, for order="A" */
    bool has_stores;          /* whose threads may need the GIL, however small the work */
    PyThreadState *released;  /* set while the GIL is released */
    unsigned warnings;        /* of the run, set aside while signals are handled */
    struct evaluation *outer; /* the one that a signal handler or a hook interrupted */
    _Alignas(max_align_t) char buffer[8192];
} evaluation;

bool init_evaluations(void);
/* `self->options` has been set. After success, `evaluation_end` must follow. */
bool evaluation_begin(evaluation *self);
void evaluation_end(evaluation *self);
/* Zero or more items that live until the evaluation ends. */
void *evaluation_allocate(evaluation *self, size_t count, size_t item_size);
/* These bracket a run of the engine, during which the GIL may be released. The second raises
 * `failure`, unless that is NULL, and otherwise treats the run's warnings as np.errstate says. */
void evaluation_enter_engine(evaluation *self);
bool evaluation_leave_engine(evaluation *self, const fc_error *failure);
/* Around Python code that the engine calls, and that may evaluate too. The first may give NULL. */
evaluation *evaluation_pause(void);
void evaluation_resume(evaluation *self);

PyObject *set_main_thread(PyObject *module, PyObject *identity);
PyObject *set_num_threads(PyObject *module, PyObject *count);
PyObject *get_num_threads(PyObject *module, PyObject *unused);

/* ---- operands.c ---- */

/* FC_NO_DTYPE for a dtype that the library does not have. */
fc_dtype dtype_from_numpy(const PyArray_Descr *descr);
/* FC_NO_DTYPE for anything but a NumPy scalar of a dtype that we have. */
fc_dtype dtype_of_scalar(PyObject *value);
PyArray_Descr *dtype_to_numpy(fc_dtype dtype);
fc_view view_of_array(PyArrayObject *array);
/* Whether it is exactly an ndarray, a NumPy scalar or a Python number, of a dtype that we have. */
bool is_plain(PyObject *value);
/* Borrows an array's memory, so the caller keeps `value` alive. It may give an error node. */
const fc_expr *leaf_of(evaluation *self, PyObject *value);

/* ---- memory.c ---- */

bool init_memory(void);
/* An ndarray that owns 64-byte aligned memory from the library. NULL strides mean C order. */
PyObject *new_array(fc_dtype dtype, fc_shape shape, const ptrdiff_t *strides);

/* ---- recycling.c ---- */

/* Memory for results, aligned to 16 bytes. */
void *take_block(size_t bytes);
void give_back_block(void *block, size_t bytes);
PyObject *set_recycling_limit(PyObject *module, PyObject *bytes);

/* ---- results.c ---- */

/* Each runs into `options.out` or into new arrays. Trees always give a tuple. */
PyObject *run_trees(evaluation *self, const fc_expr *const *trees, size_t count);
/* Where a destination is not NULL it takes the result, and the tuple has None. */
PyObject *run_trees_into(evaluation *self, const fc_expr *const *trees,
                         const fc_expr *const *destinations, size_t count);
/* `operands` are the objects that the program was bound to, NULL where a name is unbound. */
PyObject *run_program(evaluation *self, const fc_program *program, PyObject *const *operands,
                      size_t operand_count);

/* ---- formulas.c ---- */

typedef struct kept_plan kept_plan;

typedef struct formula {
    PyObject_HEAD fc_formula *parsed;
    PyObject *text;
    PyObject *names; /* a tuple of interned strings */
    kept_plan *plan; /* or NULL; the rest is for deciding when to make one */
    uint64_t last_hash;
    int calls_alike;
} formula;

extern PyTypeObject *formula_type;
bool init_formulas(void);
/* A new reference to the formula that `source` is, or whose text it is. */
formula *formula_of(PyObject *source);

/* ---- syntax.c ---- */

PyObject *read_formula(PyObject *module, PyObject *args);
PyObject *check_names(PyObject *module, PyObject *args);
PyObject *place_in_formula(PyObject *module, PyObject *args);

/* ---- plans.c ---- */

enum { SIGNATURE_WORDS = 128 };

/* All that a formula's plan depends on: the options, the layouts and the numbers. */
typedef struct signature {
    size_t count;
    uint64_t words[SIGNATURE_WORDS];
} signature;

/* The operands are plain or NULL. False, with no exception, for a call that gets no plan. */
bool sign_call(signature *s, const evaluation *call, PyObject *const *operands, size_t count);
bool plan_fits(const kept_plan *kept, const signature *s);
/* Notes a call that no plan fitted. */
bool is_worth_planning(formula *parsed, const signature *s);
/* Plans the call that has just given `result`, if it can. It raises nothing. */
void keep_plan(formula *parsed, const signature *s, evaluation *call, const fc_program *program,
               PyObject *const *operands, const fc_expr *const *leaves, PyObject *result);
PyObject *run_plan(kept_plan *kept, evaluation *call, PyObject *const *operands, size_t count);
void release_plan(kept_plan *kept);

/* ---- scopes.c ---- */

/* Where names are looked up: in `locals`, then in `globals`. Either may be NULL. */
typedef struct scope {
    PyObject *locals, *globals;
    PyFrameObject *frame; /* the caller's, if `locals` came from it */
} scope;

bool init_scopes(void);
bool scope_open(scope *self, PyObject *local_dict, PyObject *global_dict);
void scope_close(scope *self);
/* Whether it holds whatever the caller happens to have, as a module's globals or a table do. */
bool scope_is_ambient(const scope *self, const formula *text);
/* `*value` becomes a new reference, or NULL for a name that is not there. */
bool scope_find(const scope *self, PyObject *name, PyObject **value);
/* A list of its keys. */
PyObject *scope_names(const scope *self);

/* ---- steps.c ---- */

/* Builds the steps that fusecast._lazy.linearize lists, and returns the nodes of those whose
 * positions are in the tuple `roots`, NULL for None. They may be error nodes. */
const fc_expr **build_steps(evaluation *self, PyObject *steps, PyObject *roots);
/* Copies a tuple of at most FC_MAX_RANK integers into `lengths`, which backs `shape`. */
bool shape_from_tuple(PyObject *tuple, ptrdiff_t *lengths, fc_shape *shape);

bool read_dtype(PyObject *value, fc_dtype *dtype);
bool read_index(PyObject *item, fc_index *index);

/* ---- routines.c ---- */

const fc_expr *build_routine(evaluation *self, const char *name, const fc_expr *const *operands,
                             size_t count, PyObject *details);
PyObject *routine_names(PyObject *module, PyObject *unused);

/* ---- trees.c ---- */

typedef PyObject *tree_action(evaluation *self, const fc_expr *const *trees, size_t count);
/* Builds the trees that `args`, a tuple of steps, roots and options, describes, and acts on them.
 */
PyObject *act_on_trees(PyObject *args, tree_action *action);

/* The value of a weak tree, Ellipsis if no dtype holds it, and None for any other tree. */
PyObject *weak_value(const fc_expr *tree);

PyObject *materialize_trees(PyObject *module, PyObject *args);
PyObject *describe_tree(PyObject *module, PyObject *args);
PyObject *explain_tree(PyObject *module, PyObject *args);
PyObject *tree_text(PyObject *module, PyObject *args);
PyObject *broadcast_shapes(PyObject *module, PyObject *args);

/* ---- reductions.c ---- */

PyObject *reduce_piece(PyObject *module, PyObject *args);
PyObject *merge_states(PyObject *module, PyObject *args);

/* ---- styles.c ---- */

PyObject *combine_styles(PyObject *module, PyObject *args);

/* ---- sparse.c ---- */

/* A sparse array or a store crosses to Python in a capsule. This takes over the reference to
 * `array`, whose memory `owner` holds if it is not NULL. */
PyObject *capsule_of(fc_array *array, PyObject *owner);
/* NULL for any other object. */
const fc_array *array_in_capsule(PyObject *value);
PyObject *wrap_sparse(PyObject *module, PyObject *args);
PyObject *materialize_sparse(PyObject *module, PyObject *args);

/* ---- stores.c and split.c ---- */

PyObject *wrap_store(PyObject *module, PyObject *args);
/* Borrowed. NULL for an array that wrap_store did not make. */
PyObject *owner_of_store(const fc_array *array);
/* Takes the GIL if need be. False if the run must stop, with an exception set. */
bool report_progress(PyObject *progress, uint64_t done, uint64_t total);
PyObject *materialize_stores(PyObject *module, PyObject *args);
PyObject *split_tree(PyObject *module, PyObject *args);

/* ---- evaluate.c ---- */

PyObject *evaluate(PyObject *module, PyObject *const *values, Py_ssize_t count, PyObject *keywords);
PyObject *re_evaluate(PyObject *module, PyObject *const *values, Py_ssize_t count,
                      PyObject *keywords);
PyObject *explain(PyObject *module, PyObject *const *values, Py_ssize_t count, PyObject *keywords);
PyObject *validate(PyObject *module, PyObject *const *values, Py_ssize_t count, PyObject *keywords);
PyObject *run_formula(PyObject *module, PyObject *args);
/* Offers the strings in a list as suggestions for a name that is not bound. */
bool suggest_from(evaluation *self, PyObject *names, fc_bind_options *binding);

/* ---- fuse/ ---- */

/* Adds to the module what @fuse needs. */
bool init_fuse(PyObject *module);

/* ---- history.c ---- */

/* Each thread remembers its last formula and options for re_evaluate, but no array. */
bool init_history(void);
bool remember_call(formula *parsed, const arguments *call);
/* Fills in what `call` leaves out. It borrows from the tuple returned. */
PyObject *recall_call(arguments *call);

#endif
