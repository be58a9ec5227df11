/* The checks that come before any assignment runs. */
#ifndef FC_BROADCAST_CHECK_H
#define FC_BROADCAST_CHECK_H

#include "fusecast/style.h"

/* Everything that fc_engine_assign asks of its caller. A destination may be without data. */
fc_status fc_check_assignments(const fc_assignment *assignments, size_t count, fc_error *error);

/* The same for a style's own loop, which may know how to fill an array that has no `write`. */
fc_status fc_check_styled_assignments(const fc_assignment *assignments, size_t count,
                                      fc_error *error);

/* Finds the style that wins an assignment, and lets it rewrite the assignment, which may add to
 * the graph. This comes before the checks. */
fc_status fc_align_assignment(fc_assignment *assignment, fc_style *winner, fc_error *error);

/* Refuses NULL, error nodes, and a destination that is no array leaf. */
fc_status fc_check_nodes(const fc_assignment *assignment, fc_error *error);

/* Refuses a result with more elements than its context allows. */
fc_status fc_check_element_cap(const fc_expr *result, fc_error *error);

#endif
