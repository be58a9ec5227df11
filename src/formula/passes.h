/* Checking and running a formula's passes, so that what would fail is found before any writes. */
#ifndef FC_FORMULA_PASSES_H
#define FC_FORMULA_PASSES_H

#include "fusecast/formula.h"

/* The checks of shapes, casts and destinations, after each winning style has had its say. */
fc_status fc_check_in_style(const fc_assignment *assignments, size_t count, fc_error *error);

/* Runs checked passes in order, but none if the planner would refuse one: the caps, and leaves
 * without data. Without styles among them, it also runs none unless there is memory for all. */
fc_status fc_run_passes(const fc_pass *passes, size_t count, fc_error *error);

#endif
