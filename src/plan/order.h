/* Which axes should be innermost, judging by the strides of the memory involved. */
#ifndef FC_PLAN_ORDER_H
#define FC_PLAN_ORDER_H

#include "expr/node.h"

typedef struct fc_votes {
    int rank;
    float inside[FC_CONFIG_RANK][FC_CONFIG_RANK]; /* [a][b]: the weight for `a` inside `b` */
} fc_votes;

static inline ptrdiff_t fc_magnitude(ptrdiff_t stride) { return stride < 0 ? -stride : stride; }

void fc_votes_start(fc_votes *votes, int rank);
/* A stride of 0 has no opinion. */
void fc_votes_add(fc_votes *votes, const ptrdiff_t *strides, float weight);
/* Sorts `count` axes, given in C order from the innermost. Ties keep that order. */
void fc_votes_sort(const fc_votes *votes, int8_t *axes, int count);

/* The strides of the largest leaf below `node`, on the axes of `node`: a guess at the order in
 * which it is cheapest to compute. Axes of length 1 get 0. */
void fc_guess_strides(const fc_expr *node, ptrdiff_t *strides);

/* Strides without gaps for `shape`, with its axes in the order that `guide` has them. */
void fc_strides_like(const ptrdiff_t *guide, fc_shape shape, size_t item_size, ptrdiff_t *strides);

/* The axis of a reduction's operand that became `axis` of its result. */
int fc_axis_before_reduction(const fc_expr *reduction, int axis);

#endif
