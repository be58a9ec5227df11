/* From pending arrays to the engine. What a plan depends on is written out as a list of words: the
 * operations, dtypes, shapes and strides, but no address and no number that may change. A list
 * that comes up again gets a prepared plan, in one table of fixed size for the whole process. */
#include "region.h"

#include "../../../src/core/hash.h"

enum {
    SETS = 512,
    WAYS = 2,
    SIGHTINGS_BEFORE_PLANNING = 2,
    PLANNINGS_IN_PREPARING = 4,
    NODES_ON_STACK = 48,
    MOST_WORDS_FOR_A_NODE = 3 + (3 * MOST_AXES)
};

typedef struct cached_plan {
    int references; /* the table's, and one for each run under way; the GIL guards it */
    fc_plan *plan;
    PyObject *context;
    size_t word_count;
    uint64_t words[];
} cached_plan;

typedef struct cache_set {
    cached_plan *plans[WAYS]; /* the last used first */
    struct {
        uint64_t hash;
        int sightings;
    } candidates[WAYS];
} cache_set;

static cache_set cache[SETS];

/* The distinct values of some assignments, operands first. */
typedef struct listing {
    value **nodes;
    void **inputs; /* the arguments of the plan */
    uint64_t *words;
    size_t node_count, input_count, word_count;
    uint64_t visit;
    ptrdiff_t largest;
} listing;

/* ---- Listing ---- */

static void add_word(listing *l, uint64_t word) { l->words[l->word_count++] = word; }

static void add_node(listing *l, value *x) {
    x->visit = l->visit;
    x->place = (uint32_t)l->node_count;
    l->nodes[l->node_count++] = x;
    if (x->elements > l->largest) l->largest = x->elements;
    add_word(l, x->kind | x->dtype << 4 | (unsigned)x->rank << 8 | (unsigned)x->is_weak << 12 |
                    (unsigned)x->is_literal << 13);
}

static void add_layout(listing *l, const value *x) {
    for (int axis = 0; axis < x->rank; axis++) {
        add_word(l, (uint64_t)x->lengths[axis]);
        add_word(l, (uint64_t)x->strides[axis]);
    }
}

static void list_memory(listing *l, value *x) {
    /* Views of the same elements are one input, so the plan knows what is updated in place. */
    for (size_t i = 0; i < l->node_count; i++) {
        const value *other = l->nodes[i];
        if (other->kind != VALUE_MEMORY || other->data != x->data || !is_same_view(other, x))
            continue;
        x->visit = l->visit;
        x->place = (uint32_t)i;
        return;
    }
    add_node(l, x);
    l->inputs[l->input_count++] = x->data;
    add_layout(l, x);
}

static void list_number(listing *l, value *x) {
    add_node(l, x);
    if (!x->is_literal) {
        l->inputs[l->input_count++] = &x->element;
        return;
    }
    uint64_t bits[2] = {0};
    memcpy(bits, &x->element, fc_dtype_size(x->dtype));
    add_word(l, bits[0]);
    add_word(l, bits[1]);
}

static void list_window(listing *l, const value *x) {
    const value *whole = x->operands[0];
    add_word(l, (uint64_t)x->offset);
    for (int axis = 0; axis < whole->rank; axis++) add_word(l, (uint64_t)whole->strides[axis]);
    add_layout(l, x);
}

static void list_value(listing *l, value *x) {
    if (x->visit == l->visit) return;
    if (x->kind == VALUE_MEMORY) {
        list_memory(l, x);
        return;
    }
    if (x->kind == VALUE_NUMBER) {
        list_number(l, x);
        return;
    }
    uint64_t operation = (uint8_t)x->how.op;
    for (int i = 0; i < x->count; i++) list_value(l, x->operands[i]);
    for (int i = 0; i < x->count; i++) operation = operation << 18 | x->operands[i]->place;
    add_node(l, x);
    l->words[l->word_count - 1] |= (uint64_t)x->count << 16;
    add_word(l, operation);
    const recipe *how = &x->how;
    if (is_window(x)) list_window(l, x);
    if (how->op == OP_ROUTINE) l->word_count += sign_routine(x, l->words + l->word_count);
    if (how->op == FC_NO_OP)
        add_word(l, (uint64_t)(uint32_t)how->ddof << 32 | (unsigned)how->keepdims << 24 |
                        (unsigned)how->dtype << 16 | (unsigned)how->axes << 8 | how->reduction);
    for (int axis = 0; how->op == FC_CAST && axis < x->rank; axis++)
        add_word(l, (uint64_t)x->lengths[axis]);
}

/* ---- Trees ---- */

