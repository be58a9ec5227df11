/* From terms to nodes. */
#include <limits.h>
#include <string.h>

#include "core/dtype.h"
#include "core/error.h"
#include "expr/graph.h"
#include "expr/number.h"
#include "formula/binder.h"
#include "formula/lexer.h"
#include "formula/routines.h"
#include "formula/spelling.h"

enum { MOST_INDICES = 2 * FC_MAX_RANK + 1 };

static const fc_expr *value_of(const fc_binder *binder, const fc_term *term) {
    return binder->values[term->index];
}

/* ---- Names ---- */

void fc_try_bound_names(const fc_binder *binder, fc_speller *speller) {
    const fc_formula *formula = binder->formula;
    for (uint32_t i = 0; i < formula->name_count; i++)
        if (fc_meaning(binder, i)) fc_speller_try(speller, formula->names[i].text);
    for (size_t i = 0; i < binder->options.known_name_count; i++)
        fc_speller_try(speller, binder->options.known_names[i]);
}

static void refuse_name(const fc_binder *binder, const fc_term *term) {
    const fc_source *source = &binder->formula->source;
    const char *name = binder->formula->names[term->as.name].text;
    fc_speller speller = fc_speller_for(name);
    fc_try_bound_names(binder, &speller);
    for (const fc_constant *constant = fc_constants; constant->name; constant++)
        if (!constant->needs_prefix) fc_speller_try(&speller, constant->name);
    const char *advice = fc_speller_advice(&speller);
    if (strcmp(name, "e") == 0) advice = "; for Euler's number, write np.e";
    if (!*advice && fc_op_named(name) != FC_NO_OP) advice = "; a function needs its arguments";
    fc_fail_at(binder->error, source, term->token.begin, FC_ERROR_NAME, "'%s' is not defined%s",
               FC_QUOTE(source, term->token), advice);
}

static const fc_expr *build_name(const fc_binder *binder, const fc_term *term) {
    const fc_expr *meaning = fc_meaning(binder, term->as.name);
    if (meaning) return meaning;
    const fc_float *constant = binder->formula->names[term->as.name].constant;
    if (constant) return fc_weak(binder->graph, FC_WIDEST_FLOAT, constant);
    refuse_name(binder, term);
    return NULL;
}

/* ---- Integers that shape the tree: axes, lengths and indices ---- */

/* Computes a fixed term now. A large temporary could be asked for again and again. */
static bool read_fixed(const fc_binder *binder, const fc_term *term, fc_dtype dtype, void *value) {
    const fc_expr *x = value_of(binder, term);
    binder->bound->nodes_read += x->number ? 0 : x->size;
    if (binder->bound->nodes_read > FC_MOST_NODES_READ)
        return fc_fail_at(binder->error, &binder->formula->source, term->extent.begin,
                          FC_ERROR_LIMIT, "the formula's indices and axes take more than %d nodes",
                          FC_MOST_NODES_READ);
    fc_status status = x->number ? fc_number_store(x->number, dtype, value, binder->error)
                                 : fc_expr_read(x, NULL, dtype, value, binder->error);
    return status == FC_OK || fc_blame(binder, term->extent.begin);
}

static bool refuse_integer(const fc_binder *binder, const fc_term *term, const char *role) {
    const fc_source *source = &binder->formula->source;
    const fc_expr *x = value_of(binder, term);
    const char *found = x->shape.rank || !fc_is_fixed(x) ? "an array" : fc_dtype_name(x->dtype);
    if (x->number && (x->facts & FC_TREE_HAS_PARAMETER)) found = "a parameter";
    return fc_fail_at(binder->error, source, term->extent.begin, FC_ERROR_TYPE,
                      "%s must be a constant integer, and %s is %s", role,
                      FC_QUOTE(source, term->extent), found);
}

