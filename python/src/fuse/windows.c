/* A *window* is a slice of a pending array. In
 *
 *     flux = c * (q[1:] - q[:-1])
 *     change = flux[1:] - flux[:-1]
 *
 * the engine can move the two slices down to `q`, so that `flux` is computed twice and never
 * stored. A window never gets memory of its own: when one is needed, the array under it is
 * computed, and it becomes the view that NumPy would have made. */
#include "region.h"

void make_window(value *view, value *x, value *index) {
    view->kind = VALUE_PENDING;
    view->how = (recipe){.op = OP_WINDOW};
    view->operands[view->count++] = x;
    view->operands[1] = index;
    view->height = x->height + 1;
    x->has_windows = true;
}

void place_windows(run *r, value *x) {
    for (value *window = r->values.last; window != x; window = window->previous) {
        if (!is_window(window) || window->operands[0] != x) continue;
        window->kind = VALUE_MEMORY;
        window->count = 0;
        window->owner = x->owner;
        window->data = x->data + window->offset;
        if (window->has_windows) place_windows(r, window);
    }
}

const fc_expr *build_window(const value *window, const fc_expr *x) {
    value *const *index = &window->operands[1];
    bool is_tuple = (*index)->kind == VALUE_TUPLE;
    size_t count = is_tuple ? (*index)->count : 1;
    fc_index indices[MOST_ITEMS];
    for (size_t i = 0; i < count; i++) {
        const value *item = is_tuple ? (*index)->items[i] : *index;
        fc_index *to = &indices[i];
        *to = item->kind == VALUE_SLICE    ? FC_WHOLE_AXIS
              : item->kind == VALUE_NUMBER ? FC_AT(0)
              : is_none(item)              ? FC_NEW_AXIS
                                           : FC_ELLIPSIS;
        read_integer(item, &to->start);
        ptrdiff_t *bounds[] = {&to->start, &to->stop, &to->step};
        for (int j = 0; item->kind == VALUE_SLICE && j < 3 && j < item->count; j++)
            if (read_integer(item->items[j], bounds[j]) && *bounds[j] == FC_OMITTED) ++*bounds[j];
    }
    return fc_slice(x, indices, count);
}

/* What storing an array and reading it again costs, in additions for each element. A small one pays
 * for a pass, and a large one for fresh pages. */
static int cost_of_storing(const value *x) {
    enum { SMALL = 1 << 13, LARGE = 1 << 20 };
    size_t bytes = bytes_of(x);
    return bytes < SMALL ? 8 : bytes < LARGE ? 5 : 12;
}

bool hold_under_windows(run *r, uint64_t visit, bool (*hold)(run *, value *, void *), void *data) {
    /* Users come before their operands here. `place` counts how often each would be computed. */
    for (value *x = r->values.last; x; x = x->previous) {
        if (x->visit != visit) continue;
        uint32_t times = x->place ? x->place : 1;
        if (x->has_windows && !is_window(x) && x->place) {
            int budget = times > 1 ? cost_of_storing(x) / (int)(times - 1) : COST_OF_REDUCING - 1;
            if (spend(x, budget) < 0 && !hold(r, x, data)) return false;
        }
        if (x->is_wanted) times = 1;
        for (int i = 0; i < x->count; i++) {
            value *operand = x->operands[i];
            if (operand->kind != VALUE_PENDING) continue;
            if (is_window(x))
                operand->place += times;
            else if (operand->place < times)
                operand->place = times;
        }
    }
    return true;
}
