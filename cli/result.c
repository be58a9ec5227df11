#include "result.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/report.h"
#include "disk/pager.h"
#include "disk/reads.h"
#include "fusecast/io.h"
#include "fusecast/tree.h"
#include "npy_file.h"

static output_format format_by_name(const char *path) {
    const char *extension = strrchr(path, '.');
    if (strcmp(path, "-") == 0) return FORMAT_CSV;
    if (!extension) return FORMAT_BY_NAME;
    if (strcasecmp(extension, ".npy") == 0) return FORMAT_NPY;
    if (strcasecmp(extension, ".csv") == 0) return FORMAT_CSV;
    bool tabs = strcasecmp(extension, ".tsv") == 0 || strcasecmp(extension, ".txt") == 0;
    return tabs ? FORMAT_TSV : FORMAT_BY_NAME;
}

static bool is_large(const fc_expr *value) {
    size_t count = (size_t)fc_shape_size(fc_expr_shape(value));
    return count >= 8 * PAGER_LEAST / fc_dtype_size(fc_expr_dtype(value));
}

static fc_status hold_in_array(formula_result *result, fc_dtype dtype, fc_error *error) {
    fc_graph *graph = fc_expr_graph(result->value);
    result->array =
        fc_array_empty(fc_graph_context(graph), dtype, fc_expr_shape(result->value), error);
    if (!result->array) return error->status;
    result->destination = fc_operand(graph, result->array);
    return FC_OK;
}

static fc_status compute_on_demand(const fc_array *self, fc_run run, void *values,
                                   fc_error *error) {
    const fc_expr *value = *(const fc_expr **)fc_array_state(self);
    fc_shape shape = fc_array_shape(self);
    fc_dtype dtype = fc_array_dtype(self);
    fc_status status = FC_OK;
    for (ptrdiff_t i = 0; i < run.count && status == FC_OK; i++) {
        ptrdiff_t index[FC_MAX_RANK];
        ptrdiff_t position = run.first + i * run.step;
        for (int axis = shape.rank - 1; axis >= 0; axis--) {
            index[axis] = position % shape.lengths[axis];
            position /= shape.lengths[axis];
        }
        status = fc_expr_read(value, index, dtype,
                              (char *)values + (size_t)i * fc_dtype_size(dtype), error);
    }
    return status;
}

/* Of a large array a terminal gets only the edges, so only they need computing. */
static fc_status open_screen(formula_result *result, fc_error *error) {
    static const fc_array_type lazy = {
        .size = sizeof lazy, .name = "lazy", .read = compute_on_demand};
    const fc_expr *value = result->value;
    result->abridged = isatty(STDOUT_FILENO);
    if (!result->abridged || !is_large(value) || disk_reads_of(value).reads_other_indices)
        return hold_in_array(result, fc_expr_dtype(value), error);
    result->array = fc_array_custom(NULL, &lazy, fc_expr_dtype(value), fc_expr_shape(value), &value,
                                    sizeof value, error);
    return result->array ? FC_OK : error->status;
}

static fc_status check_names(const formula_result *result, fc_error *error) {
    fc_shape shape = fc_expr_shape(result->value);
    size_t columns = shape.rank == 2 ? (size_t)shape.lengths[1] : 1;
    size_t count = table_name_count(result->names);
    if (result->format == FORMAT_NPY)
        return fc_fail(error, FC_ERROR_VALUE, "a .npy file cannot hold --names");
    if (count == columns) return FC_OK;
    return fc_fail(error, FC_ERROR_VALUE,
                   "the result has %zu column%s, so it takes as many --names, not %zu", columns,
                   columns == 1 ? "" : "s", count);
}

static fc_status open_file(formula_result *result, fc_error *error) {
    const fc_expr *value = result->value;
    char shape[128];
    if (result->format == FORMAT_BY_NAME)
        return fc_fail(error, FC_ERROR_VALUE,
                       "end the name in .npy, .csv, .tsv or .txt, or give --format");
    if (result->format != FORMAT_NPY && fc_expr_shape(value).rank > 2)
        return fc_fail(error, FC_ERROR_SHAPE,
                       "a table has at most 2 axes, but the result is %s; reshape it or write .npy",
                       fc_shape_text(fc_expr_shape(value), shape, sizeof shape));
    if (result->names && check_names(result, error) != FC_OK) return error->status;
    fc_status status = output_open(&result->output, result->path, error);
    if (status != FC_OK) return status;
    if (result->format != FORMAT_NPY)
        return hold_in_array(result, table_dtype(fc_expr_dtype(value)), error);
    if (!result->output.draft || !is_large(value))
        return hold_in_array(result, fc_expr_dtype(value), error);
    result->destination = npy_file_create(value, &result->output, result->path, error);
    return result->destination ? FC_OK : error->status;
}

static const char *name_of(const formula_result *result) {
    return result->path && strcmp(result->path, "-") != 0 ? result->path : "standard output";
}

fc_status result_open(formula_result *result, const fc_expr *value, const char *path,
                      output_format format, const char *names, fc_error *error) {
    if (!path && (format != FORMAT_BY_NAME || names)) path = "-";
    if (path && format == FORMAT_BY_NAME) format = format_by_name(path);
    *result = (formula_result){.path = path, .format = format, .names = names, .value = value};
    fc_status status = fc_expr_status(value, error);
    if (status != FC_OK) return status;
    if (!path) return open_screen(result, error);
    return open_file(result, error) == FC_OK ? FC_OK : blame(name_of(result), error);
}

static fc_status write_file(formula_result *result, fc_error *error) {
    FILE *stream = result->output.stream;
    fc_status status = FC_OK;
    if (result->format != FORMAT_NPY)
        table_write(result->array, result->names, result->format == FORMAT_CSV ? ',' : '\t',
                    stream);
    else if (result->array)
        status = fc_npy_write(result->array, stream, error);
    return status == FC_OK ? output_finish(&result->output, error) : status;
}

fc_status result_write(formula_result *result, fc_error *error) {
    progress_clear();
    if (!result->path)
        return (result->abridged ? fc_array_print : fc_array_print_exact)(result->array, stdout,
                                                                          error);
    return write_file(result, error) == FC_OK ? FC_OK : blame(name_of(result), error);
}

void result_close(formula_result *result) {
    fc_array_release(result->array);
    output_close(&result->output);
}
