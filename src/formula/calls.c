/* What a name before `(` or after `.` means, and how arguments meet parameters. */
#include <string.h>

#include "core/config.h"
#include "core/context.h"
#include "core/function.h"
#include "formula/complex.h"
#include "formula/parser.h"
#include "formula/routines.h"
#include "formula/spelling.h"
#include "fusecast/routines.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MOST_PARAMETERS = 5 };

typedef struct call {
    fc_parser *parser;
    fc_callee callee;
    const char *name;
    fc_term **arguments;
    uint32_t count;
} call;

typedef struct parameters {
    uint32_t required, positional;
    const char *keywords[MOST_PARAMETERS]; /* NULL for one that has no keyword */
} parameters;

/* A function that is neither a row of functions.def nor a reduction, or that takes keywords. */
typedef struct special {
    const char *name;
    fc_term *(*parse)(const call *c);
} special;

/* ---- Arguments ---- */

static bool refuse_count(const call *c, unsigned fewest, unsigned most, unsigned given) {
    unsigned object = c->callee.form == FC_CALLEE_METHOD;
    if (object && given > most && fc_extent_is(c->parser->source, c->arguments[0]->extent, "math"))
        return FC_REFUSE(c->parser, c->arguments[0]->extent.begin,
                         "formulas have no modules but np: leave out 'math.'");
    unsigned wanted = (given < fewest ? fewest : most) - object;
    const char *bound = given < fewest ? "at least " : "at most ";
    return fc_fail_at(c->parser->error, c->parser->source, c->callee.name.begin, FC_ERROR_TYPE,
                      "%s takes %s%u argument%s by position, not %u", c->name,
                      fewest == most ? "" : bound, wanted, wanted == 1 ? "" : "s", given - object);
}

static bool match_keyword(const call *c, const parameters *p, fc_term *argument, fc_term **slots) {
    const fc_source *source = c->parser->source;
    const char *keyword = FC_QUOTE(source, argument->token);
    fc_speller speller = fc_speller_for(keyword);
    for (size_t i = 0; i < MOST_PARAMETERS; i++) {
        if (!p->keywords[i]) continue;
        fc_speller_try(&speller, p->keywords[i]);
        /* NumPy's older names for the bounds of `clip` are a_min and a_max. */
        bool older = strcmp(c->name, "clip") == 0 && strncmp(keyword, "a_", 2) == 0;
        if (strcmp(older ? keyword + 2 : keyword, p->keywords[i]) != 0) continue;
        if (slots[i])
            return FC_REFUSE(c->parser, argument->token.begin, "'%s' is given twice", keyword);
        slots[i] = argument->operands[0];
        return true;
    }
    return fc_fail_at(c->parser->error, source, argument->token.begin, FC_ERROR_TYPE,
                      "%s has no keyword '%s'%s", c->name, keyword,
                      strcmp(keyword, "out") == 0 ? "; to write in place, assign: y[...] = ..."
                                                  : fc_speller_advice(&speller));
}

/* Fills `slots`, which starts empty, leaving out each optional argument that is None. */
static bool match(const call *c, const parameters *p, fc_term **slots) {
    uint32_t given = 0;
    while (given < c->count && c->arguments[given]->kind != FC_TERM_KEYWORD) given++;
    if (given > p->positional) return refuse_count(c, p->required, p->positional, given);
    for (uint32_t i = 0; i < given; i++) slots[i] = c->arguments[i];
    for (uint32_t i = given; i < c->count; i++) {
        if (c->arguments[i]->kind != FC_TERM_KEYWORD)
            return FC_REFUSE(c->parser, c->arguments[i]->extent.begin,
                             "an argument without a keyword cannot follow one that has one");
        if (!match_keyword(c, p, c->arguments[i], slots)) return false;
    }
    for (uint32_t i = 0; i < p->required; i++)
        if (!slots[i]) return refuse_count(c, p->required, p->positional, given);
    for (uint32_t i = p->required; i < MOST_PARAMETERS; i++)
        if (slots[i] && slots[i]->kind == FC_TERM_NONE) slots[i] = NULL;
    return true;
}

static bool match_exactly(const call *c, uint32_t arity) {
    for (uint32_t i = 0; i < c->count; i++)
        if (c->arguments[i]->kind == FC_TERM_KEYWORD)
            return match_keyword(c, &(parameters){0}, c->arguments[i],
                                 (fc_term *[MOST_PARAMETERS]){0});
    return c->count == arity || refuse_count(c, arity, arity, c->count);
}

