#include "plan/steps.h"

#include "core/dtype.h"
#include "plan/order.h"

enum {
    LONG_RUN = FC_ROOMY ? 128 : 16, /* elements */
    TILE_BYTES = 256,   /* read at each visit to a transposed operand: four cache lines */
    FEW_RUNS = 8,       /* cheaper than planning to avoid them */
    SLOTS_SEARCHED = 16 /* keeps planning linear */
};

static const float callback_cost = 8;

fc_axes fc_run_axes(const fc_draft *draft, fc_axes axes) {
    fc_axes run = axes & -axes;
    ptrdiff_t elements = fc_elements_along(&draft->nest, run);
    if (run == axes || fc_elements_along(&draft->nest, axes & ~run) <= FEW_RUNS) return run;
    for (axes &= ~run; axes && elements < LONG_RUN; axes &= axes - 1) {
        run |= axes & -axes;
        elements *= draft->nest.axes[fc_lowest_axis(axes)].length;
    }
    return run;
}

fc_step *fc_step_new(fc_draft *draft, fc_step_kind kind, fc_dtype dtype, fc_axes axes,
                     int place_count) {
    fc_step *step =
        fc_planner_take(draft->planner, sizeof *step + (size_t)place_count * sizeof(fc_place *));
    if (!step) return NULL;
    *step = (fc_step){.kind = kind,
                      .dtype = dtype,
                      .widest = (uint8_t)fc_item_size(dtype),
                      .axes = axes,
                      .depends = axes,
                      .place_count = place_count,
                      .places = (const fc_place **)(step + 1)};
    return step;
}

void fc_step_add(fc_draft *draft, fc_step *step) {
    *draft->steps_end = step;
    draft->steps_end = &step->next;
}

fc_slot *fc_slot_take(fc_draft *draft, size_t item_size, fc_axes axes, fc_axes depends) {
    fc_slot **link = &draft->free_slots;
    for (int i = 0; *link && i < SLOTS_SEARCHED; i++, link = &(*link)->next_free) {
        fc_slot *slot = *link;
        if (slot->item_size != item_size || slot->place.axes != axes) continue;
        if (slot->depends != depends) continue;
        *link = slot->next_free;
        return slot;
    }
    size_t stride_bytes = (size_t)draft->nest.rank * sizeof(ptrdiff_t);
    fc_slot *slot = fc_planner_take(draft->planner, sizeof *slot + stride_bytes);
    if (!slot) return NULL;
    *slot = (fc_slot){.place = {FC_ORIGIN_SCRATCH, axes, 0, (ptrdiff_t *)(slot + 1)},
                      .next = draft->slots,
                      .depends = depends,
                      .item_size = (uint8_t)item_size};
    draft->slots = slot;
    return slot;
}

void fc_slot_free(fc_draft *draft, fc_slot *slot) {
    if (!slot || slot->kept) return;
    slot->next_free = draft->free_slots;
    draft->free_slots = slot;
}

void fc_free_if_unused(fc_draft *draft, const fc_value *value) {
    if (value->uses) return;
    fc_slot_free(draft, value->slot);
    fc_slot_free(draft, value->copy);
}

bool fc_is_plain_memory(const fc_draft *draft, const fc_value *memory, fc_axes run) {
    if (memory->as.array || memory->swapped || memory->misaligned) return false;
    ptrdiff_t stride = (ptrdiff_t)fc_item_size(memory->dtype);
    for (; run; run &= run - 1) {
        int axis = fc_lowest_axis(run);
        if (fc_stride_along(&memory->place, axis) != stride) return false;
        stride *= draft->nest.axes[axis].length;
    }
    return true;
}

int fc_nearest_axis(const fc_place *place) {
    int nearest = fc_lowest_axis(place->axes);
    for (fc_axes axes = place->axes; axes; axes &= axes - 1) {
        int axis = fc_lowest_axis(axes);
        if (fc_magnitude(place->strides[axis]) < fc_magnitude(place->strides[nearest])) {
            nearest = axis;
        }
    }
    return nearest;
}

