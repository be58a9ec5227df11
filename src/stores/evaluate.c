/* An evaluation over stores: check it whole, split it, and run its passes. */
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "core/error.h"
#include "plan/plan.h"
#include "platform/platform.h"
#include "stores/runner.h"
#include "stores/store.h"

/* Elsewhere only the calling thread allocates, so the caller's allocator may count on that. */
typedef struct guarded_allocator {
    const fc_allocator *inner;
    fc_lock lock;
} guarded_allocator;

static void *allocate_guarded(void *data, size_t bytes, size_t alignment) {
    guarded_allocator *self = data;
    fc_platform_lock(&self->lock);
    void *memory = self->inner->allocate(self->inner->data, bytes, alignment);
    fc_platform_unlock(&self->lock);
    return memory;
}

static void release_guarded(void *data, void *memory, size_t bytes) {
    guarded_allocator *self = data;
    fc_platform_lock(&self->lock);
    self->inner->release(self->inner->data, memory, bytes);
    fc_platform_unlock(&self->lock);
}

/* ---- Progress ---- */

static bool keep_going(void *data, uint64_t done, uint64_t total) {
    (void)done, (void)total; /* those of one piece */
    const fc_runner *runner = data;
    const fc_context *context = runner->callers;
    return !context->progress ||
           context->progress(context->progress_data, runner->done, runner->total);
}

fc_status fc_runner_advance(fc_runner *runner, ptrdiff_t elements, fc_error *error) {
    runner->done += (uint64_t)elements;
    if (keep_going(runner, 0, 0)) return FC_OK;
    return fc_fail(error, FC_ERROR_CANCELLED, "the evaluation was cancelled");
}

static void say_what_was_written(const fc_runner *runner, const fc_assignment *assignments,
                                 size_t count) {
    enum { LINE_BYTES = 112 };
    ptrdiff_t elements = 0;
    bool matters = runner->written;
    for (size_t i = 0; i < count; i++) {
        elements += assignments[i].destination->elements;
        matters |= fc_store_under(assignments[i].destination) != NULL;
    }
    char *message = runner->error->message;
    if (!matters) return;
    message[sizeof runner->error->message - LINE_BYTES] = '\0';
    fc_append(message, sizeof runner->error->message,
              "\n%td of the destination%s %td elements had been written", runner->written,
              count > 1 ? "s'" : "'s", elements);
}

/* ---- Before anything is read ---- */

/* The engine's own plan for the whole refuses what it would in memory, but for its holds. */
static fc_status check_whole(const fc_assignment *assignments, size_t count, fc_error *error) {
    const fc_context *context = assignments->source->graph->context;
    fc_arena arena = fc_arena_over(NULL, 0, &context->allocator);
    fc_engine_plan plan;
    fc_plan_request request = {assignments, count, .uncompiled = true};
    fc_status status = fc_plan_assignments(&plan, &request, &arena, error);
    if (status == FC_ERROR_MEMORY && plan.capped_bytes > context->memory_cap)
        status = fc_check_work(&plan, error);
    fc_arena_free(&arena);
    return status;
}

static void set_up(fc_runner *runner, guarded_allocator *guard) {
    enum { SCRATCH_PIECES = 256 << 10 };
    const fc_context *callers = runner->callers;
    size_t budget = callers->store_budget ? callers->store_budget : FC_DEFAULT_STORE_BUDGET;
    bool is_firm = callers->memory_cap <= budget;
    /* So much counts as scratch, or a cap of 0 would have each element read by itself. */
    size_t pieces = budget / 2 < SCRATCH_PIECES ? budget / 2 : SCRATCH_PIECES;
    if (is_firm) budget = callers->memory_cap;
    if (pieces < budget / 2) pieces = budget / 2;
    runner->budget = (fc_budget){pieces, budget / 4, budget / 4, callers->memory_cap, is_firm};

    fc_context *own = &runner->unwatched;
    *own = *callers;
    own->memory_cap = own->element_cap = SIZE_MAX;
    own->work_cap = INFINITY;
    own->progress = NULL;
    if (own->allocator.allocate != fc_platform_allocate)
        own->allocator = (fc_allocator){allocate_guarded, release_guarded, guard};
    runner->watched = runner->single = *own;
    runner->single.threads = 1;
    fc_context_set_progress(&runner->watched, callers->progress ? keep_going : NULL, runner);
}

/* ---- The passes ---- */

static bool is_read_from(const fc_store_pass *pass, const fc_array *array) {
    for (; pass; pass = pass->next) {
        for (uint32_t i = 0; i < pass->nodes.count; i++) {
            const fc_expr *node = pass->nodes.nodes[i];
            if (node->kind == FC_EXPR_LOOKUP) node = node->operands[0];
            if (fc_store_under(node) && fc_store_base(node->as.array.array) == array) return true;
        }
    }
    return false;
}

/* Each held value's file goes as soon as it can, so that a long chain needs only a few. */
static void drop_holds(const fc_runner *runner, const fc_store_pass *pass) {
    for (size_t i = 0; i < pass->read_count; i++) {
        const fc_array *array = fc_store_base(pass->reads[i].array);
        if (fc_is_temporary_of(array, &runner->watched) && !is_read_from(pass->next, array))
            fc_temporary_empty(array);
    }
}

static fc_status split_and_run(fc_runner *runner, fc_graph *graph, const fc_assignment *assignments,
                               size_t count) {
    fc_task *tasks = NULL;
    fc_store_pass *passes = NULL;
    fc_status status =
        fc_split_assignments(graph, assignments, count, &runner->budget, &tasks, runner->error);
    if (!status) status = fc_gather_passes(tasks, &runner->budget, &passes, runner->error);
    if (status) return status;
    for (const fc_store_pass *pass = passes; pass; pass = pass->next)
        runner->total += (uint64_t)fc_shape_size(pass->shape);
    status = fc_runner_advance(runner, 0, runner->error);
    for (const fc_store_pass *pass = passes; pass && !status; pass = pass->next) {
        status = fc_run_store_pass(runner, pass);
        drop_holds(runner, pass);
    }
    if (status) say_what_was_written(runner, assignments, count);
    return status;
}

fc_status fc_run_in_pieces(const fc_assignment *assignments, size_t count, fc_error *error) {
    fc_status status = check_whole(assignments, count, error);
    if (status) return status;
    const fc_graph *callers = assignments->source->graph;
    fc_runner runner = {callers->context, .error = error};
    guarded_allocator guard = {&callers->context->allocator, .lock = {0}};
    set_up(&runner, &guard);
    fc_graph *graph = fc_graph_new_with(&(fc_graph_options){
        sizeof(fc_graph_options), &runner.watched, .rules = callers->rules & FC_ALIGN_LEADING});
    status = graph ? split_and_run(&runner, graph, assignments, count) : fc_out_of_memory(error);
    fc_graph_free(graph);
    return status;
}
