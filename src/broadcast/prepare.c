/* Makes prepared plans. A plan outlives its graph, so it keeps a copy of the trees. For `x = x +
 * dt*v` with the inputs x, v and dt:
 *
 *   x, v       lose their data, and are found at each run by their place among the inputs
 *   dt         is a variable, as `dt/2` would be: a weak number that each run computes
 *   regions    the bytes of x, which are written, and of v, for each run to check for overlap */
#include "broadcast/check.h"
#include "broadcast/prepared.h"
#include "core/context.h"
#include "core/dtype.h"
#include "core/overlap.h"
#include "expr/graph.h"
#include "expr/lookup.h"
#include "expr/number.h"
#include "expr/walk.h"

typedef struct preparation {
    fc_plan *plan;
    fc_arena arena; /* for what the plan does not keep */
    fc_walk inputs; /* as a table of their positions */
    fc_walk nodes;
    fc_expr *copies; /* by position in `nodes` */
    fc_expr *input_copies;
    fc_error *error;
} preparation;

static bool is_variable(const fc_expr *node) {
    return node->number && (node->facts & FC_TREE_HAS_PARAMETER);
}

static bool is_fixed_number(const fc_expr *node, const void *data) {
    (void)data;
    return node->number && !is_variable(node);
}

static bool is_anything(const fc_expr *node, const void *data) {
    (void)node, (void)data;
    return true;
}

static int input_of(const preparation *p, const fc_expr *node) {
    const fc_expr *leaf = node->kind == FC_EXPR_ARRAY ? node->as.array.base : node;
    uint32_t position = fc_walk_position(&p->inputs, leaf);
    return position == FC_NOT_WALKED ? FC_NO_INPUT : (int)position;
}

static fc_status check_inputs(preparation *p, const fc_graph *graph, const fc_expr *const *inputs,
                              size_t count) {
    static const fc_walk_options options = {.stops_at = is_anything};
    for (size_t i = 0; i < count; i++) {
        const fc_expr *input = fc_or_missing(inputs ? inputs[i] : NULL);
        if (fc_failed(input)) return fc_expr_status(input, p->error);
        bool is_array = input->kind == FC_EXPR_ARRAY && input->as.array.base == input &&
                        !input->as.array.indirect;
        bool is_parameter = input->kind == FC_EXPR_NUMBER && input->as.parameter_dtype;
        if (input->graph == graph && (is_array || is_parameter)) continue;
        return fc_fail(p->error, FC_ERROR_VALUE,
                       "input %zu must be a parameter or a strided leaf of the same graph, and not "
                       "a view of one",
                       i);
    }
    if (!fc_walk_trees(&p->inputs, &p->arena, inputs, count, &options)) {
        return fc_out_of_memory(p->error);
    }
    if (p->inputs.count == count) return FC_OK;
    return fc_fail(p->error, FC_ERROR_VALUE, "a leaf is listed twice among the inputs");
}

/* ---- The plan's own trees ---- */

static const fc_expr *copy_of(const preparation *p, const fc_expr *node) {
    return &p->copies[fc_walk_position(&p->nodes, fc_expanded(node))];
}

/* Points `*field` at a copy, in the plan's graph, of what it points at. */
#define KEEP(field, count)                                                                         \
    ((field) = fc_graph_copy(graph, field, sizeof *(field) * (size_t)(count)))

static bool keep_leaf(const preparation *p, const fc_expr *node, fc_expr *copy) {
    fc_graph *graph = p->plan->graph;
    fc_array_node *array = &copy->as.array;
    int input = input_of(p, node);
    array->view.shape = copy->shape;
    array->step = NULL;
    array->base = input == FC_NO_INPUT ? copy : &p->input_copies[input];
    if (input != FC_NO_INPUT) {
        array->view.data = NULL;
        array->array = NULL;
    }
    if (node->as.array.base->as.array.copied && array->view.data) {
        array->view.data = fc_graph_copy(graph, array->view.data, fc_item_size(copy->dtype));
        if (!array->view.data) return false;
    }
    /* A leaf of its own makes the graph retain the array. */
    if (array->array && !fc_is_positions(node) && fc_failed(fc_operand(graph, array->array)))
        return false;
    return !copy->shape.rank || KEEP(array->view.strides, copy->shape.rank);
}

