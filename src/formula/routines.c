#include "formula/routines.h"

#include <string.h>

#include "broadcast/masks.h"
#include "core/context.h"
#include "core/error.h"
#include "routines/routine.h"

/* ---- Parsing ---- */

bool fc_is_routine(const fc_term *term, const char *name) {
    return term->kind == FC_TERM_ROUTINE && term->count && strcmp(term->as.routine, name) == 0;
}

bool fc_is_update_at(const fc_term *term) {
    const char *dot = term->kind == FC_TERM_ROUTINE ? strchr(term->as.routine, '.') : NULL;
    return dot && strcmp(dot, ".at") == 0 && term->count;
}

void fc_needs_no_length(fc_term *term) {
    while (term->kind == FC_TERM_CALL && term->as.op != FC_RECIPROCAL &&
           (term->count == 1 || (term->count == 2 && term->operands[1]->kind == FC_TERM_NUMBER)))
        term = term->operands[0];
    if (term->kind == FC_TERM_SUBSCRIPT) term->as.needs_no_length = true;
}

/* `float32` is a name until it turns out to be the argument for `dtype`. */
static bool mark_dtype(fc_parser *parser, const fc_routine_row *row, fc_term **arguments,
                       uint32_t count) {
    int position = fc_parameter_position(row, "dtype");
    for (uint32_t i = 0; i < count; i++) {
        fc_term *argument = arguments[i];
        bool named = argument->kind == FC_TERM_KEYWORD;
        if (!named && i && arguments[i - 1]->kind == FC_TERM_KEYWORD)
            return FC_REFUSE(parser, argument->extent.begin,
                             "an argument without a keyword cannot follow one that has one");
        if (named ? !fc_extent_is(parser->source, argument->token, "dtype") : (int)i != position)
            continue;
        if (named) argument = argument->operands[0];
        if (argument->kind != FC_TERM_NONE &&
            !fc_parse_dtype(parser, argument, &argument->as.dtype))
            return false;
    }
    return true;
}

fc_term *fc_new_routine(fc_parser *parser, fc_extent where, const char *name, fc_term **arguments,
                        uint32_t count) {
    char *kept = fc_parser_take(parser, &parser->formula->arena, strlen(name) + 1);
    fc_term *term = kept ? fc_new_term(parser, FC_TERM_ROUTINE, where, arguments, count) : NULL;
    if (term) term->as.routine = memcpy(kept, name, strlen(name) + 1);
    return term;
}

/* NumPy's gives a pair. The edges take the arguments that decide them. */
static fc_term *with_edges(fc_parser *parser, fc_term *counts) {
    fc_term *arguments[FC_MOST_PARAMETERS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < counts->count && count < 3; i++) {
        fc_term *argument = counts->operands[i];
        if (argument->kind != FC_TERM_KEYWORD ||
            !(fc_extent_is(parser->source, argument->token, "density") ||
              fc_extent_is(parser->source, argument->token, "weights")))
            arguments[count++] = argument;
    }
    fc_term *pair[] = {
        counts, fc_new_routine(parser, counts->token, "histogram_bin_edges", arguments, count)};
    return pair[1] ? fc_new_term(parser, FC_TERM_TUPLE, counts->token, pair, 2) : NULL;
}

fc_term *fc_parse_routine(fc_parser *parser, fc_callee callee, const char *called,
                          fc_term **arguments, uint32_t count, bool *found) {
    char name[2 * FC_QUOTE_SIZE] = "";
    const fc_routine_row *row = NULL;
    /* In `add.reduce(x)`, what looked like the object of a method is part of the name. */
    if (callee.form == FC_CALLEE_METHOD && arguments[0]->kind == FC_TERM_NAME) {
        fc_append(name, sizeof name, "%s.%s", FC_QUOTE(parser->source, arguments[0]->token),
                  called);
        row = fc_find_routine(name, NULL);
    }
    uint32_t begin = row ? arguments[0]->extent.begin : callee.name.begin;
    if (row) {
        (*arguments++)->kind = FC_TERM_STRING;
        count--;
    } else {
        name[0] = '\0';
        fc_append(name, sizeof name, "%s", called);
        row = fc_find_routine(name, NULL);
    }
    *found = row != NULL;
    if (!row || !mark_dtype(parser, row, arguments, count)) return NULL;
    fc_term *term = fc_new_routine(parser, callee.name, name, arguments, count);
    if (term && begin < term->extent.begin) term->extent.begin = begin;
    return term && strcmp(name, "histogram") == 0 ? with_edges(parser, term) : term;
}

/* ---- Binding ---- */

static const char *text_of(const fc_binder *binder, fc_extent extent) {
    size_t length = extent.end - extent.begin;
    char *text =
        fc_graph_copy(binder->graph, binder->formula->source.text + extent.begin, length + 1);
    if (text) text[length] = '\0';
    return text;
}

static fc_argument *new_items(const fc_binder *binder, fc_argument *list, size_t count) {
    fc_argument *items = FC_ARENA_NEW(&binder->graph->arena, fc_argument, count + 1);
    if (!items) fc_out_of_memory(binder->error);
    list->items = items;
    list->count = count;
    return items;
}

