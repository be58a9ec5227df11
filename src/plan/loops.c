/* Gives a step as few loops as its places allow, so that its kernel gets long runs. */
#include "plan/draft.h"

/* Whether `axis` takes up where the loop ends, in every place. */
static bool continues(const fc_step *step, const fc_loop *loop, int axis) {
    for (int i = 0; i < step->place_count; i++) {
        size_t span = (size_t)loop->strides[i] * (size_t)loop->factor;
        if ((size_t)fc_stride_along(step->places[i], axis) != span) return false;
    }
    return true;
}

/* Down columns, the rows of a group must be the second loop. */
static void put_second(fc_loop *loops, int from) {
    fc_loop moved = loops[from];
    for (; from > 1; from--) loops[from] = loops[from - 1];
    loops[1] = moved;
}

bool fc_make_loops(fc_draft *draft, fc_step *step) {
    const fc_nest *nest = &draft->nest;
    int most = nest->rank > 2 ? nest->rank : 2;
    size_t stride_count = (size_t)most * (size_t)step->place_count;
    fc_loop *loops = fc_planner_take(draft->planner, (size_t)most * sizeof(fc_loop) +
                                                         stride_count * sizeof(ptrdiff_t));
    if (!loops) return false;
    ptrdiff_t *strides = (ptrdiff_t *)(loops + most);

    int count = 0;
    bool wide_columns =
        FC_HAVE_COMPILER && step->kind == FC_STEP_LOOP && step->as.loop->form->width > 1;
    /* Only the axes of a group of terms share a loop, however its elements lie. */
    fc_axes grouped = step->places[0] == &nest->states ? fc_grouped_axes(nest) : 0;
    int grouped_loop = -1;
    for (fc_axes axes = step->axes & ~(fc_axes)wide_columns; axes; axes &= axes - 1) {
        int axis = fc_lowest_axis(axes);
        const fc_axis *info = &nest->axes[axis];
        /* The first axis stays even so: it is the one known to be contiguous. */
        bool in_group = fc_has_axis(grouped, axis);
        if (info->block == 1 && count && !in_group) continue;
        if (!count || loops[count - 1].axis != nest->rank ||
            in_group != (grouped_loop == count - 1) || !continues(step, &loops[count - 1], axis)) {
            loops[count++] = (fc_loop){nest->rank, 1, strides};
            for (int i = 0; i < step->place_count; i++) {
                *strides++ = fc_stride_along(step->places[i], axis);
            }
        }
        if (in_group) grouped_loop = count - 1;
        /* A pattern is repeated over a whole block, for it also serves those that come later. */
        if (info->block == info->length || !fc_has_axis(step->depends, axis)) {
            loops[count - 1].factor *= info->block;
        } else {
            loops[count - 1].axis = axis;
        }
    }
    if (grouped_loop > 1 && !(grouped & 1)) put_second(loops, grouped_loop);
    for (; count < 2; count++) {
        loops[count] = (fc_loop){nest->rank, 1, strides};
        for (int i = 0; i < step->place_count; i++) *strides++ = 0;
    }
    step->loops = loops;
    step->loop_count = count;
    return true;
}
