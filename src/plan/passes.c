/* Splits assignments into passes, and takes each pass through the phases of planning. */
#include <string.h>

#include "core/context.h"
#include "expr/kinds.h"
#include "plan/compiled/compiled.h"

/* Gives the draft's nest and those inside it their weights, and returns the work of them all. */
static uint64_t weigh(fc_draft *draft) {
    enum { COST_PER_WEIGHT = 16, HEAVIEST = 1 << 20 };
    uint64_t work = 0;
    float own_cost = draft->cost;
    for (const fc_value *value = draft->values; FC_HAS_GROUP(REDUCTIONS) && value;
         value = value->next) {
        if (value->kind != FC_VALUE_REDUCTION) continue;
        work += weigh(value->as.inner);
        own_cost -= value->as.inner->cost;
    }
    float weight = FC_ROOMY ? own_cost / (COST_PER_WEIGHT * (float)draft->elements + 1) : 1;
    draft->nest.weight = weight < 1 ? 1 : weight > HEAVIEST ? HEAVIEST : (ptrdiff_t)weight;
    return work + (uint64_t)draft->elements * (uint64_t)draft->nest.weight;
}

fc_engine_pass *fc_finish_pass(fc_draft *draft, const fc_hold *hold) {
    if (!fc_arrange_axes(draft)) return NULL;
    draft->planner->compiles = FC_HAVE_COMPILER && fc_is_worth_compiling(draft);
    bool is_chunked = FC_HAS_GROUP(REDUCTIONS) && FC_CONFIG_THREADS > 1 && draft->nest.reducer;
    bool sweeps = FC_HAS_GROUP(ROUTINES) && draft->sweep;
    if ((is_chunked && !fc_cut_chunks(draft)) || (sweeps && !fc_cut_sweep(draft)) ||
        !fc_schedule(draft) || !fc_cut_blocks(draft, NULL, 0, FC_CONFIG_SCRATCH_BYTES))
        return NULL;
    fc_engine_pass *pass = FC_PLANNER_NEW(draft->planner, fc_engine_pass, 1);
    if (!pass) return NULL;
    const fc_nest *nest = &draft->nest;
    ptrdiff_t blocks = nest->block_size > 0;
    for (int i = 0; blocks && i < nest->rank; i++) {
        const fc_axis *axis = &nest->axes[i];
        if (axis->block < axis->length) blocks *= (axis->length - 1) / axis->block + 1;
    }
    float workers = draft->serial ? 1 : draft->cost / FC_COST_PER_WORKER;
    if (workers > (float)blocks) workers = (float)blocks;
    if (workers > FC_CONFIG_THREADS) workers = FC_CONFIG_THREADS;
    *pass = (fc_engine_pass){.nest = nest,
                             .hold = hold,
                             .destination_count = hold ? 0 : draft->output_count,
                             .blocks = blocks,
                             .scratch_bytes = draft->scratch_end,
                             .cost = draft->cost,
                             .most_workers = workers > 1 ? (int)workers : 1};
    fc_engine_plan *plan = draft->planner->plan;
    plan->work += weigh(draft);
    if (pass->scratch_bytes > plan->scratch_bytes) plan->scratch_bytes = pass->scratch_bytes;
    return !sweeps || fc_hold_sweep_chunks(draft, pass) ? pass : NULL;
}

static void connect(fc_output *output, fc_value *source) {
    output->source = source;
    source->uses++;
    if (!source->destination) source->destination = output->destination;
}

static bool add_destination(fc_draft *draft, fc_value *memory) {
    memory = fc_value_share(draft, memory);
    if (!memory) return false;
    memory->is_destination = true;
    draft->outputs[draft->output_count++].destination = memory;
    return true;
}

/* The pass for the last `count` of the assignments in `written`, which have one shape. */
static fc_engine_pass *assignment_pass(fc_planner *planner, const fc_assignment *const *written,
                                       size_t written_count, size_t count) {
    const fc_assignment *const *own = written + written_count - count;
    fc_draft *draft = fc_draft_new(planner, own[0]->destination->shape);
    size_t each = sizeof(fc_output) + 2 * sizeof(void *) + sizeof(fc_dtype);
    if (!draft || !(draft->outputs = fc_planner_take(planner, count * each))) return NULL;
    const fc_expr **sources = (const fc_expr **)(draft->outputs + count);
    fc_value **values = (fc_value **)(sources + count);
    fc_dtype *dtypes = (fc_dtype *)(values + count);
    draft->written = written;
    draft->written_count = written_count;

    fc_frame frame;
    fc_frame_whole(&frame, draft->space.rank);
    for (size_t i = 0; i < count; i++) {
        if (!add_destination(draft, fc_lower_leaf(draft, &frame, own[i]->destination))) return NULL;
        sources[i] = own[i]->source;
        dtypes[i] = own[i]->destination->dtype;
    }
    if (!fc_lower(draft, &frame, sources, dtypes, count, values)) return NULL;
    for (size_t i = 0; i < count; i++) connect(&draft->outputs[i], values[i]);
    return fc_finish_pass(draft, NULL);
}

