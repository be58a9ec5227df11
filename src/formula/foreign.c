/* What the parser keeps for readers of a formula (fusecast/syntax.h): each call as it was written,
 * and the *foreign* terms that mean something only to the operands of another library.
 *
 * `x.sum("time")` fails as a call of ours. It is on the list below, so it becomes a foreign term,
 * and its error waits until the formula is bound. A reader hands such a call to the operand, so the
 * list is all that untrusted text can reach: nothing on it writes, reads files or runs code. */
#include "formula/parser.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct foreign_call {
    const char *name;
    uint32_t positional; /* the most after the object; one more may be `out` or `inplace` */
    bool is_function_too;
    const char *keywords[6];
} foreign_call;

#define REDUCTION(name, ...)                                                                       \
    {                                                                                              \
        name, 1, true, { "axis", "dim", "skipna", __VA_ARGS__ }                                    \
    }

static const foreign_call foreign_calls[] = {REDUCTION("sum", "keepdims", "min_count"),
                                             REDUCTION("prod", "keepdims", "min_count"),
                                             REDUCTION("var", "keepdims", "ddof"),
                                             REDUCTION("std", "keepdims", "ddof"),
                                             REDUCTION("mean", "keepdims"),
                                             REDUCTION("median", "keepdims"),
                                             REDUCTION("min", "keepdims"),
                                             REDUCTION("max", "keepdims"),
                                             REDUCTION("any", "keepdims"),
                                             REDUCTION("all", "keepdims"),
                                             REDUCTION("argmin", "keepdims"),
                                             REDUCTION("argmax", "keepdims"),
                                             REDUCTION("cumsum", NULL),
                                             REDUCTION("cumprod", NULL),
                                             {"astype", 1, false, {"dtype"}},
                                             {"between", 3, false, {"inclusive", "closed"}},
                                             {"clip", 2, false, {"lower", "upper"}},
                                             {"count", 1, false, {"axis", "dim"}},
                                             {"diff", 1, false, {"periods", "axis", "dim"}},
                                             {"fill_null", 1, false, {"value"}},
                                             {"filled", 1, false, {"fill_value"}},
                                             {"fillna", 1, false, {"value"}},
                                             {"is_between", 3, false, {"closed"}},
                                             {"is_in", 1, false, {NULL}},
                                             {"is_not_null", 0, false, {NULL}},
                                             {"is_null", 0, false, {NULL}},
                                             {"isin", 1, false, {NULL}},
                                             {"isna", 0, false, {NULL}},
                                             {"isnull", 0, false, {NULL}},
                                             {"mask", 2, false, {"other"}},
                                             {"notna", 0, false, {NULL}},
                                             {"notnull", 0, false, {NULL}},
                                             {"shift", 1, false, {"periods"}},
                                             {"where", 2, false, {"other"}}};

static bool takes_keyword(const foreign_call *call, const fc_source *source, fc_extent keyword) {
    for (size_t i = 0; call->keywords[i]; i++)
        if (fc_extent_is(source, keyword, call->keywords[i])) return true;
    return false;
}

static bool is_literal(const fc_term *term) {
    return term->kind == FC_TERM_STRING || term->kind == FC_TERM_NONE;
}

static bool is_argument(fc_term *const *slot) {
    fc_term *const *entries;
    uint32_t count = fc_entries(slot, &entries);
    for (uint32_t i = 0; i < count; i++)
        if (!fc_has_value(entries[i]) && !is_literal(entries[i])) return false;
    return true;
}

static bool fits(const foreign_call *call, const fc_source *source, fc_term **arguments,
                 uint32_t count) {
    if (!count || !fc_has_value(arguments[0])) return false;
    uint32_t i = 1;
    for (; i < count && arguments[i]->kind != FC_TERM_KEYWORD; i++)
        if (i > call->positional || !is_argument(&arguments[i])) return false;
    for (; i < count; i++)
        if (arguments[i]->kind != FC_TERM_KEYWORD || !is_argument(arguments[i]->operands) ||
            !takes_keyword(call, source, arguments[i]->token))
            return false;
    return true;
}

