/* Adding steps to a draft, and bringing their operands into the form that kernels need. */
#ifndef FC_PLAN_STEPS_H
#define FC_PLAN_STEPS_H

#include "plan/draft.h"

enum { FC_MOVE_COST = 2 };
#define FC_FOLD_COST 1.5F

/* The innermost of `axes`, as many as make a run worth a kernel's call. */
fc_axes fc_run_axes(const fc_draft *draft, fc_axes axes);

/* A step that is not yet in the draft. The caller fills in its places. */
fc_step *fc_step_new(fc_draft *draft, fc_step_kind kind, fc_dtype dtype, fc_axes axes,
                     int place_count);
void fc_step_add(fc_draft *draft, fc_step *step);

fc_slot *fc_slot_take(fc_draft *draft, size_t item_size, fc_axes axes, fc_axes depends);
void fc_slot_free(fc_draft *draft, fc_slot *slot);

/* Whether a kernel can use memory where it lies, contiguous over `run`. */
bool fc_is_plain_memory(const fc_draft *draft, const fc_value *memory, fc_axes run);

/* The axis with the smallest stride, of a place that has some. */
int fc_nearest_axis(const fc_place *place);

/* Where a step that runs over `run` finds `value`: contiguous, or if `may_be_single` and it does
 * not vary there, as one element. It adds the steps that gather or repeat it. */
const fc_place *fc_operand_place(fc_draft *draft, fc_value *value, fc_axes run, bool may_be_single);

/* Copies `value` into scratch, where later steps will find it. */
bool fc_copy_aside(fc_draft *draft, fc_value *value);

/* Adds the step that copies `value` into memory. */
bool fc_store(fc_draft *draft, fc_value *value, const fc_value *destination);

/* Frees the value's slots if it has no uses left. */
void fc_free_if_unused(fc_draft *draft, const fc_value *value);

/* ---- schedule.c ---- */

bool fc_take_slot(fc_draft *draft, fc_value *value);
/* Marks the slots that must outlast the step that wrote them. It comes before any is freed. */
void fc_keep_hoisted_operands(const fc_step *step);
/* Whether `value` should be stored past the cache. */
bool fc_is_worth_streaming(const fc_draft *draft, const fc_value *value);
/* Adds the step of a kernel, a user's function or a chain. */
bool fc_schedule_call(fc_draft *draft, fc_value *value);

/* ---- chains.c ---- */

/* Decides which values are computed in registers by the value that uses them. */
void fc_find_chains(fc_draft *draft);

/* The step for `value` and those that it computes in registers, without a place for its result.
 */
fc_step *fc_chain_step(fc_draft *draft, fc_value *value);

#endif
