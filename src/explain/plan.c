/* The planner's passes in words. */
#include "plan/plan.h"

#include "broadcast/check.h"
#include "broadcast/hooks.h"
#include "core/context.h"
#include "explain/explainer.h"

enum { MOST_PASSES = 12, MOST_STEPS = 12, DEEPEST = 4 };

static void tell_lengths(fc_text *text, const fc_nest *nest, bool of_block) {
    for (int axis = nest->rank - 1; axis >= 0; axis--) {
        const fc_axis *a = &nest->axes[axis];
        fc_say_count(text, (uint64_t)(of_block ? a->block : a->length), NULL);
        if (!of_block && nest->reducer && a->outer == FC_REDUCED_AXIS) fc_say(text, " (reduced)");
        if (axis) fc_say(text, " x ");
    }
}

static void tell_loops(fc_text *text, const fc_nest *nest) {
    if (nest->rank == 0 || nest->block_size == 0) {
        fc_say(text, nest->block_size ? "one element\n" : "no elements\n");
        return;
    }
    fc_say(text, "loops over ");
    tell_lengths(text, nest, false);
    fc_say(text, " in blocks of ");
    tell_lengths(text, nest, true);
    fc_say(text, "\n");
}

static const fc_step *tell_moves(fc_text *text, const fc_step *first) {
    uint64_t count = 1;
    const fc_step *step = first->next;
    for (; step && step->kind == FC_STEP_MOVE && step->dtype == first->dtype; step = step->next)
        count++;
    fc_say_count(text, count, "move");
    fc_say(text, " of %s\n", fc_dtype_name(first->dtype));
    return step;
}

/* Returns the next step to tell. */
static const fc_step *tell_step(fc_text *text, const fc_nest *nest, const fc_step *step,
                                int indent) {
    const char *dtype = fc_dtype_name(step->dtype);
    switch (step->kind) {
    case FC_STEP_ROWS:
    case FC_STEP_KERNEL: fc_say(text, "%s, giving %s", fc_op_name(step->op), dtype); break;
    case FC_STEP_CHAIN:
        fc_say_count(text, (uint64_t)step->as.chain->operations, "operation");
        fc_say(text, " in registers, giving %s", dtype);
        break;
    case FC_STEP_LOOP: fc_tell_loop(text, step->as.loop->form, indent + 2); break;
    case FC_STEP_USER: fc_say(text, "%s, giving %s", step->as.user->function->name, dtype); break;
    case FC_STEP_STRIDED:
        fc_say(text, step->dtype ? "%s, giving %s" : "%s", step->as.strided->name, dtype);
        break;
    case FC_STEP_MOVE: return tell_moves(text, step);
    case FC_STEP_READ: fc_say(text, "read from a %s", step->as.array->type->name); break;
    case FC_STEP_WRITE: fc_say(text, "write to a %s", step->as.array->type->name); break;
    case FC_STEP_FOLD: fc_say(text, "fold into the %s", fc_reduction_name(nest->reduction)); break;
    case FC_STEP_ROW_FOLD:
        fc_say(text, "%s of each row", fc_reduction_name(step->reduction));
        break;
    case FC_STEP_REDUCE:
        fc_say(text, "%s for each block, which ", fc_reduction_name(step->as.inner->reduction));
        tell_loops(text, step->as.inner);
        return step->next;
    }
    fc_say(text, "\n");
    return step->next;
}

static void tell_steps(fc_text *text, const fc_nest *outermost) {
    struct level {
        const fc_nest *nest;
        const fc_step *step;
        size_t told;
    } levels[DEEPEST] = {{outermost, outermost->steps, 0}};

    for (int depth = 0; depth >= 0;) {
        struct level *level = &levels[depth];
        const fc_step *step = level->step;
        if (!step) {
            depth--;
            continue;
        }
        fc_say(text, "%*s", 6 + 2 * depth, "");
        if (level->told++ == MOST_STEPS) {
            size_t left = 0;
            for (; level->step; level->step = level->step->next) left++;
            fc_say(text, "and ");
            fc_say_count(text, left, "more step");
            fc_say(text, "\n");
            continue;
        }
        level->step = tell_step(text, level->nest, step, 6 + 2 * depth);
        if (step->kind == FC_STEP_REDUCE && depth + 1 < DEEPEST)
            levels[++depth] = (struct level){step->as.inner, step->as.inner->steps, 0};
    }
}

/* What the reader calls the reduction that `part` was built for, between its operand and itself. */
static const char *name_of_whole(const fc_explainer *explainer, const fc_expr *part, char *buffer) {
    const fc_expr *whole = NULL;
    for (const fc_compound *c = explainer->compounds; c && c->node->id > part->id; c = c->earlier)
        whole = c->node;
    return whole && whole->operands[0]->id < part->id ? explainer->name_of(explainer, whole, buffer)
                                                      : NULL;
}

