/* `mean(x[x > 0] ** 2)` is built from the inside, so the selection is made first, and counted. The
 * mean then finds it below element-wise calls, and gives a tree without it:
 *
 *   sum(where(x > 0, x ** 2, 0)) / sum(x > 0)
 */
#include "broadcast/masks.h"

#include <math.h>
#include <string.h>

#include "broadcast/rewrite.h"
#include "core/shape.h"
#include "expr/alias.h"
#include "expr/call.h"
#include "expr/number.h"
#include "expr/reductions.h"
#include "expr/sweep.h"
#include "platform/platform.h"

/* ---- Conditions on values ---- */

/* It fails with the message, or else warns. */
typedef struct check {
    fc_failure failure;
    unsigned warning;
} check;

static fc_status require(ptrdiff_t count, void *results, const void *const *operands, void *data,
                         fc_error *error) {
    const check *own = data;
    bool holds = !memchr(operands[0], 0, (size_t)count);
    memset(results, true, (size_t)count);
    if (!holds) fc_warn(own->warning);
    return holds || own->warning ? FC_OK : fc_report(&own->failure, error);
}

static const fc_expr *checked(const fc_expr *x, const fc_expr *condition, int which) {
    static const check kinds[] = {
        {.failure = {FC_ERROR_VALUE,
                     .message = "the mask selects no element, so there is no extreme"}},
        {.failure = {FC_ERROR_VALUE,
                     .message = "a slice is all NaN, so its extreme has no position"}},
        {.failure = {FC_ERROR_ZERO_DIVISION, .message = "average: the weights sum to zero"}},
        {.failure = {FC_ERROR_VALUE, .message = "the bins must be monotonic"}},
        {.failure = {FC_ERROR_VALUE,
                     .message = "histogram: the range must be finite, and must not descend"}},
        {.warning = FC_WARNING_EMPTY_MEAN},
        {.warning = FC_WARNING_NO_FREEDOM},
        {.warning = FC_WARNING_ALL_NAN}};
    static const fc_dtype operand = FC_BOOL;
    static const fc_signature signature = {FC_BOOL, &operand, NULL, require};
#define CHECK(i)                                                                                   \
    { sizeof(fc_function), "check", 1, false, &signature, 1, (void *)&kinds[i] }
    static const fc_function checks[] = {CHECK(0), CHECK(1), CHECK(2), CHECK(3),
                                         CHECK(4), CHECK(5), CHECK(6), CHECK(7)};
#undef CHECK
    const fc_expr *passed = fc_apply_function(x->graph, &checks[which], &condition, 1);
    return fc_failed(x) ? x : fc_where(passed, x, x);
}

const fc_expr *fc_provided(const fc_expr *x, const fc_expr *condition, fc_requirement requirement) {
    return checked(x, condition, (int)requirement);
}

/* A style need not know the function that checks. */
const fc_expr *fc_warned_unless(const fc_expr *x, const fc_expr *condition, unsigned warning) {
    int which = FC_REQUIREMENT_COUNT + __builtin_ctz(warning / FC_WARNING_EMPTY_MEAN);
    return x->style.type ? x : checked(x, condition, which);
}

/* ---- Reductions under a mask ---- */

const fc_expr *fc_identity(fc_graph *graph, fc_reduction reduction, fc_dtype dtype) {
    fc_reduction fold = fc_reductions[reduction].fold;
    bool least = fold == FC_MIN, extreme = fc_is_among(fold, FC_EXTREMES);
    fc_float far = least ? INFINITY : -INFINITY;
    fc_number number;
    if (!extreme || dtype == FC_BOOL)
        fc_number_set_bool(&number, least || reduction == FC_PROD || reduction == FC_ALL);
    else if (fc_is_integer(dtype))
        fc_number_set_limit(&number, dtype, least);
    else if (fc_is_float(dtype))
        fc_number_set_float(&number, far);
    else
        fc_number_set_complex(&number, far, far);
    return fc_number_node(graph, &number);
}

const fc_expr *fc_count_true(const fc_expr *mask, fc_reduce_options options) {
    options.dtype = mask->elements <= INT32_MAX ? FC_INT32 : FC_INT64;
    options.ddof = 0;
    return fc_reduce(FC_SUM, mask, &options);
}

static const fc_expr *average_where(const fc_expr *x, const fc_expr *mask, const fc_expr *count,
                                    fc_reduce_options options, fc_dtype dtype) {
    options.ddof = 0;
    options.dtype = dtype == FC_FLOAT16 ? FC_FLOAT32 : dtype;
    const fc_expr *terms = fc_where(mask, x, fc_identity(mask->graph, FC_SUM, dtype));
    return fc_cast(fc_divide(fc_reduce(FC_SUM, terms, &options), count), options.dtype);
}

