#include "expr/call.h"

#include "core/context.h"
#include "core/function.h"
#include "core/shape.h"
#include "expr/expand.h"

enum { MOST_OPERANDS = FC_CONFIG_ARITY < 3 ? 3 : FC_CONFIG_ARITY };

const char *fc_call_name(const fc_call *call) {
    if (call->op != FC_USER_FUNCTION) return fc_ops[call->op].name;
    return call->function->name ? call->function->name : "function";
}

const fc_expr *fc_call_fault(const fc_call *call) {
    if (!call || (call->count && !call->operands)) return &fc_missing_node;
    fc_graph *graph = call->graph;
    bool mixed = false;
    for (size_t i = 0; i < call->count; i++) {
        const fc_expr *operand = fc_or_missing(call->operands[i]);
        if (fc_failed(operand)) return operand;
        mixed |= operand->graph != graph;
    }
    if (!graph) return fc_no_node(NULL);
    bool user = call->op == FC_USER_FUNCTION;
    if (user ? !call->function : call->op != FC_CAST && !fc_is_builtin(call->op))
        return fc_refuse(graph, FC_ERROR_VALUE, "there is no function number %d", (int)call->op);

    int arity = user ? call->function->arity : fc_ops[call->op].arity;
    if (arity < 0 || (size_t)arity != call->count)
        return fc_refuse(graph, FC_ERROR_TYPE, "%s takes %d operand%s, not %zu", fc_call_name(call),
                         arity, arity == 1 ? "" : "s", call->count);
    if (arity > MOST_OPERANDS)
        return fc_refuse(graph, FC_ERROR_LIMIT, "%s has more than %d operands", fc_call_name(call),
                         MOST_OPERANDS);
    if (mixed)
        return fc_refuse(graph, FC_ERROR_VALUE, "%s: the operands belong to different graphs",
                         fc_call_name(call));
    return NULL;
}

/* ---- Shapes ---- */

static inline bool stretches_to(fc_shape part, fc_shape whole, unsigned rules) {
    if (part.rank > whole.rank) return false;
    int first = fc_first_axis(part, whole.rank, rules);
    for (int axis = 0; axis < part.rank; axis++)
        if (part.lengths[axis] != whole.lengths[first + axis] && part.lengths[axis] != 1)
            return false;
    return true;
}

/* The operand that has the result's shape, if there is one. Nothing stretches it, so even the
 * strict rule has nothing to refuse. */
static FC_HOT const fc_expr *widest_operand(const fc_call *call, unsigned rules) {
    if (!call->count) return NULL;
    const fc_expr *widest = call->operands[0];
    for (size_t i = 1; i < call->count; i++) {
        const fc_expr *x = call->operands[i];
        if (stretches_to(x->shape, widest->shape, rules)) continue;
        if (!stretches_to(widest->shape, x->shape, rules)) return NULL;
        widest = x;
    }
    return widest;
}

fc_status fc_call_shape(const fc_call *call, unsigned rules, fc_shape *shape, fc_error *error) {
    fc_shape shapes[MOST_OPERANDS];
    ptrdiff_t lengths[FC_CONFIG_RANK];
    for (size_t i = 0; i < call->count; i++) shapes[i] = call->operands[i]->shape;
    fc_status status =
        fc_combine_shapes(fc_call_name(call), shapes, call->count, rules, lengths, shape, error);
    if (status) return status;
    shape->lengths = fc_graph_copy(call->graph, lengths, (size_t)shape->rank * sizeof *lengths);
    return shape->lengths ? FC_OK : fc_out_of_memory(error);
}

/* ---- Nodes ---- */

typedef struct recipe {
    fc_style style;        /* the dense style takes the result's rank */
    const fc_shape *shape; /* a style's, or NULL */
    unsigned rules;
    bool expand;
} recipe;

typedef struct extent {
    fc_shape shape;
    ptrdiff_t elements;
    bool foreign; /* the shape rule would not give this shape */
} extent;

