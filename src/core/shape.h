/* The shape rule, and the words for shapes that break it. `rules` holds FC_STRICT and
 * FC_ALIGN_LEADING. Only fc_check_rank and fc_check_shape accept an invalid shape. */
#ifndef FC_CORE_SHAPE_H
#define FC_CORE_SHAPE_H

#include "core/config.h"

/* Room for a shape in a message. fc_shape_text abridges a longer one. */
enum { FC_SHAPE_TEXT_SIZE = FC_CONFIG_RANK < 8 ? 32 : 80 };

/* The text of a shape, which lives to the end of the enclosing block. */
#define FC_SHAPE_TEXT(shape) fc_shape_text(shape, (char[FC_SHAPE_TEXT_SIZE]){0}, FC_SHAPE_TEXT_SIZE)

/* Refuses a rank that is negative or past the limit, without reading the lengths. */
fc_status fc_check_rank(fc_shape shape, fc_error *error);

/* Refuses a bad rank, a negative length, and a size that overflows when items take `item_size`
 * bytes. `elements` may be NULL. */
fc_status fc_check_shape(fc_shape shape, size_t item_size, ptrdiff_t *elements, fc_error *error);

static inline bool fc_same_shape(fc_shape a, fc_shape b) {
    if (a.rank != b.rank) return false;
    for (int axis = 0; axis < a.rank; axis++)
        if (a.lengths[axis] != b.lengths[axis]) return false;
    return true;
}

static inline int fc_largest_rank(const fc_shape *shapes, size_t count) {
    int rank = 0;
    for (size_t i = 0; i < count; i++)
        if (shapes[i].rank > rank) rank = shapes[i].rank;
    return rank;
}

/* The axis of a result of `rank` on which the first axis of `shape` falls. */
static inline int fc_first_axis(fc_shape shape, int rank, unsigned rules) {
    return rules & FC_ALIGN_LEADING ? 0 : rank - shape.rank;
}

/* The length on `axis` once `shape` is padded to `rank`. */
static inline ptrdiff_t fc_padded_length(fc_shape shape, int rank, int axis, unsigned rules) {
    int own = axis - fc_first_axis(shape, rank, rules);
    return own >= 0 && own < shape.rank ? shape.lengths[own] : 1;
}

/* The result's shape for the operands of `function`, whose name starts any message and may be
 * NULL. `lengths` has room for the largest rank and backs `result`. The result's size may overflow:
 * fc_check_shape tells. */
fc_status fc_combine_shapes(const char *function, const fc_shape *shapes, size_t count,
                            unsigned rules, ptrdiff_t *lengths, fc_shape *result, fc_error *error);

/* Refuses a `source` that does not stretch to exactly `target`. The message reads "cannot `verb`
 * (3,) to (2,4): ...", where the verb is "assign" or "broadcast". FC_STRICT has no bearing. */
fc_status fc_check_stretch(const char *verb, fc_shape source, fc_shape target, unsigned rules,
                           fc_error *error);

/* ---- The pieces of those messages ---- */

/* Two operands, by their positions, and an axis of the result. */
typedef struct fc_shape_fault {
    size_t first, second;
    int axis;
} fc_shape_fault;

/* Finds two lengths on one axis that differ, neither being 1. */
bool fc_find_mismatch(const fc_shape *shapes, size_t count, unsigned rules, fc_shape_fault *fault);

/* Finds what FC_STRICT refuses, whether or not `rules` has it: `first` was padded and stretches
 * `second`, on an axis where every operand of full rank has length 1. */
bool fc_find_outer_product(const fc_shape *shapes, size_t count, unsigned rules,
                           fc_shape_fault *fault);

/* The first axis of `target` to which `source`, of no larger rank, does not stretch, or -1. */
int fc_unstretchable_axis(fc_shape source, fc_shape target, unsigned rules);

/* The failures of fc_combine_shapes and fc_check_stretch, for arguments that they refuse. */
fc_status fc_refuse_shapes(const char *function, const fc_shape *shapes, size_t count,
                           unsigned rules, fc_error *error);
fc_status fc_refuse_stretch(const char *verb, fc_shape source, fc_shape target, unsigned rules,
                            fc_error *error);

/* A view of one of two operands that says what was meant. */
typedef struct fc_shape_advice {
    int operand;                       /* 0 or 1 */
    char spelling[FC_SHAPE_TEXT_SIZE]; /* what follows its name: ".T" or "[:, None]" */
    char shape[FC_SHAPE_TEXT_SIZE];    /* what it becomes: "(5,1)" */
} fc_shape_advice;

/* For shapes that do not broadcast: a transpose or new axes with which they would, if any. */
bool fc_advise_fit(fc_shape a, fc_shape b, unsigned rules, fc_shape_advice *advice);

/* For an outer product: the view of `padded`, operand 0, that asks for it outright. */
void fc_advise_outer(fc_shape padded, fc_shape stretched, unsigned rules, fc_shape_advice *advice);

/* And the view of `padded` that pairs the elements instead, if the lengths allow one. */
bool fc_advise_pairing(fc_shape padded, fc_shape stretched, fc_shape_advice *advice);

#endif
