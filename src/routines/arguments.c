/* Matching a routine's arguments with its parameters, and reading them. */
#include <limits.h>
#include <string.h>

#include "core/error.h"
#include "expr/number.h"
#include "platform/platform.h"
#include "routines/routine.h"

const fc_expr *fc_routine_fail(fc_routine_call *call, fc_status status, const char *format, ...) {
    if (call->failure) return call->failure;
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    fc_platform_format(message, sizeof message, format, arguments);
    va_end(arguments);
    return call->failure = fc_refuse(call->graph, status, "%s: %s", call->name, message);
}

const fc_expr *fc_checked(fc_routine_call *call, const fc_expr *x) {
    if (fc_failed(x) && !call->failure) call->failure = x;
    return x;
}

/* ---- Matching ---- */

/* The position of `name`, or with NULL how many may be given by position. */
static int scan_parameters(const char *parameters, const char *name) {
    int position = 0;
    for (const char *word = parameters; *word; word += *word == ' ') {
        size_t length = strcspn(word, " ");
        if (name ? strncmp(word, name, length) == 0 && !name[length] && *word != '*' : *word == '*')
            return position;
        position += *word != '*';
        word += length;
    }
    return name ? -1 : position;
}

int fc_parameter_position(const fc_routine_row *row, const char *name) {
    return scan_parameters(row->parameters, name);
}

static bool is_none(const fc_argument *a) {
    return !a->value && !a->items && !a->text && !a->dtype && !a->index;
}

void fc_match_arguments(fc_routine_call *call, const fc_argument *arguments, size_t count) {
    int positional = scan_parameters(call->row->parameters, NULL);
    for (size_t i = 0; i < count && !call->failure; i++) {
        const char *keyword = arguments[i].keyword;
        int position = keyword                  ? fc_parameter_position(call->row, keyword)
                       : i < (size_t)positional ? (int)i
                                                : -1;
        if (position < 0 && keyword)
            fc_routine_fail(call, FC_ERROR_TYPE, "there is no keyword '%s'; the parameters are: %s",
                            keyword, call->row->parameters);
        else if (position < 0)
            fc_routine_fail(call, FC_ERROR_TYPE, "at most %d arguments go by position", positional);
        else if (call->given[position])
            fc_routine_fail(call, FC_ERROR_TYPE, "argument %d is given twice", position + 1);
        else
            call->given[position] = &arguments[i];
    }
    for (int i = 0; i < call->row->required; i++)
        if (!call->given[i] || is_none(call->given[i]))
            fc_routine_fail(call, FC_ERROR_TYPE, "argument %d is missing; the parameters are: %s",
                            i + 1, call->row->parameters);
}

const fc_argument *fc_given(const fc_routine_call *call, const char *name) {
    int position = fc_parameter_position(call->row, name);
    const fc_argument *argument = position < 0 ? NULL : call->given[position];
    return argument && !is_none(argument) ? argument : NULL;
}

bool fc_is_given_as_none(const fc_routine_call *call, const char *name) {
    const fc_argument *argument = call->given[fc_parameter_position(call->row, name)];
    return argument && is_none(argument);
}

/* ---- Values ---- */

/* A list of numbers, which is common as an index or as bin edges, is one leaf and not a join. */
static const fc_expr *array_of_numbers(fc_graph *graph, const fc_expr *const *numbers, size_t count,
                                       fc_dtype dtype) {
    fc_error error;
    fc_array *array = fc_array_empty(graph->context, dtype, FC_SHAPE((ptrdiff_t)count), &error);
    fc_status status = array ? FC_OK : error.status;
    for (size_t i = 0; i < count && !status; i++)
        status = fc_number_store(numbers[i]->number, dtype,
                                 (char *)fc_array_data(array) + i * fc_item_size(dtype), &error);
    const fc_expr *leaf = status ? fc_error_node(graph, &error) : fc_operand(graph, array);
    fc_array_release(array);
    return leaf;
}

static const fc_expr *value_at_depth(fc_routine_call *call, const fc_argument *argument,
                                     int depth) {
    if (argument->value)
        return fc_checked(call, fc_own_node(call->graph, argument->value, "an argument"));
    if (!argument->items || depth == FC_CONFIG_RANK)
        return fc_routine_fail(call, FC_ERROR_TYPE, "an argument must be a number or an array");
    const fc_expr **parts = FC_ARENA_NEW(&call->graph->arena, const fc_expr *, argument->count);
    if (!parts) return fc_checked(call, fc_no_node(NULL));
    fc_dtype dtype = argument->count ? FC_BOOL : FC_FLOAT64;
    bool numbers = true;
    for (size_t i = 0; i < argument->count; i++) {
        parts[i] = value_at_depth(call, &argument->items[i], depth + 1);
        if (fc_failed(parts[i])) return parts[i];
        dtype = fc_promote(dtype, parts[i]->dtype);
        numbers &= fc_is_constant_number(parts[i]);
    }
    return fc_checked(call, numbers ? array_of_numbers(call->graph, parts, argument->count, dtype)
                                    : fc_stacked(parts, argument->count, 0, dtype));
}

const fc_expr *fc_argument_value(fc_routine_call *call, const fc_argument *argument) {
    return value_at_depth(call, argument, 0);
}

const fc_expr *fc_read_optional(fc_routine_call *call, const char *name, const fc_expr *otherwise) {
    const fc_argument *argument = fc_given(call, name);
    return argument ? fc_argument_value(call, argument) : otherwise;
}

const fc_expr *fc_read_value(fc_routine_call *call, const char *name) {
    return fc_checked(call, fc_read_optional(call, name, &fc_missing_node));
}