/* One that is past the range of ptrdiff_t becomes the nearest within it, as a slice would have. */
static bool read_integer(const fc_binder *binder, const fc_term *term, const char *role,
                         ptrdiff_t *result) {
    const fc_expr *x = value_of(binder, term);
    if (!fc_is_integer(x->dtype) || x->shape.rank || !fc_is_fixed(x))
        return refuse_integer(binder, term, role);

    fc_number strong;
    if (!x->number) {
        uint64_t element;
        if (!read_fixed(binder, term, x->dtype, &element)) return false;
        fc_number_load(&strong, x->dtype, &element);
    }
    const fc_integer *integer = x->number ? &x->number->integer : &strong.integer;
    uint64_t magnitude = fc_integer_low_bits(integer);
    if (integer->count > 2 || magnitude > PTRDIFF_MAX) magnitude = PTRDIFF_MAX;
    *result = integer->negative ? -(ptrdiff_t)magnitude : (ptrdiff_t)magnitude;
    return true;
}

static bool read_int(const fc_binder *binder, const fc_term *term, const char *role, int *result) {
    ptrdiff_t value = 0;
    if (!read_integer(binder, term, role, &value)) return false;
    *result = (int)value;
    if (value >= -INT_MAX && value <= INT_MAX) return true;
    return fc_fail_at(binder->error, &binder->formula->source, term->extent.begin,
                      FC_ERROR_OVERFLOW, "%s cannot be so large", role);
}

static bool read_flag(const fc_binder *binder, const fc_term *term, bool *flag) {
    const fc_expr *x = value_of(binder, term);
    if (x->dtype > FC_UINT64 || x->shape.rank || !fc_is_fixed(x))
        return fc_fail_at(binder->error, &binder->formula->source, term->extent.begin,
                          FC_ERROR_TYPE, "keepdims must be True or False");
    return read_fixed(binder, term, FC_BOOL, flag);
}

static bool check_entry_count(const fc_binder *binder, const fc_term *term, uint32_t count,
                              uint32_t most) {
    return count <= most ||
           fc_fail_at(binder->error, &binder->formula->source, term->extent.begin, FC_ERROR_LIMIT,
                      "%u entries are too many: the limit on rank is %d", (unsigned)count,
                      FC_MAX_RANK);
}

static bool read_axes(const fc_binder *binder, fc_term *const *slot, int *axes, int *axis_count) {
    fc_term *const *entries;
    uint32_t count = fc_entries(slot, &entries);
    if (!check_entry_count(binder, *slot, count, FC_MAX_RANK)) return false;
    for (uint32_t i = 0; i < count; i++)
        if (!read_int(binder, entries[i], "an axis", &axes[i])) return false;
    *axis_count = (int)count;
    return true;
}

/* ---- Reductions and views ---- */

static const fc_expr *build_reduction(const fc_binder *binder, const fc_term *term) {
    fc_term *const *operands = term->operands;
    const fc_term *keepdims = operands[FC_REDUCTION_KEEPDIMS];
    const fc_term *ddof = operands[FC_REDUCTION_DDOF];
    int axes[FC_MAX_RANK];
    fc_reduce_options options = {.size = sizeof options,
                                 .axes = operands[FC_REDUCTION_AXIS] ? axes : NULL,
                                 .dtype = term->as.reduction.dtype};
    if ((options.axes &&
         !read_axes(binder, &operands[FC_REDUCTION_AXIS], axes, &options.axis_count)) ||
        (keepdims && !read_flag(binder, keepdims, &options.keepdims)) ||
        (ddof && !read_int(binder, ddof, "ddof", &options.ddof)))
        return NULL;
    return fc_reduce(term->as.reduction.reduction, value_of(binder, operands[FC_REDUCTION_OPERAND]),
                     &options);
}

bool fc_read_index(const fc_binder *binder, const fc_term *entry, fc_index *index) {
    switch (entry->kind) {
    case FC_TERM_NONE: *index = FC_NEW_AXIS; return true;
    case FC_TERM_ELLIPSIS: *index = FC_ELLIPSIS; return true;
    case FC_TERM_SLICE: *index = FC_WHOLE_AXIS; break;
    default: *index = FC_AT(0); return read_integer(binder, entry, "an index", &index->start);
    }
    ptrdiff_t *parts[] = {&index->start, &index->stop, &index->step};
    for (uint32_t i = 0; i < entry->count && i < 3; i++) {
        const fc_term *part = entry->operands[i];
        if (fc_has_value(part) && !read_integer(binder, part, "part of a slice", parts[i]))
            return false;
    }
    return true;
}

