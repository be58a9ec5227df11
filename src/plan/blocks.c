/* Cuts a nest into blocks whose slots fit the scratch, and chooses the order to visit them in. */
#include "plan/draft.h"

enum {
    WHOLE_GROUPS = FC_ROOMY ? 128 : 8, /* a multiple of every vector loop's step */
    WHOLE_TREES = 256, /* a multiple of the terms that a sum adds before it compensates */
    SMALLEST_BLOCK = FC_ROOMY ? 64 : 8,
    FOLDED_ROWS = FC_ROOMY ? 8 : 1, /* per visit to the states */
    /* Bytes. What several steps pass on should stay in the first-level cache. */
    BLOCK_OF_SEVERAL_STEPS = 8192,
    MODEST_SCRATCH = 16384,
    MODEST_PATTERNS = 10240,     /* which are only read, so the streams push them out sooner */
    BLOCK_OF_WHOLE_ROWS = 32768, /* the steps on their results need several to be worth a call */
    BLOCK_OF_ONE_STEP = 131072,
    BLOCK_OF_A_SEARCH = 16384,
    /* Elements. */
    SHORTEST_RUN = 256,
    EVEN_SHARES = 32, /* blocks, so that threads finish together */
    SMALLEST_SHARE = 1024,
    SURELY_ONE_BLOCK = 1024,
    PAST_THE_CACHES = 1 << 21,
    INNER_WORK = 1 << 17,    /* for the inner reductions of one block */
    SIBLINGS_WORK = 1 << 13, /* for each of several, which may read what the first has fetched */
    WIDE_STRIP = 1024        /* for an inner reduction that runs down columns */
};

static const float memory_cost = 5; /* of an element that no cache holds */

static ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
static ptrdiff_t larger(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }

/* A block lies within a chunk, or within the outer block of the axes that an inner nest keeps. */
static ptrdiff_t span_of(const fc_draft *draft, int axis, const fc_nest *outer) {
    const fc_axis *info = &draft->nest.axes[axis];
    if (FC_CONFIG_THREADS > 1 && draft->nest.chunk) return draft->nest.chunk[axis];
    return outer && info->outer != FC_REDUCED_AXIS ? outer->axes[info->outer].block : info->length;
}

/* Whether the terms of each state must come in the order of this axis, after the grouped ones. */
static bool is_visited_in_order(const fc_draft *draft, int axis) {
    return fc_grouped_axes(&draft->nest) && fc_is_reduced(&draft->nest, axis) &&
           !fc_has_axis(fc_grouped_axes(&draft->nest), axis);
}

static ptrdiff_t block_along(const fc_nest *nest, fc_axes axes) {
    ptrdiff_t elements = 1;
    for (; axes; axes &= axes - 1) elements *= nest->axes[fc_lowest_axis(axes)].block;
    return elements;
}

static ptrdiff_t most_elements(const fc_draft *draft) {
    ptrdiff_t widest = 1;
    for (const fc_step *step = draft->nest.steps; step; step = step->next) {
        if (step->depends == draft->all) widest = larger(widest, step->widest);
    }
    if (FC_ROOMY && draft->whole_rows) return BLOCK_OF_WHOLE_ROWS / widest;
    if (fc_steps_per_block(draft) > 1 && !draft->tiled) return BLOCK_OF_SEVERAL_STEPS / widest;
    bool searches = draft->nest.settles && draft->nest.state_count == 1;
    return searches ? BLOCK_OF_A_SEARCH : BLOCK_OF_ONE_STEP / widest;
}

/* Up to two. */
static int count_inner_nests(const fc_draft *draft) {
    int count = 0;
    for (const fc_step *step = draft->nest.steps; step && count < 2; step = step->next)
        count += step->kind == FC_STEP_REDUCE;
    return count;
}

/* Keeps the blocks of a nest with inner reductions small enough to share among threads. */
static ptrdiff_t most_results(const fc_draft *draft, fc_axes varies, const fc_draft *inner) {
    ptrdiff_t each = inner->elements / fc_elements_along(&draft->nest, varies);
    bool down_columns = inner->nest.rank && inner->nest.axes[0].outer != FC_REDUCED_AXIS;
    ptrdiff_t work = count_inner_nests(draft) > 1 ? SIBLINGS_WORK : INNER_WORK;
    return larger(work / larger(each, 1), down_columns ? WIDE_STRIP : 1);
}

/* The longest that the block can be on `axis`, where it now has length 1. */
static ptrdiff_t room_along(const fc_draft *draft, int axis, ptrdiff_t elements, size_t budget) {
    const fc_nest *nest = &draft->nest;
    ptrdiff_t room = elements / block_along(nest, draft->all);
    size_t fixed = 0;
    size_t each = 0;
    for (const fc_slot *slot = draft->slots; slot; slot = slot->next) {
        size_t bytes = slot->item_size * (size_t)block_along(nest, slot->place.axes);
        *(fc_has_axis(slot->place.axes, axis) ? &each : &fixed) += bytes;
    }
    if (each) room = smaller(room, fixed < budget ? (ptrdiff_t)((budget - fixed) / each) : 0);
    for (const fc_value *value = draft->values; FC_HAS_GROUP(REDUCTIONS) && value;
         value = value->next) {
        fc_axes varies = value->place.axes;
        if (value->kind != FC_VALUE_REDUCTION || !fc_has_axis(varies, axis)) continue;
        room =
            smaller(room, most_results(draft, varies, value->as.inner) / block_along(nest, varies));
    }
    return larger(room, 1);
}

