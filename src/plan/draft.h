/* A nest while it is being planned. It goes through these files in turn:
 *
 *   lower.c      trees become values, each at its own shape, equal ones shared
 *   axes.c       axes are ordered by stride and merged
 *   folds.c      a reduction gets the order of its terms, and its chunks
 *   schedule.c   values become steps, and get their slots in scratch; compiled/ makes
 *                the steps that are compiled, and chains.c those in register stages
 *   blocks.c     the nest is cut into blocks that fit the scratch
 *   loops.c      each step gets its loops
 *
 * Until axes.c, axes are numbered as in the shape that the nest covers, its space. A function that
 * returns NULL or false has left the reason in the planner. */
#ifndef FC_PLAN_DRAFT_H
#define FC_PLAN_DRAFT_H

#include "expr/walk.h"
#include "plan/plan.h"

typedef struct fc_draft fc_draft;
typedef struct fc_value fc_value;

/* What is known of one node across all nests. */
typedef struct fc_mark {
    fc_hold *hold;
    const fc_expr *first_equal;   /* the first reduction that is this one but for `keepdims` */
    const fc_expr *reduced_by[2]; /* the first two that differ, of those that reduce this node */
    uint8_t inner_nests;          /* that compute this reduction */
    bool reads_destination;
    bool is_shared;  /* nests read it from its hold, and do not compute it */
    bool in_c_order; /* if it is held */
} fc_mark;

typedef struct fc_planner {
    const fc_plan_request *request;
    fc_engine_plan *plan;
    fc_arena *arena;
    fc_error *error;
    fc_status status;
    bool leading;
    fc_compiling compiling;
    bool compiles;   /* the pass at hand */
    bool recomputes; /* holds no value only to save work, since that would pass the memory cap */
    bool shares;     /* some mark is shared */
    struct fc_gap *gaps; /* in held memory, from the lowest */
    fc_walk nodes;       /* of all the sources; */
    fc_mark *marks;      /* both are made on first need */
} fc_planner;

typedef enum fc_value_kind {
    FC_VALUE_MEMORY, /* constants too */
    FC_VALUE_KERNEL,
    FC_VALUE_USER,
    FC_VALUE_STRIDED,
    FC_VALUE_ROW_FOLD, /* a reduction of its one operand along the draft's `whole_rows` */
    FC_VALUE_REDUCTION
} fc_value_kind;

/* A block's worth of scratch. */
typedef struct fc_slot {
    fc_place place;
    struct fc_slot *next, *next_free;
    fc_axes depends; /* of the steps that write it */
    uint8_t item_size;
    bool kept; /* read by a step that runs when its writer is skipped, so never reused */
} fc_slot;

/* What a compiled loop for a value would take, at most. */
typedef struct fc_group_size {
    uint8_t weight, inputs, slots;
} fc_group_size;

struct fc_value {
    fc_place place; /* for any but memory, only its axes, and a reduction's guess at strides */
    fc_value *next, *same_hash;
    fc_value **operands;
    union {
        const fc_array *array; /* memory that comes through `read` and `write`; else NULL */
        fc_kernel kernel;
        const fc_call_node *user;
        const fc_strided *strided;
        const fc_reducer *reducer;
        fc_draft *inner;
    } as;
    fc_value_kind kind;
    fc_dtype dtype;
    fc_op op;
    int operand_count;
    uint32_t uses; /* by steps still to be scheduled */
    bool swapped, misaligned, is_destination;

    uint8_t reduction;   /* of a row fold */
    uint8_t computes_in; /* of a kernel; for a cast, the dtype of its operand */

    bool deferred;     /* until a compiled loop computes it */
    bool takes_number; /* that loop has its last operand in its code */
    uint8_t weight;
    fc_group_size waits_for;

    bool in_chain; /* computed in registers by its one user */
    uint8_t chain_operations, chain_inputs, chain_cells;
    fc_value *destination; /* one that it could be computed into */
    const fc_place *found; /* where it is, once computed */
    fc_slot *slot, *copy;  /* its own slot, and one that it was gathered or repeated into */
};

typedef struct fc_output {
    fc_value *destination, *source;
} fc_output;

struct fc_draft {
    fc_nest nest;
    fc_planner *planner;
    fc_shape space;
    ptrdiff_t elements;
    fc_axes all;        /* the axes longer than 1 */
    fc_axes unmerged;   /* those that a reduction keeps */
    fc_axes whole_rows; /* an axis that comes first and that no block cuts, or none */
    int row_folds;
    int depth;     /* of reductions around it */
    bool permuted; /* some strides are not in C order */
    bool ordered;  /* by an impure function */
    bool serial;
    const fc_value *sweep;  /* the one that the nest builds, or NULL */
    const fc_expr *holding; /* the node whose hold this nest fills */

    fc_value *values, **values_end; /* operands first */
    fc_value **table;
    uint32_t table_mask, lookups;

    /* What it writes: outputs, or for a reduction its states. */
    fc_output *outputs;
    size_t output_count;
    fc_value *folded, *positions;
    int8_t *outer; /* for each axis of a reduction, as in fc_axis */

