/* Turns a group of values into the step of a compiled loop: chooses what a row of the loop covers,
 * finds a place for each input and result, and writes the loop's form. */
#include "core/dtype.h"
#include "plan/compiled/compiled.h"

enum {
    LONG_ROW = 4, /* vectors */
    MANY_ROWS = 8,
    NEAR_CACHE_BYTES = 4 << 20,
    STREAMED_ROW_BYTES = 8192 /* each row ends with a wait for its stores */
};

typedef struct writer {
    fc_draft *draft;
    const fc_group *group;
    fc_axes axes, run; /* of the values, and of a row */
    int width;
    size_t widest; /* lane */
    fc_value *results[FC_MOST_RESULTS];
    int result_count;
    fc_step *step;
    fc_loop_form *form;
    const fc_value *computed[FC_LOOP_OPERATIONS + FC_LOOP_PLACES]; /* by instruction */
} writer;

static void count_uses_inside(const fc_group *group, int change) {
    for (int i = 0; i < group->member_count; i++) {
        const fc_value *member = group->members[i];
        for (int j = 0; j < member->operand_count; j++)
            member->operands[j]->uses += (uint32_t)change;
    }
}

int fc_group_results(const fc_group *group, fc_value **results) {
    int count = 0;
    count_uses_inside(group, -1);
    for (int i = 0; i < group->member_count; i++) {
        if (group->members[i]->uses && count++ < FC_MOST_RESULTS)
            results[count - 1] = group->members[i];
    }
    count_uses_inside(group, 1);
    return count;
}

/* ---- What a row covers ---- */

/* How many items apart the elements of `run` lie, if a loop can read them there; else 0. */
static int step_along(const fc_draft *draft, const fc_value *value, fc_axes run) {
    if (value->kind != FC_VALUE_MEMORY || value->slot) return !(run & ~value->place.axes);
    if (value->as.array || value->swapped || value->misaligned) return 0;
    ptrdiff_t size = (ptrdiff_t)fc_item_size(value->dtype);
    ptrdiff_t first = fc_stride_along(&value->place, fc_lowest_axis(run)), stride = first;
    if (first < -size || first > FC_LOOP_STEP * size || first % size) return 0;
    for (; run; run &= run - 1) {
        if (fc_stride_along(&value->place, fc_lowest_axis(run)) != stride) return 0;
        stride *= draft->nest.axes[fc_lowest_axis(run)].length;
    }
    return (int)(first / size);
}

static bool is_stretched(const writer *w, const fc_value *input) {
    return !(input->place.axes & w->run & -w->run) && (input->place.axes & w->run);
}

/* Whether rows that cover `w->run` would have the input copied for every block. One that varies
 * along a row's first axis alone is repeated into a pattern only once. */
static bool is_copied(const writer *w, const fc_value *input) {
    fc_axes own = input->place.axes;
    return (own & w->run) && own != (w->run & -w->run) && !step_along(w->draft, input, w->run);
}

/* A column may be a short first axis, if that leaves the inputs that it stretches where they are.
 */
static bool suits_wide_columns(const writer *w) {
    const fc_draft *draft = w->draft;
    ptrdiff_t width = draft->nest.axes[0].length;
    bool whole_in_each_block = draft->depth == 0 || draft->nest.axes[0].outer == FC_REDUCED_AXIS;
    if (!(w->run & 1) || !whole_in_each_block || width > FC_LOOP_WIDTH) return false;
    bool helps = false;
    for (int i = 0; i < w->group->input_count; i++) {
        const fc_value *input = w->group->inputs[i];
        if (input->kind != FC_VALUE_MEMORY && !input->slot) return false;
        helps |= is_stretched(w, input);
    }
    return helps && width * w->group->weight <= FC_LOOP_OPERATIONS;
}

