/* Each check compares what the sample's style does with what a dense copy of the sample does. */
#include "fusecast/conformance.h"

#include <string.h>

#include "fusecast/tree.h"

enum { HIGHEST_RANK_TRIED = 4, TEXT_SIZE = 64 };

typedef struct subject {
    fc_graph *graph;
    const fc_expr *sample;
    const fc_expr *copy; /* dense */
    const char *check;   /* what is being tried */
    fc_error error;
} subject;

static fc_status fail(subject *s, const char *reason) {
    return fc_fail(&s->error, FC_ERROR_STYLE, "%s", reason);
}

/* Whether the last failure is the style's own answer, and not a complaint of the library about the
 * style, which starts with the name of a hook or says that rules disagree. */
static bool was_refused(const subject *s) {
    const fc_error *error = &s->error;
    return error->status != FC_ERROR_MEMORY && error->message[0] != '`' &&
           !strstr(error->message, "disagree");
}

/* ---- Tables and rules ---- */

static fc_status check_tables(subject *s) {
    s->check = "the style's table";
    fc_style style = fc_expr_style(s->sample);
    if (!style.type) return FC_OK;
    if (style.type->size != sizeof(fc_style_type)) return fail(s, "its size is not set");
    if (!style.type->name) return fail(s, "it has no name");
    if ((unsigned)style.type->kind > FC_FREE_STYLE) return fail(s, "its kind is unknown");
    bool ranked = style.type->kind == FC_RANKED_STYLE;
    if (style.type->at_rank && !ranked) return fail(s, "only a ranked style is asked `at_rank`");
    if (style.rank != (ranked ? fc_expr_shape(s->sample).rank : 0))
        return fail(s, "a ranked style has its array's rank, and any other has rank 0");
    return FC_OK;
}

static fc_status check_rules(subject *s) {
    s->check = "its rules against dense";
    fc_style style = fc_expr_style(s->sample);
    for (fc_style dense = {0}; dense.rank <= HIGHEST_RANK_TRIED; dense.rank++) {
        fc_style winner;
        fc_style again;
        fc_status status = fc_style_combine(s->graph, style, dense, &winner, &s->error);
        if (status != FC_OK && was_refused(s)) continue;
        if (!status) status = fc_style_combine(s->graph, dense, winner, &again, &s->error);
        if (status != FC_OK) return status;
        if (again.type != winner.type || again.rank != winner.rank)
            return fail(s, "the winner changes when it meets the same dense style again");
        bool has_rank = !winner.type || winner.type->kind == FC_RANKED_STYLE;
        if (has_rank && winner.rank < dense.rank) return fail(s, "the winner's rank is too small");
    }
    return FC_OK;
}

/* ---- Values ---- */

static const fc_expr *as_dense(const fc_expr *x) { return fc_restyle(x, (fc_style){0}); }

/* The graph keeps the result. */
static const fc_expr *computed(subject *s, const fc_expr *tree) {
    fc_array *array = fc_materialize(tree, &s->error);
    const fc_expr *leaf = array ? fc_operand(s->graph, array) : fc_error_node(s->graph, &s->error);
    fc_array_release(array);
    return leaf;
}

static bool same_shape(const fc_expr *x, const fc_expr *y) {
    fc_shape a = fc_expr_shape(x);
    fc_shape b = fc_expr_shape(y);
    for (int axis = 0; axis < a.rank && a.rank == b.rank; axis++)
        if (a.lengths[axis] != b.lengths[axis]) return false;
    return a.rank == b.rank;
}

static fc_status compare(subject *s, const fc_expr *got, const fc_expr *wanted) {
    if (fc_expr_status(got, &s->error) || fc_expr_status(wanted, &s->error)) return s->error.status;
    if (fc_expr_dtype(got) != fc_expr_dtype(wanted))
        return fail(s, "the dtype is not the dense one");
    if (!same_shape(got, wanted)) return fail(s, "the shape is not the dense one");
    got = as_dense(got);
    const fc_expr *both_nan = fc_logical_and(fc_isnan(got), fc_isnan(wanted));
    const fc_expr *agree = fc_reduce(FC_ALL, fc_logical_or(fc_equal(got, wanted), both_nan), NULL);
    bool all = false;
    fc_status status = fc_expr_read(agree, NULL, FC_BOOL, &all, &s->error);
    return status || all ? status : fail(s, "the values are not the dense ones");
}

static fc_status check_run(subject *s, const fc_array *array, const char *elements, fc_run run) {
    size_t size = fc_dtype_size(fc_array_dtype(array));
    char *values = fc_graph_allocate(s->graph, (size_t)(run.count + 1) * size);
    if (!values) return fc_fail(&s->error, FC_ERROR_MEMORY, "out of memory");
    char *guard = memset(values + (size_t)run.count * size, 0x5a, size);
    fc_status status = fc_array_type_of(array)->read(array, run, values, &s->error);
    for (ptrdiff_t i = 0; i < run.count && !status; i++)
        if (memcmp(values + (size_t)i * size, elements + (size_t)(run.first + i * run.step) * size,
                   size) != 0)
            return fc_fail(&s->error, FC_ERROR_STYLE,
                           "the run from %td in steps of %td differs from its single elements",
                           run.first, run.step);
    return status || *guard == 0x5a ? status : fail(s, "it writes past the end of a run");
}

