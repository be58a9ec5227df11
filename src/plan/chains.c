/* Fuses trees of cheap float arithmetic into chains of register stages. A chain has one running
 * value, so the second branch of a tree waits in a cell. `(a - b) * (c + d)` becomes:
 *
 *   v = c + d      spill v to a cell      v = a - b      v = v * cell      store v
 */
#include <string.h>

#include "core/dtype.h"
#include "plan/steps.h"

enum { MOST_OPERATIONS = 24, NOT_A_STAGE = -1 };

/* ---- Which values go into a chain ---- */

/* The stage that applies `op` to the running value as its first operand, or as its second. */
static int stage_for(fc_op op, bool second) {
    switch (op) {
    case FC_ADD: return FC_STAGE_ADD;
    case FC_SUBTRACT: return second ? FC_STAGE_SUBTRACT_FROM : FC_STAGE_SUBTRACT;
    case FC_MULTIPLY: return FC_STAGE_MULTIPLY;
    case FC_DIVIDE: return second ? FC_STAGE_DIVIDE_INTO : FC_STAGE_DIVIDE;
    case FC_MINIMUM: return second ? FC_STAGE_MINIMUM_SECOND : FC_STAGE_MINIMUM;
    case FC_MAXIMUM: return second ? FC_STAGE_MAXIMUM_SECOND : FC_STAGE_MAXIMUM;
    case FC_NEGATIVE: return FC_STAGE_NEGATIVE;
    case FC_ABSOLUTE: return FC_STAGE_ABSOLUTE;
    case FC_SQUARE: return FC_STAGE_SQUARE;
    case FC_SQRT: return FC_STAGE_SQRT;
    default: return NOT_A_STAGE;
    }
}

static bool is_comparison_in(const fc_value *value, fc_dtype dtype) {
    return value->kind == FC_VALUE_KERNEL && value->op >= FC_EQUAL &&
           value->op <= FC_GREATER_EQUAL && value->operands[0]->dtype == dtype;
}

static bool is_only_for(const fc_value *operand, const fc_value *user) {
    return operand->uses == 1 && operand->place.axes == user->place.axes;
}

/* The operands that a value's stages combine. Those of `where` include its comparison's. */
static int stage_operands(const fc_value *value, fc_value **operands) {
    if (value->op != FC_WHERE) {
        memcpy(operands, value->operands, (size_t)value->operand_count * sizeof(fc_value *));
        return value->operand_count;
    }
    const fc_value *test = value->operands[0];
    bool negated = test->op == FC_NOT_EQUAL;
    bool mirrored = test->op == FC_GREATER || test->op == FC_GREATER_EQUAL;
    operands[0] = value->operands[negated ? 2 : 1];
    operands[1] = value->operands[negated ? 1 : 2];
    operands[2] = test->operands[mirrored];
    operands[3] = test->operands[!mirrored];
    return 4;
}

static bool has_stage(const fc_stage_set *set, const fc_value *value) {
    const fc_value *first = value->operands[0];
    if (value->op == FC_CAST) return set->widen(first->dtype) != NULL;
    if (value->op == FC_WHERE) {
        return is_comparison_in(first, value->dtype) && is_only_for(first, value) &&
               set->find(FC_STAGE_IF_LESS, 0, false);
    }
    int stage = stage_for(value->op, false);
    return stage != NOT_A_STAGE && first->dtype == value->dtype &&
           set->find((fc_stage_op)stage, 0, false);
}

