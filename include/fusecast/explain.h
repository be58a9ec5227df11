/* Trees and formulas in words: how the shapes line up, each node's dtype, where and why it fails
 * and what to write instead, the winning style, the bytes allocated, and the plan.
 *
 * No element is read, so leaves need no data. The text is for people, and its wording may change
 * from one release to the next. It ends with a newline and lives as long as the graph. */
#ifndef FUSECAST_EXPLAIN_H
#define FUSECAST_EXPLAIN_H

#include "fusecast/formula.h"

FC_BEGIN_DECLS

/* Explains an error node too. fc_label names the leaves. NULL when out of memory. */
FC_API const char *fc_explain(const fc_expr *tree);

/* Takes what fc_formula_bind takes. A formula that would fail is explained up to its fault, and
 * that fault is returned as well. `*text` is NULL only when out of memory. */
FC_API fc_status fc_explain_formula(const fc_formula *formula, fc_graph *graph,
                                    const fc_expr *const *operands, const fc_bind_options *options,
                                    const char **text, fc_error *error);

FC_END_DECLS

#endif
