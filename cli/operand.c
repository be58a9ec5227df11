#include "operand.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/number.h"
#include "base/report.h"
#include "literal.h"

#define STANDARD_INPUT "standard input"

enum { NPY_FIRST_BYTE = 0x93 };

static bool names_a_file(const char *path) {
    return strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

static const fc_expr *adopt(fc_graph *graph, fc_array *array) {
    const fc_expr *leaf = array ? fc_operand(graph, array) : NULL;
    fc_array_release(array);
    return leaf;
}

/* Stops early at a zero byte, which no table has, so that a large binary file is soon refused. */
static fc_status read_text(FILE *file, byte_buffer *text, fc_error *error) {
    enum { CHUNK = 1 << 16 };
    for (bool more = true; more;) {
        char *chunk = buffer_extend(text, CHUNK);
        size_t count = fread(chunk, 1, CHUNK, file);
        text->size -= CHUNK - count;
        more = count == CHUNK && !memchr(chunk, '\0', count);
    }
    return ferror(file) ? system_failure("read", error) : FC_OK;
}

static const fc_expr *load_table(operand_loader *loader, FILE *file, const char *name,
                                 const char *column, fc_error *error) {
    byte_buffer own = {0};
    byte_buffer *text = file == stdin ? &loader->input_text : &own;
    fc_array *array = NULL;
    if (text->data || read_text(file, text, error) == FC_OK) {
        table_source source = {name,   text->data,      text->size,
                               column, loader->dialect, report_warning};
        array = table_read(&source, error);
    }
    free(own.data);
    return adopt(loader->graph, array);
}

/* By its first byte, or else by its name, so that a damaged .npy file is reported as one. */
static bool is_npy(FILE *file, const char *name) {
    const char *extension = strrchr(name, '.');
    return ungetc(getc(file), file) == NPY_FIRST_BYTE ||
           (extension &&
            (strcasecmp(extension, ".npy") == 0 || strcasecmp(extension, ".npz") == 0));
}

static const fc_expr *load_stream(operand_loader *loader, FILE *file, const char *name,
                                  const char *column, operand_use use, fc_error *error) {
    if (file == stdin && loader->input_taken) {
        fc_fail(error, FC_ERROR_VALUE, "its array already belongs to another operand");
        return NULL;
    }
    if ((file == stdin && loader->input_text.data) || !is_npy(file, name))
        return load_table(loader, file, name, column, error);
    loader->input_taken |= file == stdin;
    const fc_expr *leaf =
        npy_file_load(loader->graph, file, name, column ? USE_LAYOUT : use, error);
    if (!leaf || !column) return leaf;
    fc_fail(error, FC_ERROR_VALUE,
            "a .npy file has no named columns; slice it in the formula, as in x[:, 0]");
    return NULL;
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

static const fc_expr *load_file(operand_loader *loader, const char *value, operand_use use,
                                fc_error *error) {
    size_t size = strlen(value) + 1;
    char *path = memcpy(must_have(fc_graph_allocate(loader->graph, size)), value, size);
    const char *column = split_column(path);
    bool piped = strcmp(path, "-") == 0;
    const char *name = piped ? STANDARD_INPUT : path;
    FILE *file = piped ? stdin : fopen(path, "rb");
    const fc_expr *leaf = NULL;
    if (file)
        leaf = load_stream(loader, file, name, column, use, error);
    else if (errno == ENOENT && !strpbrk(path, "./"))
        fc_fail(error, FC_ERROR_IO, "no such file, nor a number like 1.5 or a list like [1, 2]");
    else
        system_failure("read", error);
    if (file && !piped) fclose(file);
    if (!leaf) blame(name, error);
    return leaf;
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

static const fc_expr *load_number(fc_graph *graph, const char *value, fc_error *error) {
    number parsed;
    if (number_parse(value, &parsed)) return fc_weak(graph, parsed.dtype, &parsed.value);
    fc_fail(error, FC_ERROR_OVERFLOW, "'%s' is too large for float64", excerpt_of(value).text);
    return NULL;
}

const fc_expr *operand_load(operand_loader *loader, const char *name, const char *value,
                            operand_use use, fc_error *error) {
    fc_graph *graph = loader->graph;
    const fc_expr *leaf = NULL;
    if (*value == '\0')
        fc_fail(error, FC_ERROR_VALUE, "nothing follows the '='");
    else if (is_number(value))
        leaf = load_number(graph, value, error);
    else if (*value == '[' && !names_a_file(value))
        leaf = adopt(graph, literal_list(value, error));
    else if (is_bare_shape(value) && !strpbrk(value, ":.") && !names_a_file(value))
        leaf = load_shape(graph, value, use, error);
    else
        return load_file(loader, value, use, error);
    if (!leaf) blame(name, error);
    return leaf;
}
