/* What to say about shapes that break the rule, and what to write instead. */
#include "core/error.h"
#include "core/shape.h"

/* A view to try: `count` new axes before axis `position`, or the transpose if `count` is 0. */
typedef struct change {
    int position, count;
} change;

static bool is_new_axis(change view, int axis) {
    return axis >= view.position && axis < view.position + view.count;
}

static fc_shape changed_shape(fc_shape shape, change view, ptrdiff_t *lengths) {
    int rank = shape.rank + view.count;
    for (int axis = 0, own = 0; axis < rank; axis++) {
        if (view.count == 0)
            lengths[axis] = shape.lengths[rank - 1 - axis];
        else
            lengths[axis] = is_new_axis(view, axis) ? 1 : shape.lengths[own++];
    }
    return (fc_shape){rank, lengths};
}

static void describe(fc_shape shape, change view, int operand, fc_shape_advice *advice) {
    ptrdiff_t lengths[FC_CONFIG_RANK];
    fc_shape changed = changed_shape(shape, view, lengths);
    *advice = (fc_shape_advice){.operand = operand};
    fc_shape_text(changed, advice->shape, sizeof advice->shape);
    for (int axis = 0; view.count && axis < changed.rank; axis++)
        fc_append(advice->spelling, sizeof advice->spelling, "%s%s", axis ? ", " : "[",
                  is_new_axis(view, axis) ? "None" : ":");
    fc_append(advice->spelling, sizeof advice->spelling, view.count ? "]" : ".T");
}

/* With `within`, the view must stretch to `other`; otherwise the two need only broadcast. */
static bool fits(fc_shape shape, change view, fc_shape other, unsigned rules, bool within) {
    ptrdiff_t lengths[FC_CONFIG_RANK];
    fc_shape pair[] = {changed_shape(shape, view, lengths), other};
    fc_shape_fault fault;
    if (!within) return !fc_find_mismatch(pair, 2, rules, &fault);
    return pair[0].rank <= other.rank && fc_unstretchable_axis(pair[0], other, rules) < 0;
}

static bool find_view(fc_shape shape, fc_shape other, unsigned rules, bool within, change *view) {
    for (int count = other.rank - shape.rank; count > 0; count--) {
        for (int position = shape.rank; position >= 0; position--) {
            *view = (change){position, count};
            if (fits(shape, *view, other, rules, within)) return true;
        }
    }
    *view = (change){0, 0};
    return fits(shape, *view, other, rules, within);
}

bool fc_advise_fit(fc_shape a, fc_shape b, unsigned rules, fc_shape_advice *advice) {
    const fc_shape pair[] = {a, b};
    change view;
    /* A view that leaves the other operand unstretched is the likelier meaning. */
    for (int within = 1; within >= 0; within--) {
        for (int operand = 1; operand >= 0; operand--) {
            if (!find_view(pair[operand], pair[!operand], rules, within, &view)) continue;
            describe(pair[operand], view, operand, advice);
            return true;
        }
    }
    /* Every row of one against every row of the other: (n,3) and (m,3), or (n,) and (m,). */
    if (a.rank != b.rank || a.rank == 0 || a.rank == FC_CONFIG_RANK) return false;
    view = (change){rules & FC_ALIGN_LEADING ? a.rank - 1 : 1, 1};
    if (!fits(a, view, b, rules, false)) return false;
    describe(a, view, 0, advice);
    return true;
}

void fc_advise_outer(fc_shape padded, fc_shape stretched, unsigned rules, fc_shape_advice *advice) {
    change view = {rules & FC_ALIGN_LEADING ? padded.rank : 0, stretched.rank - padded.rank};
    describe(padded, view, 0, advice);
}

bool fc_advise_pairing(fc_shape padded, fc_shape stretched, fc_shape_advice *advice) {
    for (change view = {padded.rank, stretched.rank - padded.rank}; view.position >= 0;
         view.position--) {
        if (!fits(padded, view, stretched, 0, true)) continue;
        describe(padded, view, 0, advice);
        return true;
    }
    return false;
}

