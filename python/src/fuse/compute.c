/* When pending arrays are computed, and which of them share a pass.
 *
 * An array is computed when Python needs it, when a view of it is taken, or when memory that it
 * reads is about to change. Named arrays below it that later statements will read again are
 * computed with it, unless they are cheaper to compute twice than to store. */
#include "region.h"

enum { MOST_AT_ONCE = MOST_STORES + DEEPEST_STACK, MOST_IN_A_PASS = 16 };

/* Pending arrays that are to get memory. Each has `is_wanted` set. */
typedef struct wanted {
    value *arrays[MOST_AT_ONCE];
    int count;
} wanted;

typedef bool visitor(run *r, value *x, void *data);

/* Visits `x`, or the items of a tuple, until one visit gives false. */
static bool visit_parts(run *r, value *x, visitor *visit, void *data) {
    x = current(x);
    if (x->kind != VALUE_TUPLE && x->kind != VALUE_SLICE) return visit(r, x, data);
    for (int i = 0; i < x->count && !x->object; i++)
        if (!visit_parts(r, x->items[i], visit, data)) return false;
    return true;
}

/* Visits what the variables that are read after this statement hold. */
static bool visit_live(run *r, visitor *visit, void *data) {
    for (int i = 0; i < r->region->variable_count; i++) {
        value *x = r->variables[i];
        if (x && !x->object && is_live(r->statement, i) && !visit_parts(r, x, visit, data))
            return false;
    }
    for (int i = 0; i < r->depth; i++)
        if (r->stack[i]->is_named && !visit_parts(r, r->stack[i], visit, data)) return false;
    return true;
}

static bool want(run *r, value *x, void *data) {
    wanted *list = data;
    while (is_window(x)) x = x->operands[0];
    if (x->kind != VALUE_PENDING || x->is_wanted) return true;
    if (list->count == MOST_AT_ONCE) return decline(r, REASON_ARGUMENTS, NULL);
    /* In the order in which they were made, which puts operands first. */
    int place = list->count++;
    for (; place > 0 && list->arrays[place - 1]->serial > x->serial; place--)
        list->arrays[place] = list->arrays[place - 1];
    list->arrays[place] = x;
    return x->is_wanted = true;
}

/* ---- Keeping what will be read again ---- */

/* Returns whether it met a window. */
static bool mark_below(value *x, uint64_t visit) {
    if (x->kind != VALUE_PENDING || x->visit == visit) return false;
    x->visit = visit;
    x->place = 0;
    bool has_window = is_window(x);
    for (int i = 0; i < x->count; i++) has_window |= mark_below(x->operands[i], visit);
    return has_window;
}

int spend(const value *x, int budget) {
    if (x->kind != VALUE_PENDING || x->is_wanted || budget < 0) return budget;
    /* What lies under a window is judged by itself. */
    if (is_window(x)) return budget;
    budget -= cost_of(x->how.op);
    for (int i = 0; i < x->count; i++) budget = spend(x->operands[i], budget);
    return budget;
}

typedef struct keeping {
    wanted *list;
    uint64_t visit;
} keeping;

static bool keep_if_costly(run *r, value *x, void *data) {
    enum { ADDITIONS_WORTH_REPEATING = 2 };
    const keeping *k = data;
    if (x->kind != VALUE_PENDING || x->visit != k->visit) return true;
    return spend(x, ADDITIONS_WORTH_REPEATING) >= 0 || want(r, x, k->list);
}

static bool add_kept(run *r, wanted *list, value *source) {
    keeping k = {list, new_visit()};
    bool has_window = source && mark_below(source, k.visit);
    for (int i = 0; i < list->count; i++) has_window |= mark_below(list->arrays[i], k.visit);
    return visit_live(r, keep_if_costly, &k) &&
           (!has_window || hold_under_windows(r, k.visit, want, list));
}

/* ---- Overlap ---- */

/* How pending arrays read the memory that is to be written. */
typedef struct overlap {
    const value *target;
    wanted *list;
    uint64_t visit;
    ptrdiff_t shifted; /* the elements of the operands that overlap it without being it */
} overlap;