static fc_status read_singly(subject *s, const fc_array *array, char *elements) {
    size_t size = fc_dtype_size(fc_array_dtype(array));
    fc_status status = FC_OK;
    for (ptrdiff_t i = 0; i < fc_shape_size(fc_array_shape(array)) && !status; i++)
        status = fc_array_type_of(array)->read(array, (fc_run){i, 1, 1},
                                               elements + (size_t)i * size, &s->error);
    return status;
}

/* Writes each element of `run` with a call of its own, and checks that it reads back. */
static fc_status write_singly(subject *s, const fc_array *array, fc_run run, const char *values) {
    const fc_array_type *type = fc_array_type_of(array);
    size_t size = fc_dtype_size(fc_array_dtype(array));
    for (ptrdiff_t i = 0; i < run.count; i++, values += size) {
        fc_run one = {run.first + i * run.step, 1, 1};
        _Alignas(max_align_t) char element[2 * sizeof(double)];
        if (type->write(array, one, values, &s->error)) return FC_DECLINED;
        if (type->read(array, one, element, &s->error)) return s->error.status;
        if (memcmp(element, values, size) != 0) return fail(s, "an element does not read back");
    }
    return FC_OK;
}

static void put_back(const fc_array *array, const char *elements) {
    size_t size = fc_dtype_size(fc_array_dtype(array));
    fc_error ignored;
    for (ptrdiff_t i = 0; i < fc_shape_size(fc_array_shape(array)); i++)
        fc_array_type_of(array)->write(array, (fc_run){i, 1, 1}, elements + (size_t)i * size,
                                       &ignored);
}

/* Elements may share storage, as in a symmetric matrix, so a run is compared with single writes. A
 * type may refuse a write, as a triangular matrix does. */
static fc_status check_write(subject *s, const fc_array *array, const char *elements, fc_run run) {
    fc_dtype dtype = fc_array_dtype(array);
    fc_run whole = {0, 1, fc_shape_size(fc_array_shape(array))};
    size_t bytes = (size_t)whole.count * fc_dtype_size(dtype);
    const fc_expr *old = fc_wrap_const(s->graph, dtype, elements, FC_SHAPE(whole.count));
    const fc_expr *other = computed(s, fc_cast(fc_logical_not(old), dtype));
    char *singly = fc_graph_allocate(s->graph, 2 * bytes);
    if (fc_expr_status(other, &s->error)) return s->error.status;
    if (!singly) return fc_fail(&s->error, FC_ERROR_MEMORY, "out of memory");

    const char *values = fc_expr_view(other)->data;
    fc_status status = write_singly(s, array, run, values);
    if (status == FC_OK) status = read_singly(s, array, singly);
    put_back(array, elements);
    if (status == FC_OK) status = fc_array_type_of(array)->write(array, run, values, &s->error);
    if (status == FC_OK) status = read_singly(s, array, singly + bytes);
    put_back(array, elements);
    if (status == FC_OK && memcmp(singly, singly + bytes, bytes) != 0)
        return fc_fail(&s->error, FC_ERROR_STYLE,
                       "the run from %td in steps of %td differs from its single elements",
                       run.first, run.step);
    return status == FC_DECLINED ? FC_OK : status;
}

static fc_status check_elements(subject *s) {
    s->check = "`read`";
    const fc_array *array = fc_expr_array(s->sample);
    if (!array || fc_array_view(array)) return FC_OK;
    fc_shape shape = fc_array_shape(array);
    ptrdiff_t count = fc_shape_size(shape);
    if (count == 0) return FC_OK;
    if (!fc_array_type_of(array)->read) return fail(s, "an array without memory needs it");
    char *elements =
        fc_graph_allocate(s->graph, (size_t)count * fc_dtype_size(fc_array_dtype(array)));
    if (!elements) return fc_fail(&s->error, FC_ERROR_MEMORY, "out of memory");
    fc_status status = read_singly(s, array, elements);
    ptrdiff_t row = shape.rank ? shape.lengths[shape.rank - 1] : 1;
    const fc_run runs[] = {
        {0, 1, count},           {count / 2, 1, count - count / 2}, {count - 1, -1, count},
        {0, 2, (count + 1) / 2}, {row - 1, row, count / row},       {count / 2, 0, 3}};
    for (size_t i = 0; i < sizeof runs / sizeof *runs && !status; i++)
        status = check_run(s, array, elements, runs[i]);
    if (status != FC_OK || !fc_array_type_of(array)->write) return status;
    s->check = "`write`";
    for (size_t i = 0; i < sizeof runs / sizeof *runs && !status; i++)
        if (runs[i].step) status = check_write(s, array, elements, runs[i]);
    return status;
}

