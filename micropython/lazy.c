/* The type Lazy. Its nodes are MicroPython's objects, which become a tree only to be run, so they
 * read their buffers wherever those are by then. */
#include "binding.h"

enum { DEEPEST = 40 }; /* a board's stack is short */

typedef enum lazy_kind { LEAF, CALL, CAST, REDUCTION, SLICE, RESHAPE, TRANSPOSE } lazy_kind;

typedef struct lazy {
    const void *type;
    lazy_kind kind;
    int detail; /* the function, dtype or reduction */
    object operands[3];
    const fc_index *indices;
    size_t index_count;
    dimensions numbers; /* a new shape, or the reduced axes; a rank of -1 for all */
    bool keepdims;

    dimensions shape;
    fc_dtype dtype;
    int depth;
} lazy;

/* The nodes that one walk has built, since a Lazy may be used more than once. */
typedef struct built {
    struct built *next;
    const lazy *source;
    const fc_expr *node;
} built;

static const fc_expr *reduction_of(const lazy *x, const fc_expr *operand) {
    int axes[FC_CONFIG_RANK] = {0};
    for (int i = 0; i < x->numbers.rank; i++) {
        ptrdiff_t axis = x->numbers.lengths[i];
        axes[i] = axis == (int8_t)axis ? (int)axis : INT8_MAX;
    }
    bool all = x->numbers.rank < 0;
    fc_reduce_options options = {sizeof options, all ? NULL : axes, all ? 0 : x->numbers.rank,
                                 .keepdims = x->keepdims};
    return fc_reduce((fc_reduction)x->detail, operand, &options);
}

static const fc_expr *node_over(const lazy *x, const fc_expr *const *operands) {
    switch (x->kind) {
    case CALL: return fc_apply((fc_op)x->detail, operands, (size_t)fc_op_arity((fc_op)x->detail));
    case CAST: return fc_cast(operands[0], (fc_dtype)x->detail);
    case REDUCTION: return reduction_of(x, operands[0]);
    case SLICE: return fc_slice(operands[0], x->indices, x->index_count);
    case RESHAPE: return fc_reshape(operands[0], shape_of(&x->numbers));
    case TRANSPOSE: return fc_transpose(operands[0], NULL);
    default: return operands[0];
    }
}

static const fc_expr *build(session *s, object operand, built **known) {
    if (!has_type(operand, TYPE_LAZY)) return session_operand(s, operand, NULL);
    const lazy *x = operand;
    for (const built *b = *known; b; b = b->next) {
        if (b->source == x) return b->node;
    }
    const fc_expr *operands[3] = {0};
    for (int i = 0; i < 3 && x->operands[i]; i++) operands[i] = build(s, x->operands[i], known);
    built *b = allocate(sizeof *b);
    *b = (built){*known, x, session_node(s, node_over(x, operands))};
    *known = b;
    return b->node;
}

const fc_expr *lazy_tree(session *s, object x) {
    built *known = NULL;
    return build(s, x, &known);
}

/* An operand is seen as it is now, so that it keeps its shape if its buffer grows. */
static object settled(object operand) {
    if (is_number(operand) || has_type(operand, TYPE_LAZY) || has_type(operand, TYPE_ARRAY))
        return operand;
    return module_view(NULL, (arguments){1, 0, &operand});
}

/* Builds the one node over stand-ins without data, which gives its shape or its error at once. */
static object new_lazy(lazy draft) {
    lazy *x = new_object(TYPE_LAZY, sizeof *x);
    draft.type = x->type;
    *x = draft;
    session *s = session_start();
    const fc_expr *operands[3] = {0};
    for (int i = 0; i < 3 && x->operands[i]; i++) {
        const lazy *below = x->operands[i] = settled(x->operands[i]);
        if (!has_type(x->operands[i], TYPE_LAZY)) {
            operands[i] = session_operand(s, x->operands[i], NULL);
            continue;
        }
        operands[i] = fc_wrap(s->graph, below->dtype, NULL, shape_of(&below->shape));
        if (below->depth >= x->depth) x->depth = below->depth + 1;
    }
    if (x->depth > DEEPEST)
        raise_new(NAME_ValueError, "a Lazy is at most %d operations deep: materialize a part",
                  DEEPEST);
    const fc_expr *node = session_node(s, node_over(x, operands));
    if (fc_expr_is_weak(node))
        raise_new(NAME_TypeError, "an operand must be an array, for numbers alone are not lazy");
    x->shape = dimensions_like(fc_expr_shape(node));
    x->dtype = fc_expr_dtype(node);
    session_end(s);
    return x;
}

/* ---- The module's functions ---- */

object module_lazy(const function *self, arguments given) {
    (void)self;
    object operand;
    take_arguments(given, "x", 1, 1, &operand);
    return new_lazy((lazy){.kind = LEAF, .operands = {operand}});
}

static object call(const function *self, arguments given) {
    lazy x = {.kind = CALL, .detail = self->detail};
    size_t arity = (size_t)fc_op_arity((fc_op)self->detail);
    take_arguments(given, "x\0y\0z", arity, arity, x.operands);
    return new_lazy(x);
}

