/* A tree as one line of text. */
#include <string.h>

#include "core/array.h"
#include "core/context.h"
#include "core/error.h"
#include "core/shape.h"
#include "core/utf8.h"
#include "expr/call.h"
#include "expr/kinds.h"
#include "expr/number.h"
#include "expr/view.h"
#include "expr/walk.h"

/* Writing stops when the buffer is full, which also bounds the time for a tree that shares nodes.
 */
typedef struct writer {
    char *next;
    size_t left; /* counting the terminator, so never 0 */
    bool full;
} writer;

typedef struct frame {
    struct frame *outer, *inner;
    const fc_expr *node;
    size_t written;
} frame;

static void put(writer *w, const char *text) {
    if (w->full) return;
    fc_append(w->next, w->left, "%s", text);
    size_t length = strlen(w->next);
    w->full = text[length] != '\0';
    w->next += length;
    w->left -= length;
}

static void put_integer(writer *w, const char *before, ptrdiff_t value) {
    char text[40] = "";
    fc_append(text, sizeof text, "%s%td", before, value);
    put(w, text);
}

static void put_array(writer *w, const fc_expr *leaf) {
    const fc_array_node *array = &leaf->as.array;
    if (array->step && array->base->label) {
        put(w, "view(");
        put(w, array->base->label);
        put(w, ")");
        return;
    }
    const fc_array *whole = fc_expr_array(leaf);
    if (whole && whole->type && whole->type->name) {
        put(w, whole->type->name);
        put(w, " ");
    }
    put(w, fc_dtype_name(leaf->dtype));
    put(w, "[");
    for (int axis = 0; axis < leaf->shape.rank; axis++)
        put_integer(w, axis ? "," : "", leaf->shape.lengths[axis]);
    put(w, "]");
}

static void put_options(writer *w, const fc_expr *node) {
    fc_reduce_options options = fc_reduce_options_of(node);
    if (!node->as.reduction.whole) {
        put(w, options.axis_count == 1 ? ", axis=" : ", axis=(");
        for (int i = 0; i < options.axis_count; i++) put_integer(w, i ? "," : "", options.axes[i]);
        if (options.axis_count != 1) put(w, ")");
    }
    if (options.keepdims) put(w, ", keepdims=True");
    if (options.ddof) put_integer(w, ", ddof=", options.ddof);
    if (options.dtype) {
        put(w, ", dtype=");
        put(w, fc_dtype_name(options.dtype));
    }
}

/* Writes a leaf, or a call up to its bracket. True for a call. */
static bool open_node(writer *w, const fc_expr *node) {
    char text[80];
    if (node->label) {
        put(w, node->label);
    } else if (node->kind == FC_EXPR_NUMBER) {
        put(w, fc_number_text(node->number, text, sizeof text));
    } else if (node->kind == FC_EXPR_ARRAY) {
        put_array(w, node);
    } else {
        put(w, fc_kinds[node->kind].name(node));
    }
    bool call = !node->label && !fc_is_leaf(node);
    if (call) put(w, "(");
    return call;
}

static void put_tree(writer *w, const fc_expr *tree, fc_arena *arena) {
    frame root = {.node = tree}, *top = open_node(w, tree) ? &root : NULL;
    while (top && !w->full) {
        if (top->written == top->node->operand_count) {
            if (top->node->kind == FC_EXPR_REDUCTION) put_options(w, top->node);
            put(w, ")");
            top = top->outer;
            continue;
        }
        if (top->written) put(w, ", ");
        const fc_expr *operand = top->node->operands[top->written++];
        if (!open_node(w, operand)) continue;
        frame *inner = top->inner ? top->inner : FC_ARENA_NEW(arena, frame, 1);
        w->full |= !inner;
        if (!inner) return;
        *inner = (frame){top, top->inner ? inner->inner : NULL, operand, 0};
        top = top->inner = inner;
    }
}

const char *fc_expr_text(const fc_expr *tree, char *buffer, size_t size) {
    if (!buffer || !size) return buffer;
    buffer[0] = '\0';
    tree = fc_or_missing(tree);
    if (fc_failed(tree)) {
        fc_append(buffer, size, "error: %s", tree->as.failure->message);
        return buffer;
    }
    char style[64], summary[sizeof style + FC_SHAPE_TEXT_SIZE + 16] = "";
    fc_append(summary, sizeof summary, ": %s %s %s",
              fc_style_text(tree->style, style, sizeof style), fc_dtype_name(tree->dtype),
              FC_SHAPE_TEXT(tree->shape));

    /* The summary outlasts the tree, unless the buffer is too small for it anyway. */
    size_t kept = strlen(summary) + sizeof "..." <= size ? strlen(summary) : 0;
    writer w = {buffer, size - kept, false};
    char stack[FC_WALK_BYTES];
    fc_arena arena = fc_arena_over(stack, sizeof stack, &tree->graph->context->allocator);
    put_tree(&w, tree, &arena);
    fc_arena_free(&arena);
    if (w.full && size - kept >= sizeof "...") {
        size_t end = size - kept - sizeof "...";
        if (end > strlen(buffer)) end = strlen(buffer);
        memcpy(buffer + fc_utf8_cut(buffer, end), "...", sizeof "...");
    }
    if (kept) fc_append(buffer, size, "%s", summary);
    return buffer;
}