    /* The assignments whose destinations this pass or an earlier one writes, its own last. */
    const fc_assignment *const *written;
    size_t written_count;

    fc_step **steps_end;
    fc_slot *slots, *free_slots;
    fc_axes tiled;         /* the axes along which transposed memory is contiguous */
    ptrdiff_t tile_height; /* the elements in a cache line of that memory */
    ptrdiff_t least_rows;  /* of a block: the lines that a scan takes at once */
    size_t scratch_end;
    float cost;
};

/* ---- Memory and failure ---- */

void *fc_planner_out_of_memory(fc_planner *planner);

static inline void *fc_planner_take(fc_planner *planner, size_t bytes) {
    void *memory = fc_arena_take(planner->arena, bytes);
    return memory ? memory : fc_planner_out_of_memory(planner);
}

#define FC_PLANNER_NEW(planner, type, count)                                                       \
    ((type *)fc_planner_take(planner, sizeof(type) * (size_t)(count)))

/* Records `status`, and says whether it is FC_OK. */
static inline bool fc_planner_ok(fc_planner *planner, fc_status status) {
    planner->status = status;
    return status == FC_OK;
}

/* ---- values.c ---- */

/* An empty draft over `space`. */
fc_draft *fc_draft_new(fc_planner *planner, fc_shape space);

/* A value that is not yet in the draft, with room for its operands, or else for its strides. */
fc_value *fc_value_new(fc_draft *draft, fc_value_kind kind, fc_dtype dtype, int operand_count);
void fc_value_add(fc_draft *draft, fc_value *value);
/* Adds it, unless the draft has an equal value, which is then returned. */
fc_value *fc_value_share(fc_draft *draft, fc_value *value);
bool fc_values_equal(const fc_value *a, const fc_value *b);

/* These pass on a NULL operand. */
fc_value *fc_value_call(fc_draft *draft, fc_op op, fc_dtype computes_in, fc_dtype result,
                        fc_value *const *operands, int count);
fc_value *fc_value_cast(fc_draft *draft, fc_value *value, fc_dtype dtype);
/* `element` must last as long as the plan. */
fc_value *fc_value_constant(fc_draft *draft, fc_dtype dtype, const void *element);
fc_value *fc_value_number(fc_draft *draft, const fc_expr *node, fc_dtype dtype);

/* ---- lower.c ---- */

enum { FC_FIXED_AXIS = -1 };

/* How the axes of a tree's root lie in a draft's space. One may instead be held at an index. */
typedef struct fc_frame {
    int rank;
    int8_t axes[FC_CONFIG_RANK];
    ptrdiff_t fixed_index;
} fc_frame;

void fc_frame_whole(fc_frame *frame, int rank);

/* Where axis `axis` of a node of rank `rank` lies. Its length must not be 1. */
static inline int fc_frame_axis(const fc_draft *draft, const fc_frame *frame, int rank, int axis) {
    return frame->axes[draft->planner->leading ? axis : axis + frame->rank - rank];
}

/* The values of `roots`, cast to `dtypes`. */
bool fc_lower(fc_draft *draft, const fc_frame *frame, const fc_expr *const *roots,
              const fc_dtype *dtypes, size_t count, fc_value **values);

/* Not yet in the draft. */
fc_value *fc_lower_leaf(fc_draft *draft, const fc_frame *frame, const fc_expr *leaf);
fc_value *fc_lower_hold(fc_draft *draft, const fc_frame *frame, const fc_hold *hold);

/* ---- holds.c ---- */

fc_mark *fc_mark_of(fc_planner *planner, const fc_expr *node);
/* Has `node` computed by an earlier pass, if it is not already. */
fc_hold *fc_hold_node(fc_planner *planner, const fc_expr *node, fc_hold_reason reason);
/* The same, for a node that is read whole and so must be within the element cap. */
fc_hold *fc_hold_whole(fc_planner *planner, const fc_expr *node, fc_hold_reason reason);
/* A hold that has its layout, but no memory yet. */
fc_hold *fc_hold_new(fc_planner *planner, const fc_expr *node, fc_mark *mark,
                     fc_hold_reason reason);
/* Passes are planned from the last to the first. Once those that fill a hold are, its memory is
 * free for holds whose last reader comes before them. */
bool fc_release_hold(fc_planner *planner, const fc_hold *hold);
/* Refuses a `node` that `operation` would visit, if it has more elements than the cap. */
bool fc_is_within_element_cap(fc_planner *planner, const fc_expr *node, const char *operation);
/* Makes room at FC_ORIGIN_HELD. */
bool fc_hold_bytes(fc_planner *planner, size_t count, size_t size, size_t *offset);

/* ---- in_place.c ---- */

/* Has a join or a sweep built in the destination, if it can be. `*done` says whether that leaves
 * nothing more to assign. */
bool fc_hold_in_destination(fc_planner *planner, const fc_assignment *assignment, bool *done);

/* ---- sharing.c ---- */