/* Short rows are joined where that costs no copies, or where they would not fill a vector. */
static void choose_run(writer *w) {
    fc_axes row = w->axes & -w->axes;
    ptrdiff_t length = fc_elements_along(&w->draft->nest, row);
    ptrdiff_t vectors = length * (ptrdiff_t)w->widest / fc_loop_vector_bytes();
    bool is_long = vectors >= LONG_ROW && length > FC_LOOP_WIDTH &&
                   !fc_is_worth_streaming(w->draft, w->results[0]);
    w->run = is_long || w->group->lookup_places ? row : fc_run_axes(w->draft, w->axes);
    if (w->run == row) return;
    bool copies = false, stretches = false;
    for (int i = 0; i < w->group->input_count; i++) {
        const fc_value *input = w->group->inputs[i];
        *(is_stretched(w, input) ? &stretches : &copies) |= is_copied(w, input);
    }
    for (int i = 0; i < w->result_count; i++) {
        const fc_value *destination = w->results[i]->destination;
        copies |= destination && !fc_is_plain_memory(w->draft, destination, w->run);
    }
    if (!(copies && vectors) && suits_wide_columns(w)) {
        w->width = (int)w->draft->nest.axes[0].length;
    } else if ((copies || stretches) && vectors) {
        w->run = row;
    }
}

/* ---- The form ---- */

static uint8_t append(writer *w, fc_instruction instruction, const fc_value *value) {
    w->computed[w->form->count] = value;
    w->form->instructions[w->form->count] = instruction;
    return w->form->count++;
}

/* Failure is left in the planner. */
static uint8_t append_load(writer *w, fc_value *input) {
    fc_instruction load = {FC_LOOP_LOAD, (uint8_t)input->dtype, .step = 1,
                           .place = (uint8_t)w->step->place_count};
    fc_axes run = w->run;
    if (!(input->place.axes & run)) {
        load.access = input->place.axes ? FC_ACCESS_PER_ROW : FC_ACCESS_CONSTANT;
    } else if (w->width > 1 && is_stretched(w, input)) {
        load.access = FC_ACCESS_STRETCHED;
        run &= run - 1;
    }
    int step =
        load.access == FC_ACCESS_STEPPED && w->width == 1 ? step_along(w->draft, input, run) : 0;
    /* What many rows read is better put in order once. */
    fc_axes repeated = w->axes & ~input->place.axes;
    if (step != 1 && fc_elements_along(&w->draft->nest, repeated) >= MANY_ROWS) step = 0;
    if (step) load.step = (int8_t)step;
    w->step->places[w->step->place_count++] =
        step ? input->found : fc_operand_place(w->draft, input, run, true);
    return append(w, load, input);
}

/* An input is loaded when it is first needed, which keeps few registers in use. */
static uint8_t instruction_of(writer *w, fc_value *value) {
    for (int i = w->form->count - 1; i >= 0; i--) {
        if (w->computed[i] == value) return (uint8_t)i;
    }
    return append_load(w, value);
}

/* Its places are its own, for each run may point them elsewhere. */
static void append_lookup(writer *w, fc_value *value) {
    fc_loop_lookup *lookup = FC_PLANNER_NEW(w->draft->planner, fc_loop_lookup, 1);
    if (!lookup) return;
    fc_planned_loop *loop = w->step->as.loop;
    *lookup = (fc_loop_lookup){loop->lookups, value->as.strided, w->step->place_count,
                               fc_lookup_gathers(value)};
    loop->lookups = lookup;
    for (int i = 0; i < value->operand_count; i++) {
        w->step->places[w->step->place_count++] =
            fc_operand_place(w->draft, value->operands[i], i && lookup->gathers ? w->run : 0, true);
    }
    fc_instruction load = {FC_LOOP_LOAD, (uint8_t)value->dtype, .step = 1,
                           .place = (uint8_t)lookup->table};
    if (lookup->gathers) {
        load.access = FC_ACCESS_LISTED;
        load.step = (int8_t)fc_item_size(value->operands[1]->dtype);
        w->step->cost += 3;
    }
    append(w, load, value);
}