static fc_status measure(const fc_call *call, const recipe *how, fc_dtype dtype, extent *result,
                         fc_error *error) {
    const fc_expr *widest = widest_operand(call, how->rules);
    if (widest && !how->shape && fc_item_size(dtype) <= fc_item_size(widest->dtype)) {
        *result = (extent){widest->shape, widest->elements, false};
        return FC_OK;
    }
    *result = (extent){widest ? widest->shape : FC_SCALAR_SHAPE, 0, false};
    fc_status status = widest ? FC_OK : fc_call_shape(call, how->rules, &result->shape, error);
    if (status == FC_ERROR_MEMORY || (status && !how->shape)) return status;
    if (how->shape) {
        fc_status checked = fc_check_shape(*how->shape, 1, NULL, error);
        if (checked) return checked;
        result->foreign = status || !fc_same_shape(result->shape, *how->shape);
        result->shape = *how->shape;
    }
    return fc_check_shape(result->shape, fc_item_size(dtype), &result->elements, error);
}

/* Refuses now what the engine would refuse later, whatever the arrays hold. */
static fc_status check_constants(const fc_call *call, const fc_typing *typing, fc_error *error) {
    for (size_t i = 0; i < call->count; i++) {
        const fc_number *number = call->operands[i]->number;
        if (!fc_is_constant_number(call->operands[i]) || number->kind != FC_NUMBER_INTEGER)
            continue;
        char element[FC_LARGEST_ITEM];
        fc_status status = fc_number_store(number, typing->takes[i], element, error);
        if (status) return status;
        if (call->op == FC_POWER && i == 1 && number->integer.negative &&
            fc_is_integer(typing->computes_in))
            return fc_fail(error, FC_ERROR_VALUE,
                           "power: integers cannot be raised to a negative integer power");
    }
    return FC_OK;
}

static FC_HOT fc_expr *call_node(const fc_call *call, const fc_typing *typing, fc_shape shape,
                                 ptrdiff_t elements) {
    fc_expr *node = fc_node_new(call->graph, FC_EXPR_CALL, call->operands, call->count,
                                call->count * sizeof(fc_dtype));
    if (!node) return NULL;
    fc_dtype *takes = (fc_dtype *)(node + 1);
    for (size_t i = 0; i < call->count; i++) takes[i] = typing->takes[i];
    node->as.call = (fc_call_node){call->op, typing->computes_in, .takes = takes};
    node->dtype = typing->result;
    node->shape = shape;
    node->elements = elements;
    node->style.rank = shape.rank;
    return node;
}

static const fc_expr *typed_call(const fc_call *call, const recipe *how) {
    fc_graph *graph = call->graph;
    fc_error error;
    fc_typing typing;
    extent size;
    if (fc_type_call(call, &typing, &error) || measure(call, how, typing.result, &size, &error))
        return fc_refuse_call(call, &error);

    uint32_t visible = fc_visible_nodes(graph);
    const fc_expr *expansion = how->expand && !size.foreign ? fc_expand_call(call, &typing) : NULL;
    if (expansion && fc_failed(expansion) && !expansion->graph) return expansion;
    fc_hide_nodes_since(graph, visible);
    if (expansion ? fc_expr_status(expansion, &error) : check_constants(call, &typing, &error))
        return fc_refuse_call(call, &error);

    fc_expr *node = call_node(call, &typing, size.shape, size.elements);
    if (!node) return fc_no_node(graph);
    if (how->style.type) node->style = how->style;
    if (size.foreign) node->facts |= FC_TREE_FOREIGN;
    if (call->op == FC_USER_FUNCTION && call->function) {
        node->as.call.function = call->function;
        node->as.call.signature = typing.signature;
        node->as.call.first_id = node->id;
        if (call->function->impure) node->facts |= FC_TREE_IMPURE;
    }
    if (expansion) fc_node_expand(node, expansion);
    return node;
}

/* Whether `x` takes the dtype of `array` with no check and no expansion. */
static inline bool goes_with(const fc_expr *x, const fc_expr *array, fc_op op) {
    if (!x->number) return x->dtype == array->dtype && !x->style.type;
    bool small = x->number->kind == FC_NUMBER_FLOAT ||
                 (x->number->kind == FC_NUMBER_INTEGER && x->number->integer.count <= 1);
    return small && array->dtype >= FC_FLOAT16 && op != FC_POWER && op != FC_DIVIDE &&
           !x->style.type;
}

