#include "exact.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "fusecast/functions.h"
#include "fusecast/tree.h"
#include "wrapping.h"

/* Where a node's dtype comes from. Of its operands' origins, the latest in this list wins. */
typedef enum origin { FROM_NUMBERS, FROM_CHOICE, FROM_TEXT } origin;

typedef struct facts {
    const fc_expr *node;
    origin origin;
    double largest; /* a bound on the magnitude of its integers, which spares most nodes a check */
    bool has_gaps;
    const char *rounded;  /* the operand's name, if it is one whose integers were rounded */
    const operand *table; /* one whose rows the node still has */
} facts;

static int compare_nodes(const void *a, const void *b) {
    uintptr_t left = (uintptr_t)((const facts *)a)->node;
    uintptr_t right = (uintptr_t)((const facts *)b)->node;
    return (left > right) - (left < right);
}

static facts *recall(void *const *memory, const fc_expr *node) {
    facts **found = (facts **)tfind(&(facts){.node = node}, memory, compare_nodes);
    return found ? *found : NULL;
}

static void remember(void **memory, facts known) {
    facts *entry = recall(memory, known.node);
    if (!entry) entry = must_have(malloc(sizeof *entry));
    *entry = known;
    must_have(tsearch(entry, memory, compare_nodes));
}

static const fc_expr *note_leaf(const fc_expr *leaf, void *found) {
    *(const fc_expr **)found = leaf;
    return NULL;
}

const fc_expr *whole_array_of(const fc_expr *leaf) {
    const fc_expr *whole = leaf;
    fc_expr_rebuild(fc_expr_graph(leaf), leaf, note_leaf, (void *)&whole);
    return whole;
}

static bool is_integer(const fc_expr *x) {
    char kind = fc_dtype_kind(fc_expr_dtype(x));
    return kind == 'i' || kind == 'u';
}

static bool is_wide(const fc_expr *x) {
    return is_integer(x) && fc_dtype_size(fc_expr_dtype(x)) == sizeof(int64_t);
}

static bool is_inexact(const fc_expr *x) { return !is_integer(x) && fc_expr_dtype(x) != FC_BOOL; }

static facts of_chosen_dtype(const fc_expr *x) {
    fc_dtype dtype = fc_expr_dtype(x);
    int bits = dtype == FC_BOOL ? 0 : 8 * (int)fc_dtype_size(dtype);
    return (facts){.node = x, .origin = FROM_CHOICE, .largest = ldexp(1, bits)};
}

static facts of_leaf(const exactness *known, const fc_expr *leaf) {
    facts result = of_chosen_dtype(leaf);
    if (fc_expr_kind_of(leaf) == FC_EXPR_NUMBER) {
        double value = INFINITY;
        if (!is_inexact(leaf)) fc_expr_read(leaf, NULL, FC_FLOAT64, &value, NULL);
        return (facts){.node = leaf, .origin = FROM_NUMBERS, .largest = fabs(value)};
    }
    const facts *whole = recall(&known->leaves, whole_array_of(leaf));
    if (whole) result = *whole;
    result.node = leaf;
    if (fc_shape_size(fc_expr_shape(leaf)) == 1) result.table = NULL;
    return result;
}

typedef struct checker {
    const exactness *known;
    void *nodes; /* a search tree of the facts of those that have been visited */
    fc_error *error;
} checker;

static const facts *operand_facts(const checker *check, const fc_expr *node, size_t index) {
    return recall(&check->nodes, fc_expr_operand(node, index));
}

static fc_status refuse_rounded(const char *name, fc_error *error) {
    return fc_fail(error, FC_ERROR_VALUE,
                   "%s has integers that float64 would round, and no integer dtype holds all of "
                   "its numbers; write float64(%s) to round them",
                   name, name);
}

/* Fails with `message` if any element of `condition` is true. */
static fc_status refuse_where(const fc_expr *condition, const fc_error *message, fc_error *error) {
    fc_array *found = fc_materialize(fc_reduce(FC_ANY, condition, NULL), error);
    if (!found) return error->status;
    bool any = *(const bool *)fc_array_data(found);
    fc_array_release(found);
    if (any) *error = *message;
    return any ? error->status : FC_OK;
}