static const fc_expr *build_subscript(const fc_binder *binder, const fc_term *term) {
    if (FC_HAS_GROUP(ROUTINES) && fc_indexes_by_arrays(binder, term))
        return fc_build_array_subscript(binder, term, NULL);
    fc_term *const *entries;
    uint32_t count = fc_entries(&term->operands[1], &entries);
    if (!check_entry_count(binder, term->operands[1], count, MOST_INDICES)) return NULL;
    fc_index indices[MOST_INDICES];
    for (uint32_t i = 0; i < count; i++)
        if (!fc_read_index(binder, entries[i], &indices[i])) return NULL;
    return fc_slice(value_of(binder, term->operands[0]), indices, count);
}

static const fc_expr *build_transpose(const fc_binder *binder, const fc_term *term) {
    const fc_expr *x = value_of(binder, term->operands[0]);
    if (!term->operands[1]) return fc_transpose(x, NULL);
    int axes[FC_MAX_RANK];
    int count;
    if (!read_axes(binder, &term->operands[1], axes, &count)) return NULL;
    if (count == x->shape.rank) return fc_transpose(x, axes);
    return fc_refuse(binder->graph, FC_ERROR_VALUE, "transpose needs all %d axes, and was given %d",
                     x->shape.rank, count);
}

static const fc_expr *build_reshape(const fc_binder *binder, const fc_term *term) {
    const fc_term *shape = term->operands[1];
    if (FC_HAS_GROUP(ROUTINES) && fc_is_routine(shape, "shape") &&
        fc_has_value(shape->operands[0]) &&
        !(value_of(binder, shape)->facts & FC_TREE_SIZED_BY_VALUES))
        return fc_reshape(value_of(binder, term->operands[0]),
                          value_of(binder, shape->operands[0])->shape);
    fc_term *const *entries;
    uint32_t count = fc_entries(&term->operands[1], &entries);
    if (!check_entry_count(binder, term->operands[1], count, FC_MAX_RANK)) return NULL;
    ptrdiff_t lengths[FC_MAX_RANK];
    for (uint32_t i = 0; i < count; i++)
        if (!read_integer(binder, entries[i], "a length", &lengths[i])) return NULL;
    return fc_reshape(value_of(binder, term->operands[0]), (fc_shape){(int)count, lengths});
}

/* ---- The rest ---- */

static const fc_expr *build_big_integer(const fc_binder *binder, const fc_term *term) {
    fc_number number;
    if (fc_number_set_digits(&number, term->as.big.digits, term->as.big.count, term->as.big.base,
                             binder->error) == FC_OK)
        return fc_number_node(binder->graph, &number);
    fc_blame(binder, term->token.begin);
    return NULL;
}

static const fc_expr *build_user_call(const fc_binder *binder, const fc_term *term) {
    const fc_expr **operands = FC_ARENA_NEW(&binder->graph->arena, const fc_expr *, term->count);
    if (!operands) return fc_no_node(binder->graph);
    for (uint32_t i = 0; i < term->count; i++) operands[i] = value_of(binder, term->operands[i]);
    return fc_apply_function(binder->graph, term->as.function, operands, term->count);
}

/* `0.5 if n > 1 else 1` follows Python and stays weak, as `where` does not. */
static bool chooses_a_number(const fc_binder *binder, const fc_term *term,
                             const fc_expr *const *operands) {
    return term->count == 3 && operands[1]->number && operands[2]->number &&
           operands[0]->shape.rank == 0 && fc_expr_is_constant(operands[0]) &&
           fc_extent_is(&binder->formula->source, term->token, "if");
}