static float cost_in_a_loop(const fc_value *value) {
    bool slow = value->op == FC_DIVIDE || value->op == FC_RECIPROCAL || value->op == FC_SQRT ||
                value->op == FC_EXP || value->op == FC_TANH;
    if (slow) return (float)value->as.kernel.cost;
    return 0.5F * (float)value->weight * (float)fc_item_size(value->computes_in) / 8;
}

static void append_calls(writer *w) {
    for (int i = 0; i < w->group->member_count; i++) {
        fc_value *member = w->group->members[i];
        if (member->kind == FC_VALUE_STRIDED) {
            append_lookup(w, member);
            continue;
        }
        fc_instruction call = fc_instruction_for(member);
        for (int j = 0; j < member->operand_count - member->takes_number; j++) {
            call.operands[j] = instruction_of(w, member->operands[j]);
        }
        append(w, call, member);
        w->step->cost += cost_in_a_loop(member);
    }
}

static bool start_step(writer *w, bool folds) {
    fc_planner *planner = w->draft->planner;
    const fc_group *group = w->group;
    int outputs = folds ? 1 : w->result_count;
    fc_dtype dtype = folds ? w->draft->folded->dtype : w->results[0]->dtype;
    int places = outputs + group->input_count + group->lookup_places;
    w->step = fc_step_new(w->draft, FC_STEP_LOOP, dtype, w->axes, places);
    w->form = fc_planner_take(planner, fc_loop_form_size(places + group->member_count));
    fc_planned_loop *loop = FC_PLANNER_NEW(planner, fc_planned_loop, 1);
    if (!w->step || !w->form || !loop) return false;
    *w->form = (fc_loop_form){.width = (uint8_t)w->width};
    *loop = (fc_planned_loop){.next = planner->plan->loops, .form = w->form};
    planner->plan->loops = w->step->as.loop = loop;
    w->step->place_count = outputs;
    w->step->widest = (uint8_t)w->widest;
    return true;
}

/* ---- Results ---- */

static bool writes_directly(const writer *w, const fc_value *result) {
    return result->destination && !result->destination->uses && w->axes == w->draft->all &&
           fc_is_plain_memory(w->draft, result->destination, w->run);
}

static bool streams(const writer *w) {
    const fc_value *result = w->results[0];
    size_t row_bytes = (size_t)fc_elements_along(&w->draft->nest, w->run) * w->widest;
    if (row_bytes < STREAMED_ROW_BYTES || w->draft->tiled) return false;
    return w->result_count == 1 && w->width == 1 && !w->group->lookup_places &&
           fc_item_size(result->dtype) == w->widest && fc_is_worth_streaming(w->draft, result) &&
           writes_directly(w, result);
}

/* Results get their slots while the inputs still have theirs, so that a row may end with a vector
 * that overlaps the one before it. */
static bool append_stores(writer *w) {
    uint8_t operands[FC_MOST_RESULTS];
    for (int i = 0; i < w->result_count; i++) operands[i] = instruction_of(w, w->results[i]);
    for (int i = 0; i < w->result_count; i++) {
        fc_value *result = w->results[i];
        if (writes_directly(w, result)) {
            result->found = &result->destination->place;
        } else if (!fc_take_slot(w->draft, result)) {
            return false;
        }
        w->step->places[i] = result->found;
        append(w,
               (fc_instruction){FC_LOOP_STORE, (uint8_t)result->dtype, .step = 1,
                                .operands = {operands[i]}, .place = (uint8_t)i},
               NULL);
    }
    return true;
}

static bool is_uncached(const fc_draft *draft, const fc_place *place, fc_dtype dtype) {
    return fc_outgrows(&draft->nest, place, fc_item_size(dtype), NEAR_CACHE_BYTES);
}