/* Rounds down so that a run is whole groups of vectors, if that loses little. */
static ptrdiff_t rounded(ptrdiff_t length, ptrdiff_t inside, bool reduced) {
    ptrdiff_t unit = reduced ? WHOLE_TREES : WHOLE_GROUPS / smaller(inside & -inside, WHOLE_GROUPS);
    while (unit > length) unit /= 2;
    return length & -unit;
}

static void reserve_outer_axes(fc_draft *draft, const fc_nest *outer) {
    fc_nest *nest = &draft->nest;
    ptrdiff_t left = SMALLEST_BLOCK;
    for (int axis = 1; axis < nest->rank; axis++) {
        fc_axis *info = &nest->axes[axis];
        bool under_states = nest->reducer && info->outer == FC_REDUCED_AXIS &&
                            nest->axes[axis - 1].outer != FC_REDUCED_AXIS &&
                            nest->axes[0].outer != FC_REDUCED_AXIS;
        ptrdiff_t wanted = fc_has_axis(draft->tiled, axis) ? draft->tile_height
                           : under_states                  ? FOLDED_ROWS
                                                           : 1;
        if (FC_HAS_GROUP(ROUTINES) && axis == 1) wanted = larger(wanted, draft->least_rows);
        if (is_visited_in_order(draft, axis)) continue;
        info->block = smaller(smaller(wanted, left), span_of(draft, axis, outer));
        left /= info->block;
    }
}

static void reserve_a_group(fc_draft *draft, const fc_nest *outer) {
    for (fc_axes axes = fc_grouped_axes(&draft->nest); axes; axes &= axes - 1) {
        int axis = fc_lowest_axis(axes);
        fc_axis *info = &draft->nest.axes[axis];
        ptrdiff_t wanted = axes & (axes - 1) ? info->length : draft->nest.groups->length;
        while (wanted < info->block) wanted *= 2;
        info->block = smaller(wanted, span_of(draft, axis, outer));
    }
}

static void choose_block(fc_draft *draft, const fc_nest *outer, size_t budget) {
    fc_nest *nest = &draft->nest;
    size_t padding = 0;
    size_t each = 0;
    for (const fc_slot *slot = draft->slots; slot; slot = slot->next) {
        padding += FC_SLOT_ALIGNMENT;
        each += slot->item_size;
    }
    /* A tree with very many live values overruns the budget, and its scratch is allocated. */
    budget = budget > padding + each * SMALLEST_BLOCK ? budget - padding : each * SMALLEST_BLOCK;
    if (FC_ROOMY && !draft->ordered && !draft->whole_rows) reserve_outer_axes(draft, outer);
    if (FC_ROOMY) reserve_a_group(draft, outer);

    ptrdiff_t elements = most_elements(draft);
    if (FC_CONFIG_THREADS > 1 && !outer && !draft->nest.chunk &&
        draft->cost >= 2 * FC_COST_PER_WORKER) {
        float worth = 2 * draft->cost / FC_COST_PER_WORKER;
        ptrdiff_t shares = worth < EVEN_SHARES ? (ptrdiff_t)worth : EVEN_SHARES;
        elements = smaller(elements, larger(draft->elements / shares, SMALLEST_SHARE));
    }
    ptrdiff_t inside = 1;
    for (int axis = 0; axis < nest->rank; axis++) {
        fc_axis *info = &nest->axes[axis];
        ptrdiff_t reserved = info->block;
        ptrdiff_t span = span_of(draft, axis, outer);
        info->block = 1;
        ptrdiff_t room = larger(room_along(draft, axis, elements, budget), reserved);
        /* All of the scratch is worth using to leave an axis whole, or for tiles. Otherwise the
         * slots should leave room in the cache for the operands that stream through it. */
        if (FC_ROOMY && room < span && !draft->tiled && !draft->whole_rows &&
            budget > MODEST_SCRATCH) {
            ptrdiff_t modest =
                room_along(draft, axis, elements,
                           fc_steps_per_block(draft) > 1 ? MODEST_SCRATCH : MODEST_PATTERNS);
            room = larger(modest, smaller(room, larger(reserved, SHORTEST_RUN / inside)));
        }
        /* A compiled loop may hold a short first axis in registers. */
        if (FC_ROOMY && axis == 0 && (span <= FC_LOOP_WIDTH || draft->whole_rows))
            room = larger(room, span);
        bool reduced = FC_ROOMY && info->outer == FC_REDUCED_AXIS;
        info->block = room < span ? larger(rounded(room, inside, reduced), reserved) : span;
        if (FC_ROOMY && room < span && fc_has_axis(fc_grouped_axes(&draft->nest), axis))
            info->block &= -draft->nest.groups->length;
        if (room < span) break;
        inside *= span;
    }
}