fc_engine_pass *fc_filling_pass(fc_planner *planner, const fc_hold *hold, const fc_expr *source) {
    const fc_expr *node = hold->node;
    fc_draft *draft = fc_draft_new(planner, (fc_shape){node->shape.rank, hold->lengths});
    if (!draft || !(draft->outputs = FC_PLANNER_NEW(planner, fc_output, 1))) return NULL;
    draft->holding = node;
    fc_frame frame;
    fc_frame_whole(&frame, node->shape.rank);
    fc_value *value = NULL;
    if (!add_destination(draft, fc_lower_hold(draft, &frame, hold))) return NULL;
    if (!fc_lower(draft, &frame, &source, &node->dtype, 1, &value)) return NULL;
    connect(draft->outputs, value);
    return fc_finish_pass(draft, hold);
}

static fc_engine_pass *reduction_pass(fc_planner *planner, const fc_hold *hold) {
    int rank = hold->node->shape.rank;
    int8_t outer[FC_CONFIG_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        for (int other = 0; other < rank; other++) {
            if (hold->strides[other] < hold->strides[axis]) outer[axis]++;
        }
    }
    fc_draft *draft = fc_draft_reduction(planner, hold->node, outer, 0);
    fc_engine_pass *pass = draft ? fc_finish_pass(draft, hold) : NULL;
    return pass && fc_hold_states(draft, pass) ? pass : NULL;
}

static bool plan_hold(fc_planner *planner, const fc_hold *hold) {
    const fc_expr *node = hold->node;
    if (FC_HAS_GROUP(ROUTINES) && fc_kinds[node->kind].views == FC_VIEW_STOPS)
        return fc_plan_own_passes(planner, hold);
    bool folds = FC_HAS_GROUP(REDUCTIONS) && node->kind == FC_EXPR_REDUCTION &&
                 (node->elements <= FC_SMALL_RESULT || (node->facts & FC_TREE_IMPURE));
    fc_engine_pass *pass =
        folds ? reduction_pass(planner, hold) : fc_filling_pass(planner, hold, node);
    if (!pass) return false;
    pass->next = planner->plan->passes;
    planner->plan->passes = pass;
    return true;
}

/* Planning a hold can only add holds for nodes below it, so one sweep from the top finds all. */
static bool plan_holds(fc_planner *planner) {
    for (uint32_t i = planner->nodes.count; i-- > 0;) {
        const fc_expr *node = planner->nodes.nodes[i];
        /* No pass reads an empty selection, but one must find out if it is still empty. */
        if (FC_HAS_GROUP(ROUTINES) && node->kind == FC_EXPR_SWEEP && !node->elements &&
            !fc_hold_node(planner, node, FC_HOLD_BUILT))
            return false;
        const fc_hold *hold = planner->marks[i].hold;
        if (hold && !(plan_hold(planner, hold) && fc_release_hold(planner, hold))) return false;
    }
    return true;
}

static bool have_one_shape(const fc_assignment *a, const fc_assignment *b) {
    fc_shape x = a->destination->shape;
    fc_shape y = b->destination->shape;
    return x.rank == y.rank &&
           (!x.rank || !memcmp(x.lengths, y.lengths, (size_t)x.rank * sizeof(ptrdiff_t)));
}

static bool plan_assignments(fc_planner *planner) {
    const fc_plan_request *request = planner->request;
    if (FC_HAS_GROUP(ROUTINES) && request->count == 1 &&
        request->assignments->source->facts & FC_TREE_REDUCES) {
        bool done = false;
        if (!fc_hold_in_destination(planner, request->assignments, &done) || done) return done;
    }
    const fc_assignment **list = FC_PLANNER_NEW(planner, const fc_assignment *, request->count);
    if (!list) return false;
    size_t count = 0;
    for (size_t i = 0; i < request->count; i++) {
        const fc_expr *source = fc_expanded(request->assignments[i].source);
        if (source->facts & FC_TREE_COUNTED && !fc_mark_of(planner, source)) return false;
        if (request->assignments[i].destination->elements) list[count++] = &request->assignments[i];
    }
    fc_engine_pass **end = &planner->plan->passes;
    for (size_t first = 0, last = 0; first < count; first = last) {
        last = first + 1;
        for (size_t i = last; i < count; i++) {
            const fc_assignment *other = list[i];
            if (!have_one_shape(list[first], other)) continue;
            list[i] = list[last];
            list[last++] = other;
        }
        *end = assignment_pass(planner, list, last, last - first);
        if (!*end) return false;
        end = &(*end)->next;
    }
    return true;
}

