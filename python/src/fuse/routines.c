/* The engine's routines, such as `roll` and `cumsum`, as pending arrays. Up to three arrays among
 * the arguments are operands. The rest are *options*, which are built into the plan: numbers, a few
 * words, and tuples. */
#include "known.h"

#include "fusecast/routines.h"

enum {
    MOST_OPERANDS = 3,
    MOST_OPTIONS = 16,     /* so that their words fit those of a routine and its record */
    FEWEST_ELEMENTS = 4096 /* for which computing at once gains anything */
};

static const char *const known_words[] = {"constant", "edge",  "reflect", "symmetric", "wrap",
                                          "clip",     "raise", "left",    "right",     "linear"};

/* Stands in a record for the next operand. */
static value next_operand;

/* The operand that is not counted keeps the function, and the arguments by role. */
static const value *record_of(const value *routine) { return routine->operands[MOST_OPERANDS]; }

/* ---- Recording a call ---- */

typedef struct recording {
    value *operands[MOST_OPERANDS];
    int operand_count, option_count;
    bool takes_floats_only;
} recording;

static int word_number(const value *x) {
    for (int i = 0; i < (int)COUNT_OF(known_words) && PyUnicode_CheckExact(x->object); i++)
        if (PyUnicode_CompareWithASCIIString(x->object, known_words[i]) == 0) return i;
    return -1;
}

static bool has_c_layout(const value *x) {
    value layout = {.dtype = x->dtype};
    copy_shape(&layout, x);
    lay_out_like(&layout, x);
    return is_in_c_order(&layout);
}

static bool suits_as_operand(const recording *call, const value *x, role place) {
    /* NumPy rounds float16 at every step. */
    if (x->dtype == FC_FLOAT16) return false;
    if (call->takes_floats_only && place <= Y && x->dtype != FC_FLOAT32 && x->dtype != FC_FLOAT64)
        return false;
    return x->kind == VALUE_NUMBER || (!x->is_mapped && x->elements && has_c_layout(x));
}

/* NULL for an argument that the engine might read otherwise than NumPy does. */
static value *recorded(run *r, recording *call, value *x, role place, int depth) {
    x = current(x);
    if (++call->option_count > MOST_OPTIONS || !open_value(&r->values, x)) return NULL;
    bool may_be_operand = place <= Y || place == WEIGHTS || place == MASK;
    if (is_array_value(x) || (x->kind == VALUE_NUMBER && may_be_operand && !depth)) {
        if (!may_be_operand || call->operand_count == MOST_OPERANDS ||
            !suits_as_operand(call, x, place))
            return NULL;
        call->operands[call->operand_count++] = x;
        return &next_operand;
    }
    if (x->kind == VALUE_NUMBER) {
        bool is_real = (x->is_weak || x->dtype == FC_INT64) && !is_complex_dtype(x->dtype);
        bool must_be_whole = place == Z || place == AXIS;
        return is_real && !may_be_operand && (!must_be_whole || x->dtype == FC_INT64) ? x : NULL;
    }
    if (x->kind == VALUE_OBJECT) return word_number(x) >= 0 ? x : NULL;
    /* For `norm`, a tuple of axes means a norm of matrices. */
    if (x->kind != VALUE_TUPLE || !x->count || depth == 2 || call->takes_floats_only) return NULL;
    value *copy = new_value(&r->values, VALUE_TUPLE);
    for (int i = 0; copy && i < x->count; i++) {
        copy->items[i] = recorded(r, call, x->items[i], place, depth + 1);
        if (!copy->items[i]) return NULL;
        copy->count++;
    }
    return copy;
}

/* ---- From a record to a tree, and to the words of a plan ---- */

typedef struct reading {
    fc_graph *graph;
    const fc_expr *const *operands;
    fc_argument *spare_items;
} reading;

static fc_argument as_argument(reading *from, const value *option) {
    if (option == &next_operand) return FC_VALUE(*from->operands++);
    if (option->kind == VALUE_NUMBER)
        return FC_VALUE(fc_weak(from->graph, option->dtype, &option->element));
    if (option->kind == VALUE_OBJECT)
        return (fc_argument){.text = known_words[word_number(option)]};
    fc_argument *items = from->spare_items;
    from->spare_items += option->count;
    for (int i = 0; i < option->count; i++) items[i] = as_argument(from, option->items[i]);
    return (fc_argument){.items = items, .count = option->count};
}

static const char *keyword_of(const known_function *function, role place) {
    PyObject *keyword = NULL, *number = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(function->keywords, &at, &keyword, &number);)
        if (PyLong_AsLong(number) == (long)place) return PyUnicode_AsUTF8AndSize(keyword, NULL);
    return NULL;
}

const fc_expr *tree_of_routine(fc_graph *graph, const value *routine,
                               const fc_expr *const *operands) {
    const value *record = record_of(routine);
    fc_argument passed[ROLE_COUNT], items[MOST_OPTIONS];
    reading from = {graph, operands, items};
    size_t count = 0;
    for (role i = X; i < ROLE_COUNT; i++) {
        if (!record->items[i]) continue;
        passed[count] = as_argument(&from, record->items[i]);
        passed[count++].keyword = i > Y ? keyword_of(record->method, i) : NULL;
    }
    return fc_routine(graph, record->method->name, passed, count);
}

