/* On small arrays, building and planning cost more than running. So a formula that meets the same
 * layouts and numbers several times in a row keeps a prepared plan, which holds no operand. */
#include "binding.h"

#include "../../src/core/hash.h"

enum { CALLS_BEFORE_PLANNING = 3, MOST_PLANNED_ELEMENTS = 1 << 18 };

struct kept_plan {
    int references; /* the formula's, and one for each run under way; the GIL guards it */
    fc_plan *plan;
    PyObject *context;
    signature fits;
    ptrdiff_t largest;
    fc_dtype dtype; /* these describe a new result */
    int rank;
    ptrdiff_t lengths[FC_MAX_RANK], strides[FC_MAX_RANK];
};

void release_plan(kept_plan *kept) {
    if (!kept || --kept->references > 0) return;
    fc_plan_free(kept->plan);
    Py_DECREF(kept->context);
    PyMem_Free(kept);
}

/* ---- Signatures ---- */

/* The first word of each operand; an array's or a scalar's also holds its dtype. */
enum { UNBOUND, FLOAT, INTEGER, COMPLEX, TRUTH, SCALAR, ARRAY, TAG_BITS = 8 };

static bool sign_array(signature *s, PyArrayObject *array) {
    fc_view view = view_of_array(array);
    size_t rank = (size_t)view.shape.rank;
    if (s->count + 2 + (2 * rank) > COUNT_OF(s->words)) return false;
    uint64_t *words = s->words + s->count;
    s->count += 2 + (2 * rank);
    words[0] = ARRAY | (uint64_t)view.dtype << TAG_BITS;
    words[1] = view.flags | rank << TAG_BITS;
    /* Counting down keeps the compiler from vectorising a loop that is nearly always short. */
    while (rank--) {
        words[2 + (2 * rank)] = (uint64_t)view.shape.lengths[rank];
        words[3 + (2 * rank)] = (uint64_t)view.strides[rank];
    }
    return true;
}

/* A number is part of the plan, since its value can choose a kernel or an axis. */
static bool sign_number(signature *s, PyObject *value) {
    union {
        npy_cdouble element;
        double parts[2];
        long long integer;
    } bits = {.parts = {0, 0}};
    uint64_t tag = UNBOUND;
    int overflow = 0;
    if (!value) {
        /* Its tag says it all. */
    } else if (PyFloat_CheckExact(value)) {
        tag = FLOAT;
        bits.parts[0] = PyFloat_AsDouble(value);
    } else if (PyLong_Check(value)) {
        tag = PyBool_Check(value) ? TRUTH : INTEGER;
        bits.integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    } else if (PyComplex_CheckExact(value)) {
        tag = COMPLEX;
        bits.parts[0] = PyComplex_RealAsDouble(value);
        bits.parts[1] = PyComplex_ImagAsDouble(value);
    } else {
        tag = SCALAR | (uint64_t)dtype_of_scalar(value) << TAG_BITS;
        PyArray_ScalarAsCtype(value, &bits.element);
    }
    if (overflow || s->count + 3 > COUNT_OF(s->words)) return false;
    s->words[s->count] = tag;
    memcpy(&s->words[s->count + 1], &bits, sizeof bits);
    s->count += 3;
    return true;
}

static bool is_array(PyObject *value) { return value && PyArray_CheckExact(value); }

bool sign_call(signature *s, const evaluation *call, PyObject *const *operands, size_t count) {
    const options *chosen = &call->options;
    if (has_own_caps(chosen)) return false;
    s->words[0] = (uintptr_t)call->context;
    s->words[1] = (uint8_t)chosen->order | (uint64_t)chosen->casting << TAG_BITS |
                  (uint64_t)chosen->rules << (2 * TAG_BITS);
    s->count = 2;
    for (size_t i = 0; i < count; i++)
        if (is_array(operands[i]) ? !sign_array(s, (PyArrayObject *)operands[i])
                                  : !sign_number(s, operands[i]))
            return false;
    return !chosen->out || (is_array(chosen->out) && sign_array(s, (PyArrayObject *)chosen->out));
}

