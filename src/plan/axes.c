/* Orders a draft's axes from the smallest strides to the largest, and merges those that it can. */
#include <string.h>

#include "core/dtype.h"
#include "plan/draft.h"
#include "plan/order.h"

static bool has_strides(const fc_value *value) {
    return value->kind == FC_VALUE_MEMORY || value->kind == FC_VALUE_REDUCTION;
}

static float bytes_touched(const fc_draft *draft, const fc_value *value) {
    float elements = 1;
    for (fc_axes axes = value->place.axes; axes; axes &= axes - 1) {
        elements *= (float)draft->space.lengths[fc_lowest_axis(axes)];
    }
    if (value->kind == FC_VALUE_REDUCTION) elements = (float)value->as.inner->elements;
    /* Scattering costs a little more than gathering. */
    return elements * (float)fc_item_size(value->dtype) * (value->is_destination ? 1.5F : 1);
}

__attribute__((noinline)) static void sort_by_strides(const fc_draft *draft, int8_t *order,
                                                      int count) {
    fc_votes votes;
    fc_votes_start(&votes, draft->space.rank);
    for (const fc_value *value = draft->values; value; value = value->next) {
        if (!has_strides(value) || !value->place.axes) continue;
        ptrdiff_t strides[FC_CONFIG_RANK];
        for (int axis = 0; axis < votes.rank; axis++) {
            strides[axis] = fc_stride_along(&value->place, axis);
        }
        fc_votes_add(&votes, strides, bytes_touched(draft, value));
    }
    fc_votes_sort(&votes, order, count);
}

/* A reduction's states lie as its results will, so the axes it keeps follow the outer nest. */
static void follow_outer_order(const fc_draft *draft, int8_t *order, int count) {
    for (int i = 0; i < count; i++) {
        for (int j = i + 1; j < count && draft->outer[order[i]] != FC_REDUCED_AXIS; j++) {
            int8_t axis = order[j];
            if (draft->outer[axis] == FC_REDUCED_AXIS) continue;
            if (draft->outer[axis] > draft->outer[order[i]]) continue;
            order[j] = order[i];
            order[i] = axis;
        }
    }
}

static void put_rows_first(const fc_draft *draft, int8_t *order, int count) {
    int8_t row = (int8_t)fc_lowest_axis(draft->whole_rows);
    memmove(order + 1, order, (size_t)((int8_t *)memchr(order, row, (size_t)count) - order));
    order[0] = row;
}

static bool can_merge(const fc_draft *draft, int inner, int outer) {
    fc_axes both = fc_axis_bit(inner) | fc_axis_bit(outer);
    if (both & (draft->unmerged | draft->whole_rows)) return false;
    for (const fc_value *value = draft->values; value; value = value->next) {
        const fc_place *place = &value->place;
        if (!has_strides(value) || !(place->axes & both)) continue;
        if (value->kind == FC_VALUE_REDUCTION || (place->axes & both) != both) return false;
        size_t span = (size_t)place->strides[inner] * (size_t)draft->space.lengths[inner];
        if ((size_t)place->strides[outer] != span) return false;
    }
    return true;
}

/* `firsts` has the innermost axis of the space that went into each axis of the nest. */
static void renumber(fc_value *value, const int8_t *firsts, int rank) {
    fc_place *place = &value->place;
    ptrdiff_t strides[FC_CONFIG_RANK];
    fc_axes axes = 0;
    for (int axis = 0; axis < rank; axis++) {
        if (!fc_has_axis(place->axes, firsts[axis])) continue;
        axes |= fc_axis_bit(axis);
        if (value->kind == FC_VALUE_MEMORY) strides[axis] = place->strides[firsts[axis]];
    }
    place->axes = axes;
    for (; value->kind == FC_VALUE_MEMORY && axes; axes &= axes - 1) {
        place->strides[fc_lowest_axis(axes)] = strides[fc_lowest_axis(axes)];
    }
}

static bool arrange_inner(fc_draft *inner, const int8_t *firsts, int rank) {
    for (int axis = 0; axis < inner->space.rank; axis++) {
        if (inner->outer[axis] == FC_REDUCED_AXIS) continue;
        const int8_t *found = memchr(firsts, inner->outer[axis], (size_t)rank);
        inner->outer[axis] = (int8_t)(found - firsts);
    }
    return fc_arrange_axes(inner);
}

bool fc_arrange_axes(fc_draft *draft) {
    int8_t order[FC_CONFIG_RANK];
    int count = 0;
    for (int axis = draft->space.rank - 1; axis >= 0; axis--) {
        if (fc_has_axis(draft->all, axis)) order[count++] = (int8_t)axis;
    }
    if (FC_ROOMY && draft->permuted && !draft->ordered && count > 1)
        sort_by_strides(draft, order, count);
    bool reduces = FC_HAS_GROUP(REDUCTIONS) && draft->nest.reducer;
    if (reduces && !draft->ordered) follow_outer_order(draft, order, count);
    if (FC_ROOMY && draft->whole_rows) put_rows_first(draft, order, count);

    fc_nest *nest = &draft->nest;
    nest->axes = fc_planner_take(draft->planner, (size_t)count * (sizeof(fc_axis) + 1));
    if (!nest->axes) return false;
    nest->walk = (uint8_t *)(nest->axes + count);
    int8_t firsts[FC_CONFIG_RANK];
    int rank = 0;
    draft->all = 0;
    for (int i = 0; i < count; i++) {
        ptrdiff_t length = draft->space.lengths[order[i]];
        if (i > 0 && draft->elements && can_merge(draft, order[i - 1], order[i])) {
            nest->axes[rank - 1].length *= length;
            continue;
        }
        nest->axes[rank] = (fc_axis){length, 1, reduces ? draft->outer[order[i]] : 0};
        nest->walk[rank] = (uint8_t)rank;
        draft->all |= fc_axis_bit(rank);
        firsts[rank++] = order[i];
    }
    nest->rank = rank;
    if (FC_ROOMY && draft->whole_rows) draft->whole_rows = fc_axis_bit(0);

    for (fc_value *value = draft->values; value; value = value->next) {
        if (value->place.axes) renumber(value, firsts, rank);
        if (!FC_HAS_GROUP(REDUCTIONS) || value->kind != FC_VALUE_REDUCTION) continue;
        if (!arrange_inner(value->as.inner, firsts, rank)) return false;
    }
    return true;
}
