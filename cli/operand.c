#include "operand.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <unistd.h>

#include "base/report.h"
#include "containers/stored.h"
#include "disk/paths.h"
#include "literal.h"
#include "npy_file.h"

static bool names_a_file(const char *path) {
    return strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

static const fc_expr *adopt(fc_graph *graph, fc_array *array) {
    const fc_expr *leaf = array ? fc_operand(graph, array) : NULL;
    fc_array_release(array);
    return leaf;
}

static fc_status load_table(const operand_set *set, FILE *file, operand *const *operands,
                            size_t count, fc_error *error) {
    input_file *input = operands[0]->input;
    table_source source = {file,           set->spill_folder,
                           set->dialect,   input->name,
                           report_warning, operands[0]->use == USE_LAYOUT ? stdout : NULL};
    table_request *requests = must_have(calloc(count + 1, sizeof *requests));
    for (size_t i = 0; i < count; i++) requests[i].columns = operands[i]->column;
    table_remainder remainder = {0};
    fc_status status = table_read(&source, requests, count, &remainder, error);
    input->surplus = remainder.surplus;
    for (size_t i = 0; i < count && status == FC_OK; i++) {
        operands[i]->leaf = adopt(set->graph, requests[i].array);
        operands[i]->is_text = true;
        operands[i]->text = requests[i].summary;
        operands[i]->table = remainder;
    }
    free(requests);
    return status;
}

/* Reads it once, for all the operands that name it. */
static fc_status load_input(const operand_set *set, const input_file *input, FILE *file,
                            fc_error *error) {
    operand **operands = (operand **)must_have(calloc(set->count + 1, sizeof *operands));
    size_t count = 0;
    for (operand *x = set->operands; x < set->operands + set->count; x++)
        if (x->input == input) operands[count++] = x;
    container_kind kind = container_kind_of(file, input->path);
    fc_status status = kind != NO_CONTAINER ? stored_load(set, kind, file, operands, count, error)
                       : is_npy(file, input->name)
                           ? npy_file_load(set, file, operands, count, error)
                           : load_table(set, file, operands, count, error);
    free((void *)operands);
    return status;
}

/* A file's name and a column's may both hold colons: the longest name that exists is the file. */
static const char *split_column(char *path) {
    for (size_t length = strlen(path); length > 0 && !names_a_file(path); length--) {
        if (path[length - 1] != ':') continue;
        path[length - 1] = '\0';
        if (names_a_file(path)) return path + length;
        path[length - 1] = ':';
    }
    return NULL;
}

static fc_status find_input(operand_set *set, operand *x, fc_error *error) {
    size_t size = strlen(x->value) + 1;
    char *path = memcpy(must_have(fc_graph_allocate(set->graph, size)), x->value, size);
    x->column = split_column(path);
    input_file *added = &set->inputs[set->input_count];
    if (input_find(added, path, error) != FC_OK) {
        if (errno == ENOENT && !strpbrk(path, "./"))
            fc_fail(error, FC_ERROR_IO,
                    "no such file, nor a number like 1.5 or a list like [1, 2]");
        return blame(added->name, error);
    }
    for (x->input = set->inputs; !same_file(&x->input->found, &added->found);) x->input++;
    set->input_count += x->input == added;
    return FC_OK;
}

static const fc_expr *load_shape(fc_graph *graph, const char *value, operand_use use,
                                 fc_error *error) {
    ptrdiff_t lengths[FC_MAX_RANK];
    fc_view view;
    if (literal_shape(value, lengths, &view, error) != FC_OK) return NULL;
    if (use == USE_LAYOUT) return fc_wrap_view(graph, &view);
    fc_fail(error, FC_ERROR_VALUE,
            "'%s' is a shape without values, which only `explain` takes; a list is like [1, 2]",
            excerpt_of(value).text);
    return NULL;
}

/* Gives the operand its leaf, or the input that it is in. */
static fc_status look_at_value(operand_set *set, operand *x, fc_error *error) {
    const char *value = x->value;
    if (*value == '\0') {
        fc_fail(error, FC_ERROR_VALUE, "nothing follows the '='");
    } else if (is_number(value)) {
        x->leaf = literal_number(set->graph, value, error);
    } else if (*value == '[' && !names_a_file(value)) {
        x->leaf = adopt(set->graph, literal_list(value, &x->text, error));
        x->is_text = true;
    } else if (is_bare_shape(value) && !strpbrk(value, ":.") && !names_a_file(value)) {
        x->leaf = load_shape(set->graph, value, x->use, error);
    } else {
        return find_input(set, x, error);
    }
    return x->leaf ? FC_OK : blame(x->name, error);
}

fc_status operands_load(operand_set *set, fc_error *error) {
    for (size_t i = 0; i < set->count; i++)
        if (look_at_value(set, &set->operands[i], error) != FC_OK) return error->status;
    for (input_file *input = set->inputs; input < set->inputs + set->input_count; input++) {
        FILE *file = input_open(input, set->unpack_cap, error);
        fc_status status = file ? load_input(set, input, file, error) : error->status;
        if (input_close(input, file, status, error) != FC_OK) return error->status;
    }
    return FC_OK;
}

fc_status operands_line_up(const operand *a, const operand *b, fc_error *error) {
    if (!a->input || !b->input || !a->is_text || !b->is_text ||
        a->table.empty_rows == b->table.empty_rows)
        return FC_OK;
    if (!a->table.empty_line) return operands_line_up(b, a, error);
    return fc_fail(
        error, FC_ERROR_FORMAT,
        "%s has empty rows, from line %zu, that differ from those of %s, so their rows may "
        "not line up; give --empty-rows skip, or --empty-rows keep to read them as missing values",
        a->input->name, a->table.empty_line, b->input->name);
}
