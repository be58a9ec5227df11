/* Two views share a byte when a sum of multiples of their strides lands in a small window. That is
 * a bounded knapsack, hard in general. But the strides of slices of one array fall into levels,
 * one for each of its axes, with at most two strides in a level and at most three totals that the
 * levels below could make up for. The search takes one level at a time. */
#include "core/overlap.h"

#include "core/dtype.h"
#include "core/layout.h"

enum { SEARCH_STEPS = 4096 };

/* Any multiple of `stride` from 0 to `last` times. */
typedef struct term {
    size_t stride, last;
} term;

typedef struct knapsack {
    term terms[2 * FC_CONFIG_RANK]; /* by falling stride */
    int count;
    int steps_left;
} knapsack;

/* The sums that are wanted, both ends included. */
typedef struct window {
    size_t low, high;
} window;

static size_t magnitude(ptrdiff_t stride) { return stride < 0 ? -(size_t)stride : (size_t)stride; }
static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static size_t minus_or_zero(size_t a, size_t b) { return a > b ? a - b : 0; }
/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no term has a stride of 0 */
static size_t divide_up(size_t a, size_t b) { return a / b + (a % b != 0); }
static size_t reach_of(term t) { return t.stride * t.last; }

static size_t gcd(size_t a, size_t b) {
    while (b) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The x below `modulus` for which a * x leaves 1. The two have no common factor. */
static size_t inverse(size_t a, size_t modulus) {
    size_t x = 1, next_x = 0, b = modulus;
    bool negative = false; /* the signs of Euclid's coefficients alternate */
    while (b) {
        size_t rest = a % b, later_x = x + a / b * next_x;
        a = b;
        b = rest;
        x = next_x;
        next_x = later_x;
        negative = !negative;
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): it is a stride too */
    return (negative ? modulus - x : x) % modulus;
}

/* Whether two terms whose strides have no common factor can add up to `total`. */
static bool pair_may_make(term a, term b, size_t total) {
    size_t least = divide_up(minus_or_zero(total, reach_of(b)), a.stride);
    size_t most = smaller(a.last, total / a.stride), residue;
    if (least > most) return false;
    if (__builtin_mul_overflow(total % b.stride, inverse(a.stride, b.stride), &residue))
        return true;
    return (residue % b.stride + b.stride - least % b.stride) % b.stride <= most - least;
}

/* The multiples of `unit`, up to `reach`, from which `rest` more could land in `wanted`. */
static window multiples(size_t unit, size_t reach, size_t rest, window wanted) {
    return (window){divide_up(minus_or_zero(wanted.low, rest), unit),
                    smaller(wanted.high, reach) / unit};
}

/* Whether the terms from `first` on, which reach `reach` together, can land in `wanted`. */
static bool may_land(knapsack *sack, int first, size_t reach, window wanted) {
    if (wanted.low > reach) return false;
    if (wanted.low == 0 || wanted.high >= reach) return true;
    term a = sack->terms[first], b = {0};
    size_t unit = a.stride, rest = reach - reach_of(a);
    window tries = multiples(unit, reach_of(a), rest, wanted);
    if (tries.low < tries.high && first + 1 < sack->count) {
        term next = sack->terms[first + 1];
        size_t common = gcd(a.stride, next.stride), pair_rest = rest - reach_of(next);
        window pair_tries = multiples(common, reach - pair_rest, pair_rest, wanted);
        if (pair_tries.low > pair_tries.high) return false;
        if (pair_tries.high - pair_tries.low < tries.high - tries.low) {
            a.stride /= common;
            b = (term){next.stride / common, next.last};
            unit = common;
            rest = pair_rest;
            tries = pair_tries;
            first++;
        }
    }
    for (size_t times = tries.low; times <= tries.high; times++) {
        if (--sack->steps_left < 0) return true;
        if (b.stride && !pair_may_make(a, b, times)) continue;
        window left = {minus_or_zero(wanted.low, times * unit), wanted.high - times * unit};
        if (may_land(sack, first + 1, rest, left)) return true;
    }
    return false;
}

static void add_term(knapsack *sack, term added) {
    int i = sack->count++;
    for (; i > 0 && sack->terms[i - 1].stride < added.stride; i--)
        sack->terms[i] = sack->terms[i - 1];
    sack->terms[i] = added;
}

/* The view is not empty. Returns whether an axis was left out for having a stride of 0. */
static bool add_axes(knapsack *sack, const fc_view *view) {
    bool stretched = false;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        term added = {magnitude(view->strides[axis]), (size_t)view->shape.lengths[axis] - 1};
        if (reach_of(added)) add_term(sack, added);
        stretched |= added.last && !added.stride;
    }
    return stretched;
}