/* Accepts NULL, one value, or a tuple or list of values. */
static bool require_values(fc_parser *parser, fc_term *const *slot) {
    fc_term *const *entries = NULL;
    uint32_t count = *slot ? fc_entries(slot, &entries) : 0;
    for (uint32_t i = 0; i < count; i++)
        if (!fc_require_value(parser, entries[i])) return false;
    return true;
}

/* ---- Dtypes and casts ---- */

static fc_dtype dtype_named(const char *name) {
    static const struct {
        const char *name;
        fc_dtype dtype;
    } aliases[] = {{"bool_", FC_BOOL},        {"int", FC_INT64},      {"half", FC_FLOAT16},
                   {"single", FC_FLOAT32},    {"double", FC_FLOAT64}, {"float", FC_FLOAT64},
                   {"complex", FC_COMPLEX128}};
    for (size_t i = 0; i < COUNT(aliases); i++)
        if (strcmp(name, aliases[i].name) == 0) return aliases[i].dtype;
    return fc_dtype_named(name);
}

static void try_dtypes(fc_speller *speller) {
    for (fc_dtype dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++)
        fc_speller_try(speller, fc_dtype_name(dtype));
}

bool fc_parse_dtype(fc_parser *parser, fc_term *term, fc_dtype *dtype) {
    fc_extent word = term->kind == FC_TERM_NAME ? term->token : term->extent;
    if (term->kind == FC_TERM_STRING)
        word = (fc_extent){term->token.begin + 1, term->token.end - 1};
    const char *name = FC_QUOTE(parser->source, word);
    *dtype = dtype_named(name);
    if (*dtype) {
        term->kind = FC_TERM_DTYPE;
        term->as.dtype = *dtype;
        return true;
    }
    fc_speller speller = fc_speller_for(name);
    try_dtypes(&speller);
    return fc_fail_at(parser->error, parser->source, word.begin, FC_ERROR_TYPE,
                      "'%s' is not a dtype%s", name, fc_speller_advice(&speller));
}

static fc_term *new_cast(const call *c, fc_term *x, fc_dtype dtype) {
    fc_term *term = fc_new_operation(c->parser, FC_TERM_CAST, c->callee.name, &x, 1);
    if (term) term->as.dtype = dtype;
    return term;
}

static fc_term *parse_cast(const call *c, fc_dtype dtype) {
    return match_exactly(c, 1) ? new_cast(c, c->arguments[0], dtype) : NULL;
}

static fc_term *parse_astype(const call *c) {
    fc_term *slots[MOST_PARAMETERS] = {0};
    fc_dtype dtype;
    if (!match(c, &(parameters){2, 2, {NULL, "dtype"}}, slots)) return NULL;
    return fc_parse_dtype(c->parser, slots[1], &dtype) ? new_cast(c, slots[0], dtype) : NULL;
}

/* ---- Element-wise functions ---- */

static fc_term *parse_builtin(const call *c, fc_op op) {
    if (!match_exactly(c, (uint32_t)fc_op_arity(op))) return NULL;
    return fc_new_call(c->parser, op, c->callee.name, c->arguments, c->count);
}

static fc_term *parse_user_call(const call *c, const fc_function *function) {
    if (!match_exactly(c, (uint32_t)function->arity)) return NULL;
    fc_term *term =
        fc_new_operation(c->parser, FC_TERM_USER_CALL, c->callee.name, c->arguments, c->count);
    if (term) term->as.function = function;
    return term;
}

static fc_term *parse_complex(const call *c) {
    return c->count == 1 ? parse_cast(c, FC_COMPLEX128) : parse_user_call(c, &fc_complex_of_parts);
}

static fc_term *new_literal(const call *c, fc_dtype dtype, bool value) {
    fc_term *term = fc_new_term(c->parser, FC_TERM_NUMBER, c->callee.name, NULL, 0);
    if (!term) return NULL;
    term->as.number.dtype = dtype;
    if (dtype == FC_BOOL)
        term->as.number.value.truth = value;
    else
        term->as.number.value.integer = value;
    return term;
}