/* `x.shape` is a tuple where it is an argument. */
static bool list_lengths(const fc_binder *binder, const fc_term *shape, fc_argument *argument) {
    const fc_expr *x = binder->values[shape->operands[0]->index];
    fc_argument *items = new_items(binder, argument, (size_t)x->shape.rank);
    for (int axis = 0; items && axis < x->shape.rank; axis++)
        items[axis] =
            FC_VALUE(fc_routine(binder->graph, "size",
                                FC_ARGUMENTS(FC_VALUE(x), FC_VALUE(fc_int(binder->graph, axis)))));
    return items != NULL;
}

static bool read_argument(const fc_binder *binder, const fc_term *term, int depth,
                          fc_argument *argument) {
    *argument = (fc_argument){0};
    if (term->kind == FC_TERM_KEYWORD) {
        if (!(argument->keyword = text_of(binder, term->token)))
            return !fc_out_of_memory(binder->error);
        term = term->operands[0];
    }
    if (fc_is_routine(term, "shape") && fc_has_value(term->operands[0]))
        return list_lengths(binder, term, argument);
    if (fc_has_value(term)) argument->value = binder->values[term->index];
    if (term->kind == FC_TERM_DTYPE) argument->dtype = term->as.dtype;
    if (term->kind == FC_TERM_STRING) {
        argument->text = text_of(binder, (fc_extent){term->token.begin + 1, term->token.end - 1});
        return argument->text || !fc_out_of_memory(binder->error);
    }
    if (term->kind == FC_TERM_SLICE || term->kind == FC_TERM_ELLIPSIS) {
        fc_index *index = FC_ARENA_NEW(&binder->graph->arena, fc_index, 1);
        argument->index = index;
        return index ? fc_read_index(binder, term, index) : !fc_out_of_memory(binder->error);
    }
    if (term->kind != FC_TERM_TUPLE && term->kind != FC_TERM_LIST) return true;
    if (depth > FC_CONFIG_RANK)
        return fc_fail_at(binder->error, &binder->formula->source, term->extent.begin,
                          FC_ERROR_LIMIT, "lists nest more than %d deep", FC_CONFIG_RANK);
    fc_argument *items = new_items(binder, argument, term->count);
    for (uint32_t i = 0; items && i < term->count; i++)
        if (!read_argument(binder, term->operands[i], depth + 1, &items[i])) return false;
    return items != NULL;
}

/* A length is counted from the values as the earlier statements will leave them. */
static const fc_expr *call(const fc_binder *binder, const char *name, const fc_argument *arguments,
                           size_t count) {
    fc_graph *graph = binder->graph;
    fc_foresight foresight = {fc_scheduler_foresee, binder->scheduler};
    size_t passes = binder->scheduler ? binder->scheduler->pass_count : 0;
    uint32_t nodes = graph->node_count;
    graph->foresight = passes ? &foresight : NULL;
    const fc_expr *result = fc_routine(graph, name, arguments, count);
    graph->foresight = NULL;
    if (result->facts & FC_TREE_COUNTED)
        binder->bound->nodes_read += result->size * (passes + 1) + (graph->node_count - nodes);
    if (binder->bound->nodes_read <= FC_MOST_NODES_READ) return result;
    return fc_refuse(graph, FC_ERROR_LIMIT,
                     "the formula's lengths take more than %d nodes to count", FC_MOST_NODES_READ);
}

const fc_expr *fc_build_routine(const fc_binder *binder, const fc_term *term) {
    fc_argument list, *arguments = new_items(binder, &list, term->count);
    for (uint32_t i = 0; arguments && i < term->count; i++) {
        if (!read_argument(binder, term->operands[i], 0, &arguments[i])) return NULL;
        /* A list is one index, and a tuple is one for each axis. */
        if (i != 1 || !fc_is_update_at(term) || term->operands[i]->kind != FC_TERM_LIST) continue;
        fc_argument entry = arguments[i], *only = new_items(binder, &arguments[i], 1);
        if (!only) return NULL;
        *only = entry;
    }
    return arguments ? call(binder, term->as.routine, arguments, term->count) : NULL;
}

bool fc_indexes_by_arrays(const fc_binder *binder, const fc_term *subscript) {
    if (subscript->operands[1]->kind == FC_TERM_LIST) return true;
    fc_term *const *entries;
    for (uint32_t i = fc_entries(&subscript->operands[1], &entries); i-- > 0;) {
        if (entries[i]->kind == FC_TERM_LIST) return true;
        const fc_expr *x = fc_has_value(entries[i]) ? binder->values[entries[i]->index] : NULL;
        if (x && !x->number && (x->shape.rank || !fc_is_fixed(x))) return true;
    }
    return false;
}

const fc_expr *fc_build_array_subscript(const fc_binder *binder, const fc_term *subscript,
                                        const fc_expr *assigned) {
    const fc_expr *x = binder->values[subscript->operands[0]->index];
    const fc_term *index = subscript->operands[1];
    fc_argument entry;
    if (!read_argument(binder, index, 0, &entry)) return NULL;
    fc_argument arguments[] = {
        FC_VALUE(x),
        index->kind == FC_TERM_TUPLE ? entry : (fc_argument){.items = &entry, .count = 1},
        FC_VALUE(assigned)};
    if (assigned) return call(binder, "setitem", arguments, 3);
    if (!subscript->as.needs_no_length) return call(binder, "getitem", arguments, 2);
    arguments[2] = FC_KEYWORD("counted", fc_int(binder->graph, 0));
    return call(binder, "getitem", arguments, 3);
}