static uint64_t *sign_option(const value *option, role place, uint64_t *words) {
    bool is_number = option->kind == VALUE_NUMBER, is_word = !is_number && option->object;
    *words++ = (uint64_t)place << 32 | (uint64_t)(is_word ? 1 + word_number(option) : 0) << 16 |
               (unsigned)option->count << 8 | (unsigned)option->kind << 4 | option->dtype;
    if (is_number) *words++ = option->dtype == FC_BOOL ? option->truth : (uint64_t)option->integer;
    for (int i = 0; i < option->count; i++) words = sign_option(option->items[i], place, words);
    return words;
}

size_t sign_routine(const value *routine, uint64_t *words) {
    const value *record = record_of(routine);
    uint64_t *end = words;
    *end++ = (uintptr_t)record->method;
    for (role i = X; i < ROLE_COUNT; i++)
        if (record->items[i]) end = sign_option(record->items[i], i, end);
    *end++ = UINT64_MAX;
    return (size_t)(end - words);
}

/* ---- Calls ---- */

/* Asks the engine for the dtype and the shape. */
static bool describe(value *routine) {
    _Alignas(max_align_t) char buffer[4096];
    fc_graph *graph = fc_graph_new_with(&(fc_graph_options){
        .size = sizeof(fc_graph_options), .buffer = buffer, .buffer_size = sizeof buffer});
    const fc_expr *leaves[MOST_OPERANDS] = {NULL};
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
    return fits && routine->elements;
}

/* Such as the pixels of an image in a table of 256. */
static bool are_always_in_range(const value *table, const value *indices, const value *axis) {
    ptrdiff_t range = indices->dtype == FC_UINT8 ? 1 << 8 : 1 << 16;
    return (indices->dtype == FC_UINT8 || indices->dtype == FC_UINT16) && !axis &&
           table->lengths[0] >= range;
}

/* The engine reads a bool index as a mask, whose length it cannot know here. */
static bool has_integer_indices(const recording *call) {
    for (int i = 1; i < call->operand_count; i++) {
        const value *x = call->operands[i];
        if (!x->rank || !is_integer_dtype(x->dtype) || x->dtype == FC_UINT64) return false;
    }
    return call->operand_count > 1;
}

static ptrdiff_t most_elements(const recording *call, int first) {
    ptrdiff_t most = 0;
    for (int i = first; i < call->operand_count; i++)
        if (call->operands[i]->elements > most) most = call->operands[i]->elements;
    return most;
}

/* The length of a bincount has to be known now, so it becomes its `minlength`. */
static value *counted_length(run *r, value *x, const value *least) {
    ptrdiff_t length = 0;
    if (x->rank != 1 || !is_integer_dtype(x->dtype) || x->dtype == FC_UINT64 ||
        (least && (!read_integer(least, &length) || length < 0)))
        return NULL;
    value *wide = x->dtype == FC_INT64 ? x : cast_like(r, x, FC_INT64, x);
    const value *greatest = wide ? reduce(r, wide, (recipe){FC_NO_OP, FC_MAX, .axes = 1}) : NULL;
    if (!greatest || greatest->integer >= INT32_MAX) return NULL;
    return new_integer(r, greatest->integer < length ? length : greatest->integer + 1);
}

value *call_routine(run *r, const known_function *function, value *const *given) {
    form kind = function->form;
    recording call = {.takes_floats_only = kind == FORM_ROUTINE_OF_FLOATS};
    value *record = given[OUT] || given[DTYPE] ? NULL : new_value(&r->values, VALUE_METHOD);
    if (!record) return NULL;
    record->method = function;
    for (role i = X; i < ROLE_COUNT; i++) {
        record->items[i] = given[i] ? recorded(r, &call, given[i], i, 0) : NULL;
        if (given[i] && !record->items[i]) return NULL;
    }
    if ((kind == FORM_JOIN) != (given[X]->kind == VALUE_TUPLE)) return NULL;
    if (kind == FORM_FALLIBLE_ROUTINE && fc_dtype_kind(given[X]->dtype) != 'f') return NULL;
    /* NumPy lays out several of these otherwise. */
    if (strncmp(function->name, "nan", 3) == 0 && given[Y] && given[Y]->rank && given[AXIS])
        return NULL;
    if (kind == FORM_LOOK_UP && !has_integer_indices(&call)) return NULL;
    /* What can fail on its values must fail in its own statement. */
    bool may_fail = kind == FORM_FALLIBLE_ROUTINE || kind == FORM_BINCOUNT ||
                    (kind == FORM_LOOK_UP && !are_always_in_range(given[X], given[Y], given[AXIS]));
    if ((may_fail || kind == FORM_LOOK_UP) &&
        most_elements(&call, kind == FORM_LOOK_UP) < FEWEST_ELEMENTS)
        return NULL;
    if (kind == FORM_BINCOUNT && !(record->items[Z] = counted_length(r, given[X], given[Z])))
        return NULL;

    value *routine = new_pending(r, (recipe){.op = OP_ROUTINE}, call.operands, call.operand_count);
    if (!routine) return NULL;
    routine->operands[MOST_OPERANDS] = record;
    if (!describe(routine)) return NULL;
    lay_out_in_c_order(routine);
    r->gain += 6 * GAIN_OPERATION; /* most of NumPy's are written in Python */
    if (!routine->rank) return as_number(r, routine);
    return !may_fail || settle(r, &routine, 1) ? routine : NULL;
}