/* The only argument of `astype` that may be foreign is a string, such as 'Int64'. */
static bool is_listed(const fc_source *source, fc_callee callee, fc_term **arguments,
                      uint32_t count) {
    if (fc_extent_is(source, callee.name, "astype") &&
        (count != 2 || arguments[1]->kind != FC_TERM_STRING))
        return false;
    bool is_pythons =
        callee.form == FC_CALLEE_BARE && count > 1 && fc_has_value(arguments[1]) &&
        (fc_extent_is(source, callee.name, "min") || fc_extent_is(source, callee.name, "max"));
    for (size_t i = 0; i < COUNT(foreign_calls) && !is_pythons; i++) {
        const foreign_call *call = &foreign_calls[i];
        if (fc_extent_is(source, callee.name, call->name))
            return (callee.form == FC_CALLEE_METHOD || call->is_function_too) &&
                   fits(call, source, arguments, count);
    }
    return false;
}

/* Binding stops at the first foreign term, so only that one's error is put in words. */
static fc_error *redirect_error(fc_parser *parser, fc_error *refusal) {
    fc_error *error = parser->error;
    parser->error = parser->formula->foreign ? NULL : refusal;
    return error;
}

static bool keep_refusal(fc_parser *parser, const fc_error *refusal) {
    fc_formula *formula = parser->formula;
    if (formula->foreign) return true;
    fc_error *kept = fc_parser_take(parser, &formula->arena, sizeof *kept);
    if (kept) *kept = *refusal;
    formula->foreign = kept;
    return kept != NULL;
}

bool fc_allow_string(fc_parser *parser, fc_term *term) {
    if (term->kind != FC_TERM_STRING) return true;
    fc_error refusal = {0};
    fc_error *error = redirect_error(parser, &refusal);
    fc_require_value(parser, term);
    parser->error = error;
    term->kind = FC_TERM_FOREIGN;
    return keep_refusal(parser, &refusal);
}

static fc_term *parse_listed_call(fc_parser *parser, fc_call_parser *parse, fc_callee callee,
                                  fc_term **arguments, uint32_t count) {
    fc_error refusal = {0};
    fc_error *error = redirect_error(parser, &refusal);
    fc_term *term = parse(parser, callee, arguments, count);
    parser->error = error;
    if (term) return term;
    if (refusal.status == FC_ERROR_MEMORY) {
        if (error) *error = refusal;
        return NULL;
    }
    if (!keep_refusal(parser, &refusal)) return NULL;
    return fc_new_term(parser, FC_TERM_FOREIGN, callee.name, arguments, count);
}

fc_term *fc_parse_written_call(fc_parser *parser, fc_call_parser *parse, fc_callee callee,
                               fc_term **arguments, uint32_t count) {
    size_t bytes = count * sizeof(void *);
    fc_written_call *written =
        fc_parser_take(parser, &parser->formula->arena, sizeof *written + bytes);
    if (!written) return NULL;
    *written = (fc_written_call){callee.name, callee.form == FC_CALLEE_METHOD, count};
    for (uint32_t i = 0; i < count; i++) written->arguments[i] = arguments[i];

    fc_term **added = parser->tail;
    fc_term *term = is_listed(parser->source, callee, arguments, count)
                        ? parse_listed_call(parser, parse, callee, arguments, count)
                        : parse(parser, callee, arguments, count);
    if (!term) return NULL;
    /* A routine's own operands are as written, but for the `add` of `add.reduce(x)`. */
    if (term->kind == FC_TERM_ROUTINE && term->count < count) arguments[0]->is_implied = true;
    if (term->kind == FC_TERM_TUPLE) return term; /* of routines, as `histogram` gives */
    for (fc_term *other = *added; other; other = other->next) {
        other->is_implied = other != term;
        if (other == term) term->written = written;
    }
    return term;
}
