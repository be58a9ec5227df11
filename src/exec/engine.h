/* The fused engine, as the layers above see it. */
#ifndef FC_EXEC_ENGINE_H
#define FC_EXEC_ENGINE_H

#include "fusecast/evaluate.h"

struct fc_engine_plan;

/* Plans and runs `count` >= 1 simultaneous assignments of one graph, whatever their styles. The
 * caller has checked that there is no error node, that the casts are allowed, that each source
 * stretches to its destination (any extra axes of a source have length 1), and that destinations
 * are writable array leaves that overlap neither themselves nor each other. The engine sees to
 * operands that overlap a destination, leaves without data, FC_TREE_FOREIGN and the caps. */
fc_status fc_engine_assign(const fc_assignment *assignments, size_t count, fc_error *error);

/* Runs a plan. A prepared one takes the data of its inputs, and its late numbers. */
fc_status fc_engine_run(const struct fc_engine_plan *plan, void *const *arguments,
                        const void *numbers, fc_error *error);

#endif
