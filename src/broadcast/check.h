/* The checks that come before any assignment runs. */
#ifndef FC_BROADCAST_CHECK_H
#define FC_BROADCAST_CHECK_H

#include "fusecast/evaluate.h"

/* Everything that fc_engine_assign asks of its caller. A destination may be without data. */
fc_status fc_check_assignments(const fc_assignment *assignments, size_t count, fc_error *error);

#endif