static bool reads_target(overlap *o, value *x) {
    if (!is_array_value(x)) return false;
    if (x->visit == o->visit) return x->place;
    bool reads = false;
    if (x->kind == VALUE_MEMORY) {
        reads = is_same_view(x, o->target);
        if (!reads && may_overlap(x, o->target)) {
            reads = true;
            o->shifted += x->elements;
        }
    }
    for (int i = 0; i < x->count; i++) reads |= reads_target(o, x->operands[i]);
    if (reads && x->kind == VALUE_PENDING && !is_elementwise(x) && x->how.op != FC_NO_OP)
        o->shifted += x->elements;
    x->visit = o->visit;
    x->place = reads;
    return reads;
}

/* ---- Passes ---- */

typedef struct pass {
    value *destinations[MOST_IN_A_PASS + 1], *sources[MOST_IN_A_PASS + 1];
    int count;
} pass;

static bool is_in_pass(const pass *p, const value *x) {
    for (int i = 0; i < p->count; i++)
        if (p->sources[i] == x) return true;
    return false;
}

/* Whether `x` reads a wanted array that this pass would have to compute a second time.
 * Under a reduction, a window or a routine, its elements are not those that the pass is at. */
static bool must_wait(const pass *p, value *x, bool is_elsewhere, uint64_t visit) {
    if (x->kind != VALUE_PENDING || (x->visit == visit && x->place >= is_elsewhere)) return false;
    x->visit = visit;
    x->place = is_elsewhere;
    is_elsewhere |= !is_elementwise(x);
    for (int i = 0; i < x->count; i++) {
        value *operand = x->operands[i];
        if (operand->is_wanted ? is_elsewhere || !is_in_pass(p, operand)
                               : must_wait(p, operand, is_elsewhere, visit))
            return true;
    }
    return false;
}

static bool can_join(const pass *p, const value *destination, value *source) {
    return !p->count || (have_one_shape(p->sources[0], destination) &&
                         !must_wait(p, source, false, new_visit()));
}

static value *allocate_for(run *r, const value *x) {
    value *memory = value_of_result(&r->values, new_array(x->dtype, shape_of(x), x->strides));
    r->new_bytes += bytes_of(x);
    return memory;
}

/* An array that is about to be freed, if the last pass of a run can put `x` in its place. */
static value *spare_for(run *r, const pass *p, const value *x) {
    for (int i = 0; i < r->spare_count; i++) {
        value *spare = r->spares[i];
        if (!spare || spare->dtype != x->dtype || !have_one_shape(spare, x) ||
            memcmp(spare->strides, x->strides, x->rank * sizeof(ptrdiff_t)) != 0)
            continue;
        overlap o = {spare, NULL, new_visit(), 0};
        for (int j = 0; j < p->count; j++) reads_target(&o, p->sources[j]);
        if (o.shifted) continue;
        r->spares[i] = NULL;
        r->has_written = true;
        return spare;
    }
    return NULL;
}

static void become_memory(run *r, value *x, value *memory) {
    x->kind = VALUE_MEMORY;
    x->is_wanted = false;
    x->count = 0;
    x->data = memory->data;
    x->owner = x;
    x->object = memory->object;
    memory->object = NULL;
    if (x->has_windows) place_windows(r, x);
}

/* Runs one pass for the first wanted array and all that can join it. With the last pass goes the
 * assignment to `*target`, if it can, and `*target` is then cleared. */
static bool run_pass(run *r, wanted *list, value **target, value *source) {
    pass p = {.count = 0};
    int left = 0;
    for (int i = 0; i < list->count; i++) {
        value *x = list->arrays[i];
        if (p.count < MOST_IN_A_PASS && can_join(&p, x, x))
            p.sources[p.count++] = x;
        else
            list->arrays[left++] = x;
    }
    list->count = left;
    int made = p.count;
    bool done = true;
    for (int i = 0; done && i < made; i++) {
        value *spare = left ? NULL : spare_for(r, &p, p.sources[i]);
        p.destinations[i] = spare ? spare : allocate_for(r, p.sources[i]);
        done = p.destinations[i] != NULL;
    }
    if (*target && !left && can_join(&p, *target, source)) {
        p.destinations[p.count] = *target;
        p.sources[p.count++] = source;
        *target = NULL;
    }
    done = done && run_assignments(r, p.destinations, p.sources, p.count);
    for (int i = 0; i < made; i++) {
        p.sources[i]->is_wanted = false;
        if (done) become_memory(r, p.sources[i], p.destinations[i]);
    }
    return done;
}

