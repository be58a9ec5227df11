#include "plan/order.h"

#include <string.h>

#include "core/dtype.h"
#include "expr/kinds.h"
#include "expr/walk.h"

void fc_votes_start(fc_votes *votes, int rank) {
    votes->rank = rank;
    for (int a = 0; a < rank; a++) memset(votes->inside[a], 0, (size_t)rank * sizeof(float));
}

void fc_votes_add(fc_votes *votes, const ptrdiff_t *strides, float weight) {
    for (int a = 0; a < votes->rank; a++) {
        if (strides[a] == 0) continue;
        for (int b = 0; b < votes->rank; b++) {
            if (fc_magnitude(strides[a]) < fc_magnitude(strides[b])) votes->inside[a][b] += weight;
        }
    }
}

void fc_votes_sort(const fc_votes *votes, int8_t *axes, int count) {
    for (int i = 1; i < count; i++) {
        int8_t axis = axes[i];
        int place = i;
        /* An axis that no operand relates to this one is no obstacle to passing those inside it. */
        for (int j = i - 1; j >= 0; j--) {
            float for_passing = votes->inside[axis][axes[j]];
            float against = votes->inside[axes[j]][axis];
            if (for_passing > against) {
                place = j;
            } else if (against > 0) {
                break;
            }
        }
        memmove(axes + place + 1, axes + place, (size_t)(i - place));
        axes[place] = axis;
    }
}

int fc_axis_before_reduction(const fc_expr *reduction, int axis) {
    if (reduction->as.reduction.keepdims) return axis;
    uint32_t kept = ~reduction->as.reduction.axes;
    for (; axis > 0; axis--) kept &= kept - 1;
    return __builtin_ctz(kept);
}

static const fc_expr *largest_operand(const fc_expr *node) {
    const fc_expr *largest = node->operands[0];
    for (size_t i = 1; i < node->operand_count; i++) {
        if (node->operands[i]->elements > largest->elements) largest = node->operands[i];
    }
    return fc_expanded(largest);
}

void fc_guess_strides(const fc_expr *node, ptrdiff_t *strides) {
    /* Far below, the answer matters less than the time it takes to get there. */
    enum { DEEPEST = 64, GONE = -1 };
    bool leading = node->graph->rules & FC_ALIGN_LEADING;
    int rank = node->shape.rank;
    int below[FC_CONFIG_RANK];
    for (int i = 0; i < rank; i++) below[i] = node->shape.lengths[i] == 1 ? GONE : i;

    node = fc_expanded(node);
    for (int depth = 0; node->operand_count && depth < DEEPEST; depth++) {
        const fc_expr *operand = largest_operand(node);
        if (fc_whole_operands(node)) break;
        int padding = leading ? 0 : node->shape.rank - operand->shape.rank;
        for (int i = 0; i < rank; i++) {
            if (below[i] == GONE) continue;
            int axis = node->kind == FC_EXPR_REDUCTION ? fc_axis_before_reduction(node, below[i])
                                                       : below[i] - padding;
            bool there = axis >= 0 && axis < operand->shape.rank;
            below[i] = there && operand->shape.lengths[axis] != 1 ? axis : GONE;
        }
        node = operand;
    }
    for (int i = 0; i < rank; i++) {
        bool known = below[i] != GONE && node->kind == FC_EXPR_ARRAY;
        strides[i] = known ? node->as.array.view.strides[below[i]] : 0;
    }
}

static void lay_out(const fc_votes *votes, fc_shape shape, size_t item_size, ptrdiff_t *strides) {
    int8_t axes[FC_CONFIG_RANK];
    for (int i = 0; i < shape.rank; i++) axes[i] = (int8_t)(shape.rank - 1 - i);
    if (votes) fc_votes_sort(votes, axes, shape.rank);
    size_t stride = item_size;
    for (int i = 0; i < shape.rank; i++) {
        strides[axes[i]] = (ptrdiff_t)stride;
        if (shape.lengths[axes[i]] > 1) stride *= (size_t)shape.lengths[axes[i]];
    }
}

void fc_strides_like(const ptrdiff_t *guide, fc_shape shape, size_t item_size, ptrdiff_t *strides) {
    fc_votes votes;
    fc_votes_start(&votes, shape.rank);
    fc_votes_add(&votes, guide, 1);
    lay_out(&votes, shape, item_size, strides);
}

static bool is_no_call(const fc_expr *node, const void *data) {
    (void)data;
    return node->kind != FC_EXPR_CALL;
}

/* Out of memory, the votes are left empty, and C order is as correct as any. */
static void poll_operands(const fc_expr *tree, fc_votes *votes) {
    static const fc_walk_options options = {.expand = true, .stops_at = is_no_call};
    char buffer[FC_CONFIG_PLAN_BYTES / 4];
    fc_arena arena = fc_arena_over(buffer, sizeof buffer, tree->graph->arena.allocator);
    fc_walk walk;
    uint32_t count = fc_walk_trees(&walk, &arena, &tree, 1, &options) ? walk.count : 0;
    bool leading = tree->graph->rules & FC_ALIGN_LEADING;
    for (uint32_t i = 0; i < count; i++) {
        const fc_expr *node = walk.nodes[i];
        if (node->kind == FC_EXPR_CALL || node->shape.rank < 2) continue;
        ptrdiff_t strides[FC_CONFIG_RANK] = {0};
        fc_guess_strides(node, strides + (leading ? 0 : votes->rank - node->shape.rank));
        fc_votes_add(votes, strides, (float)node->elements);
    }
    fc_arena_free(&arena);
}

__attribute__((noinline)) static void permuted_strides(const fc_expr *tree, ptrdiff_t *strides) {
    fc_votes votes;
    fc_votes_start(&votes, tree->shape.rank);
    poll_operands(tree, &votes);
    lay_out(&votes, tree->shape, fc_item_size(tree->dtype), strides);
}

void fc_natural_strides(const fc_expr *tree, ptrdiff_t *strides) {
    if (!tree || tree->kind == FC_EXPR_ERROR) return;
    if ((tree->facts & (FC_TREE_PERMUTED | FC_TREE_FOREIGN)) == FC_TREE_PERMUTED) {
        permuted_strides(tree, strides);
    } else {
        lay_out(NULL, tree->shape, fc_item_size(tree->dtype), strides);
    }
}
