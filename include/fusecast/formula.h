/* Formulas: text in which every operator and call broadcasts and fuses, in Python's grammar.
 *
 * fc_evaluate does everything in one call. To run a formula often, or to get at its trees, parse it
 * once, bind its names to leaves, and run the program that comes of that. An error that belongs to
 * a place in the text has its line and column, and its message ends with that line and a caret. */
#ifndef FUSECAST_FORMULA_H
#define FUSECAST_FORMULA_H

#include "fusecast/evaluate.h"

FC_BEGIN_DECLS

/* ---- In one call ---- */

typedef struct fc_binding {
    const char *name;
    fc_view view;
    bool weak; /* the view is one element, taken as a weak number */
} fc_binding;

/* A buffer in C order, which the formula may write to, and one that it may not. */
#define FC_BUFFER(name, dtype, data, shape)                                                        \
    ((fc_binding){name, {data, dtype, 0, shape, NULL}, false})
#define FC_CONST_BUFFER(name, dtype, data, shape)                                                  \
    ((fc_binding){name, {(void *)(data), dtype, FC_READ_ONLY, shape, NULL}, false})

/* Any fc_array, of your own type too. The flag says that the view's `data` is that array. */
enum { FC_DATA_IS_ARRAY = 1 << 15 };
#define FC_OPERAND(name, array)                                                                    \
    ((fc_binding){name, {(void *)(array), FC_BOOL, FC_DATA_IS_ARRAY, FC_SCALAR_SHAPE, NULL}, false})

#ifndef __cplusplus
/* A weak float, and a weak integer, which may be an index or a slice bound. */
#define FC_NUMBER(name, value)                                                                     \
    ((fc_binding){name, {&(double){value}, FC_FLOAT64, 0, FC_SCALAR_SHAPE, NULL}, true})
#define FC_INTEGER(name, value)                                                                    \
    ((fc_binding){name, {&(int64_t){value}, FC_INT64, 0, FC_SCALAR_SHAPE, NULL}, true})

/* Expands to both `bindings` and `count`. */
#define FC_BINDINGS(...)                                                                           \
    (const fc_binding[]){__VA_ARGS__}, sizeof((fc_binding[]){__VA_ARGS__}) / sizeof(fc_binding)
#endif

/* Parses, binds and runs `text`. `result` receives a new array with the formula's value. It may be
 * NULL if the last statement assigns to one of the buffers, as "z = u*v + w" does. */
FC_API fc_status fc_evaluate(const fc_context *context, const char *text,
                             const fc_binding *bindings, size_t count, fc_array **result,
                             fc_error *error);

/* ---- Prepared once, for many runs ---- */

/* A plan for a formula whose last statement assigns to a buffer. The buffers need no data yet,
 * unless a length depends on it. fc_plan_run takes an argument for each binding: new data of the
 * same layout, a pointer to a number, or an fc_array. Threads that share the plan take turns. */
FC_API fc_plan *fc_prepare_formula(const fc_context *context, const char *text,
                                   const fc_binding *bindings, size_t count, fc_error *error);

/* A builder is to calls what the text is to a formula. It builds in `graph`, over a leaf for each
 * binding, and says with fc_add_statement what to assign. It is called again whenever a run needs
 * another plan, so it must do the same each time, and write nothing itself. It may take a slice
 * bound or the like from a leaf with fc_expr_read. Arrays may have no data yet. */
typedef void fc_builder(fc_graph *graph, const fc_expr *const *operands, void *data);

/* An assignment, as in fc_assign, that each run makes after those added before it. A fault in it is
 * reported by the preparation or the run. Outside a builder it is FC_ERROR_VALUE. */
FC_API fc_status fc_add_statement(fc_graph *graph, const fc_expr *destination,
                                  const fc_expr *source);

/* The same kind of plan as that of fc_prepare_formula. `data` must last as long as it does. */
FC_API fc_plan *fc_prepare_calls(const fc_context *context, fc_builder *build, void *data,
                                 const fc_binding *bindings, size_t count, fc_error *error);

/* Runs either plan on other lengths, strides or dtypes. The names and their order must be the same.
 * The plan keeps its working memory, so a run allocates only if it needs more than earlier ones. */