/* Transposed memory is copied in tiles, so that each cache line is used while it is at hand. */
static void ask_for_tiles(fc_draft *draft, const fc_value *memory) {
    const fc_place *place = &memory->place;
    if (memory->kind != FC_VALUE_MEMORY || memory->as.array || !place->axes) return;
    int nearest = fc_nearest_axis(place);
    if (nearest == fc_lowest_axis(place->axes)) return;
    ptrdiff_t height = TILE_BYTES / (ptrdiff_t)fc_part_size(memory->dtype);
    draft->tiled |= fc_axis_bit(nearest);
    if (height > draft->tile_height) draft->tile_height = height;
}

static bool is_indirect(const fc_value *value) {
    return value->kind == FC_VALUE_MEMORY && value->as.array && !value->slot;
}

static fc_step *add_copy(fc_draft *draft, const fc_value *value, const fc_place *to, bool swapped) {
    fc_step *step = fc_step_new(draft, FC_STEP_MOVE, value->dtype, to->axes, 2);
    if (!step) return NULL;
    step->places[0] = to;
    step->places[1] = value->found;
    step->cost = FC_MOVE_COST;
    if (is_indirect(value)) {
        step->kind = FC_STEP_READ;
        step->as.array = value->as.array;
        step->cost = callback_cost;
    } else if (swapped != (value->swapped && !value->slot)) {
        step->as.swap_size = (uint8_t)fc_part_size(value->dtype);
    }
    if (FC_ROOMY && !value->slot) ask_for_tiles(draft, value);
    fc_step_add(draft, step);
    return step;
}

static fc_slot *copy_to_slot(fc_draft *draft, const fc_value *value, fc_axes axes) {
    fc_slot *slot = fc_slot_take(draft, fc_item_size(value->dtype), axes, value->place.axes);
    fc_step *step = slot ? add_copy(draft, value, &slot->place, false) : NULL;
    if (!step) return NULL;
    step->depends = value->place.axes;
    return slot;
}

bool fc_copy_aside(fc_draft *draft, fc_value *value) {
    value->slot = copy_to_slot(draft, value, value->place.axes);
    if (!value->slot) return false;
    value->found = &value->slot->place;
    return true;
}

const fc_place *fc_operand_place(fc_draft *draft, fc_value *value, fc_axes run,
                                 bool may_be_single) {
    if (is_indirect(value) && !fc_copy_aside(draft, value)) return NULL;
    fc_axes own = value->place.axes;
    if (may_be_single && !(own & run)) run = 0;
    bool in_place = value->slot || value->kind != FC_VALUE_MEMORY
                        ? !(run & ~own)
                        : fc_is_plain_memory(draft, value, run);
    if (in_place) return value->found;
    if (!value->copy || value->copy->place.axes != (own | run)) {
        /* A copy of another shape is left taken: the step being built may use it too. */
        value->copy = copy_to_slot(draft, value, own | run);
    }
    return value->copy ? &value->copy->place : NULL;
}

static bool write_indirect(fc_draft *draft, fc_value *value, const fc_value *destination) {
    fc_step *step = fc_step_new(draft, FC_STEP_WRITE, value->dtype, draft->all, 2);
    if (!step) return false;
    step->places[0] = &destination->place;
    step->places[1] = fc_operand_place(draft, value, fc_run_axes(draft, draft->all), false);
    step->as.array = destination->as.array;
    step->cost = callback_cost;
    fc_step_add(draft, step);
    return step->places[1] != NULL;
}

bool fc_store(fc_draft *draft, fc_value *value, const fc_value *destination) {
    if (destination->as.array) return write_indirect(draft, value, destination);
    if (is_indirect(value) && !fc_copy_aside(draft, value)) return false;
    if (FC_ROOMY) ask_for_tiles(draft, destination);
    return add_copy(draft, value, &destination->place, destination->swapped) != NULL;
}
