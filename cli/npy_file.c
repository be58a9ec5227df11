#include "npy_file.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/report.h"
#include "disk/gzip.h"
#include "disk/pager.h"
#include "disk/reads.h"
#include "fusecast/io.h"
#include "fusecast/tree.h"

enum { NPY_FIRST_BYTE = 0x93 };

bool is_npy(FILE *file, const char *name) {
    const char *extension = strrchr(name, '.');
    return ungetc(getc(file), file) == NPY_FIRST_BYTE ||
           (extension &&
            (strcasecmp(extension, ".npy") == 0 || strcasecmp(extension, ".npz") == 0));
}

static size_t element_bytes(const fc_npy_header *header) {
    return (size_t)fc_shape_size((fc_shape){header->rank, header->lengths}) *
           fc_dtype_size(header->dtype);
}

static const fc_expr *wrap_elements(fc_graph *graph, const fc_npy_header *header, void *data,
                                    unsigned flags) {
    ptrdiff_t strides[FC_MAX_RANK];
    ptrdiff_t stride = (ptrdiff_t)fc_dtype_size(header->dtype);
    for (int i = 0; i < header->rank; i++) {
        int axis = header->fortran_order ? i : header->rank - 1 - i;
        strides[axis] = stride;
        stride *= header->lengths[axis];
    }
    if (header->byte_swapped) flags |= FC_BYTE_SWAPPED;
    fc_view view = {data, header->dtype, flags, {header->rank, header->lengths}, strides};
    return fc_wrap_view(graph, &view);
}

/* Goes through a buffer, because `memory` may be mapped. */
static fc_status read_into(char *memory, size_t bytes, FILE *file, fc_error *error) {
    static char buffer[1 << 18];
    for (size_t done = 0; done < bytes;) {
        size_t wanted = bytes - done < sizeof buffer ? bytes - done : sizeof buffer;
        size_t found = fread(buffer, 1, wanted, file);
        memcpy(memory + done, buffer, found);
        done += found;
        if (ferror(file)) return system_failure("read", error);
        if (found < wanted)
            return fc_fail(error, FC_ERROR_FORMAT,
                           "the .npy file is truncated: it has %zu of its %zu bytes of elements",
                           done, bytes);
        progress_show("reading", done, bytes);
    }
    return FC_OK;
}

/* The graph keeps it alive. */
static char *new_elements(fc_graph *graph, size_t bytes, fc_error *error) {
    fc_array *copy =
        fc_array_empty(fc_graph_context(graph), FC_UINT8, FC_SHAPE((ptrdiff_t)bytes), error);
    if (!copy) return NULL;
    char *data = fc_array_data(copy);
    fc_status status = fc_expr_status(fc_operand(graph, copy), error);
    fc_array_release(copy);
    return status == FC_OK ? data : NULL;
}

/* Maps the elements that start at the position of `file`, and moves that past them. */
static char *map_elements(FILE *file, size_t bytes, bool writable, const char *name,
                          fc_error *error) {
    size_t start = (size_t)ftello(file);
    char *memory = pager_map(fileno(file), start + bytes, writable, name, error);
    fseeko(file, (off_t)bytes, SEEK_CUR);
    return memory ? memory + start : NULL;
}

static char *read_elements(fc_graph *graph, FILE *file, input_file *input, size_t bytes,
                           bool mapped, fc_error *error) {
    char *data = mapped ? map_elements(file, bytes, false, input->name, error)
                        : new_elements(graph, bytes, error);
    if (!data || (!mapped && read_into(data, bytes, file, error) != FC_OK)) return NULL;
    if (getc(file) != EOF) {
        report_warning(input->name, "the file goes on after its first array");
        input->surplus = "more after its first array";
    }
    return data;
}

fc_status npy_file_load(const operand_set *set, FILE *file, operand *const *operands, size_t count,
                        fc_error *error) {
    fc_npy_header header;
    if (fc_npy_read_header(file, &header, error) != FC_OK) return error->status;
    for (size_t i = 0; i < count; i++)
        if (operands[i]->column)
            return fc_fail(
                error, FC_ERROR_VALUE,
                "a .npy file has no named columns; slice it in the formula, as in x[:, 0]");
    fc_graph *graph = set->graph;
    input_file *input = operands[0]->input;
    size_t bytes = element_bytes(&header);
    bool is_packed = fileno(file) < 0;
    if (is_packed && check_unpack_cap(bytes, set->unpack_cap, error) != FC_OK) return error->status;
    bool has_own_copy = count == 1 && operands[0]->use == USE_WRITE;
    bool mapped =
        !has_own_copy && !is_packed && bytes >= PAGER_LEAST && S_ISREG(input->found.st_mode);
    char *shared = NULL;
    if (operands[0]->use != USE_LAYOUT) {
        shared = read_elements(graph, file, input, bytes, mapped, error);
        if (!shared) return error->status;
    }
    for (size_t i = 0; i < count; i++) {
        char *data = shared;
        if (shared && operands[i]->use == USE_WRITE && !has_own_copy) {
            data = new_elements(graph, bytes, error);
            if (!data) return error->status;
            memcpy(data, shared, bytes);
        }
        unsigned flags = operands[i]->use == USE_READ ? FC_READ_ONLY : 0;
        operands[i]->leaf = wrap_elements(graph, &header, data, flags);
    }
    return FC_OK;
}

const fc_expr *npy_file_create(const fc_expr *value, const output_file *output, const char *name,
                               fc_error *error) {
    fc_shape shape = fc_expr_shape(value);
    fc_npy_header header = {.dtype = fc_expr_dtype(value),
                            .fortran_order =
                                shape.rank > 1 && prefers_fortran_order(disk_reads_of(value)),
                            .rank = shape.rank};
    for (int axis = 0; axis < shape.rank; axis++) header.lengths[axis] = shape.lengths[axis];
    if (fc_npy_write_header(&header, output->stream, error) != FC_OK) return NULL;
    size_t bytes = element_bytes(&header);
    if (temporary_reserve(output->draft, (size_t)ftello(output->stream) + bytes, error) != FC_OK)
        return NULL;
    char *data = map_elements(output->stream, bytes, true, name, error);
    return data ? wrap_elements(fc_expr_graph(value), &header, data, 0) : NULL;
}
