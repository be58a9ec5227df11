#include "result.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/report.h"
#include "containers/update.h"
#include "disk/gzip.h"
#include "disk/pager.h"
#include "disk/reads.h"
#include "fusecast/io.h"
#include "fusecast/tree.h"
#include "npy_file.h"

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

static bool is_table(const formula_result *result) {
    return result->place.format == FORMAT_CSV || result->place.format == FORMAT_TSV;
}

static fc_status check_names(const formula_result *result, fc_error *error) {
    fc_shape shape = fc_expr_shape(result->value);
    size_t columns = shape.rank == 2 ? (size_t)shape.lengths[1] : 1;
    size_t count = table_name_count(result->names);
    if (!is_table(result))
        return fc_fail(error, FC_ERROR_VALUE,
                       "only a table can hold --names, and not .npy or the like");
    if (count == columns) return FC_OK;
    return fc_fail(error, FC_ERROR_VALUE,
                   "the result has %zu column%s, so it takes as many --names, not %zu", columns,
                   columns == 1 ? "" : "s", count);
}

static fc_status open_output(formula_result *result, fc_error *error) {
    if (output_open(&result->output, result->place.path, error) != FC_OK) return error->status;
    if (result->place.container)
        return container_check_output(&result->output, result->place.container, error);
    FILE *stream =
        result->place.is_gzip ? gzip_writer(result->output.stream, error) : result->output.stream;
    if (stream) result->output.stream = stream;
    return stream ? FC_OK : error->status;
}

static fc_status open_file(formula_result *result, fc_error *error) {
    const fc_expr *value = result->value;
    char shape[128];
    if (result->place.format == FORMAT_BY_NAME && !result->place.container)
        return fc_fail(error, FC_ERROR_VALUE,
                       "end the name in .npy, .csv, .tsv or .txt, with or without .gz, or in .npz "
                       "or .h5, or give --format");
    if (is_table(result) && fc_expr_shape(value).rank > 2)
        return fc_fail(error, FC_ERROR_SHAPE,
                       "a table has at most 2 axes, but the result is %s; reshape it or write .npy",
                       fc_shape_text(fc_expr_shape(value), shape, sizeof shape));
    if (result->names && check_names(result, error) != FC_OK) return error->status;
    if (open_output(result, error) != FC_OK) return error->status;
    if (is_table(result)) return hold_in_array(result, table_dtype(fc_expr_dtype(value)), error);
    if (!result->output.draft || !is_large(value) || result->place.container ||
        result->place.is_gzip)
        return hold_in_array(result, fc_expr_dtype(value), error);
    result->destination = npy_file_create(value, &result->output, result->path, error);
    return result->destination ? FC_OK : error->status;
}

static const char *name_of(const formula_result *result) {
    return result->path && strcmp(result->path, "-") != 0 ? result->path : "standard output";
}

/* Without a name, it gets the one that `np.savez` would give it. */
static const char *array_name(const formula_result *result) {
    return result->place.array_name ? result->place.array_name : result->default_name;
}

/* Values share a file only as different arrays of a container, which the first of them writes. */
static fc_status share_file(formula_result *results, size_t index, fc_error *error) {
    formula_result *result = &results[index];
    const char *name = array_name(result);
    for (const formula_result *earlier = results; earlier < result; earlier++) {
        if (!output_same(&earlier->output, &result->output)) continue;
        const char *other = array_name(earlier);
        if (!result->place.container || earlier->place.container != result->place.container ||
            strcmp(name + (*name == '/'), other + (*other == '/')) == 0)
            return fc_fail(error, FC_ERROR_VALUE, "two values would go to %s", result->path);
        result->writer = earlier->writer;
    }
    return FC_OK;
}

fc_status result_open(formula_result *results, size_t index, const fc_expr *value,
                      const command_line *line, fc_error *error) {
    formula_result *result = &results[index];
    const char *names = line->header_count && *line->headers[index] ? line->headers[index] : NULL;
    const char *path = line->output_count      ? line->outputs[index]
                       : line->format || names ? "-"
                                               : NULL;
    *result = (formula_result){.path = path, .names = names, .writer = result, .value = value};
    snprintf(result->default_name, sizeof result->default_name, "arr_%zu", index);
    fc_status status = fc_expr_status(value, error);
    if (status != FC_OK) return status;
    if (!path) return open_screen(result, error);
    result->place = destination_of(path, line->format);
    return open_file(result, error) == FC_OK ? share_file(results, index, error)
                                             : blame(name_of(result), error);
}

static fc_status write_container(const formula_result *results, size_t count,
                                 const formula_result *writer, fc_error *error) {
    named_array *arrays = must_have(calloc(count + 1, sizeof *arrays));
    size_t used = 0;
    for (const formula_result *result = results; result < results + count; result++)
        if (result->writer == writer)
            arrays[used++] = (named_array){array_name(result), result->array};
    fc_status status =
        container_update(&writer->output, writer->place.container, arrays, used, error);
    free(arrays);
    return status;
}

fc_status result_write(formula_result *results, size_t index, size_t count, fc_error *error) {
    formula_result *result = &results[index];
    FILE *stream = result->output.stream;
    fc_status status = FC_OK;
    progress_clear();
    if (!result->path)
        return (result->abridged ? fc_array_print : fc_array_print_exact)(result->array, stdout,
                                                                          error);
    if (result->writer != result) return FC_OK;
    if (result->place.container)
        status = write_container(results, count, result, error);
    else if (is_table(result))
        table_write(result->array, result->names, result->place.format == FORMAT_CSV ? ',' : '\t',
                    stream);
    else if (result->array)
        status = fc_npy_write(result->array, stream, error);
    if (status == FC_OK) status = output_finish(&result->output, error);
    return status == FC_OK ? FC_OK : blame(name_of(result), error);
}

void result_close(formula_result *result) {
    fc_array_release(result->array);
    output_close(&result->output);
    free(result->place.path);
}
