/* Running a formula or a Lazy: once, or prepared as a Step. */
#include "binding.h"

/* A program with somewhere to put each value. */
typedef struct job {
    session *s;
    const fc_program *program;
    const fc_expr **destinations; /* NULL if its last statement writes in place */
    fc_casting casting;
    object *results; /* one for each value */
    bool has_own_results;
} job;

/* A Step also keeps its plan, and the addresses that it gives it. */
typedef struct step {
    const void *type;
    job work;
    fc_plan *plan;
    void **addresses;
} step;

static fc_casting casting_of(object given) {
    static const char *const words[] = {"same_kind", "no", "equiv", "safe", "unsafe"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!given || !strcmp(text_of(given), words[i])) return (fc_casting)i;
    }
    raise_new(NAME_ValueError, "casting is 'no', 'equiv', 'safe', 'same_kind' or 'unsafe'");
}

/* ---- Programs ---- */

static const fc_program *program_of_formula(job *j, const char *text, object names) {
    session *s = j->s;
    fc_formula *formula = fc_formula_parse(s->context, text, strlen(text), &s->error);
    if (!formula) raise_error(&s->error);
    fc_bind_options options = {sizeof options, j->casting, .from_scope = !names};
    object get = py_attribute(names ? names : py_call(py_global(NAME_globals), 0, NULL), NAME_get);
    size_t count = fc_formula_name_count(formula);
    const fc_expr **operands = allocate(count * sizeof *operands);
    for (size_t i = 0; i < count; i++) {
        const char *word = fc_formula_name(formula, i);
        object key = py_string(word, strlen(word)), operand = py_call(get, 1, &key);
        if (operand == py_none()) continue;
        /* The formula is about to be freed, so the name needs a block of its own. */
        operands[i] = session_operand(
            s, operand, strcpy(allocate(strlen(word) + 1), word)); /* NOLINT(*strcpy) */
    }
    const fc_program *program = fc_formula_bind(formula, s->graph, operands, &options, &s->error);
    if (!program) raise_error(&s->error);
    fc_formula_free(formula);
    return program;
}

static const fc_program *program_of_lazy(session *s, object source) {
    struct {
        fc_program program;
        const fc_expr *value;
    } *both = allocate(sizeof *both);
    both->value = lazy_tree(s, source);
    both->program = (fc_program){.values = &both->value, .value_count = 1};
    return &both->program;
}

/* The operand that a statement such as `x += 1` has written as a whole, or else None. */
static object written_operand(const session *s, const fc_expr *value) {
    for (const input *in = s->inputs; in; in = in->next) {
        if (in->leaf == value) return in->source;
    }
    return py_none();
}

static void find_destinations(job *j, object out) {
    const fc_program *program = j->program;
    size_t count = program->value_count;
    if (out && program->is_tuple && (!py_type_is_named(out, NAME_tuple) || length_of(out) != count))
        raise_new(NAME_ValueError, "out must be a tuple of %zu buffers", count);
    j->results = allocate(count * sizeof *j->results);
    j->has_own_results = !out && !program->in_place;
    if (out || !program->in_place) j->destinations = allocate(count * sizeof *j->destinations);
    for (size_t i = 0; i < count; i++) {
        j->results[i] = out && program->is_tuple ? py_item(out, py_int((intptr_t)i)) : out;
        if (j->destinations) {
            j->destinations[i] = session_destination(j->s, &j->results[i], program->values[i]);
        } else {
            j->results[i] = written_operand(j->s, program->values[i]);
        }
    }
}

static object result_at(const job *j, size_t index) {
    return j->has_own_results ? array_or_number(j->results[index]) : j->results[index];
}

static object result_of(const job *j) {
    if (!j->program->is_tuple) return result_at(j, 0);
    object list = py_list();
    for (size_t i = 0; i < j->program->value_count; i++) py_append(list, result_at(j, i));
    return py_call(py_global(NAME_tuple), 1, &list);
}

/* ---- Steps ---- */