static const fc_expr *mean_where(const fc_expr *x, const fc_expr *mask, fc_reduce_options options,
                                 fc_dtype dtype) {
    const fc_expr *count = fc_count_true(mask, options);
    count = fc_warned_unless(count, fc_cast(count, FC_BOOL), FC_WARNING_EMPTY_MEAN);
    return average_where(x, mask, count, options, dtype);
}

static const fc_expr *variance_where(const fc_expr *plain, const fc_expr *x, const fc_expr *mask,
                                     fc_reduce_options options) {
    fc_graph *graph = x->graph;
    fc_reduce_options centre = options;
    centre.keepdims = true;
    fc_dtype working = options.dtype || !fc_is_complex(x->dtype) ? plain->dtype : x->dtype;
    const fc_expr *mean = average_where(x, mask, fc_count_true(mask, centre), centre, working);
    const fc_expr *freedom =
        fc_subtract(fc_cast(fc_count_true(mask, options), FC_INT64), fc_int(graph, options.ddof));
    freedom =
        fc_warned_unless(freedom, fc_greater(freedom, fc_int(graph, 0)), FC_WARNING_NO_FREEDOM);
    return average_where(fc_squared_magnitude(fc_subtract(x, mean)), mask,
                         fc_maximum(freedom, fc_int(graph, 0)), options, plain->dtype);
}

const fc_expr *fc_reduce_where(fc_reduction reduction, const fc_expr *x, const fc_expr *mask,
                               const fc_reduce_options *options) {
    if (fc_failed(x) || fc_failed(mask)) return fc_failed(x) ? x : mask;
    if (!fc_is_average(reduction))
        return fc_reduce(reduction, fc_where(mask, x, fc_identity(x->graph, reduction, x->dtype)),
                         options);
    const fc_expr *plain = fc_plain_reduce(reduction, x, options); /* checks, and has the dtype */
    if (fc_failed(plain)) return plain;
    const fc_expr *result = reduction == FC_MEAN ? mean_where(x, mask, *options, plain->dtype)
                                                 : variance_where(plain, x, mask, *options);
    return fc_cast(reduction == FC_STD ? fc_sqrt(result) : result, plain->dtype);
}

/* ---- Selections ---- */

static fc_status decline_without_data(const fc_expr *node, void *data) {
    (void)data;
    const fc_view *view = fc_expr_view(node);
    return view && !view->data && node->elements ? FC_DECLINED : FC_OK;
}

unsigned fc_count_now(const fc_expr *length, ptrdiff_t *result, const fc_expr **fault) {
    fc_error error;
    int64_t value = 0;
    fc_status status = fc_expr_status(length, &error);
    if (!status && length->facts & FC_TREE_IMPURE)
        status = fc_fail(&error, FC_ERROR_VALUE,
                         "a length cannot depend on an impure function: materialize it first");
    if (!status && (length->graph->defers_counts || length->facts & FC_TREE_UNCOUNTED))
        return FC_TREE_UNCOUNTED;
    const fc_foresight *foresight = status ? NULL : length->graph->foresight;
    if (foresight && !(length = foresight->foresee(foresight->statements, length)))
        return FC_TREE_UNCOUNTED;
    if (!status) status = fc_expr_walk(length, decline_without_data, NULL, &error);
    if (status == FC_DECLINED) return FC_TREE_UNCOUNTED;
    if (!status) status = fc_expr_read(length, NULL, FC_INT64, &value, &error);
    if (status) *fault = fc_failed(length) ? length : fc_error_node(length->graph, &error);
    *result = value < PTRDIFF_MAX ? (ptrdiff_t)value : PTRDIFF_MAX;
    return status ? 0 : FC_TREE_COUNTED;
}

const fc_expr *fc_selection_of(const fc_expr *x, const fc_expr *mask) {
    if (fc_failed(x)) return x;
    const fc_expr *fault = NULL;
    ptrdiff_t length = mask->elements;
    fc_sweep_node how = {.op = FC_SWEEP_SELECT, .name = "selection"};
    const fc_reduce_options whole = {.size = sizeof whole};
    how.length_facts = fc_count_now(fc_count_true(mask, whole), &length, &fault);
    return fault ? fault
                 : fc_sweep(how, (const fc_expr *[]){x, mask}, 2, x->dtype, FC_SHAPE(length));
}

