/* `fusecast show`: the arrays or columns of a file, with their shapes and dtypes. */
#include <stdlib.h>

#include "base/report.h"
#include "commands.h"
#include "containers/container.h"
#include "job.h"
#include "npy_file.h"

static void print_entry(const char *name, fc_dtype dtype, fc_shape shape) {
    char text[FC_MAX_RANK * 24];
    printf("%-10s  %-16s  ", dtype ? fc_dtype_name(dtype) : "other",
           shape.rank < 0 ? "" : fc_shape_text(shape, text, sizeof text));
    put_printable(name, stdout);
    putchar('\n');
}

static fc_status show_arrays(container_kind kind, const char *path, fc_error *error) {
    container opened;
    if (container_open(&opened, kind, path, error) != FC_OK) return error->status;
    byte_buffer names = {0};
    fc_status status = container_names(&opened, &names, error);
    for (size_t i = 0; i < names.size / sizeof(char *) && status == FC_OK; i++) {
        const char *name = ((char **)names.data)[i];
        stored_array array;
        fc_error cause;
        if (opened.format->select(opened.file, name, false, &array, &cause) != FC_OK)
            array = (stored_array){.layout.rank = -1};
        print_entry(name, array.layout.dtype, (fc_shape){array.layout.rank, array.layout.lengths});
    }
    container_names_free(&names);
    container_close(&opened);
    return status;
}

static void print_column(const char *name, fc_dtype dtype, ptrdiff_t rows) {
    print_entry(name, dtype, FC_SHAPE(rows));
}

static fc_status show_input(const command_line *line, const input_file *input, FILE *file,
                            fc_error *error) {
    container_kind kind = container_kind_of(file, input->path);
    if (kind != NO_CONTAINER) return show_arrays(kind, input->path, error);
    if (is_npy(file, input->name)) {
        fc_npy_header header;
        if (fc_npy_read_header(file, &header, error) != FC_OK) return error->status;
        print_entry(input->name, header.dtype, (fc_shape){header.rank, header.lengths});
        return FC_OK;
    }
    char *folder = spill_folder(line);
    table_source source = {file, folder, line->dialect, input->name, report_warning, NULL};
    fc_status status = table_list(&source, print_column, error);
    free(folder);
    return status;
}

fc_status command_show(const command_line *line, fc_error *error) {
    for (size_t i = 1; i < line->word_count; i++) {
        input_file input;
        if (input_find(&input, line->words[i], error) != FC_OK) return blame(input.name, error);
        FILE *file = input_open(&input, line->unpack_cap, error);
        if (file && line->word_count > 2) printf("%s%s:\n", i > 1 ? "\n" : "", input.name);
        if (input_close(&input, file, file ? show_input(line, &input, file, error) : error->status,
                        error) != FC_OK)
            return error->status;
    }
    return FC_OK;
}
