/* The engine's routines, such as `roll` and `nanmean`, as pending arrays. One or two arguments are
 * operands. The others are *options*: numbers or tuples of them, which are built into the plan. */
#include "known.h"

#include "fusecast/routines.h"

enum { MOST_NUMBERS = 6 }; /* in all the options, so that their words fit those of one node */

/* The operand that is not counted keeps the function, and the arguments by role. */
static const value *record_of(const value *routine) { return routine->operands[2]; }

static bool is_real_number(const value *x) {
    return x->kind == VALUE_NUMBER && (x->is_weak || x->dtype == FC_INT64) &&
           !is_complex_dtype(x->dtype);
}

static bool has_c_layout(const value *x) {
    value layout = {.dtype = x->dtype};
    copy_shape(&layout, x);
    lay_out_like(&layout, x);
    return is_in_c_order(&layout);
}

bool suits_routine(run *r, const known_function *function, value *const *given) {
    bool takes_floats_only = function->form == FORM_ROUTINE_OF_FLOATS;
    for (role i = X; i <= Y && given[i]; i++) {
        const value *x = given[i];
        if (takes_floats_only && x->dtype != FC_FLOAT32 && x->dtype != FC_FLOAT64) return false;
        if (x->kind == VALUE_NUMBER) continue;
        if (!is_array_value(x) || x->is_mapped || !x->elements || !has_c_layout(x)) return false;
    }
    int numbers = 0;
    for (role i = Z; i < ROLE_COUNT; i++) {
        value *option = given[i];
        if (!option) continue;
        if (!open_value(&r->values, option)) return false;
        /* For `norm`, a tuple of axes means a norm of matrices. */
        bool is_tuple = option->kind == VALUE_TUPLE && option->count && !takes_floats_only;
        for (int j = 0; j < (is_tuple ? option->count : 1); j++, numbers++) {
            const value *number = is_tuple ? option->items[j] : option;
            bool must_be_whole = i == Z || i == AXIS;
            if (!is_real_number(number) || (must_be_whole && number->dtype != FC_INT64))
                return false;
        }
    }
    return numbers <= MOST_NUMBERS;
}

static fc_argument as_number_argument(fc_graph *graph, const value *x) {
    return FC_VALUE(fc_weak(graph, x->dtype, &x->element));
}

static fc_argument as_argument(fc_graph *graph, const value *option, fc_argument **items) {
    if (option->kind == VALUE_NUMBER) return as_number_argument(graph, option);
    fc_argument tuple = {.items = *items, .count = option->count};
    for (int i = 0; i < option->count; i++)
        *(*items)++ = as_number_argument(graph, option->items[i]);
    return tuple;
}

const fc_expr *tree_of_routine(fc_graph *graph, const value *routine,
                               const fc_expr *const *operands) {
    const value *record = record_of(routine);
    fc_argument passed[ROLE_COUNT], items[MOST_NUMBERS], *next_item = items;
    size_t count = 0;
    for (; count < routine->count; count++) passed[count] = FC_VALUE(operands[count]);
    PyObject *keyword = NULL, *number = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(record->method->keywords, &at, &keyword, &number);) {
        long place = PyLong_AsLong(number);
        if (place < Z || !record->items[place]) continue;
        passed[count] = as_argument(graph, record->items[place], &next_item);
        passed[count++].keyword = PyUnicode_AsUTF8AndSize(keyword, NULL);
    }
    return fc_routine(graph, record->method->name, passed, count);
}

size_t sign_routine(const value *routine, uint64_t *words) {
    const value *record = record_of(routine);
    size_t count = 0;
    words[count++] = (uintptr_t)record->method;
    for (role i = Z; i < ROLE_COUNT; i++) {
        const value *option = record->items[i];
        bool is_tuple = option && option->kind == VALUE_TUPLE;
        for (int j = 0; option && j < (is_tuple ? option->count : 1); j++) {
            const value *number = is_tuple ? option->items[j] : option;
            words[count++] = (uint64_t)i << 8 | (unsigned)is_tuple << 4 | number->dtype;
            words[count++] = number->dtype == FC_BOOL ? number->truth : (uint64_t)number->integer;
        }
    }
    words[count++] = UINT64_MAX;
    return count;
}

/* Asks the engine for the dtype and the shape. */
static bool describe(value *routine) {
    _Alignas(max_align_t) char buffer[4096];
    fc_graph *graph = fc_graph_new_with(&(fc_graph_options){
        .size = sizeof(fc_graph_options), .buffer = buffer, .buffer_size = sizeof buffer});
    const fc_expr *leaves[2] = {NULL};
    for (int i = 0; i < routine->count; i++) {
        const value *x = routine->operands[i];
        leaves[i] = x->is_weak ? fc_weak(graph, x->dtype, &x->element)
                               : fc_wrap(graph, x->dtype, NULL, shape_of(x));
    }
    const fc_expr *tree = tree_of_routine(graph, routine, leaves);
    fc_shape shape = fc_expr_shape(tree);
    routine->dtype = fc_expr_dtype(tree);
    bool fits = routine->dtype && shape.rank <= MOST_AXES;
    for (; fits && routine->rank < shape.rank; routine->rank++) {
        routine->lengths[routine->rank] = shape.lengths[routine->rank];
        routine->elements *= shape.lengths[routine->rank];
    }
    fc_graph_free(graph);
    return fits;
}

value *call_routine(run *r, const known_function *function, value *const *given) {
    value *record = new_value(&r->values, VALUE_METHOD);
    value *routine =
        record ? new_pending(r, (recipe){.op = OP_ROUTINE}, given, given[Y] ? 2 : 1) : NULL;
    if (!routine) return NULL;
    record->method = function;
    memcpy((void *)record->items, (const void *)given, ROLE_COUNT * sizeof(value *));
    routine->operands[2] = record;
    if (!describe(routine)) return decline(r, REASON_ERROR, NULL);
    if (!routine->elements) return decline(r, REASON_EMPTY, NULL);
    lay_out_in_c_order(routine);
    r->gain += 6 * GAIN_OPERATION; /* NumPy's are written in Python */
    return routine->rank ? routine : as_number(r, routine);
}
