/* The table of reductions, and the parts of an average that every way of computing one shares.
 * docs/contributing.md shows how to add a row. */
#ifndef FC_EXPR_REDUCTIONS_H
#define FC_EXPR_REDUCTIONS_H

#include "expr/graph.h"

/* It decides the dtype, the options that are allowed, and what a state holds. */
typedef enum fc_reduction_family {
    FC_TOTALS,
    FC_EXTREMES,
    FC_TRUTHS,
    FC_POSITIONS,
    FC_MEANS,
    FC_SPREADS
} fc_reduction_family;

typedef struct fc_reduction_row {
    char name[7];
    uint8_t family;
    /* The reduction that gives the value of its state: itself, the extreme that a position is that
     * of, or the sum of an average. */
    uint8_t fold;
    uint8_t join; /* the function that gives that fold of two values */
} fc_reduction_row;

/* Indexed by fc_reduction. */
extern const fc_reduction_row fc_reductions[];

static inline bool fc_is_among(fc_reduction reduction, fc_reduction_family family) {
    return fc_reductions[reduction].family == family;
}

static inline bool fc_is_average(fc_reduction reduction) {
    return fc_reductions[reduction].family >= FC_MEANS;
}

/* The extreme of those elements of a float32 or float64 `x` that are not NaN, along the axes of the
 * reduction `like`. Styles and users must not see it. */
const fc_expr *fc_extreme_of_numbers(const fc_expr *x, const fc_expr *like);

/* `abs(x)**2`, without the root. */
const fc_expr *fc_squared_magnitude(const fc_expr *x);

/* The average `how` of `count` elements, from their sum or, for a spread, from the sum of their
 * squared distances from the mean. `divided` is the dtype that the quotient is rounded to. */
const fc_expr *fc_finish_average(const fc_reduction_node *how, const fc_expr *total,
                                 ptrdiff_t count, fc_dtype divided);

#endif