/* Whether two trees are written alike, as far as `*visits` can tell. */
static bool are_alike(const fc_expr *a, const fc_expr *b, int *visits) {
    if (a == b) return true;
    if (--*visits < 0 || a->kind != b->kind || a->dtype != b->dtype ||
        a->operand_count != b->operand_count || !fc_same_shape(a->shape, b->shape) ||
        (a->facts | b->facts) & (FC_TREE_IMPURE | FC_TREE_FOREIGN))
        return false;
    if (a->kind == FC_EXPR_ARRAY) return fc_is_same_view(a, b);
    if (a->kind == FC_EXPR_NUMBER) {
        fc_number equal;
        return fc_is_constant_number(a) && fc_is_constant_number(b) &&
               !fc_number_apply(FC_EQUAL, a->number, b->number, &equal, NULL) &&
               fc_number_truth(&equal) &&
               !signbit(fc_number_real(a->number)) == !signbit(fc_number_real(b->number));
    }
    if (a->kind == FC_EXPR_REDUCTION) {
        const fc_reduction_node *p = &a->as.reduction, *q = &b->as.reduction;
        if (p->reduction != q->reduction || p->axes != q->axes || p->ddof != q->ddof) return false;
    } else if (a->kind != FC_EXPR_CALL || a->as.call.op != b->as.call.op ||
               a->as.call.function != b->as.call.function) {
        return false;
    }
    for (size_t i = 0; i < a->operand_count; i++)
        if (!are_alike(a->operands[i], b->operands[i], visits)) return false;
    return true;
}

typedef struct unselecting {
    const fc_expr *mask;
    bool found, declined;
} unselecting;

/* The elements that the mask leaves out will be computed too, so nothing may fail on them or warn.
 */
static bool is_harmless_call(const fc_expr *node) {
    if (node->kind != FC_EXPR_CALL || node->as.call.op == FC_USER_FUNCTION) return false;
    fc_op op = node->as.call.op;
    if (!fc_is_integer(node->dtype)) return true;
    if (op == FC_CAST) return node->operands[0]->dtype < FC_FLOAT16;
    bool divides = op == FC_POWER || op == FC_FLOOR_DIVIDE || op == FC_REMAINDER || op == FC_FMOD ||
                   op == FC_RECIPROCAL;
    return !divides || node->operands[node->operand_count - 1]->number;
}

static bool ends_unselecting(const fc_expr *node, void *data) {
    (void)data;
    return node->shape.rank == 0 || !is_harmless_call(node);
}

static const fc_expr *unselected(const fc_expr *node, void *data) {
    unselecting *state = data;
    if (node->shape.rank == 0) return NULL;
    bool selects = node->kind == FC_EXPR_SWEEP && node->as.sweep.op == FC_SWEEP_SELECT;
    if (selects && !state->mask) state->mask = node->operands[1];
    int visits = 64;
    state->declined |= !selects || !are_alike(state->mask, node->operands[1], &visits);
    state->found |= selects;
    return state->declined ? NULL : node->operands[0];
}

const fc_expr *fc_without_selection(const fc_expr *tree, const fc_expr **mask) {
    if (tree->shape.rank != 1 || !(tree->facts & FC_TREE_SIZED_BY_VALUES) ||
        tree->facts & FC_TREE_IMPURE)
        return NULL;
    unselecting state = {*mask, false, false};
    fc_rewrite_options options = {sizeof options, ends_unselecting, unselected, .data = &state};
    const fc_expr *whole = fc_expr_rewrite(tree->graph, tree, &options);
    if (!state.found || state.declined || fc_failed(whole)) return NULL;
    *mask = state.mask;
    return whole;
}

const fc_expr *fc_reduce_selection(fc_reduction reduction, const fc_expr *x,
                                   const fc_reduce_options *given) {
    fc_reduce_options options = given ? *given : (fc_reduce_options){.size = sizeof options};
    bool whole =
        !options.axes || (options.axis_count == 1 && (!*options.axes || *options.axes == -1));
    if ((unsigned)reduction >= FC_ARGMIN || options.size != sizeof options || !whole ||
        options.keepdims)
        return NULL;
    const fc_expr *mask = NULL;
    x = fc_without_selection(x, &mask);
    if (!x) return NULL;
    options.axes = NULL;
    const fc_expr *result = fc_reduce_where(reduction, x, mask, &options);
    if (reduction != FC_MIN && reduction != FC_MAX) return result;
    return fc_provided(result, fc_reduce(FC_ANY, mask, NULL), FC_NEEDS_AN_ELEMENT);
}
