#include "result.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/report.h"
#include "disk/gzip.h"
#include "fusecast/tree.h"
#include "holding.h"
#include "npy_file.h"
#include "stream_store.h"

static bool is_large(const fc_expr *value) {
    size_t count = (size_t)fc_shape_size(fc_expr_shape(value));
    return count >= 8 * SMALL_ARRAY / fc_dtype_size(fc_expr_dtype(value));
}

static const char *name_of(const formula_result *result) {
    return result->path && strcmp(result->path, "-") != 0 ? result->path : "standard output";
}

static fc_status hold(formula_result *result, fc_error *error) {
    result->array = hold_new(fc_expr_dtype(result->value), fc_expr_shape(result->value), error);
    if (!result->array) return error->status;
    result->destination = fc_operand(fc_expr_graph(result->value), result->array);
    return FC_OK;
}

/* Takes over `store`, which is NULL after a failure. */
static fc_status compute_into(formula_result *result, fc_array *store, fc_error *error) {
    if (!store) return error->status;
    result->destination = fc_operand(fc_expr_graph(result->value), store);
    fc_array_release(store);
    return FC_OK;
}

/* ---- The screen ---- */

static fc_status decline_unless_element_wise(const fc_expr *node, void *data) {
    (void)data;
    return fc_expr_kind_of(node) > FC_EXPR_CALL ? FC_DECLINED : FC_OK;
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
    if (!result->abridged || !is_large(value) ||
        fc_expr_walk(value, decline_unless_element_wise, NULL, NULL) != FC_OK)
        return hold(result, error);
    result->array = fc_array_custom(NULL, &lazy, fc_expr_dtype(value), fc_expr_shape(value), &value,
                                    sizeof value, error);
    return result->array ? FC_OK : error->status;
}

/* ---- Files ---- */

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
    return open_output(result, error);
}

/* Without a name, it gets the one that `np.savez` would give it. */
static const char *array_name(const formula_result *result) {
    return result->place.array_name ? result->place.array_name : result->default_name;
}

/* Values share a file only as different arrays of a container, which the first of them writes. */
static fc_status share_file(formula_result *results, size_t index, fc_error *error) {
    formula_result *result = &results[index];
    const char *name = array_name(result);
    for (formula_result *earlier = results; earlier < result; earlier++) {
        if (!output_same(&earlier->output, &result->output)) continue;
        const char *other = array_name(earlier);
        if (!result->place.container || earlier->place.container != result->place.container ||
            strcmp(name + (*name == '/'), other + (*other == '/')) == 0)
            return fc_fail(error, FC_ERROR_VALUE, "two values would go to %s", result->path);
        result->writer = earlier->writer;
    }
    return FC_OK;
}

static fc_status open_in_container(formula_result *result, fc_error *error) {
    container_update *update = &result->writer->update;
    if (result->writer == result &&
        update_start(update, &result->output, result->place.container, error) != FC_OK)
        return error->status;
    fc_npy_header layout = layout_of(fc_expr_dtype(result->value), fc_expr_shape(result->value));
    fc_array *store =
        update->format->add(update->writer, array_name(result), &layout, result->path, error);
    return compute_into(result, store, error);
}

static fc_array *open_as_stream(const formula_result *result, fc_error *error) {
    return stream_store(result->output.stream, result->place.format, fc_expr_dtype(result->value),
                        fc_expr_shape(result->value), result->names, name_of(result), error);
}

/* What goes to a pipe cannot be taken back, so it is held until all is computed. */
static fc_status open_destination(formula_result *result, fc_error *error) {
    if (result->place.container)
        return open_in_container(result, error) == FC_OK ? FC_OK : blame(result->path, error);
    if (!result->output.draft || !is_large(result->value)) return hold(result, error);
    if (is_table(result) || result->place.is_gzip)
        return compute_into(result, open_as_stream(result, error), error);
    result->destination = npy_file_create(result->value, &result->output, result->path, error);
    return result->destination ? FC_OK : blame(result->path, error);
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
    if (open_file(result, error) != FC_OK) return blame(name_of(result), error);
    return share_file(results, index, error) == FC_OK ? open_destination(result, error)
                                                      : error->status;
}

/* For when another command has replaced the file, whose arrays must be kept too. */
static fc_status write_container_again(formula_result *writer, const formula_result *end,
                                       fc_error *error) {
    fc_assignment *pass = must_have(calloc((size_t)(end - writer) + 1, sizeof *pass));
    size_t count = 0;
    fc_status status = FC_OK;
    for (formula_result *result = writer; result < end && status == FC_OK; result++) {
        if (result->writer != writer) continue;
        status = open_destination(result, error);
        pass[count++] = (fc_assignment){result->destination, result->value, FC_CASTING_SAFE};
    }
    if (status == FC_OK) status = fc_assign_all(pass, count, error);
    free(pass);
    return status;
}

static fc_status write_container(formula_result *writer, const formula_result *end,
                                 fc_error *error) {
    container_update *update = &writer->update;
    if (update_finish(update, error) != FC_OK) return blame(writer->path, error);
    if (update_lock(update, &writer->output)) return FC_OK;
    if (write_container_again(writer, end, error) != FC_OK) return error->status;
    if (update_finish(update, error) != FC_OK) return blame(writer->path, error);
    if (update_lock(update, &writer->output)) return FC_OK;
    return fc_fail(error, FC_ERROR_IO, "%s: the file changed while the command was running",
                   writer->path);
}

static fc_status write_held(const formula_result *result, fc_error *error) {
    fc_array *stream = open_as_stream(result, error);
    fc_status status = stream ? copy_array(stream, result->array, "writing", error) : error->status;
    fc_array_release(stream);
    return status;
}

fc_status result_write(formula_result *results, size_t index, size_t count, fc_error *error) {
    formula_result *result = &results[index];
    progress_clear();
    if (!result->path)
        return (result->abridged ? fc_array_print : fc_array_print_exact)(result->array, stdout,
                                                                          error);
    if (result->writer != result) return FC_OK;
    if (result->place.container && write_container(result, results + count, error) != FC_OK)
        return error->status;
    if (result->array && write_held(result, error) != FC_OK) return error->status;
    return output_finish(&result->output, error) == FC_OK ? FC_OK : blame(name_of(result), error);
}

void result_close(formula_result *result) {
    update_finish(&result->update, NULL);
    fc_array_release(result->array);
    output_close(&result->output);
    free(result->place.path);
}