/* Computes the list and then, with a target, assigns `source` to it. */
static bool compute(run *r, wanted *list, bool is_listed, value *target, value *source) {
    bool done = is_listed && (!(list->count || target) ||
                              (may_use_numpy(r) && add_kept(r, list, target ? source : NULL)));
    while (done && (list->count || target)) done = run_pass(r, list, &target, source);
    for (int i = 0; i < list->count; i++) list->arrays[i]->is_wanted = false;
    return done;
}

bool compute_into(run *r, value *place, value *x) {
    wanted list;
    list.count = 0;
    return compute(r, &list, true, place, x);
}

bool settle_selection(run *r, value *x) {
    const value *picked = delegate(r, host.get_item, x->operands, 2, NULL);
    if (!picked) return false;
    x->kind = VALUE_MEMORY;
    x->count = 0;
    x->owner = x;
    x->data = picked->data;
    x->is_writable = x->is_fresh = true;
    x->strides[0] = picked->strides[0];
    copy_shape(x, picked);
    x->object = Py_NewRef(picked->object);
    return true;
}

bool settle(run *r, value *const *values, int count) {
    if (!r->has_pending) return true;
    for (int i = 0; i < count; i++)
        if (values[i]->kind == VALUE_SELECTION && !settle_selection(r, values[i])) return false;
    wanted list;
    list.count = 0;
    bool is_listed = true;
    for (int i = 0; is_listed && i < count; i++) is_listed = visit_parts(r, values[i], want, &list);
    return compute(r, &list, is_listed, NULL, NULL);
}

/* ---- Before a write ---- */

static bool want_if_reading(run *r, value *x, void *data) {
    overlap *o = data;
    return x->kind != VALUE_PENDING || !reads_target(o, x) || want(r, x, o->list);
}

/* The engine would copy each shifted operand, which for a stencil is more than the result. */
static bool is_better_held(const overlap *o) {
    enum { ELEMENTS_WORTH_PLANNING_AGAIN = 4096 };
    ptrdiff_t elements = o->target->elements;
    return o->shifted && (o->shifted > elements / 2 || elements < ELEMENTS_WORTH_PLANNING_AGAIN);
}

bool overwrite(run *r, value *target, value *source) {
    wanted list;
    list.count = 0;
    overlap o = {target, &list, new_visit(), 0};
    bool is_listed = visit_live(r, want_if_reading, &o);
    for (int i = 0; is_listed && i < r->depth; i++)
        is_listed = visit_parts(r, r->stack[i], want_if_reading, &o);
    if (!source) return compute(r, &list, is_listed, NULL, NULL);
    bool is_source_reading = reads_target(&o, source);
    if (!is_better_held(&o)) return compute(r, &list, is_listed, target, source);
    /* The source may overlap only through a copy that is needed anyway. */
    if (list.count) return compute(r, &list, is_listed, NULL, NULL) && overwrite(r, target, source);
    if (is_listed && is_source_reading) is_listed = want(r, source, &list);
    return compute(r, &list, is_listed, NULL, NULL) && compute(r, &list, true, target, source);
}

/* ---- At the end of a run ---- */

static bool keep_in_use(run *r, value *x, void *unused) {
    (void)unused;
    for (int i = 0; x->kind == VALUE_MEMORY && i < r->spare_count; i++)
        if (r->spares[i] == x->owner) r->spares[i] = NULL;
    return true;
}

bool settle_results(run *r, value *const *values, int count) {
    wanted list;
    list.count = 0;
    bool is_listed = true;
    for (int i = 0; is_listed && i < count; i++) is_listed = visit_parts(r, values[i], want, &list);
    for (int i = 0; r->spare_count && i < count; i++) visit_parts(r, values[i], keep_in_use, NULL);
    return compute(r, &list, is_listed, NULL, NULL);
}