static const fc_expr *build_operation(const recipe *how, const fc_expr *const *operands,
                                      int count) {
    if (how->op != FC_NO_OP) return fc_apply(how->op, operands, (size_t)count);
    int axes[MOST_AXES];
    fc_reduce_options chosen = {sizeof chosen, axes, 0, how->keepdims, how->ddof, how->dtype};
    for (int axis = 0; axis < MOST_AXES; axis++)
        if (how->axes >> axis & 1) axes[chosen.axis_count++] = axis;
    if (chosen.axis_count == fc_expr_shape(operands[0]).rank) {
        chosen.axes = NULL;
        chosen.axis_count = 0;
    }
    return fc_reduce((fc_reduction)how->reduction, operands[0], &chosen);
}

/* NumPy converts a float to a narrow integer by way of a wide one, so -1.0 becomes a uint8's 255.
 * Programs come to rely on that, where the engine's own cast would saturate. */
static const fc_expr *wrapping_cast(const fc_expr *x, fc_dtype dtype) {
    if (fc_dtype_kind(fc_expr_dtype(x)) == 'f' && is_integer_dtype(dtype) && dtype < FC_INT64)
        x = fc_cast(x, dtype == FC_UINT32 ? FC_INT64 : FC_INT32);
    return fc_cast(x, dtype);
}

static const fc_expr *build_node(fc_graph *graph, value *x, const fc_expr *const *built,
                                 bool is_prepared) {
    if (x->kind == VALUE_MEMORY) {
        fc_view view = view_of_value(x);
        return fc_wrap_view(graph, &view);
    }
    if (x->kind == VALUE_NUMBER) {
        if (!x->is_weak && x->is_literal) return fc_scalar(graph, x->dtype, &x->element);
        if (!x->is_weak) return fc_wrap(graph, x->dtype, &x->element, FC_SCALAR_SHAPE);
        return (is_prepared && !x->is_literal ? fc_parameter : fc_weak)(graph, x->dtype,
                                                                        &x->element);
    }
    const fc_expr *operands[3] = {NULL};
    for (int i = 0; i < x->count; i++) operands[i] = built[x->operands[i]->place];
    if (is_window(x)) return build_window(x, operands[0]);
    if (x->how.op == OP_ROUTINE) return tree_of_routine(graph, x, operands);
    if (x->how.op != FC_CAST) return build_operation(&x->how, operands, x->count);
    const fc_expr *cast = wrapping_cast(operands[0], x->dtype);
    return have_one_shape(x, x->operands[0]) ? cast : fc_broadcast_to(cast, shape_of(x));
}

static fc_dtype ask_engine(const recipe *how, value *const *operands, int count) {
    fc_graph *graph = fc_graph_new(NULL);
    const fc_expr *leaves[3] = {NULL};
    for (int i = 0; i < count; i++) {
        const value *x = operands[i];
        leaves[i] = x->is_weak ? fc_weak(graph, x->dtype, &(npy_cdouble){0})
                               : fc_wrap(graph, x->dtype, NULL, FC_SHAPE(2));
    }
    recipe over_all = *how;
    over_all.axes = 1;
    fc_dtype dtype = fc_expr_dtype(build_operation(&over_all, leaves, count));
    fc_graph_free(graph);
    return dtype;
}

fc_dtype result_dtype(const recipe *how, value *const *operands, int count) {
    static struct {
        uint32_t key;
        fc_dtype dtype;
    } known[251];
    uint32_t key = how->op == FC_NO_OP ? 1U << 9 | (unsigned)how->reduction << 4 | how->dtype
                                       : (uint32_t)how->op;
    for (int i = 0; i < 3; i++)
        key = key << 5 | (i < count ? (unsigned)operands[i]->is_weak << 4 | operands[i]->dtype : 0);
    size_t slot = key % COUNT_OF(known);
    if (known[slot].key != key) {
        known[slot].key = key;
        known[slot].dtype = ask_engine(how, operands, count);
    }
    return known[slot].dtype;
}

/* ---- The table ---- */

static void release(cached_plan *cached) {
    if (!cached || --cached->references > 0) return;
    fc_plan_free(cached->plan);
    Py_DECREF(cached->context);
    PyMem_Free(cached);
}

static cached_plan *find_plan(cache_set *set, const listing *l) {
    for (int way = 0; way < WAYS; way++) {
        cached_plan *cached = set->plans[way];
        if (!cached || cached->word_count != l->word_count ||
            memcmp(cached->words, l->words, l->word_count * sizeof(uint64_t)) != 0)
            continue;
        set->plans[way] = set->plans[0];
        return set->plans[0] = cached;
    }
    return NULL;
}

/* Shapes that change at every step never come up again, and are not worth keeping. */
static bool is_worth_keeping(cache_set *set, uint64_t hash) {
    for (int way = 0; way < WAYS; way++) {
        if (set->candidates[way].hash != hash) continue;
        if (++set->candidates[way].sightings < SIGHTINGS_BEFORE_PLANNING) return false;
        set->candidates[way].sightings = 0;
        return true;
    }
    set->candidates[1] = set->candidates[0];
    set->candidates[0].hash = hash;
    set->candidates[0].sightings = 1;
    return false;
}