const fc_expr *fc_quick_call(fc_op op, const fc_expr *const *operands, size_t count) {
    if (op < FC_ADD || op > FC_RECIPROCAL || count != fc_ops[op].arity) return NULL;
    const fc_expr *a = operands[0], *b = operands[count - 1];
    if (!a || !b || a->graph != b->graph) return NULL;
    const fc_expr *array = a->number ? b : a;
    fc_dtype dtype = array->dtype;
    if (array->number || array->style.type || !(fc_ops[op].domain >> dtype & 1) ||
        fc_ops[op].result != FC_RESULT_SAME || !FC_HAS_GROUP(OPERATORS) ||
        !goes_with(a->number ? a : b, array, op))
        return NULL;

    fc_call call = {a->graph, op, .operands = operands, .count = count == 1 ? 1 : 2};
    const fc_expr *widest = widest_operand(&call, a->graph->rules);
    if (!widest) return NULL;
    fc_typing typing;
    typing.result = typing.computes_in = typing.takes[0] = typing.takes[1] = dtype;
    return call_node(&call, &typing, widest->shape, widest->elements);
}

static const fc_expr *weak_call(const fc_call *call, fc_style style) {
    const fc_expr *a = call->operands[0], *b = call->operands[call->count - 1];
    fc_error error;
    fc_number number;
    fc_status status = fc_number_apply(call->op, a->number, b->number, &number, &error);
    bool constant = fc_is_constant_number(a) && fc_is_constant_number(b);
    if (status == FC_ERROR_TYPE || (status && constant)) return fc_refuse_call(call, &error);

    fc_expr *node = fc_node_new(call->graph, FC_EXPR_CALL, call->operands, call->count,
                                sizeof number + 2 * sizeof(fc_dtype));
    if (!node) return fc_no_node(call->graph);
    fc_node_set_number(node, &number);
    fc_dtype *takes = (fc_dtype *)((fc_number *)(node + 1) + 1);
    takes[0] = a->dtype;
    takes[1] = b->dtype;
    node->as.call = (fc_call_node){.op = call->op, .computes_in = node->dtype, .takes = takes};
    if (style.type) node->style = style;
    return node;
}

const fc_expr *fc_weak_call(const fc_call *call) { return weak_call(call, (fc_style){0}); }

static const fc_expr *build(const fc_call *call, const recipe *how) {
    bool weak = call->count && call->operands[0]->number &&
                call->operands[call->count - 1]->number && fc_is_operator(call->op);
    if (weak && !(how->shape && how->shape->rank)) return weak_call(call, how->style);
    return typed_call(call, how);
}

const fc_expr *fc_styled_call(const fc_call *call, fc_style style, const fc_shape *shape) {
    unsigned rules = call->graph->rules & (shape ? FC_ALIGN_LEADING : ~0U);
    return build(call, &(recipe){style, shape, rules, true});
}

static const fc_expr *unstyled_call(const fc_call *call, bool expand) {
    const fc_expr *fault = fc_call_fault(call);
    if (fault) return fault;
    return build(call, &(recipe){.rules = call->graph->rules & FC_ALIGN_LEADING, .expand = expand});
}

const fc_expr *fc_plain_call(const fc_call *call) { return unstyled_call(call, true); }
const fc_expr *fc_literal_call(const fc_call *call) { return unstyled_call(call, false); }

const fc_expr *fc_unary(fc_op op, const fc_expr *x) {
    return fc_plain_call(&(fc_call){x->graph, op, .operands = &x, .count = 1});
}

const fc_expr *fc_binary(fc_op op, const fc_expr *x, const fc_expr *y) {
    const fc_expr *operands[] = {x, y};
    return fc_plain_call(&(fc_call){x->graph, op, .operands = operands, .count = 2});
}

const fc_expr *fc_as(const fc_expr *x, fc_dtype dtype) {
    if (x->dtype == dtype && !x->number) return x;
    return fc_plain_call(&(fc_call){x->graph, FC_CAST, dtype, .operands = &x, .count = 1});
}

fc_call fc_call_of(const fc_expr *node) {
    const fc_call_node *call = &node->as.call;
    return (fc_call){.graph = node->graph,
                     .op = call->op,
                     .dtype = call->op == FC_CAST ? node->dtype : FC_NO_DTYPE,
                     .function = call->function,
                     .operands = node->operands,
                     .count = node->operand_count};
}