/* The work that each block saves by following its neighbour along `axis`. */
static float saving_along(const fc_draft *draft, int axis, float *total) {
    float saving = 0;
    *total = 0;
    for (const fc_step *step = draft->nest.steps; step; step = step->next) {
        float cost = (step->cost + 1) * (float)block_along(&draft->nest, step->axes);
        *total += cost;
        for (int i = 0; draft->elements > PAST_THE_CACHES && i < step->place_count; i++) {
            const fc_place *place = step->places[i];
            if (place->origin == FC_ORIGIN_SCRATCH || place->axes != draft->all) continue;
            *total += memory_cost * (float)block_along(&draft->nest, draft->all);
        }
        if (step->depends && !fc_has_axis(step->depends, axis)) saving += cost;
    }
    return saving;
}

/* Memory is best visited in order, unless strips across it let much work be done only once. */
static void choose_walk(fc_draft *draft) {
    fc_nest *nest = &draft->nest;
    float savings[FC_CONFIG_RANK];
    for (int axis = 0; axis < nest->rank; axis++) {
        float total = 0;
        float saving = saving_along(draft, axis, &total);
        bool keeps_its_turn = is_visited_in_order(draft, axis);
        savings[axis] = saving > total / 4 && !keeps_its_turn ? saving : 0;
        int place = axis;
        for (; place > 0 && savings[nest->walk[place - 1]] < savings[axis]; place--) {
            nest->walk[place] = nest->walk[place - 1];
        }
        nest->walk[place] = (uint8_t)axis;
    }
}

static size_t lay_out_slots(const fc_draft *draft, size_t offset) {
    for (fc_slot *slot = draft->slots; slot; slot = slot->next) {
        ptrdiff_t stride = slot->item_size;
        for (fc_axes axes = slot->place.axes; axes; axes &= axes - 1) {
            slot->place.strides[fc_lowest_axis(axes)] = stride;
            stride *= draft->nest.axes[fc_lowest_axis(axes)].block;
        }
        slot->place.offset = offset;
        offset += fc_round_up((size_t)stride, FC_SLOT_ALIGNMENT);
    }
    return offset;
}

/* States lie in the order of the outer nest's axes, as its slots do. */
static bool lay_out_states(fc_draft *draft, const fc_nest *outer) {
    fc_nest *nest = &draft->nest;
    nest->states.strides = FC_PLANNER_NEW(draft->planner, ptrdiff_t, nest->rank);
    if (!nest->states.strides) return false;
    nest->state_count = 1;
    for (int axis = 0; axis < nest->rank; axis++) {
        if (nest->axes[axis].outer == FC_REDUCED_AXIS) continue;
        nest->states.axes |= fc_axis_bit(axis);
        nest->states.strides[axis] = nest->state_count;
        nest->state_count *= outer ? span_of(draft, axis, outer) : nest->axes[axis].length;
    }
    return true;
}

bool fc_cut_blocks(fc_draft *draft, const fc_nest *outer, size_t scratch_start, size_t budget) {
    fc_nest *nest = &draft->nest;
    draft->scratch_end = scratch_start;
    if (FC_HAS_GROUP(REDUCTIONS) && nest->reducer && !lay_out_states(draft, outer)) return false;
    if (draft->elements == 0) return true;

    bool shares_scratch = FC_HAS_GROUP(REDUCTIONS) && count_inner_nests(draft);
    if (FC_ROOMY && !outer && !draft->slots && draft->elements <= SURELY_ONE_BLOCK) {
        for (int axis = 0; axis < nest->rank; axis++)
            nest->axes[axis].block = nest->axes[axis].length;
    } else {
        choose_block(draft, outer, shares_scratch ? budget / 2 : budget);
        if (FC_ROOMY && nest->rank > 1 && !draft->ordered) choose_walk(draft);
    }
    nest->block_size = block_along(nest, draft->all);
    size_t end = draft->scratch_end = lay_out_slots(draft, scratch_start);
    for (fc_step *step = nest->steps; step; step = step->next) {
        if (!fc_make_loops(draft, step)) return false;
    }

    /* Inner nests run one at a time, so they share what is left. */
    size_t left = budget > end - scratch_start ? budget - (end - scratch_start) : 0;
    for (const fc_value *value = draft->values; shares_scratch && value; value = value->next) {
        if (value->kind != FC_VALUE_REDUCTION) continue;
        fc_draft *inner = value->as.inner;
        if (!fc_cut_blocks(inner, nest, end, left)) return false;
        if (inner->scratch_end > draft->scratch_end) draft->scratch_end = inner->scratch_end;
    }
    return true;
}