static fc_status check_cast(const fc_expr *node, const facts *source, fc_error *error) {
    if (is_inexact(node)) return FC_OK;
    if (source->rounded) return refuse_rounded(source->rounded, error);
    if (!source->has_gaps) return FC_OK;
    fc_error message;
    fc_fail(&message, FC_ERROR_VALUE,
            "%s cannot hold a missing value; give it one first, as in where(isnan(x), 0, x)",
            fc_dtype_name(fc_expr_dtype(node)));
    return refuse_where(fc_isnan(source->node), &message, error);
}

static fc_status check_wrapping(const fc_expr *node, fc_op op, const char *name, fc_error *error) {
    fc_error message;
    fc_fail(&message, FC_ERROR_VALUE,
            "a result of %s does not fit %s; cast its operand first, as in float64(x) to round, or "
            "%s(x) to wrap round",
            name, fc_dtype_name(fc_expr_dtype(node)), fc_dtype_name(fc_expr_dtype(node)));
    return refuse_where(where_it_wraps(node, op), &message, error);
}

/* NumPy takes int64 with uint64 to float64. */
static bool mixes_signs(const fc_expr *node, fc_op op) {
    bool has[2] = {false, false};
    for (size_t i = op == FC_WHERE; i < fc_expr_operand_count(node); i++) {
        const fc_expr *x = fc_expr_operand(node, i);
        if (!is_integer(x)) return false;
        if (fc_expr_kind_of(x) != FC_EXPR_NUMBER) has[fc_expr_dtype(x) == FC_UINT64] = true;
    }
    return has[0] && has[1] && is_inexact(node) && op != FC_DIVIDE;
}

/* On entry, `result` joins the facts of the node's operands. */
static fc_status check_arithmetic(const checker *check, const fc_expr *node, facts *result) {
    fc_call call = {.op = FC_USER_FUNCTION};
    fc_reduction reduction = FC_ARGMAX;
    bool is_call = fc_expr_call(node, &call);
    bool is_reduction = fc_expr_reduction(node, &reduction, NULL);
    if (result->origin == FROM_TEXT && is_call && mixes_signs(node, call.op))
        return fc_fail(check->error, FC_ERROR_VALUE,
                       "%s of int64 and uint64 would be rounded to float64; cast its operands "
                       "first, as in uint64(x) or float64(x)",
                       fc_op_name(call.op));
    double first = operand_facts(check, node, 0)->largest;
    double last = operand_facts(check, node, fc_expr_operand_count(node) - 1)->largest;
    double count = (double)fc_shape_size(fc_expr_shape(fc_expr_operand(node, 0)));
    double bound = -1;
    if (is_call) bound = growth_of_call(call.op, first, last, fc_expr_dtype(node) == FC_UINT64);
    if (reduction == FC_SUM) bound = first * count;
    bool is_sweep = fc_expr_kind_of(node) == FC_EXPR_SWEEP;
    if (reduction == FC_PROD || is_sweep) bound = pow(fmax(result->largest, 2), count);

    /* Flipping bits at most doubles a magnitude, and a position is less than the count. */
    double largest = bound >= 0 ? bound : fmax(2 * result->largest + 1, is_call ? 0 : count);
    result->largest = fmin(largest, of_chosen_dtype(node).largest);
    if (!is_wide(node) || result->origin == FROM_CHOICE || bound < 0x1p62) return FC_OK;
    const char *name = is_reduction ? fc_reduction_name(reduction) : fc_op_name(call.op);
    return check_wrapping(node, call.op, is_sweep ? "a running sum or product" : name,
                          check->error);
}

static bool chooses_dtype(const fc_expr *node) {
    fc_call call;
    fc_reduce_options options = {.size = sizeof options};
    return (fc_expr_call(node, &call) && call.op == FC_CAST) ||
           (fc_expr_reduction(node, NULL, &options) && options.dtype);
}