static cached_plan *keep(cache_set *set, const listing *l, PyObject *context, fc_plan *plan) {
    size_t bytes = l->word_count * sizeof(uint64_t);
    cached_plan *cached = plan ? PyMem_Malloc(sizeof *cached + bytes) : NULL;
    if (!cached) {
        fc_plan_free(plan);
        return NULL;
    }
    *cached = (cached_plan){1, plan, Py_NewRef(context), l->word_count};
    memcpy(cached->words, l->words, bytes);
    release(set->plans[1]);
    set->plans[1] = set->plans[0];
    return set->plans[0] = cached;
}

/* ---- Running ---- */

typedef struct request {
    value *const *destinations, *const *sources;
    size_t count;
} request;

/* Also lists the leaves that stand for `l->inputs`. */
static fc_assignment *build_assignments(evaluation *call, const listing *l, const request *asked,
                                        bool is_prepared, const fc_expr ***inputs) {
    const fc_expr **built =
        (const fc_expr **)evaluation_allocate(call, l->node_count + l->input_count, sizeof *built);
    fc_assignment *assignments = evaluation_allocate(call, asked->count, sizeof *assignments);
    if (!built || !assignments) return NULL;
    const fc_expr **input = *inputs = built + l->node_count;
    for (size_t i = 0; i < l->node_count; i++) {
        value *x = l->nodes[i];
        built[i] = build_node(call->graph, x, built, is_prepared);
        if (x->kind != VALUE_PENDING && !x->is_literal) *input++ = built[i];
    }
    for (size_t i = 0; i < asked->count; i++) {
        const value *destination = asked->destinations[i];
        const fc_expr *source = built[asked->sources[i]->place];
        if (is_integer_dtype(destination->dtype))
            source = wrapping_cast(source, destination->dtype);
        assignments[i] = (fc_assignment){built[destination->place], source, FC_CASTING_UNSAFE};
    }
    return assignments;
}

static bool run_listed(run *r, evaluation *call, const listing *l, const request *asked) {
    size_t hash = fc_hash_words(l->words, l->word_count);
    cache_set *set = &cache[hash % SETS];
    cached_plan *cached = find_plan(set, l);
    const fc_expr **inputs = NULL;
    const fc_assignment *assignments = NULL;
    r->gain -= COST_KEPT_PLAN;
    if (!cached) {
        bool is_prepared = is_worth_keeping(set, hash);
        ptrdiff_t cost = COST_PLANNING + (COST_PLANNING_A_NODE * (ptrdiff_t)l->node_count);
        r->gain -= is_prepared ? PLANNINGS_IN_PREPARING * cost : cost;
        assignments = build_assignments(call, l, asked, is_prepared, &inputs);
        if (!assignments) return false;
        if (is_prepared)
            cached = keep(set, l, call->context,
                          fc_prepare(assignments, asked->count, inputs, l->input_count, NULL));
    }
    if (cached) cached->references++;
    fc_error error;
    call->largest = l->largest;
    evaluation_enter_engine(call);
    fc_status status = cached ? fc_plan_run(cached->plan, l->inputs, &error)
                              : fc_assign_all(assignments, asked->count, &error);
    bool done = evaluation_leave_engine(call, status ? &error : NULL);
    r->is_interrupted = status == FC_ERROR_CANCELLED;
    release(cached);
    return done;
}

static bool list_and_run(run *r, listing *l, const request *asked) {
    evaluation call;
    call.options =
        (options){.memory_cap = SIZE_MAX, .element_cap = SIZE_MAX, .work_cap = FC_DEFAULT_WORK_CAP};
    if (!evaluation_begin(&call)) return false;
    add_word(l, (uintptr_t)call.context);
    for (size_t i = 0; i < asked->count; i++) {
        list_value(l, asked->destinations[i]);
        list_value(l, asked->sources[i]);
    }
    for (size_t i = 0; i < asked->count; i++)
        add_word(l, (uint64_t)asked->destinations[i]->place << 32 | asked->sources[i]->place);
    add_word(l, asked->count);
    bool done = run_listed(r, &call, l, asked);
    evaluation_end(&call);
    return done;
}

bool run_assignments(run *r, value *const *destinations, value *const *sources, int count) {
    enum { ROOM_FOR_A_NODE = 2 + MOST_WORDS_FOR_A_NODE };
    uint64_t on_stack[NODES_ON_STACK * ROOM_FOR_A_NODE];
    size_t most = (size_t)r->values.count + r->region->constants.count + (size_t)count + 1;
    uint64_t *room =
        most <= NODES_ON_STACK ? on_stack : PyMem_Malloc(most * ROOM_FOR_A_NODE * sizeof *room);
    if (!room) return PyErr_NoMemory();
    listing l = {(value **)room, (void **)(room + most), room + (2 * most), .visit = new_visit()};
    bool done = list_and_run(r, &l, &(request){destinations, sources, (size_t)count});
    if (room != on_stack) PyMem_Free(room);
    return done;
}