const fc_expr *fc_read_array(fc_routine_call *call, const char *name) {
    const fc_expr *x = fc_read_value(call, name);
    return x->number ? fc_checked(call, fc_cast(x, x->dtype)) : x;
}

/* ---- Constants ---- */

/* Stores a number that is known now and of a dtype up to `widest`, or fails. */
static void read_constant(fc_routine_call *call, const fc_argument *argument, const char *name,
                          fc_dtype widest, fc_dtype dtype, void *value) {
    const fc_expr *x = argument->value;
    fc_error error;
    if (x && fc_failed(x))
        fc_checked(call, x);
    else if (!x || x->shape.rank || x->dtype > widest || !fc_is_fixed(x))
        fc_routine_fail(call, FC_ERROR_TYPE, "%s must be a constant %s", name,
                        widest == FC_UINT64 ? "integer" : "number");
    else if (x->number ? fc_number_store(x->number, dtype, value, &error)
                       : fc_expr_read(x, NULL, dtype, value, &error))
        fc_routine_fail(call, error.status, "%s: %s", name, error.message);
}

ptrdiff_t fc_argument_integer(fc_routine_call *call, const fc_argument *argument,
                              const char *name) {
    int64_t value = 0;
    read_constant(call, argument, name, FC_UINT64, FC_INT64, &value);
    /* This leaves room to add a few of them. */
    if (value > -(PTRDIFF_MAX / 8) && value < PTRDIFF_MAX / 8) return (ptrdiff_t)value;
    fc_routine_fail(call, FC_ERROR_OVERFLOW, "%s cannot be so large", name);
    return 0;
}

ptrdiff_t fc_read_integer(fc_routine_call *call, const char *name, ptrdiff_t otherwise) {
    const fc_argument *argument = fc_given(call, name);
    return argument ? fc_argument_integer(call, argument, name) : otherwise;
}

int fc_read_integers(fc_routine_call *call, const char *name, ptrdiff_t *values) {
    const fc_argument *argument = fc_given(call, name);
    if (!argument) return 0;
    size_t count = argument->items ? argument->count : 1;
    if (count > FC_CONFIG_RANK) {
        fc_routine_fail(call, FC_ERROR_LIMIT, "%s has more than %d entries", name, FC_CONFIG_RANK);
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        values[i] =
            fc_argument_integer(call, argument->items ? &argument->items[i] : argument, name);
    return (int)count;
}

double fc_read_real(fc_routine_call *call, const char *name, double otherwise) {
    const fc_argument *argument = fc_given(call, name);
    if (argument) read_constant(call, argument, name, FC_FLOAT64, FC_FLOAT64, &otherwise);
    return otherwise;
}

bool fc_read_flag(fc_routine_call *call, const char *name, bool otherwise) {
    return fc_read_integer(call, name, otherwise) != 0;
}

fc_dtype fc_read_dtype(fc_routine_call *call, fc_dtype otherwise) {
    const fc_argument *argument = fc_given(call, "dtype");
    if (!argument) return otherwise;
    fc_dtype dtype = argument->text ? fc_dtype_named(argument->text) : argument->dtype;
    if (fc_check_dtype(dtype, NULL) == FC_OK) return dtype;
    fc_routine_fail(call, FC_ERROR_TYPE, "this dtype is not supported");
    return otherwise;
}

int fc_read_choice(fc_routine_call *call, const char *name, const char *const *choices) {
    const fc_argument *argument = fc_given(call, name);
    if (!argument) return 0;
    char list[96] = "";
    for (int i = 0; choices[i]; i++) {
        if (argument->text && strcmp(argument->text, choices[i]) == 0) return i;
        fc_append(list, sizeof list, "%s'%s'",
                  !i               ? ""
                  : choices[i + 1] ? ", "
                                   : " or ",
                  choices[i]);
    }
    fc_routine_fail(call, FC_ERROR_TYPE, "%s must be %s", name, list);
    return 0;
}

/* ---- Axes ---- */

int fc_checked_axis(fc_routine_call *call, ptrdiff_t axis, int rank) {
    if (axis >= -rank && axis < rank) return (int)(axis < 0 ? axis + rank : axis);
    fc_routine_fail(call, FC_ERROR_AXIS, "axis %td is out of bounds for rank %d", axis, rank);
    return 0;
}

int fc_read_axis(fc_routine_call *call, const char *name, int rank, int otherwise) {
    return fc_checked_axis(call, fc_read_integer(call, name, otherwise), rank);
}

int fc_read_axes(fc_routine_call *call, const char *name, int rank, int *axes) {
    ptrdiff_t given[FC_CONFIG_RANK];
    int count = fc_read_integers(call, name, given);
    uint32_t seen = 0;
    for (int i = 0; i < count; i++) {
        axes[i] = fc_checked_axis(call, given[i], rank);
        if (seen >> axes[i] & 1)
            fc_routine_fail(call, FC_ERROR_VALUE, "axis %d is given twice", axes[i]);
        seen |= 1U << axes[i];
    }
    return count;
}

fc_reduce_options fc_read_reduce_options(fc_routine_call *call, int rank, int *axes) {
    fc_reduce_options options = {.size = sizeof options,
                                 .axes = fc_given(call, "axis") ? axes : NULL};
    options.axis_count = fc_read_axes(call, "axis", rank, axes);
    options.keepdims = fc_read_flag(call, "keepdims", false);
    options.dtype = fc_read_dtype(call, FC_NO_DTYPE);
    ptrdiff_t ddof = fc_read_integer(call, "ddof", 0);
    if (ddof < -INT_MAX || ddof > INT_MAX)
        fc_routine_fail(call, FC_ERROR_OVERFLOW, "ddof cannot be so large");
    options.ddof = (int)ddof;
    return options;
}
