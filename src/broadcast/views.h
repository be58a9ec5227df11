#ifndef FC_BROADCAST_VIEWS_H
#define FC_BROADCAST_VIEWS_H

#include "expr/view.h"

/* A slice, transpose, reshape or broadcast, under the style that the `viewed` hook gives it. */
const fc_expr *fc_styled_view(const fc_expr *x, const fc_view_request *request);

#endif