/* Whether `side` of a comparison, as in `a > 1 & mask`, looks meant to join conditions. Bits, as in
 * `flags & 4 == 0`, are integers and have their number last. */
static bool joins_conditions(const fc_binder *binder, const fc_term *side, bool on_right) {
    if (!fc_is_bitwise(side->precedence)) return false;
    const fc_expr *left = value_of(binder, side->operands[0]);
    const fc_expr *right = value_of(binder, side->operands[1]);
    return left->dtype == FC_BOOL || right->dtype == FC_BOOL ||
           (on_right && left->number && !right->number);
}

static const fc_expr *build_call(const fc_binder *binder, const fc_term *term) {
    const fc_expr *operands[3];
    for (uint32_t i = 0; i < term->count; i++) operands[i] = value_of(binder, term->operands[i]);
    for (uint32_t i = 0; term->precedence == FC_BINDS_COMPARISON && i < term->count; i++) {
        if (!joins_conditions(binder, term->operands[i], i == 1)) continue;
        fc_refuse_bitwise(binder->error, &binder->formula->source, term->operands[i]);
        return NULL;
    }
    if (chooses_a_number(binder, term, operands)) {
        bool truth = false;
        return read_fixed(binder, term->operands[0], FC_BOOL, &truth) ? operands[2 - truth] : NULL;
    }
    return fc_broadcasted(&(fc_call){
        .graph = binder->graph, .op = term->as.op, .operands = operands, .count = term->count});
}

/* Kept out of line, so that the common terms need none of its stack. */
static __attribute__((noinline)) const fc_expr *build_other(const fc_binder *binder,
                                                            const fc_term *term) {
    switch (term->kind) {
    case FC_TERM_FOREIGN:
        if (binder->error) *binder->error = *binder->formula->foreign;
        return NULL;
    case FC_TERM_BIG_INTEGER: return build_big_integer(binder, term);
    case FC_TERM_USER_CALL: return build_user_call(binder, term);
    case FC_TERM_CAST: return fc_cast(value_of(binder, term->operands[0]), term->as.dtype);
    case FC_TERM_REDUCTION: return build_reduction(binder, term);
    case FC_TERM_ROUTINE: return FC_HAS_GROUP(ROUTINES) ? fc_build_routine(binder, term) : NULL;
    case FC_TERM_SUBSCRIPT: return build_subscript(binder, term);
    case FC_TERM_TRANSPOSE: return build_transpose(binder, term);
    default: return build_reshape(binder, term);
    }
}

/* Fails with an error node, or with NULL and the binder's error. */
static const fc_expr *build(const fc_binder *binder, const fc_term *term) {
    if (FC_ROOMY && binder->names_only && term->kind != FC_TERM_NAME)
        return fc_is_view(term) ? value_of(binder, term->operands[0]) : fc_int(binder->graph, 0);
    switch (term->kind) {
    case FC_TERM_NAME: return build_name(binder, term);
    case FC_TERM_NUMBER:
        return fc_weak(binder->graph, term->as.number.dtype, &term->as.number.value);
    case FC_TERM_CALL:
    case FC_TERM_PART: return build_call(binder, term);
    default: return build_other(binder, term);
    }
}

static void advise_power(const fc_binder *binder, const fc_term *term) {
    fc_error *error = binder->error;
    if (error && error->status == FC_ERROR_TYPE &&
        fc_extent_is(&binder->formula->source, term->token, "^"))
        fc_append(error->message, sizeof error->message, "; for a power, write '**'");
}

bool fc_build_terms(fc_binder *binder, const fc_statement *statement) {
    for (const fc_term *term = statement->terms; term; term = term->next) {
        if (!fc_has_value(term)) continue;
        const fc_expr *x = build(binder, term);
        binder->values[term->index] = x;
        if (x && !fc_failed(x)) continue;
        binder->failed = term;
        if (!x) return false;
        fc_expr_status(x, binder->error);
        advise_power(binder, term);
        return fc_blame(binder, term->token.begin);
    }
    return true;
}
