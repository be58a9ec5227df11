/* Calls of the routines of routines.h in a formula, and subscripts with arrays in them. */
#ifndef FC_FORMULA_ROUTINES_H
#define FC_FORMULA_ROUTINES_H

#include "formula/binder.h"
#include "formula/parser.h"

/* ---- Parsing ---- */

/* NULL with the parser's error. `*found` is false if there is no such routine. */
fc_term *fc_parse_routine(fc_parser *parser, fc_callee callee, const char *called,
                          fc_term **arguments, uint32_t count, bool *found);

fc_term *fc_new_routine(fc_parser *parser, fc_extent where, const char *name, fc_term **arguments,
                        uint32_t count);

bool fc_is_routine(const fc_term *term, const char *name);

/* Whether `term` is a call such as `add.at(x, i, v)`, which as a statement updates `x`. */
bool fc_is_update_at(const fc_term *term);

/* Notes that if `term` is `x[mask]`, or arithmetic on that and numbers, nothing needs its length.
 */
void fc_needs_no_length(fc_term *term);

/* ---- Binding. These fail with an error node, or with NULL and the binder's error. ---- */

const fc_expr *fc_build_routine(const fc_binder *binder, const fc_term *term);

/* Whether a subscript has a list or an array among its entries. */
bool fc_indexes_by_arrays(const fc_binder *binder, const fc_term *subscript);

/* The value of such a subscript; or, given `assigned`, its object after the assignment. */
const fc_expr *fc_build_array_subscript(const fc_binder *binder, const fc_term *subscript,
                                        const fc_expr *assigned);

/* In build.c: an entry of a subscript that is None, an ellipsis, a slice or an integer. */
bool fc_read_index(const fc_binder *binder, const fc_term *entry, fc_index *index);

#endif