static void append_fit(fc_shape shape, const fc_shape_advice *advice, fc_error *error) {
    FC_APPEND_MESSAGE(error, "; %s would fit with %s (%s), as %s", FC_SHAPE_TEXT(shape),
                      advice->spelling[0] == '.' ? "a transpose" : "a new axis", advice->spelling,
                      advice->shape);
}

static void append_mismatch(fc_shape a, fc_shape b, int rank, int axis, unsigned rules,
                            fc_error *error) {
    FC_APPEND_MESSAGE(error, "shapes %s and %s do not broadcast: ", FC_SHAPE_TEXT(a),
                      FC_SHAPE_TEXT(b));
    if (a.rank != b.rank)
        FC_APPEND_MESSAGE(error, "lined up at the %s, ",
                          rules & FC_ALIGN_LEADING ? "front" : "end");
    FC_APPEND_MESSAGE(error, "axis %d has lengths %td and %td", axis,
                      fc_padded_length(a, rank, axis, rules),
                      fc_padded_length(b, rank, axis, rules));
    fc_shape_advice advice;
    if (FC_CONFIG_ADVICE && fc_advise_fit(a, b, rules, &advice))
        append_fit(advice.operand ? b : a, &advice, error);
}

static void append_outer_product(const fc_shape *shapes, fc_shape_fault fault, unsigned rules,
                                 fc_error *error) {
    fc_shape padded = shapes[fault.first], stretched = shapes[fault.second];
    bool in_order = fault.first < fault.second;
    FC_APPEND_MESSAGE(error, "strict broadcasting refuses %s with %s, an outer product",
                      FC_SHAPE_TEXT(in_order ? padded : stretched),
                      FC_SHAPE_TEXT(in_order ? stretched : padded));
    if (!FC_CONFIG_ADVICE) return;
    fc_shape_advice advice;
    fc_advise_outer(padded, stretched, rules, &advice);
    FC_APPEND_MESSAGE(error, ": if that is meant, index %s with %s to make it %s",
                      FC_SHAPE_TEXT(padded), advice.spelling, advice.shape);
    if (fc_advise_pairing(padded, stretched, &advice))
        FC_APPEND_MESSAGE(error, "; to pair the elements, with %s to make it %s", advice.spelling,
                          advice.shape);
    else
        FC_APPEND_MESSAGE(error, ", or turn strict off");
}

fc_status fc_refuse_shapes(const char *function, const fc_shape *shapes, size_t count,
                           unsigned rules, fc_error *error) {
    if (!error) return FC_ERROR_SHAPE;
    fc_fail(error, FC_ERROR_SHAPE, "%s%s", function ? function : "", function ? ": " : "");
    fc_shape_fault fault;
    if (fc_find_mismatch(shapes, count, rules, &fault))
        append_mismatch(shapes[fault.first], shapes[fault.second], fc_largest_rank(shapes, count),
                        fault.axis, rules, error);
    else if (fc_find_outer_product(shapes, count, rules, &fault))
        append_outer_product(shapes, fault, rules, error);
    return FC_ERROR_SHAPE;
}

fc_status fc_refuse_stretch(const char *verb, fc_shape source, fc_shape target, unsigned rules,
                            fc_error *error) {
    if (!error) return FC_ERROR_SHAPE;
    fc_fail(error, FC_ERROR_SHAPE, "cannot %s %s to %s: ", verb, FC_SHAPE_TEXT(source),
            FC_SHAPE_TEXT(target));
    if (source.rank > target.rank) {
        FC_APPEND_MESSAGE(error, "the source has more axes");
        return FC_ERROR_SHAPE;
    }
    int axis = fc_unstretchable_axis(source, target, rules);
    FC_APPEND_MESSAGE(error, "on axis %d, length %td does not stretch to %td", axis,
                      fc_padded_length(source, target.rank, axis, rules), target.lengths[axis]);
    change view;
    if (FC_CONFIG_ADVICE && find_view(source, target, rules, true, &view)) {
        fc_shape_advice advice;
        describe(source, view, 0, &advice);
        append_fit(source, &advice, error);
    }
    return FC_ERROR_SHAPE;
}