fc_span fc_view_span(const fc_view *view) {
    fc_span span = {0, (ptrdiff_t)fc_item_size(view->dtype)};
    for (int axis = 0; axis < view->shape.rank; axis++) {
        if (view->shape.lengths[axis] == 0) return (fc_span){0, 0};
        ptrdiff_t reach = (view->shape.lengths[axis] - 1) * view->strides[axis];
        if (reach < 0)
            span.low += reach;
        else
            span.high += reach;
    }
    return span;
}

/* `distance` runs from the lowest byte of `a` to the highest of `b`: steps up through the one and
 * down through the other must cover it, but for the bytes within an item of each. */
static __attribute__((noinline)) bool strides_may_meet(const fc_view *a, const fc_view *b,
                                                       size_t distance, size_t spans) {
    knapsack sack = {.steps_left = SEARCH_STEPS};
    add_axes(&sack, a);
    add_axes(&sack, b);
    size_t items = fc_item_size(a->dtype) + fc_item_size(b->dtype);
    return may_land(&sack, 0, spans - items,
                    (window){minus_or_zero(distance, items - 2), distance});
}

bool fc_may_overlap(const fc_view *a, const fc_view *b) {
    fc_span in_a = fc_view_span(a), in_b = fc_view_span(b);
    if (in_a.high == 0 || in_b.high == 0) return false;
    size_t spans = (size_t)(in_a.high - in_a.low) + (size_t)(in_b.high - in_b.low);
    size_t distance =
        ((uintptr_t)b->data + (size_t)in_b.high - 1) - ((uintptr_t)a->data + (size_t)in_a.low);
    return distance < spans - 1 && strides_may_meet(a, b, distance, spans);
}

static fc_view with_strides(const fc_view *view, ptrdiff_t *strides) {
    fc_view strided = *view;
    if (view->strides) return strided;
    fc_dense_strides(view->shape, fc_item_size(view->dtype), strides);
    strided.strides = strides;
    return strided;
}

bool fc_views_may_overlap(const fc_view *a, const fc_view *b) {
    if (fc_check_view(a, NULL, NULL) || fc_check_view(b, NULL, NULL)) return true;
    ptrdiff_t strides[2][FC_CONFIG_RANK];
    fc_view first = with_strides(a, strides[0]), second = with_strides(b, strides[1]);
    return fc_may_overlap(&first, &second);
}

/* Two indices differ first on some axis: by 1 or more on that one, and either way on those with
 * smaller strides, whose terms therefore count double. */
static __attribute__((noinline)) bool strides_may_collide(const fc_view *view) {
    if (fc_view_span(view).high == 0) return false;
    knapsack sack = {.steps_left = SEARCH_STEPS};
    if (add_axes(&sack, view)) return true;
    size_t slack = fc_item_size(view->dtype) - 1, below = 0;
    for (int i = sack.count - 1; i >= 0; i--) {
        term axis = sack.terms[i];
        if (axis.stride <= below + slack) {
            sack.terms[i].last = axis.last - 1;
            window wanted = {minus_or_zero(below, axis.stride + slack),
                             below + slack - axis.stride};
            if (may_land(&sack, i, reach_of(sack.terms[i]) + 2 * below, wanted)) return true;
        }
        sack.terms[i].last = 2 * axis.last;
        below += reach_of(axis);
    }
    return false;
}

bool fc_view_may_overlap_itself(const fc_view *view) {
    /* In C order, with or without gaps, each axis steps over all that follow it. */
    size_t span = fc_item_size(view->dtype);
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        if (view->shape.lengths[axis] == 1) continue;
        size_t stride = magnitude(view->strides[axis]);
        if (stride < span) return strides_may_collide(view);
        span += stride * ((size_t)view->shape.lengths[axis] - 1);
    }
    return false;
}