static bool keeps_rows(const fc_expr *node) {
    fc_reduce_options options = {.size = sizeof options};
    return !fc_expr_reduction(node, NULL, &options) ||
           (options.axis_count > 0 && options.axes[0] != 0);
}

static fc_status check_node(const fc_expr *node, void *data) {
    checker *check = data;
    size_t count = fc_expr_operand_count(node);
    facts result = count == 0 ? of_leaf(check->known, node) : (facts){.node = node};
    fc_status status = FC_OK;
    if (chooses_dtype(node)) {
        const facts *source = operand_facts(check, node, 0);
        result = of_chosen_dtype(node);
        if (is_wide(node) && !is_inexact(source->node) && !check->known->names_wide_dtype &&
            fc_expr_kind_of(node) == FC_EXPR_CALL) {
            result.origin = source->origin;
            result.largest = source->largest;
        }
        result.has_gaps = source->has_gaps && is_inexact(node);
        if (keeps_rows(node)) result.table = source->table;
        status = check_cast(node, source, check->error);
    } else if (count > 0) {
        for (size_t i = 0; i < count; i++) {
            const facts *source = operand_facts(check, node, i);
            if (source->rounded) return refuse_rounded(source->rounded, check->error);
            if (source->origin > result.origin) result.origin = source->origin;
            result.largest = fmax(result.largest, source->largest);
            result.has_gaps |= source->has_gaps && is_inexact(node);
            if (!source->table || !keeps_rows(node)) continue;
            if (result.table &&
                operands_line_up(result.table, source->table, check->error) != FC_OK)
                return check->error->status;
            result.table = source->table;
        }
        status = check_arithmetic(check, node, &result);
    }
    remember(&check->nodes, result);
    return status;
}

static fc_status check_tree(const exactness *known, const fc_expr *tree, facts *result,
                            fc_error *error) {
    checker check = {known, NULL, error};
    fc_status status = fc_expr_walk(tree, check_node, &check, error);
    if (status == FC_OK) *result = *recall(&check.nodes, tree);
    tdestroy(check.nodes, free);
    return status;
}

fc_status exactness_check(const exactness *known, const fc_expr *tree, fc_error *error) {
    facts result = {0};
    fc_status status = check_tree(known, tree, &result, error);
    return status == FC_OK && result.rounded ? refuse_rounded(result.rounded, error) : status;
}

/* What is known of a source then holds for the temporary, list or table that it is stored in. */
fc_status exactness_check_pass(exactness *known, const fc_assignment *pass, size_t count,
                               fc_error *error) {
    for (size_t i = 0; i < count; i++) {
        facts stored = {0};
        fc_status status = check_tree(known, pass[i].source, &stored, error);
        if (status != FC_OK) return status;
        stored.node = whole_array_of(pass[i].destination);
        facts *old = recall(&known->leaves, stored.node);
        if (!old) {
            remember(&known->leaves, stored);
            continue;
        }
        if (old->table && stored.table &&
            operands_line_up(old->table, stored.table, error) != FC_OK)
            return error->status;
        old->largest = fmax(old->largest, stored.largest);
        old->has_gaps |= stored.has_gaps;
        if (stored.rounded) old->rounded = stored.rounded;
    }
    return FC_OK;
}

exactness exactness_start(const operand_set *set, const char *formula) {
    exactness known = {NULL, strstr(formula, "int64") != NULL};
    for (const operand *x = set->operands; x < set->operands + set->count; x++) {
        const fc_expr *whole = whole_array_of(x->leaf);
        facts text = {whole,
                      FROM_TEXT,
                      x->text.largest,
                      x->text.has_gaps,
                      x->text.rounded ? x->name : NULL,
                      x->input ? x : NULL};
        facts chosen = of_chosen_dtype(whole);
        chosen.has_gaps = x->text.has_gaps;
        remember(&known.leaves, x->is_text ? text : chosen);
    }
    return known;
}

void exactness_end(exactness *known) { tdestroy(known->leaves, free); }