/* `where(True, chosen, x)` has the dtype and shape of `x`. With no `chosen` it is all ones. */
static fc_term *new_like(const call *c, fc_term *x, fc_term *chosen) {
    fc_term *yes = new_literal(c, FC_BOOL, true);
    if (!yes) return NULL;
    return fc_new_call(c->parser, FC_WHERE, c->callee.name,
                       (fc_term *[]){yes, chosen ? chosen : yes, x}, 3);
}

static fc_term *parse_copy(const call *c) {
    return match_exactly(c, 1) ? new_like(c, c->arguments[0], c->arguments[0]) : NULL;
}

static fc_term *parse_routine(const call *c, const char *name) {
    return fc_parse_routine(c->parser, c->callee, name, c->arguments, c->count, &(bool){false});
}

static fc_term *parse_ones_like(const call *c) {
    if (FC_HAS_GROUP(ROUTINES)) return parse_routine(c, c->name);
    return match_exactly(c, 1) ? new_like(c, c->arguments[0], NULL) : NULL;
}

static fc_term *parse_round(const call *c) {
    fc_term *slots[MOST_PARAMETERS] = {0};
    if (!match(c, &(parameters){1, 2, {NULL, "decimals"}}, slots)) return NULL;
    if (!slots[1]) slots[1] = new_literal(c, FC_INT64, false);
    return slots[1] ? fc_new_call(c->parser, FC_ROUND, c->callee.name, slots, 2) : NULL;
}

static fc_term *parse_clip(const call *c) {
    fc_term *slots[MOST_PARAMETERS] = {0};
    if (!match(c, &(parameters){1, 3, {NULL, "min", "max"}}, slots)) return NULL;
    fc_extent name = c->callee.name;
    if (slots[1] && slots[2]) return fc_new_call(c->parser, FC_CLIP, name, slots, 3);
    if (slots[1]) return fc_new_call(c->parser, FC_MAXIMUM, name, slots, 2);
    if (!slots[2]) return new_like(c, slots[0], slots[0]);
    return fc_new_call(c->parser, FC_MINIMUM, name, (fc_term *[]){slots[0], slots[2]}, 2);
}

/* ---- Reductions ---- */

static bool refuse_ambiguous_extreme(const call *c) {
    const fc_source *source = c->parser->source;
    const char *x = FC_QUOTE(source, c->arguments[0]->extent);
    const char *y = FC_QUOTE(source, c->arguments[1]->extent);
    return FC_REFUSE(c->parser, c->callee.name.begin,
                     "%s with two arguments is ambiguous: write %simum(%s, %s) to compare element "
                     "by element, or %s(%s, axis=%s) to reduce along an axis",
                     c->name, c->name, x, y, c->name, x, y);
}

static fc_term *parse_reduction(const call *c, fc_reduction reduction) {
    enum { OPERAND, AXIS, DTYPE, KEEPDIMS, DDOF };
    bool spreads = reduction == FC_VAR || reduction == FC_STD;
    bool sums = spreads || reduction == FC_SUM || reduction == FC_PROD || reduction == FC_MEAN;
    parameters p = {1,
                    sums ? 3 : 2,
                    {NULL, "axis", sums ? "dtype" : NULL, "keepdims", spreads ? "ddof" : NULL}};

    bool is_pythons = c->callee.form == FC_CALLEE_BARE &&
                      (strcmp(c->name, "min") == 0 || strcmp(c->name, "max") == 0);
    if (is_pythons && c->count > 1 && c->arguments[1]->kind != FC_TERM_KEYWORD) {
        refuse_ambiguous_extreme(c);
        return NULL;
    }

    fc_parser *parser = c->parser;
    for (uint32_t i = 0; FC_HAS_GROUP(ROUTINES) && i < c->count; i++)
        if (c->arguments[i]->kind == FC_TERM_KEYWORD &&
            (fc_extent_is(parser->source, c->arguments[i]->token, "where") ||
             fc_extent_is(parser->source, c->arguments[i]->token, "initial")))
            return parse_routine(c, fc_reduction_name(reduction));

    fc_term *slots[MOST_PARAMETERS] = {0};
    fc_dtype dtype = FC_NO_DTYPE;
    if (!match(c, &p, slots) || !fc_require_value(parser, slots[OPERAND]) ||
        !require_values(parser, &slots[AXIS]) ||
        (slots[DTYPE] && !fc_parse_dtype(parser, slots[DTYPE], &dtype)) ||
        (slots[KEEPDIMS] && !fc_require_value(parser, slots[KEEPDIMS])) ||
        (slots[DDOF] && !fc_require_value(parser, slots[DDOF])))
        return NULL;

    fc_term *operands[] = {[FC_REDUCTION_OPERAND] = slots[OPERAND],
                           [FC_REDUCTION_AXIS] = slots[AXIS],
                           [FC_REDUCTION_KEEPDIMS] = slots[KEEPDIMS],
                           [FC_REDUCTION_DDOF] = slots[DDOF]};
    fc_term *term = fc_new_term(parser, FC_TERM_REDUCTION, c->callee.name, operands, 4);
    if (!term) return NULL;
    if (FC_HAS_GROUP(ROUTINES) && !slots[AXIS] && !slots[KEEPDIMS] && reduction < FC_ARGMIN)
        fc_needs_no_length(slots[OPERAND]);
    term->as.reduction.reduction = reduction;
    term->as.reduction.dtype = dtype;
    return term;
}

