/* Finding what would fail in some assignments, without running them. */
#ifndef FC_FORMULA_FORESIGHT_H
#define FC_FORMULA_FORESIGHT_H

#include "fusecast/evaluate.h"

/* The checks of shapes, casts and destinations, after each winning style has had its say. */
fc_status fc_check_in_style(const fc_assignment *assignments, size_t count, fc_error *error);

/* What the planner would refuse in checked assignments: the caps, and leaves without data. */
fc_status fc_check_plan(const fc_assignment *assignments, size_t count, fc_error *error);

#endif
