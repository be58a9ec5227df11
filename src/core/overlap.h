/* Whether strided views share memory. Every view here has its strides. */
#ifndef FC_CORE_OVERLAP_H
#define FC_CORE_OVERLAP_H

#include "fusecast/array.h"

/* The bytes that a view touches, as offsets from its data: [low, high). Both are 0 if it is empty.
 */
typedef struct fc_span {
    ptrdiff_t low, high;
} fc_span;

fc_span fc_view_span(const fc_view *view);

/* fc_views_may_overlap without its checks. Views whose spans are apart cost only those spans. */
bool fc_may_overlap(const fc_view *a, const fc_view *b);

/* False if no two indices are proved to share a byte. Like fc_views_may_overlap it is exact for the
 * views that slicing and transposing make, and gives up with true after bounded work. */
bool fc_view_may_overlap_itself(const fc_view *view);

#endif