/* As a method it has an owner, and as a function one more argument. */
static object reduce(const function *self, arguments given) {
    object taken[3] = {self->owner};
    size_t skipped = self->owner != NULL;
    take_arguments(given, &"x\0axis\0keepdims"[2 * skipped], 1 - skipped, 3 - skipped,
                   taken + skipped);
    return new_lazy((lazy){.kind = REDUCTION,
                           self->detail,
                           {taken[0]},
                           .numbers = taken[1] ? dimensions_of(taken[1]) : (dimensions){.rank = -1},
                           .keepdims = taken[2] && py_is_true(taken[2])});
}

static object reduction_named(const char *text, object owner) {
    for (int reduction = 0; fc_reduction_name((fc_reduction)reduction); reduction++) {
        if (!strcmp(text, fc_reduction_name((fc_reduction)reduction)))
            return new_function(reduce, owner, reduction);
    }
    return NULL;
}

object module___getattr__(const function *self, arguments given) {
    (void)self;
    object attribute;
    take_arguments(given, "name", 1, 1, &attribute);
    const char *text = text_of(attribute);
    fc_op op = fc_op_named(text);
    object found = op > FC_CAST ? new_function(call, NULL, op) : reduction_named(text, NULL);
    if (!found) raise_new(NAME_AttributeError, "fusecast has no '%s'", text);
    return found;
}

/* ---- Methods and operators ---- */

static object materialize(const function *self, arguments given) {
    object taken[2];
    take_arguments(given, "out\0casting", 0, 2, taken);
    return run(self->owner, NULL, taken[0], taken[1], false);
}

static object astype(const function *self, arguments given) {
    object dtype;
    take_arguments(given, "dtype", 1, 1, &dtype);
    return new_lazy((lazy){.kind = CAST, (int)dtype_of(dtype), {self->owner}});
}

static object reshape(const function *self, arguments given) {
    if (given.keyword_count) raise_new(NAME_TypeError, "reshape takes no keywords");
    object shape = given.count == 1 ? given.items[0] : py_tuple(given.count, given.items);
    return new_lazy(
        (lazy){.kind = RESHAPE, .operands = {self->owner}, .numbers = dimensions_of(shape)});
}

void lazy_attribute(object self, size_t interned, object *result) {
    if (*result) return; /* it is being set or deleted */
    const lazy *x = self;
    const char *text = text_of(py_interned(interned));
    function_body *method = !strcmp(text, "materialize") ? materialize
                            : !strcmp(text, "astype")    ? astype
                            : !strcmp(text, "reshape")   ? reshape
                                                         : NULL;
    if (method) *result = new_function(method, self, 0);
    if (!strcmp(text, "T")) *result = new_lazy((lazy){.kind = TRANSPOSE, .operands = {self}});
    if (!*result) *result = reduction_named(text, self);
    if (!*result) *result = describing_attribute(text, &x->shape, x->dtype);
}

object lazy_subscript(object self, object index, object value) {
    if (value != PY_READ) return NULL;
    lazy x = {.kind = SLICE, .operands = {self}};
    x.indices = indices_of(index, &x.index_count);
    return new_lazy(x);
}

object lazy_unary(int op, object self) {
    static const uint8_t ops[] = {[PY_POSITIVE] = FC_POSITIVE,
                                  [PY_NEGATIVE] = FC_NEGATIVE,
                                  [PY_INVERT] = FC_INVERT,
                                  [PY_ABS] = FC_ABSOLUTE};
    const lazy *x = self;
    if (op == PY_BOOL) raise_new(NAME_TypeError, "a Lazy has no truth value: materialize it first");
    if (op == PY_LEN && x->shape.rank) return py_int(x->shape.lengths[0]);
    return op <= PY_ABS && ops[op] ? new_lazy((lazy){.kind = CALL, ops[op], {self}}) : NULL;
}

object lazy_binary(int op, object self, object other) {
    static const uint8_t comparisons[PY_COMPARISONS] = {
        FC_LESS, FC_GREATER, FC_EQUAL, FC_LESS_EQUAL, FC_GREATER_EQUAL, FC_NOT_EQUAL};
    static const uint8_t arithmetic[] = {FC_BITWISE_OR,   FC_BITWISE_XOR, FC_BITWISE_AND,
                                         FC_LEFT_SHIFT,   FC_RIGHT_SHIFT, FC_ADD,
                                         FC_SUBTRACT,     FC_MULTIPLY,    0,
                                         FC_FLOOR_DIVIDE, FC_DIVIDE,      FC_REMAINDER,
                                         FC_POWER};
    bool reversed = op >= PY_REVERSED;
    size_t index = (size_t)(op - (reversed ? PY_REVERSED : PY_ARITHMETIC));
    int found = op < PY_COMPARISONS            ? comparisons[op]
                : index < COUNT_OF(arithmetic) ? arithmetic[index]
                                               : 0;
    if (!found || other == py_none()) return NULL;
    return new_lazy(
        (lazy){.kind = CALL, found, {reversed ? other : self, reversed ? self : other}});
}

void lazy_print(const py_printer *printer, object self, int kind) {
    (void)kind;
    const lazy *x = self;
    object shape = describing_attribute("shape", &x->shape, x->dtype);
    const char *parts[] = {"<Lazy ", fc_dtype_name(x->dtype), " ",
                           text_of(py_call(py_global(NAME_str), 1, &shape)), ">"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        printer->write(printer->data, parts[i], strlen(parts[i]));
}
