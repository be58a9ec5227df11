/* A program from the calls of a builder, where bind.c makes one from text. */
#include "broadcast/masks.h"
#include "core/context.h"
#include "expr/graph.h"
#include "formula/bindings.h"
#include "formula/passes.h"

typedef struct statement {
    fc_assignment assignment;
    struct statement *next;
} statement;

typedef struct statement_list {
    fc_recording recording; /* first, since the graph points at it */
    statement *first, **end;
    size_t count;
    bool lost_one; /* for want of memory */
} statement_list;

fc_status fc_add_statement(fc_graph *graph, const fc_expr *destination, const fc_expr *source) {
    if (!graph || !graph->recording) return FC_ERROR_VALUE;
    statement_list *list = (statement_list *)graph->recording;
    statement *added = FC_ARENA_NEW(&graph->arena, statement, 1);
    list->lost_one |= !added;
    if (!added) return FC_ERROR_MEMORY;
    *added = (statement){{destination, source, FC_CASTING_SAME_KIND}, NULL};
    *list->end = added;
    list->end = &added->next;
    list->count++;
    return FC_OK;
}

static fc_status schedule(const statement_list *list, fc_bound *bound, fc_error *error) {
    if (!list->count && !list->lost_one)
        return fc_fail(error, FC_ERROR_VALUE, "the builder added no statement");
    fc_scheduler scheduler;
    if (list->lost_one || !fc_scheduler_start(&scheduler, bound->graph, NULL, 0, list->count))
        return fc_out_of_memory(error);
    fc_status status = FC_OK;
    for (const statement *s = list->first; s && !status; s = s->next) {
        status = fc_check_in_style(&s->assignment, 1, error);
        if (status == FC_OK && s->assignment.source->graph != bound->graph)
            status = fc_fail(error, FC_ERROR_VALUE, "a statement is not of the builder's graph");
        if (status == FC_OK) status = fc_scheduler_add(&scheduler, &s->assignment, 1, error);
    }
    bound->program.passes = scheduler.passes;
    bound->program.pass_count = scheduler.pass_count;
    bound->graph->has_statements = list->count > 1;
    fc_scheduler_end(&scheduler);
    return status;
}

/* For the length of `x[mask]`, which the statements so far may change. */
static const fc_expr *after_statements(const void *statements, const fc_expr *x) {
    const statement_list *list = statements;
    if (!list->count) return x;
    fc_bound so_far = {.graph = x->graph};
    fc_scheduler scheduler;
    if (schedule(list, &so_far, NULL) ||
        !fc_scheduler_start(&scheduler, x->graph, so_far.program.passes, so_far.program.pass_count,
                            0))
        return NULL;
    x = fc_scheduler_foresee(&scheduler, x);
    fc_scheduler_end(&scheduler);
    return x;
}

const fc_program *fc_bind_calls(fc_buffer_binding *request, fc_builder *build, void *data,
                                fc_graph *graph, fc_error *error) {
    fc_bound *bound = fc_graph_allocate(graph, sizeof *bound);
    if (!bound) return fc_out_of_memory(error), NULL;
    *bound = (fc_bound){.program = {.in_place = true}, .graph = graph};
    if (fc_wrap_bindings(request, graph, error)) return NULL;

    statement_list list = {.end = &list.first};
    const fc_foresight foresight = {after_statements, &list};
    graph->foresight = &foresight;
    graph->recording = &list.recording;
    build(graph, request->leaves, data);
    graph->recording = NULL;
    graph->foresight = NULL;
    request->facts_read = list.recording.facts_read;
    return schedule(&list, bound, error) ? NULL : &bound->program;
}