static fc_term *parse_amin(const call *c) { return parse_reduction(c, FC_MIN); }
static fc_term *parse_amax(const call *c) { return parse_reduction(c, FC_MAX); }

/* ---- Views ---- */

/* Takes `f(x, (2, 3))`, and also `f(x, 2, 3)` as NumPy's methods do. */
static fc_term *parse_view(const call *c, fc_term_kind kind, const parameters *p) {
    fc_term *slots[MOST_PARAMETERS] = {0};
    if (c->count > 2) {
        slots[0] = c->arguments[0];
        slots[1] = fc_new_term(c->parser, FC_TERM_TUPLE, c->arguments[1]->extent, c->arguments + 1,
                               c->count - 1);
        if (!slots[1]) return NULL;
    } else if (!match(c, p, slots)) {
        return NULL;
    }
    if (!fc_require_value(c->parser, slots[0]) || !require_values(c->parser, &slots[1]))
        return NULL;
    return fc_new_term(c->parser, kind, c->callee.name, slots, 2);
}

static fc_term *parse_reshape(const call *c) {
    return parse_view(c, FC_TERM_RESHAPE, &(parameters){2, 2, {NULL, "shape"}});
}

static fc_term *parse_transpose(const call *c) {
    return parse_view(c, FC_TERM_TRANSPOSE, &(parameters){1, 2, {NULL, "axes"}});
}

fc_term *fc_parse_attribute(fc_parser *parser, fc_term *object, fc_extent name) {
    if (!fc_require_value(parser, object)) return NULL;
    if (fc_extent_is(parser->source, name, "T"))
        return fc_new_term(parser, FC_TERM_TRANSPOSE, name, (fc_term *[]){object, NULL}, 2);
    static const char *const measures[] = {"shape", "size", "ndim"};
    for (size_t i = 0; FC_HAS_GROUP(ROUTINES) && i < COUNT(measures); i++)
        if (fc_extent_is(parser->source, name, measures[i]))
            return fc_new_routine(parser, name, measures[i], &object, 1);
    bool real = fc_extent_is(parser->source, name, "real");
    if (!real && !fc_extent_is(parser->source, name, "imag")) {
        FC_REFUSE(parser, name.begin,
                  "formulas have the attributes T, real, imag, shape, size and ndim, not '%s'",
                  FC_QUOTE(parser->source, name));
        return NULL;
    }
    fc_term *term = fc_new_term(parser, FC_TERM_PART, name, &object, 1);
    if (term) term->as.op = real ? FC_REAL : FC_IMAG;
    return term;
}

static bool require_index(fc_parser *parser, const fc_term *entry) {
    if (entry->kind == FC_TERM_NONE || entry->kind == FC_TERM_ELLIPSIS) return true;
    if (entry->kind == FC_TERM_LIST)
        return FC_HAS_GROUP(ROUTINES) ||
               FC_REFUSE(parser, entry->extent.begin,
                         "an index is an integer, a slice, None or ..., not a list");
    if (entry->kind != FC_TERM_SLICE) return fc_require_value(parser, entry);
    for (uint32_t i = 0; i < entry->count; i++)
        if (entry->operands[i]->kind != FC_TERM_NONE &&
            !fc_require_value(parser, entry->operands[i]))
            return false;
    return true;
}