static object new_step(const job *j, bool is_lazy) {
    session *s = j->s;
    step *prepared = new_object(TYPE_STEP, sizeof *prepared);
    prepared->work = *j;
    prepared->addresses = allocate(s->input_count * sizeof *prepared->addresses);
    const fc_expr **leaves = allocate(s->input_count * sizeof *leaves);
    size_t count = 0;
    for (const input *in = s->inputs; in; in = in->next) leaves[count++] = in->leaf;
    if (FUSECAST_SMALL || is_lazy) {
        fc_assignment only = {j->destinations[0], j->program->values[0], j->casting};
        prepared->plan = fc_prepare(&only, 1, leaves, count, &s->error);
    } else {
        prepared->plan =
            fc_program_prepare(j->program, j->destinations, j->casting, leaves, count, &s->error);
    }
    if (!prepared->plan) raise_error(&s->error);
    return prepared;
}

/* A bare buffer is seen with the shape and dtype of the one that it replaces. */
static void replace_operand(job *j, const char *word, object operand) {
    input *in = j->s->inputs;
    while (in && (!in->name || strcmp(in->name, word) != 0)) in = in->next;
    if (!in) raise_new(NAME_TypeError, "the formula has no array called '%s'", word);
    layout at = layout_of(operand);
    bool is_bare = !has_type(operand, TYPE_ARRAY) && !py_type_is_named(operand, NAME_ndarray);
    bool same = at.dtype == in->at.dtype && !is_sequence(operand);
    if (is_bare) {
        same &=
            is_in_c_order(&in->at) && at.shape.lengths[0] == fc_shape_size(shape_of(&in->at.shape));
    } else {
        size_t bytes = (size_t)at.shape.rank * sizeof(ptrdiff_t);
        same &= at.shape.rank == in->at.shape.rank &&
                !memcmp(at.shape.lengths, in->at.shape.lengths, bytes) &&
                !memcmp(at.strides, in->at.strides, bytes);
    }
    bool writable;
    address_of(&at, &writable);
    if (!same || writable < in->writable)
        raise_new(NAME_ValueError,
                  "'%s' differs in dtype, size or layout from what was prepared, or is read-only",
                  word);
    for (size_t i = 0; i < j->program->value_count; i++) {
        if (j->results[i] == in->source) j->results[i] = operand;
    }
    in->source = operand;
    in->at.owner = at.owner;
    in->at.offset = at.offset;
    in->at.bytes = at.bytes;
}

object step_call(object self, size_t count, size_t keyword_count, const object *items) {
    step *prepared = self;
    session *s = prepared->work.s;
    if (count) raise_new(NAME_TypeError, "give a step its new operands by name");
    for (size_t i = 0; i < keyword_count; i++)
        replace_operand(&prepared->work, text_of(items[2 * i]), items[2 * i + 1]);
    void **address = prepared->addresses;
    bool writable;
    for (input *in = s->inputs; in; in = in->next)
        *address++ = in->address = address_of(&in->at, &writable);
    session_check(s, fc_plan_run(prepared->plan, prepared->addresses, &s->error));
    return result_of(&prepared->work);
}

/* ---- The module's functions ---- */

object run(object source, object names, object out, object casting, bool prepares) {
    job j = {session_start(), .casting = casting_of(casting)};
    bool is_lazy = has_type(source, TYPE_LAZY);
    if (FUSECAST_SMALL && !is_lazy)
        raise_new(NAME_NotImplementedError, "the small build has no formulas: use lazy");
    j.program = FUSECAST_SMALL || is_lazy ? program_of_lazy(j.s, source)
                                          : program_of_formula(&j, text_of(source), names);
    find_destinations(&j, out);
    if (prepares) return new_step(&j, is_lazy);
    if (FUSECAST_SMALL || is_lazy) {
        fc_assignment only = {j.destinations[0], j.program->values[0], j.casting};
        session_check(j.s, fc_assign_all(&only, 1, &j.s->error));
    } else {
        session_check(j.s, fc_program_assign(j.program, j.destinations, j.casting, &j.s->error));
    }
    object result = result_of(&j);
    session_end(j.s);
    return result;
}

static object run_with(arguments given, bool prepares) {
    object taken[4];
    take_arguments(given, "formula\0names\0out\0casting", 1, 4, taken);
    return run(taken[0], taken[1], taken[2], taken[3], prepares);
}

object module_evaluate(const function *self, arguments given) {
    return (void)self, run_with(given, false);
}
object module_prepare(const function *self, arguments given) {
    return (void)self, run_with(given, true);
}