bool plan_fits(const kept_plan *kept, const signature *s) {
    return kept && kept->fits.count == s->count &&
           memcmp(kept->fits.words, s->words, s->count * sizeof s->words[0]) == 0;
}

bool is_worth_planning(formula *parsed, const signature *s) {
    size_t hash = fc_hash_words(s->words, s->count);
    if (hash != parsed->last_hash) parsed->calls_alike = 0;
    parsed->last_hash = hash;
    return parsed->calls_alike < CALLS_BEFORE_PLANNING &&
           ++parsed->calls_alike == CALLS_BEFORE_PLANNING;
}

/* ---- Plans. Their inputs are the operands that are arrays, and then the result. ---- */

/* Each array takes two words of a signature or more. */
enum { MOST_INPUTS = (SIGNATURE_WORDS / 2) + 1 };

static fc_plan *prepare(evaluation *call, const fc_expr *value, const fc_view *result,
                        PyObject *const *operands, const fc_expr *const *leaves, size_t count) {
    const fc_expr *inputs[MOST_INPUTS];
    size_t input_count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_array(operands[i])) inputs[input_count++] = leaves[i];
    fc_assignment assignment = {fc_wrap_view(call->graph, result), value, call->options.casting};
    inputs[input_count++] = assignment.destination;
    return fc_prepare(&assignment, 1, inputs, input_count, NULL);
}

void keep_plan(formula *parsed, const signature *s, evaluation *call, const fc_program *program,
               PyObject *const *operands, const fc_expr *const *leaves, PyObject *result) {
    if (program->pass_count || program->is_tuple || call->largest > MOST_PLANNED_ELEMENTS) return;
    const fc_expr *value = program->values[0];
    fc_view layout = PyArray_Check(result) ? view_of_array((PyArrayObject *)result)
                                           : (fc_view){.dtype = fc_expr_dtype(value)};
    size_t count = fc_formula_name_count(parsed->parsed);
    kept_plan *kept = PyMem_Malloc(sizeof *kept);
    fc_plan *plan = kept ? prepare(call, value, &layout, operands, leaves, count) : NULL;
    if (!plan) {
        PyMem_Free(kept);
        return;
    }
    *kept = (kept_plan){1,
                        plan,
                        Py_NewRef(call->context),
                        *s,
                        call->largest,
                        .dtype = layout.dtype,
                        .rank = layout.shape.rank};
    for (int axis = 0; axis < kept->rank; axis++) {
        kept->lengths[axis] = layout.shape.lengths[axis];
        kept->strides[axis] = layout.strides[axis];
    }
    release_plan(parsed->plan);
    parsed->plan = kept;
}

static PyObject *run_held(const kept_plan *kept, evaluation *call, PyObject *const *operands,
                          size_t count) {
    PyObject *out = call->options.out;
    PyObject *result =
        out ? Py_NewRef(out)
            : new_array(kept->dtype, (fc_shape){kept->rank, kept->lengths}, kept->strides);
    if (!result) return NULL;
    void *data[MOST_INPUTS];
    size_t input_count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_array(operands[i])) data[input_count++] = PyArray_DATA((PyArrayObject *)operands[i]);
    data[input_count] = PyArray_DATA((PyArrayObject *)result);

    fc_error error;
    call->largest = kept->largest;
    evaluation_enter_engine(call);
    fc_status status = fc_plan_run(kept->plan, data, &error);
    if (evaluation_leave_engine(call, status ? &error : NULL))
        return out ? result : PyArray_Return((PyArrayObject *)result);
    Py_DECREF(result);
    return NULL;
}

PyObject *run_plan(kept_plan *kept, evaluation *call, PyObject *const *operands, size_t count) {
    kept->references++;
    PyObject *result = run_held(kept, call, operands, count);
    release_plan(kept);
    return result;
}