static void absorb_operands(fc_value *value) {
    fc_value *operands[FC_STAGE_OPERANDS];
    int count = stage_operands(value, operands);
    int operations = 1;
    int inputs = count;
    int cells = 0;
    int absorbed = 0;
    if (value->op == FC_WHERE) {
        value->operands[0]->in_chain = true;
        operations++;
    }
    for (int i = 0; i < count && value->op != FC_CAST; i++) {
        fc_value *operand = operands[i];
        if (!operand->chain_operations || !is_only_for(operand, value)) continue;
        if (operations + operand->chain_operations > MOST_OPERATIONS) continue;
        if (inputs + operand->chain_inputs - 1 > FC_CHAIN_INPUTS) continue;
        int deepest = operand->chain_cells > cells ? operand->chain_cells : cells;
        if (deepest + absorbed + 1 > FC_CHAIN_CELLS) continue;
        operand->in_chain = true;
        operations += operand->chain_operations;
        inputs += operand->chain_inputs - 1;
        cells = deepest;
        absorbed++;
    }
    /* Every absorbed operand but the one in registers waits in a cell. */
    bool one_in_registers = value->op == FC_WHERE ? operands[0]->in_chain : absorbed > 0;
    value->chain_operations = (uint8_t)operations;
    value->chain_inputs = (uint8_t)inputs;
    value->chain_cells = (uint8_t)(cells + absorbed - one_in_registers);
}

void fc_find_chains(fc_draft *draft) {
    enum { SMALLEST_GROUP = 8 };
    if (draft->elements < 2 * SMALLEST_GROUP) return;
    for (fc_value *value = draft->values; value; value = value->next) {
        if (value->kind != FC_VALUE_KERNEL) continue;
        const fc_stage_set *set = draft->planner->plan->kernels->stages(value->dtype);
        if (!set || !has_stage(set, value)) continue;
        fc_axes run = fc_run_axes(draft, value->place.axes);
        if (fc_elements_along(&draft->nest, run) >= 2 * set->group) absorb_operands(value);
    }
}

/* ---- Writing the stages ---- */

typedef struct writer {
    fc_draft *draft;
    fc_axes run;
    fc_chain *chain;
    fc_step *step;
    fc_stage *stages;
    int count;
    int cells; /* in use */
    int first_cell;
    /* The last stage, which the next may still join. */
    fc_stage_op op;
    unsigned scalars;
    bool loads;
} writer;

enum { LOADED = FC_STAGE_OPERANDS - 1 };

/* Failure is left in the planner, and the result's place stands in. */
static int input_of(writer *w, fc_value *value) {
    const fc_place *place = fc_operand_place(w->draft, value, w->run, true);
    if (!place) return 0;
    int index = 1;
    while (index < w->step->place_count && w->step->places[index] != place) index++;
    if (index == w->step->place_count) w->step->places[w->step->place_count++] = place;
    w->chain->item_sizes[index] = place->axes & w->run ? (uint8_t)fc_item_size(value->dtype) : 0;
    return index;
}

static bool is_single(const writer *w, int place) {
    return place < w->first_cell && !w->chain->item_sizes[place];
}

static void set_operand(writer *w, int position, int place) {
    fc_stage *stage = &w->stages[w->count - 1];
    stage->places[position] = (uint8_t)place;
    stage->advances[position] = place < w->first_cell && !is_single(w, place) ? -1 : 0;
    if (position != LOADED && is_single(w, place)) w->scalars |= 1U << position;
    stage->code = w->chain->set->find(w->op, w->scalars, w->loads);
}

static void start_stage(writer *w, fc_stage_op op, bool loads) {
    w->op = op;
    w->scalars = 0;
    w->loads = loads;
    w->stages[w->count++] = (fc_stage){.code = w->chain->set->find(op, 0, loads)};
}

static void load(writer *w, int place) {
    start_stage(w, FC_STAGE_LOAD, true);
    set_operand(w, 0, place);
}