/* Gives the plan whatever a copy points at and the engine reads. */
static bool keep_node(const preparation *p, const fc_expr *node, fc_expr *copy) {
    fc_graph *graph = p->plan->graph;
    copy->graph = graph;
    copy->label = NULL;
    copy->style = (fc_style){.rank = node->shape.rank};
    if (copy->shape.rank && !KEEP(copy->shape.lengths, copy->shape.rank)) return false;
    if (node->number && !node->number->failure && !KEEP(copy->number, 1)) return false;
    if (node->kind == FC_EXPR_ARRAY) return keep_leaf(p, node, copy);
    if (is_fixed_number(node, NULL)) copy->operand_count = 0;
    return node->kind != FC_EXPR_CALL || node->number ||
           KEEP(copy->as.call.takes, node->operand_count);
}

static fc_status copy_trees(preparation *p) {
    fc_plan *plan = p->plan;
    size_t count = p->nodes.count;
    p->copies = fc_copy_walk(&p->nodes, &plan->graph->arena);
    p->input_copies = fc_graph_allocate(plan->graph, plan->input_count * sizeof(fc_expr));
    plan->variables = fc_graph_allocate(plan->graph, count * sizeof(fc_variable));
    if (!p->copies || !p->input_copies || !plan->variables) return fc_out_of_memory(p->error);
    for (uint32_t i = 0; i < plan->input_count; i++) p->input_copies[i] = (fc_expr){.id = i};

    for (size_t i = 0; i < count; i++) {
        const fc_expr *node = p->nodes.nodes[i];
        fc_expr *copy = &p->copies[i];
        if (node->kind == FC_EXPR_ARRAY && !node->as.array.view.data && !node->as.array.indirect &&
            node->elements && input_of(p, node) == FC_NO_INPUT) {
            return fc_fail(p->error, FC_ERROR_VALUE, "a leaf without data must be an input");
        }
        if (!keep_node(p, node, copy)) return fc_out_of_memory(p->error);
        copy->id = (uint32_t)(plan->input_count + count + i);
        if (!is_variable(node)) continue;
        /* A value that it failed on is not one that a run will use. */
        if (node->number->failure) {
            fc_number *stand_in = fc_graph_allocate(plan->graph, sizeof *stand_in);
            if (!stand_in) return fc_out_of_memory(p->error);
            *stand_in = (fc_number){.kind = node->number->kind};
            copy->number = stand_in;
        }
        copy->id = (uint32_t)(plan->input_count + plan->variable_count);
        plan->variables[plan->variable_count++] = (fc_variable){copy, input_of(p, node)};
    }
    for (size_t i = 0; i < plan->assignment_count; i++) {
        fc_assignment *assignment = &plan->assignments[i];
        assignment->destination = copy_of(p, assignment->destination);
        assignment->source = copy_of(p, assignment->source);
    }
    return FC_OK;
}

/* ---- What each run checks for overlap ---- */

static void add_region(fc_plan *plan, const fc_expr *leaf) {
    const fc_array_node *array = &leaf->as.array;
    if (array->indirect) plan->has_hidden_memory |= fc_array_type_of(array->array)->touches != NULL;
    if (array->indirect || !leaf->elements) return;
    fc_span span = fc_view_span(&array->view);
    bool is_input = !array->view.data;
    uintptr_t start = is_input ? (uintptr_t)array->offset : (uintptr_t)array->view.data;
    plan->regions[plan->region_count++] =
        (fc_region){.input = is_input ? (int)array->base->id : FC_NO_INPUT,
                    .low = start + (uintptr_t)span.low,
                    .high = start + (uintptr_t)span.high,
                    .misalignment = fc_part_size(leaf->dtype) - 1,
                    .leaf = leaf};
}

static bool list_regions(const preparation *p) {
    fc_plan *plan = p->plan;
    size_t most = p->nodes.count + plan->assignment_count;
    plan->regions = fc_graph_allocate(plan->graph, most * sizeof(fc_region));
    if (!plan->regions) return false;
    for (size_t i = 0; i < plan->assignment_count; i++) {
        add_region(plan, plan->assignments[i].destination);
    }
    plan->written_count = plan->region_count;
    for (uint32_t i = 0; i < p->nodes.count; i++) {
        const fc_expr *copy = &p->copies[i];
        bool listed = copy == plan->assignments[0].destination;
        if (copy->kind == FC_EXPR_ARRAY && !listed) add_region(plan, copy);
    }
    return true;
}