static void tell_hold(fc_explainer *explainer, const fc_hold *hold) {
    static const char *const reasons[] = {[FC_HOLD_OVERLAP] = ", because it overlaps a destination",
                                          [FC_HOLD_REDUCTION] = ", for later passes to read",
                                          [FC_HOLD_IMPURE] =
                                              ", because it is impure and used twice",
                                          [FC_HOLD_SHARED] = ", because many loops read it",
                                          [FC_HOLD_TABLE] = ", because it is read at other indices",
                                          [FC_HOLD_BUILT] = ", where it is built up",
                                          [FC_HOLD_RESULT] = "",
                                          [FC_HOLD_UPDATE] = "",
                                          [FC_HOLD_SCRATCH] = " of scratch"};
    const fc_expr *node = hold->node;
    char buffer[FC_MENTION_SIZE];
    const char *name = explainer->name_of(explainer, node, buffer);
    const char *verb = hold->reason == FC_HOLD_OVERLAP ? "copies" : "holds";
    if (name)
        fc_say(&explainer->text, "%s %s in ", verb, name);
    else if (node->kind != FC_EXPR_REDUCTION)
        fc_say(&explainer->text, "%s %s in ", verb,
               node->kind == FC_EXPR_ARRAY ? "an operand" : "an inner value");
    else if (name_of_whole(explainer, node, buffer))
        fc_say(&explainer->text, "%s the %s behind %s in ", verb,
               fc_reduction_name(node->as.reduction.reduction), buffer);
    else
        fc_say(&explainer->text, "%s an inner %s in ", verb,
               fc_reduction_name(node->as.reduction.reduction));
    fc_say_count(&explainer->text, hold->bytes, "byte");
    fc_say(&explainer->text, "%s", reasons[hold->reason]);
}

/* Starts the line of the next pass, unless too many have been listed. */
static bool start_pass(fc_explainer *explainer) {
    size_t number = ++explainer->pass_count;
    if (number <= MOST_PASSES) fc_say(&explainer->text, "  pass %zu ", number);
    if (number == MOST_PASSES + 1) fc_say(&explainer->text, "  and more passes\n");
    return number <= MOST_PASSES;
}

static void tell_pass(fc_explainer *explainer, const fc_engine_plan *plan,
                      const fc_engine_pass *pass, size_t *uncounted) {
    fc_text *text = &explainer->text;
    if (pass->hold && pass->hold->reason < FC_HOLD_RESULT && !pass->continues_hold) {
        /* Holds take turns in the same memory. */
        size_t bytes = pass->hold->bytes < *uncounted ? pass->hold->bytes : *uncounted;
        fc_count_held(explainer, bytes);
        *uncounted -= bytes;
    }
    if (!start_pass(explainer)) return;
    if (pass->continues_hold) {
        fc_say(text, "goes on in the same memory");
    } else if (pass->hold && pass->hold->reason == FC_HOLD_RESULT) {
        fc_say(text, "builds up 1 array");
    } else if (pass->hold && pass->hold->reason == FC_HOLD_UPDATE) {
        fc_say(text, "updates 1 array in place");
    } else if (pass->hold) {
        tell_hold(explainer, pass->hold);
    } else {
        fc_say(text, "writes ");
        fc_say_count(text, pass->destination_count, "array");
    }
    if (pass->joins_previous) fc_say(text, ", chunk by chunk with the pass before");
    fc_say(text, "\n    ");
    fc_say_count(text, (uint64_t)pass->blocks, "block");
    fc_say(text, " on ");
    fc_say_count(text, (uint64_t)fc_pass_workers(plan, pass), "thread");
    if (pass->scratch_bytes) {
        fc_say(text, ", with ");
        fc_say_count(text, pass->scratch_bytes, "byte");
        fc_say(text, " of scratch for a thread");
    }
    fc_say(text, "\n    ");
    tell_loops(text, pass->nest);
    tell_steps(text, pass->nest);
}

/* Declines if a style may run a loop of its own, and says so. */
static fc_status align(fc_explainer *explainer, fc_assignment *assignment, fc_error *error) {
    fc_style winner;
    fc_status status = fc_align_assignment(assignment, &winner, error);
    if (status != FC_OK) return status;
    const fc_array_node *destination = &assignment->destination->as.array;
    bool copies = FC_HOOK(winner, copy) && !destination->view.data && !destination->indirect;
    if (!copies && !fc_has_own_loop(winner, assignment->destination)) return FC_OK;
    explainer->has_own_loop = true;
    const char *owner = copies || FC_HOOK(winner, copyto)
                            ? winner.type->name
                            : fc_leaf_type(assignment->destination)->name;
    if (start_pass(explainer))
        fc_say(&explainer->text, "is offered to the loop of %s, before the fused engine\n", owner);
    return FC_DECLINED;
}

fc_status fc_tell_plan(fc_explainer *explainer, const fc_assignment *assignments, size_t count,
                       fc_error *error) {
    fc_graph *graph = explainer->graph;
    fc_assignment *fused = FC_ARENA_NEW(&graph->arena, fc_assignment, count);
    if (!fused) return fc_out_of_memory(error);
    fc_plan_request request = {.assignments = fused, .explaining = true};
    for (size_t i = 0; i < count; i++) {
        fused[request.count] = assignments[i];
        fc_status status = align(explainer, &fused[request.count], error);
        if (status == FC_OK) request.count++;
        if (status > FC_DECLINED) return status;
    }
    if (!request.count) return FC_OK;

    fc_arena arena = {.allocator = &graph->context->allocator};
    fc_engine_plan plan = {0};
    fc_status status = fc_check_assignments(fused, request.count, error);
    if (status == FC_OK) status = fc_plan_assignments(&plan, &request, &arena, error);
    if (status == FC_OK && !plan.passes) fc_say(&explainer->text, "  nothing to compute\n");
    size_t uncounted = plan.capped_bytes;
    for (const fc_engine_pass *pass = plan.passes; pass && !status; pass = pass->next)
        tell_pass(explainer, &plan, pass, &uncounted);
    fc_arena_free(&arena);
    return status;
}