/* A kernel does one operation on plain rows as well as a loop would. */
static bool needs_a_loop(const writer *w) {
    const fc_value *first = w->group->members[0];
    if (w->group->member_count == 1 && first->kind == FC_VALUE_STRIDED) return false;
    if (w->group->member_count > 1 || w->width > 1 || first->takes_number || streams(w))
        return true;
    for (int i = 0; i < w->group->input_count; i++) {
        const fc_value *input = w->group->inputs[i];
        if (!(input->place.axes & w->run)) continue;
        int step = step_along(w->draft, input, w->run);
        if (step && step != 1) return true;
        /* A loop would fetch this ahead, or its result. */
        if (input->kind == FC_VALUE_MEMORY && is_uncached(w->draft, &input->place, input->dtype))
            return true;
    }
    return w->draft->planner->compiling == FC_COMPILE_ALWAYS ||
           w->run != fc_run_axes(w->draft, w->axes);
}

static size_t widest_part(fc_value *const *values, int count, size_t widest) {
    for (int i = 0; i < count; i++) {
        if (fc_part_size(values[i]->dtype) > widest) widest = fc_part_size(values[i]->dtype);
    }
    return widest;
}

size_t fc_widest_lane(const fc_group *group) {
    return widest_part(group->members, group->member_count,
                       widest_part(group->inputs, group->input_count, 1));
}

static void append_fold(writer *w, fc_value *folded) {
    const fc_nest *nest = &w->draft->nest;
    bool along = fc_is_reduced(nest, 0);
    uint8_t operand = instruction_of(w, folded);
    fc_dtype dtype = w->draft->folded->dtype;
    if (nest->groups) dtype = FC_FLOAT64;
    append(w,
           (fc_instruction){along ? FC_LOOP_FOLD_ROW : FC_LOOP_FOLD_COLUMNS, (uint8_t)dtype,
                            .reduction = (uint8_t)nest->reduction, .step = 1,
                            .operands = {operand}},
           NULL);
    w->step->places[0] = &nest->states;
    w->step->cost += FC_FOLD_COST / 2;
    w->step->as.loop->folds = true;
}

bool fc_schedule_group(fc_draft *draft, const fc_group *group, fc_value *folded) {
    writer w = {.draft = draft, .group = group, .width = 1};
    w.axes = folded ? draft->all : group->members[0]->place.axes;
    w.widest = fc_widest_lane(group);
    for (int i = 0; i < group->member_count; i++) group->members[i]->deferred = false;
    if (folded) {
        w.run = 1;
    } else {
        w.result_count = fc_group_results(group, w.results);
        choose_run(&w);
        if (!needs_a_loop(&w)) return fc_schedule_call(draft, group->members[0]);
    }
    if (!start_step(&w, folded != NULL)) return false;
    append_calls(&w);
    w.form->streaming = !folded && streams(&w);
    count_uses_inside(group, -1);
    if (folded) append_fold(&w, folded);
    if (draft->planner->status != FC_OK || !append_stores(&w)) return false;
    w.form->place_count = (uint8_t)w.step->place_count;
    fc_keep_hoisted_operands(w.step);
    for (int i = 0; i < group->input_count; i++) fc_free_if_unused(draft, group->inputs[i]);
    fc_step_add(draft, w.step);
    return true;
}

/* The hardware reads one step's operands ahead better than we can, but loses its place while other
 * steps of the block run. It is late in any case with the lines that are to be written. */
void fc_loops_fetch_ahead(fc_draft *draft) {
    if (draft->elements <= NEAR_CACHE_BYTES / 8) return;
    bool has_other_steps = fc_steps_per_block(draft) > 1;
    for (const fc_step *step = draft->nest.steps; step; step = step->next) {
        fc_loop_form *form = step->kind == FC_STEP_LOOP ? step->as.loop->form : NULL;
        for (int i = 0; form && i < form->count; i++) {
            const fc_instruction *access = &form->instructions[i];
            bool reads = access->action == FC_LOOP_LOAD && access->access != FC_ACCESS_LISTED;
            bool writes = access->action == FC_LOOP_STORE && !form->streaming;
            if ((writes || (reads && has_other_steps)) &&
                is_uncached(draft, step->places[access->place], access->dtype))
                form->uncached |= 1U << access->place;
        }
    }
}