static void apply(writer *w, fc_stage_op op, const int *places, int count) {
    const fc_stage_set *set = w->chain->set;
    fc_stage *last = &w->stages[w->count - 1];
    int position = 0;
    if (op == FC_STAGE_ADD &&
        (w->op == FC_STAGE_MULTIPLY ||
         (w->op == FC_STAGE_SQUARE && set->find(FC_STAGE_SQUARE_ADD, 0, false)))) {
        position = w->op == FC_STAGE_MULTIPLY;
        w->op = position ? FC_STAGE_MULTIPLY_ADD : FC_STAGE_SQUARE_ADD;
    } else if (w->op == FC_STAGE_LOAD && !w->scalars && set->find(op, 0, true)) {
        w->op = op;
        set_operand(w, LOADED, last->places[0]);
    } else {
        start_stage(w, op, false);
    }
    for (int i = 0; i < count; i++) set_operand(w, position + i, places[i]);
}

static void compute(writer *w, fc_value *value);

/* Where a stage will find an operand that is not the running value. */
static int set_aside(writer *w, fc_value *operand) {
    if (!operand->in_chain) return input_of(w, operand);
    compute(w, operand);
    int cell = w->first_cell + w->cells++;
    if (w->cells > w->chain->cell_count) w->chain->cell_count = w->cells;
    apply(w, FC_STAGE_SPILL, &cell, 1);
    return cell;
}

static int stage_of(const fc_value *value, bool second) {
    if (value->op != FC_WHERE) return stage_for(value->op, second);
    fc_op test = value->operands[0]->op;
    if (test == FC_EQUAL || test == FC_NOT_EQUAL) return FC_STAGE_IF_EQUAL;
    return test == FC_LESS || test == FC_GREATER ? FC_STAGE_IF_LESS : FC_STAGE_IF_LESS_EQUAL;
}

static float stage_cost(const fc_value *value) {
    bool slow = value->op == FC_DIVIDE || value->op == FC_SQRT;
    return slow ? (float)value->as.kernel.cost : 0.5F;
}

/* Leaves `value` as the running value. The depth is bounded by MOST_OPERATIONS. */
static void compute(writer *w, fc_value *value) {
    w->step->cost += stage_cost(value);
    if (value->op == FC_CAST) {
        load(w, input_of(w, value->operands[0]));
        w->stages[w->count - 1].code = w->chain->set->widen(value->operands[0]->dtype);
        w->op = FC_STAGE_OP_COUNT; /* nothing joins it */
        return;
    }
    fc_value *operands[FC_STAGE_OPERANDS];
    int count = stage_operands(value, operands);
    bool second = count == 2 && !operands[0]->in_chain &&
                  (operands[1]->in_chain || !(operands[0]->place.axes & w->run));
    int cells = w->cells;
    int places[FC_STAGE_OPERANDS] = {0};
    for (int i = 1; i < count; i++) places[i - 1] = set_aside(w, operands[second ? 0 : i]);
    if (operands[second]->in_chain) {
        compute(w, operands[second]);
    } else {
        load(w, input_of(w, operands[second]));
    }
    apply(w, (fc_stage_op)stage_of(value, second), places, count - 1);
    w->cells = cells;
}

fc_step *fc_chain_step(fc_draft *draft, fc_value *value) {
    fc_planner *planner = draft->planner;
    writer w = {.draft = draft,
                .run = fc_run_axes(draft, value->place.axes),
                .first_cell = 1 + value->chain_inputs};
    w.step = fc_step_new(draft, FC_STEP_CHAIN, value->dtype, value->place.axes, w.first_cell);
    w.chain = FC_PLANNER_NEW(planner, fc_chain, 1);
    w.stages = FC_PLANNER_NEW(planner, fc_stage, 3 * value->chain_operations + 1);
    if (!w.step || !w.chain || !w.stages) return NULL;
    *w.chain = (fc_chain){.set = planner->plan->kernels->stages(value->dtype),
                          .stages = w.stages,
                          .first_cell = w.first_cell,
                          .operations = value->chain_operations,
                          .item_sizes = {(uint8_t)fc_item_size(value->dtype)}};
    w.step->place_count = 1;
    w.step->as.chain = w.chain;
    compute(&w, value);
    int result = 0;
    apply(&w, FC_STAGE_STORE, &result, 1);
    return planner->status == FC_OK ? w.step : NULL;
}