FC_API fc_status fc_plan_run_with(const fc_plan *plan, const fc_binding *bindings, size_t count,
                                  fc_error *error);

/* ---- Parsing ---- */

/* Immutable: any number of threads may bind one at once. */
typedef struct fc_formula fc_formula;

/* `text` is `length` bytes of UTF-8, and is copied. It may call the functions that `context` has
 * now. Past 1 MiB, 2,000 levels of nesting, 100,000 nodes or 1,000 results it is FC_ERROR_LIMIT. */
FC_API fc_formula *fc_formula_parse(const fc_context *context, const char *text, size_t length,
                                    fc_error *error);
FC_API void fc_formula_free(fc_formula *formula);

/* The names that a caller can bind, in order of appearance. Functions are not among them. */
FC_API size_t fc_formula_name_count(const fc_formula *formula);
FC_API const char *fc_formula_name(const fc_formula *formula, size_t index);

/* How the formula uses a name, combined with `|`. `pi` is READ but not REQUIRED. A name that is
 * only ASSIGNED is written in place if it is bound to an array, and is a temporary otherwise. */
enum {
    FC_NAME_READ = 1,     /* what it is bound to is read, sliced or updated */
    FC_NAME_REQUIRED = 2, /* it must be bound */
    FC_NAME_ASSIGNED = 4  /* it, or a view of it, stands on the left of `=`, `+=` or the like */
};
FC_API unsigned fc_formula_name_use(const fc_formula *formula, size_t index);

/* ---- Binding ---- */

typedef struct fc_bind_options {
    size_t size;        /* sizeof(fc_bind_options) */
    fc_casting casting; /* of the assignments in the text */
    /* The operands were found in the caller's scope or table and not handed over one by one, so a
     * bare `t = ...` with an array for `t` is an error. It always is if a later statement reads
     * `t`. */
    bool from_scope;
    /* Other names that the caller has, from which to suggest one for a name that is not bound. */
    const char *const *known_names;
    size_t known_name_count;
} fc_bind_options;

/* Simultaneous assignments, for fc_assign_all or fc_prepare. */
typedef struct fc_pass {
    const fc_assignment *assignments;
    size_t count;
} fc_pass;

/* A formula over its operands. It lives as long as their graph, and does not need the formula. To
 * run it is to run its passes in order and then compute its values, so with no passes, as for any
 * plain expression, the values are ordinary lazy trees. Only the library makes one. */
typedef struct fc_program {
    const fc_pass *passes;
    size_t pass_count;
    const fc_expr *const *values; /* of the last statement */
    size_t value_count;           /* 1, unless it is a tuple */
    bool is_tuple;
    /* The last statement assigns in place. Its value is its destination, which for a whole array is
     * the very operand that was passed. */
    bool in_place;
} fc_program;

/* Builds the trees and checks the assignments; it reads and writes no element. `operands[i]` is any
 * tree of `graph` for name i, or NULL to leave it unbound. `options` may be NULL. It allocates
 * from the graph alone, but for the temporaries that must be held. */
FC_API const fc_program *fc_formula_bind(const fc_formula *formula, fc_graph *graph,
                                         const fc_expr *const *operands,
                                         const fc_bind_options *options, fc_error *error);

/* ---- Running. Both build in the graph, and both check every pass before they write. ---- */

/* Runs the passes and assigns value i to `destinations[i]`, within the last pass where it can.
 * With NULL for `destinations` it runs the passes alone. */
FC_API fc_status fc_program_assign(const fc_program *program, const fc_expr *const *destinations,
                                   fc_casting casting, fc_error *error);

/* Runs the passes and gives a new array for each value. On failure there is none to release. */
FC_API fc_status fc_program_materialize(const fc_program *program, fc_array **results,
                                        fc_error *error);

/* Plans what fc_program_assign would do, as one plan for fc_plan_run. `inputs` are as for
 * fc_prepare. A run checks its arguments and parameters for every pass before it writes. */
FC_API fc_plan *fc_program_prepare(const fc_program *program, const fc_expr *const *destinations,
                                   fc_casting casting, const fc_expr *const *inputs,
                                   size_t input_count, fc_error *error);

FC_END_DECLS

#endif