/* A parameter's view is left without a dtype. */
static bool keep_inputs(fc_plan *plan, const fc_expr *const *inputs) {
    fc_graph *graph = plan->graph;
    plan->bound_inputs = fc_graph_allocate(graph, plan->input_count * sizeof(fc_view));
    for (size_t i = 0; plan->bound_inputs && i < plan->input_count; i++) {
        fc_view *view = &plan->bound_inputs[i];
        *view = inputs[i]->kind == FC_EXPR_ARRAY ? inputs[i]->as.array.view : (fc_view){0};
        int rank = view->shape.rank;
        if (rank && !(KEEP(view->shape.lengths, rank) && KEEP(view->strides, rank))) return false;
    }
    return plan->bound_inputs != NULL;
}

static fc_status check_assignments(preparation *p) {
    static const fc_walk_options options = {.expand = true, .stops_at = is_fixed_number};
    fc_plan *plan = p->plan;
    size_t count = plan->assignment_count;
    const fc_expr **roots = FC_ARENA_NEW(&p->arena, const fc_expr *, 2 * count);
    if (!roots) return fc_out_of_memory(p->error);
    for (size_t i = 0; i < count; i++) {
        fc_style winner;
        fc_status status = fc_check_nodes(&plan->assignments[i], p->error);
        if (status == FC_OK) status = fc_align_assignment(&plan->assignments[i], &winner, p->error);
        if (status != FC_OK) return status;
        roots[2 * i] = plan->assignments[i].destination;
        roots[2 * i + 1] = plan->assignments[i].source;
    }
    fc_status status = fc_check_assignments(plan->assignments, count, p->error);
    if (status != FC_OK) return status;
    bool walked = fc_walk_trees(&p->nodes, &p->arena, roots, 2 * count, &options);
    return walked ? FC_OK : fc_out_of_memory(p->error);
}

static fc_status prepare(preparation *p, const fc_graph *graph, const fc_expr *const *inputs) {
    fc_plan *plan = p->plan;
    fc_status status = check_assignments(p);
    if (status == FC_OK) status = check_inputs(p, graph, inputs, plan->input_count);
    if (status == FC_OK) status = copy_trees(p);
    if (status != FC_OK) return status;
    if (!list_regions(p) ||
        (graph->has_statements && plan->input_count && !keep_inputs(plan, inputs)))
        return fc_out_of_memory(p->error);
    fc_plan_request request = {plan->assignments, plan->assignment_count, .prepared = true};
    return fc_plan_to_run(&plan->engine, &request, &plan->graph->arena, p->error);
}

fc_plan *fc_prepare(const fc_assignment *assignments, size_t count, const fc_expr *const *inputs,
                    size_t input_count, fc_error *error) {
    if (!assignments || !count) {
        fc_fail(error, FC_ERROR_VALUE, "a plan needs at least one assignment");
        return NULL;
    }
    if (fc_check_nodes(assignments, error) != FC_OK) return NULL;
    const fc_graph *original = assignments->source->graph;
    fc_graph_options options = {sizeof options, original->context, original->rules, NULL, 0};
    fc_graph *graph = fc_graph_new_with(&options);
    fc_plan *plan = graph ? fc_graph_allocate(graph, sizeof *plan) : NULL;
    fc_assignment *own = plan ? fc_graph_copy(graph, assignments, count * sizeof *own) : NULL;
    fc_status status = own ? FC_OK : fc_out_of_memory(error);
    if (own) {
        *plan = (fc_plan){graph, .assignments = own, count, input_count};
        preparation p = {plan, fc_arena_over(NULL, 0, graph->arena.allocator), .error = error};
        status = prepare(&p, original, inputs);
        fc_arena_free(&p.arena);
    }
    if (status == FC_OK) return plan;
    fc_graph_free(graph);
    return NULL;
}

void fc_plan_free(fc_plan *plan) {
    for (fc_plan *next; plan; plan = next) {
        next = plan->next;
        if (plan->type)
            plan->type->release(plan);
        else
            fc_plan_release(&plan->engine);
        fc_graph_free(plan->graph);
    }
}
