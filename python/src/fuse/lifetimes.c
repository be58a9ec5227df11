/* Arrays that a run is done with. A fused function should never hold more than the plain one, which
 * frees each array as its last name goes. */
#include "region.h"

/* Returns whether anything pending was reached. */
static bool mark_reachable(value *x, uint64_t visit) {
    if (x->visit == visit) return false;
    x->visit = visit;
    bool is_pending = x->kind == VALUE_PENDING;
    if (x->became) is_pending = mark_reachable(x->became, visit);
    if (x->kind == VALUE_MEMORY) x->owner->visit = visit;
    bool has_items = x->kind == VALUE_TUPLE || x->kind == VALUE_SLICE;
    for (int i = 0; i < x->count; i++)
        is_pending |= mark_reachable(has_items ? x->items[i] : x->operands[i], visit);
    return is_pending;
}

/* The input that a store has replaced, which Python holds until the run ends. */
static value *replaced_input(const run *r, const store *s) {
    value *x = s->replaced;
    return x && x->kind == VALUE_MEMORY && x->input_of == s->variable + 1 &&
                   r->variables[s->variable] != x
               ? x
               : NULL;
}

bool release_dead_arrays(run *r) {
    r->new_bytes = 0;
    uint64_t visit = new_visit();
    bool is_pending = false, holds_dead_input = false;
    for (int i = 0; i < r->region->variable_count; i++)
        if (r->variables[i] && is_live(r->statement, i))
            is_pending |= mark_reachable(r->variables[i], visit);
    for (value *x = r->values.last; x; x = x->previous)
        if (x->visit != visit && x->kind == VALUE_MEMORY) Py_CLEAR(x->object);
    for (int i = 0; i < r->store_count; i++) {
        const value *input = replaced_input(r, &r->stores[i]);
        holds_dead_input |= input && !input->object && bytes_of(input) >= BYTES_WORTH_RELEASING;
    }
    return holds_dead_input && !is_pending;
}

static bool has_references(const value *x, Py_ssize_t count) {
    if (x->kind != VALUE_MEMORY || !x->object || x->is_mapped || !x->is_writable) return false;
#ifdef Py_GIL_DISABLED
    /* A count has two parts there, and only the object's own thread can read both at one time. */
    if (!_Py_IsOwnedByCurrentThread(x->object)) return false;
#endif
    const PyArrayObject_fields *array = (const PyArrayObject_fields *)x->object;
    return Py_REFCNT(x->object) == count && array->flags & NPY_ARRAY_OWNDATA && !array->base &&
           !array->weakreflist;
}

/* One reference is on Python's stack or in its variable, one in the inputs, and one is ours. */
bool is_only_ours(const value *input) { return has_references(input, 3); }

static void add_spare(run *r, value *x) {
    enum { FEWEST_BYTES = 2048 };
    if (bytes_of(x) >= FEWEST_BYTES && r->spare_count < MOST_SPARES)
        r->spares[r->spare_count++] = x;
}

static void add_input(run *r, value *input) {
    if (!input || !input->is_expendable) return;
    input->is_expendable = false;
    if (is_only_ours(input)) add_spare(r, input);
}

void find_spares(run *r, value *const *stacked, int count) {
    for (int i = 0; i < count; i++) add_input(r, stacked[i]);
    for (int i = 0; i < r->store_count; i++) add_input(r, replaced_input(r, &r->stores[i]));
    for (value *x = r->values.last; r->new_bytes && x; x = x->previous)
        if (x->is_fresh && has_references(x, 1)) add_spare(r, x);
}
