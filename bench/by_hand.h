/* The loops that a C programmer would write. Each takes its operands in the formula's order. */
#ifndef BENCH_BY_HAND_H
#define BENCH_BY_HAND_H

#include <stddef.h>

typedef void hand_loop(ptrdiff_t rows, ptrdiff_t columns, void *out, void *const *in);

hand_loop muladd_by_hand, row_by_hand, outer_by_hand, poly_by_hand, image_by_hand, where_by_hand;
hand_loop shared_by_hand, hash_by_hand, grey_by_hand, heat_by_hand;

#endif