/* ---- Trees ---- */

static const fc_expr *reversed(const fc_expr *x) {
    if (fc_expr_shape(x).rank == 0) return x;
    return fc_slice(x, FC_INDICES(FC_ELLIPSIS, FC_SLICE(FC_OMITTED, FC_OMITTED, -1)));
}

enum { FIRST_MIXED_PROBE = 2 };

static const char *const probes[] = {"x",
                                     "x + x",
                                     "x * 2",
                                     "x + 1",
                                     "dense * x",
                                     "x * x + dense",
                                     "x != dense[..., ::-1]",
                                     "x[..., ::-1] + x",
                                     "x + max(x)"};

static const fc_expr *build_probe(size_t probe, const fc_expr *x, const fc_expr *dense) {
    switch (probe) {
    case 0: return x;
    case 1: return fc_add(x, x);
    case 2: return fc_multiply(x, fc_int(fc_expr_graph(x), 2));
    case 3: return fc_add(x, fc_int(fc_expr_graph(x), 1));
    case 4: return fc_multiply(dense, x);
    case 5: return fc_add(fc_multiply(x, x), dense);
    case 6: return fc_not_equal(x, reversed(dense));
    case 7: return fc_add(reversed(x), x);
    default: return fc_shape_size(fc_expr_shape(x)) ? fc_add(x, fc_reduce(FC_MAX, x, NULL)) : x;
    }
}

/* Assigns `tree` to a dense array, backwards, so that a loop cannot assume C order. */
static fc_status check_assignment(subject *s, const fc_expr *tree, const fc_expr *wanted) {
    const fc_expr *stale = fc_cast(fc_logical_not(wanted), fc_expr_dtype(wanted));
    const fc_expr *destination = reversed(computed(s, stale));
    fc_status status = fc_assign(destination, tree, &s->error);
    if (status != FC_OK) return fc_expr_style(tree).type && was_refused(s) ? FC_OK : status;
    return compare(s, destination, wanted);
}

static fc_status check_probe(subject *s, size_t probe) {
    s->check = probes[probe];
    const fc_expr *tree = build_probe(probe, s->sample, s->copy);
    const fc_expr *wanted = build_probe(probe, s->copy, s->copy);
    const fc_expr *got = computed(s, tree);
    bool mixes = probe >= FIRST_MIXED_PROBE && fc_expr_style(s->sample).type;
    if (mixes && fc_expr_status(got, &s->error) && was_refused(s)) return FC_OK;
    const fc_style_type *winner = fc_expr_style(tree).type;
    bool sized_by_values = winner && winner->copy && !fc_expr_status(got, NULL) &&
                           !same_shape(got, wanted) && same_shape(tree, wanted);
    fc_status status = sized_by_values ? FC_OK : compare(s, got, wanted);
    return status ? status : check_assignment(s, tree, wanted);
}

static bool is_writable(const fc_expr *leaf) {
    const fc_view *view = fc_expr_view(leaf);
    const fc_array_type *type = fc_array_type_of(fc_expr_array(leaf));
    return view ? !(view->flags & FC_READ_ONLY) : type && type->write;
}

/* A loop that forgets fc_preprocess reads elements that it has already overwritten. */
static fc_status check_overlap(subject *s) {
    s->check = "y = y[..., ::-1] + x";
    const fc_expr *y = computed(s, fc_add(s->sample, s->sample));
    if (!is_writable(y) || !same_shape(y, s->copy)) y = computed(s, fc_add(s->copy, s->copy));
    fc_status status = fc_assign(y, fc_add(reversed(y), s->sample), &s->error);
    if (status != FC_OK) return fc_expr_style(s->sample).type && was_refused(s) ? FC_OK : status;
    return compare(s, y, fc_add(reversed(fc_add(s->copy, s->copy)), s->copy));
}

static fc_status run_checks(subject *s) {
    fc_status status = check_tables(s);
    if (status == FC_OK) status = check_rules(s);
    const fc_style_type *type = fc_expr_style(s->sample).type;
    if (status != FC_OK || (type && type->kind == FC_FREE_STYLE)) return status;
    status = check_elements(s);
    if (status == FC_OK) s->copy = computed(s, as_dense(s->sample));
    for (size_t probe = 0; probe < sizeof probes / sizeof *probes && !status; probe++)
        status = check_probe(s, probe);
    return status ? status : check_overlap(s);
}

fc_status fc_check_conformance(const fc_expr *sample, fc_error *error) {
    fc_status status = fc_expr_status(sample, error);
    if (status != FC_OK) return status;
    subject s = {.graph = fc_expr_graph(sample), .sample = sample};
    status = run_checks(&s);
    if (status == FC_OK) return FC_OK;
    char name[TEXT_SIZE];
    return fc_fail(error, status, "%s does not conform, in %s: %s",
                   fc_style_text(fc_expr_style(sample), name, sizeof name), s.check,
                   s.error.message);
}