/* Decides which values that several nests need are held. */
bool fc_mark_shared_values(fc_planner *planner);

/* ---- passes.c ---- */

/* Takes a lowered draft through the later phases. */
fc_engine_pass *fc_finish_pass(fc_draft *draft, const fc_hold *hold);
/* The pass that computes `source` into the memory that `hold` describes. */
fc_engine_pass *fc_filling_pass(fc_planner *planner, const fc_hold *hold, const fc_expr *source);

/* ---- lookups.c and sweeps.c ---- */

/* A kernel with every other field 0. */
fc_strided *fc_strided_new(fc_planner *planner, fc_strided_function *run, const char *name,
                           fc_dtype dtype, int axis_count);
/* Memory without a dtype, of which a strided kernel gets the address. Not yet in the draft. */
fc_value *fc_value_address(fc_draft *draft, int origin, uintptr_t offset);
/* `operands` are the values of those after the table. */
fc_value *fc_lower_lookup(fc_draft *draft, const fc_expr *node, fc_value *const *operands);
/* Puts the passes that build a join or a sweep before all that are planned. */
bool fc_plan_own_passes(fc_planner *planner, const fc_hold *hold);

/* ---- sweep_chunks.c ---- */

/* How many copies of its result each chunk of a scatter has, or 0 if it is to run whole. */
int fc_scatter_lanes(const fc_planner *planner, const fc_hold *hold, ptrdiff_t elements);
/* Gives the draft of a sweep its chunks, once its axes are arranged. */
bool fc_cut_sweep(fc_draft *draft);
bool fc_hold_sweep_chunks(fc_draft *draft, fc_engine_pass *pass);

/* ---- reductions.c ---- */

/* The largest result of a reduction that counts as scratch, and the least work that is worth
 * sharing among threads. */
enum { FC_SMALL_RESULT = FC_CONFIG_SCRATCH_BYTES / 12, FC_LARGE_WORK = 16384 };

fc_value *fc_lower_reduction(fc_draft *draft, const fc_frame *frame, const fc_expr *given);
/* The nest that folds the operand of `node`. `outer` has an entry for each axis of its result. */
fc_draft *fc_draft_reduction(fc_planner *planner, const fc_expr *node, const int8_t *outer,
                             int depth);

/* ---- folds.c ---- */

/* The innermost axes that one call of the draft's reducer covers. */
fc_axes fc_folded_run(const fc_draft *draft);
bool fc_group_terms(fc_draft *draft);
/* For the draft of a pass. It leaves `chunk` NULL if one will do. */
bool fc_cut_chunks(fc_draft *draft);
/* The same, given about how many elements a chunk should have. */
bool fc_cut_chunks_of(fc_draft *draft, ptrdiff_t elements);
ptrdiff_t fc_chunk_count(const fc_nest *nest);
/* Gives the pass its chunks, and room for their states. */
bool fc_hold_states(fc_draft *draft, fc_engine_pass *pass);

/* ---- siblings.c ---- */

void fc_join_siblings(fc_engine_plan *plan);

/* Some microseconds, in float64 additions: less is not worth waking a thread for. */
enum { FC_COST_PER_WORKER = 60000 };

/* ---- The later phases. Each goes on into the draft's inner reductions. ---- */

bool fc_arrange_axes(fc_draft *draft);
bool fc_schedule(fc_draft *draft);
/* The draft's slots start at `scratch_start`. `outer` is NULL for the nest of a pass. */
bool fc_cut_blocks(fc_draft *draft, const fc_nest *outer, size_t scratch_start, size_t budget);
bool fc_make_loops(fc_draft *draft, fc_step *step);

/* The product of the lengths of `axes`. */
static inline ptrdiff_t fc_elements_along(const fc_nest *nest, fc_axes axes) {
    ptrdiff_t elements = 1;
    for (; axes; axes &= axes - 1) elements *= nest->axes[fc_lowest_axis(axes)].length;
    return elements;
}

/* Whether a place is an array of more than `bytes`, which a cache of that size cannot hold. */
static inline bool fc_outgrows(const fc_nest *nest, const fc_place *place, size_t item_size,
                               size_t bytes) {
    return place->origin != FC_ORIGIN_SCRATCH &&
           (size_t)fc_elements_along(nest, place->axes) > bytes / item_size;
}

/* Those that are not hoisted. */
static inline int fc_steps_per_block(const fc_draft *draft) {
    int count = 0;
    for (const fc_step *step = draft->nest.steps; step; step = step->next)
        count += step->depends == draft->all;
    return count;
}

static inline fc_axes fc_grouped_axes(const fc_nest *nest) {
    return FC_ROOMY && nest->groups ? nest->groups->axes : 0;
}

static inline bool fc_is_reduced(const fc_nest *nest, int axis) {
    return nest->axes[axis].outer == FC_REDUCED_AXIS;
}

static inline ptrdiff_t fc_stride_along(const fc_place *place, int axis) {
    return fc_has_axis(place->axes, axis) ? place->strides[axis] : 0;
}

#endif
