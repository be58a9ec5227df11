#include "literal.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "fusecast/formula.h"
#include "fusecast/functions.h"

#define BLANKS " \t\r\n"

/* Only a formula can make a weak integer of more than 64 bits. */
static const fc_expr *long_integer(fc_graph *graph, const char *text, fc_error *error) {
    const char *digits = text + strspn(text, "+-0");
    fc_formula *formula = fc_formula_parse(NULL, digits, strlen(digits), error);
    const fc_program *program = formula ? fc_formula_bind(formula, graph, NULL, NULL, error) : NULL;
    fc_formula_free(formula);
    if (!program) return NULL;
    return *text == '-' ? fc_negative(program->values[0]) : program->values[0];
}

const fc_expr *literal_number(fc_graph *graph, const char *text, fc_error *error) {
    number parsed;
    if (number_parse(text, &parsed))
        return parsed.rounded ? long_integer(graph, text, error)
                              : fc_weak(graph, parsed.dtype, &parsed.value);
    fc_fail(error, FC_ERROR_OVERFLOW, "'%s' is too large for float64", excerpt_of(text).text);
    return NULL;
}

typedef struct list_parser {
    const char *at;
    number_list numbers;
    int rank;                       /* 0 until the first innermost list has been met */
    ptrdiff_t lengths[FC_MAX_RANK]; /* -1 until the first list at that depth has ended */
    char separator;
    fc_error *error;
} list_parser;

static fc_status expected(const list_parser *in, const char *what) {
    if (*in->at == '\0') return fc_fail(in->error, FC_ERROR_SYNTAX, "the list lacks a ']'");
    return fc_fail(in->error, FC_ERROR_SYNTAX, "expected %s at '%s'", what,
                   excerpt_of(in->at).text);
}

static fc_status parse_item(list_parser *in) {
    size_t length = strcspn(in->at, "[]," BLANKS);
    char *word = must_have(strndup(in->at, length));
    number item;
    bool valid = number_parse(word, &item);
    free(word);
    if (!valid) return expected(in, "a number");
    number_list_add(&in->numbers, &item);
    in->at += length;
    return FC_OK;
}

/* One list keeps to commas or to blanks, so that "[1,5 2,5]" is not taken for four numbers. */
static fc_status parse_separator(list_parser *in) {
    in->at += strspn(in->at, BLANKS);
    if (*in->at == ']') return FC_OK;
    char separator = *in->at == ',' ? ',' : ' ';
    if (in->separator && in->separator != separator)
        return expected(in, separator == ',' ? "a space, as before," : "a comma");
    in->separator = separator;
    in->at += separator == ',';
    in->at += strspn(in->at, BLANKS);
    return FC_OK;
}

/* Recurses once for each axis. */
static fc_status parse_list(list_parser *in, int axis) {
    if (axis == FC_MAX_RANK)
        return fc_fail(in->error, FC_ERROR_LIMIT, "the list has more than %d axes", FC_MAX_RANK);
    if (*in->at != '[') return expected(in, "'['");
    in->at += 1 + strspn(in->at + 1, BLANKS);
    if (in->rank == 0 && *in->at != '[') in->rank = axis + 1;
    ptrdiff_t length = 0;
    for (; *in->at != ']'; length++) {
        fc_status status = in->rank == axis + 1 ? parse_item(in) : parse_list(in, axis + 1);
        if (status == FC_OK) status = parse_separator(in);
        if (status != FC_OK) return status;
    }
    in->at++;
    if (in->lengths[axis] < 0) in->lengths[axis] = length;
    if (in->lengths[axis] == length) return FC_OK;
    return fc_fail(in->error, FC_ERROR_SHAPE, "the list is ragged: it has rows of %td and of %td",
                   in->lengths[axis], length);
}

fc_array *literal_list(const char *text, number_summary *summary, fc_error *error) {
    list_parser in = {.at = text, .error = error};
    for (int axis = 0; axis < FC_MAX_RANK; axis++) in.lengths[axis] = -1;
    fc_status status = parse_list(&in, 0);
    if (status == FC_OK && in.at[strspn(in.at, BLANKS)]) status = expected(&in, "the list's end");
    fc_array *array = NULL;
    if (status == FC_OK)
        array = number_list_array(&in.numbers, (fc_shape){in.rank, in.lengths}, error);
    *summary = in.numbers.summary;
    free(in.numbers.elements.data);
    return array;
}

bool is_bare_shape(const char *text) {
    size_t length = strlen(text);
    if (*text == '(') return text[length - 1] == ')';
    return isalpha((unsigned char)*text) && strchr(text, '[') && text[length - 1] == ']';
}

fc_status literal_shape(const char *text, ptrdiff_t *lengths, fc_view *view, fc_error *error) {
    size_t prefix = strcspn(text, "[(");
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)prefix, text);
    *view = (fc_view){.dtype = prefix ? fc_dtype_named(name) : FC_FLOAT64, .shape = {0, lengths}};
    if (!view->dtype) return fc_fail(error, FC_ERROR_TYPE, "'%s' is not a dtype", name);

    const char *at = text + prefix + 1;
    for (at += strspn(at, BLANKS); at[1] != '\0'; at += strspn(at, BLANKS)) {
        char *end = NULL;
        errno = 0;
        long length = strtol(at, &end, 10);
        if (!isdigit((unsigned char)*at) || errno != 0 || view->shape.rank == FC_MAX_RANK)
            return fc_fail(error, FC_ERROR_SYNTAX,
                           "a shape is up to %d lengths, as in float32[5,1] or (3,4)", FC_MAX_RANK);
        lengths[view->shape.rank++] = length;
        at = end + strspn(end, BLANKS);
        at += *at == ',';
    }
    return FC_OK;
}