static fc_status check_request(const fc_plan_request *request, const fc_context *context,
                               fc_error *error) {
    for (size_t i = 0; i < request->count; i++) {
        const fc_assignment *assignment = &request->assignments[i];
        if (assignment->source->facts & FC_TREE_FOREIGN) {
            return fc_fail(error, FC_ERROR_STYLE,
                           "this tree has a value or shape that only its own style can compute");
        }
        unsigned sized = assignment->source->facts & (FC_TREE_COUNTED | FC_TREE_UNCOUNTED);
        if (FC_HAS_GROUP(ROUTINES) && !request->explaining &&
            (request->prepared ? sized : sized & FC_TREE_UNCOUNTED)) {
            return fc_fail(
                error, FC_ERROR_UNSUPPORTED,
                "the length of x[mask] or of a bincount depends on values, so it cannot be "
                "prepared, or follow an assignment to a slice of them; a bincount can, with a "
                "minlength");
        }
        ptrdiff_t elements = assignment->destination->elements;
        if ((size_t)elements > context->element_cap && !request->explaining) {
            return fc_fail(error, FC_ERROR_LIMIT, "the result has %td elements, and the cap is %zu",
                           elements, context->element_cap);
        }
    }
    return FC_OK;
}

static fc_status refuse_holds(const fc_engine_plan *plan, fc_error *error) {
    const fc_engine_pass *pass = plan->passes;
    while (pass->next && pass->next->hold && pass->hold->reason >= FC_HOLD_RESULT)
        pass = pass->next;
    fc_hold_reason reason = pass->hold ? pass->hold->reason : FC_HOLD_BUILT;
    const char *cause =
        reason == FC_HOLD_OVERLAP  ? "an operand overlaps the destination and must be copied"
        : reason == FC_HOLD_IMPURE ? "an impure value that is used twice must be held"
        : FC_HAS_GROUP(ROUTINES) && (reason == FC_HOLD_TABLE || reason == FC_HOLD_BUILT)
            ? "a value that is not read element by element must be held"
            : "an inner reduction must hold its result";
    return fc_fail(error, FC_ERROR_MEMORY, "%s: that needs %zu bytes, and the memory cap is %zu",
                   cause, plan->capped_bytes, plan->context->memory_cap);
}

fc_status fc_check_work(const fc_engine_plan *plan, fc_error *error) {
    float work = 0;
    for (const fc_engine_pass *pass = plan->passes; pass; pass = pass->next) work += pass->cost;
    if (work <= plan->context->work_cap) return FC_OK;
    return fc_fail(
        error, FC_ERROR_LIMIT,
        "this is the work of about %.0e additions, and the cap is %.0e: check the shapes "
        "with explain, or raise the work cap",
        (double)work, (double)plan->context->work_cap);
}

static const fc_step *sole_call_of(const fc_engine_pass *pass) {
    if (!pass || pass->next || pass->blocks != 1) return NULL;
    const fc_step *step = pass->nest->steps;
    if (!step || step->next || step->loop_count != 2 || pass->hold) return NULL;
    bool is_loop = step->kind == FC_STEP_LOOP && !step->as.loop->lookups;
    return step->kind == FC_STEP_ROWS || is_loop ? step : NULL;
}

static bool plan_passes(fc_planner *planner) {
    const fc_context *context = planner->request->assignments[0].source->graph->context;
    *planner->plan = (fc_engine_plan){.context = context, .kernels = fc_kernels()};
    return planner->status == FC_OK && fc_mark_shared_values(planner) &&
           plan_assignments(planner) && plan_holds(planner);
}

fc_status fc_plan_assignments(fc_engine_plan *plan, const fc_plan_request *request, fc_arena *arena,
                              fc_error *error) {
    const fc_graph *graph = request->assignments[0].source->graph;
    fc_planner planner = {.request = request,
                          .plan = plan,
                          .arena = arena,
                          .error = error,
                          .status = check_request(request, graph->context, error),
                          .leading = graph->rules & FC_ALIGN_LEADING};
    planner.compiling = FC_COMPILE_NEVER;
    if (FC_HAVE_COMPILER && !request->uncompiled)
        planner.compiling = fc_compiling_in(graph->context);
    if (!plan_passes(&planner)) return planner.status;
    if (FC_ROOMY && planner.shares && plan->capped_bytes > graph->context->memory_cap) {
        planner = (fc_planner){request,
                               plan,
                               arena,
                               error,
                               .leading = planner.leading,
                               .compiling = planner.compiling,
                               .recomputes = true};
        if (!plan_passes(&planner)) return planner.status;
    }
    if (FC_CONFIG_THREADS > 1) fc_join_siblings(plan);
    if (FC_ROOMY) plan->sole_call = sole_call_of(plan->passes);
    if (request->explaining) return FC_OK;
    if (plan->capped_bytes > graph->context->memory_cap) return refuse_holds(plan, error);
    return FC_ROOMY ? fc_check_work(plan, error) : FC_OK;
}

fc_status fc_plan_to_run(fc_engine_plan *plan, const fc_plan_request *request, fc_arena *arena,
                         fc_error *error) {
    fc_status status = fc_plan_assignments(plan, request, arena, error);
    if (!FC_HAVE_COMPILER || status != FC_OK || fc_acquire_loops(plan)) return status;
    fc_release_loops(plan);
    fc_plan_request plain = *request;
    plain.uncompiled = true;
    return fc_plan_assignments(plan, &plain, arena, error);
}

void fc_plan_release(fc_engine_plan *plan) {
    if (FC_HAVE_COMPILER) fc_release_loops(plan);
}