fc_term *fc_parse_subscript(fc_parser *parser, fc_term *object, fc_extent bracket, fc_term *index) {
    fc_term *const *entries = &index;
    uint32_t count = index->kind == FC_TERM_TUPLE ? fc_entries(&index, &entries) : 1;
    if (FC_HAS_GROUP(ROUTINES) && fc_is_routine(object, "shape") && fc_has_value(index))
        return fc_new_routine(parser, bracket, "size", (fc_term *[]){object->operands[0], index},
                              2);
    bool is_pair = FC_HAS_GROUP(ROUTINES) && object->kind == FC_TERM_TUPLE && object->count == 2 &&
                   fc_is_routine(object->operands[0], "histogram");
    if (is_pair && index->kind == FC_TERM_NUMBER && index->as.number.dtype == FC_INT64 &&
        index->as.number.value.integer < 2)
        return object->operands[index->as.number.value.integer];
    if (!fc_require_value(parser, object)) return NULL;
    for (uint32_t i = 0; i < count; i++)
        if (!require_index(parser, entries[i])) return NULL;
    return fc_new_term(parser, FC_TERM_SUBSCRIPT, bracket, (fc_term *[]){object, index}, 2);
}

/* ---- Finding the function ---- */

static const special specials[] = {
    {"astype", parse_astype},   {"clip", parse_clip},           {"round", parse_round},
    {"around", parse_round},    {"amin", parse_amin},           {"amax", parse_amax},
    {"reshape", parse_reshape}, {"transpose", parse_transpose}, {"complex", parse_complex},
    {"copy", parse_copy},       {"ones_like", parse_ones_like}};

static void refuse_unknown(const call *c) {
    fc_speller speller = fc_speller_for_function(c->name);
    for (const fc_function_entry *entry = c->parser->context->functions; entry; entry = entry->next)
        fc_speller_try(&speller, entry->function->name);
    for (fc_op op = FC_ADD; fc_is_builtin(op); op++) fc_speller_try(&speller, fc_op_name(op));
    for (fc_reduction r = FC_SUM; fc_reduction_name(r); r++)
        fc_speller_try(&speller, fc_reduction_name(r));
    for (const fc_op_alias *alias = fc_op_aliases; alias->name; alias++)
        fc_speller_try(&speller, alias->name);
    for (size_t i = 0; i < COUNT(specials); i++) fc_speller_try(&speller, specials[i].name);
    for (size_t i = 0; fc_routine_name(i); i++)
        if (*fc_routine_name(i) != '.') fc_speller_try(&speller, fc_routine_name(i));
    try_dtypes(&speller);
    fc_fail_at(c->parser->error, c->parser->source, c->callee.name.begin, FC_ERROR_NAME,
               "there is no function '%s'%s", c->name, fc_speller_advice(&speller));
}

static fc_term *parse_known_call(fc_parser *parser, fc_callee callee, fc_term **arguments,
                                 uint32_t count) {
    const call c = {parser, callee, FC_QUOTE(parser->source, callee.name), arguments, count};
    if (callee.form == FC_CALLEE_BARE)
        for (const fc_function_entry *entry = parser->context->functions; entry;
             entry = entry->next)
            if (fc_extent_is(parser->source, callee.name, entry->function->name))
                return parse_user_call(&c, entry->function);

    for (size_t i = 0; i < COUNT(specials); i++)
        if (strcmp(c.name, specials[i].name) == 0) return specials[i].parse(&c);
    for (fc_reduction r = FC_SUM; fc_reduction_name(r); r++)
        if (strcmp(c.name, fc_reduction_name(r)) == 0) return parse_reduction(&c, r);
    fc_op op = fc_op_named(c.name);
    if (fc_is_builtin(op)) return parse_builtin(&c, op);
    fc_dtype dtype = dtype_named(c.name);
    if (dtype) return parse_cast(&c, dtype);
    bool found = false;
    fc_term *term = FC_HAS_GROUP(ROUTINES)
                        ? fc_parse_routine(parser, callee, c.name, arguments, count, &found)
                        : NULL;
    if (!found) refuse_unknown(&c);
    return term;
}

fc_term *fc_parse_call(fc_parser *parser, fc_callee callee, fc_term **arguments, uint32_t count) {
    return FC_ROOMY ? fc_parse_written_call(parser, parse_known_call, callee, arguments, count)
                    : parse_known_call(parser, callee, arguments, count);
}
