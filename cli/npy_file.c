#include "npy_file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/report.h"
#include "disk/file_store.h"
#include "disk/gzip.h"
#include "fusecast/tree.h"
#include "holding.h"

enum { NPY_FIRST_BYTE = 0x93 };

bool is_npy(FILE *file, const char *name) {
    const char *extension = strrchr(name, '.');
    return ungetc(getc(file), file) == NPY_FIRST_BYTE ||
           (extension &&
            (strcasecmp(extension, ".npy") == 0 || strcasecmp(extension, ".npz") == 0));
}

/* ---- Reading ---- */

typedef struct npy_stream {
    FILE *file;
    size_t bytes;
} npy_stream;

static fc_status read_next(void *data, size_t done, size_t bytes, void *values, fc_error *error) {
    const npy_stream *stream = data;
    size_t found = fread(values, 1, bytes, stream->file);
    if (ferror(stream->file)) return system_failure("read", error);
    if (found == bytes) return FC_OK;
    return fc_fail(error, FC_ERROR_FORMAT,
                   "the .npy file is truncated: it has %zu of its %zu bytes of elements",
                   done + found, stream->bytes);
}

/* Either way, `file` moves past the elements. */
static fc_array *open_elements(FILE *file, input_file *input, const fc_npy_header *header,
                               bool in_place, fc_error *error) {
    size_t bytes = layout_bytes(header);
    if (!in_place) return hold_sequence(header, read_next, &(npy_stream){file, bytes}, error);
    off_t start = ftello(file);
    fseeko(file, (off_t)bytes, SEEK_CUR);
    return input_keep_open(input, file, error) == FC_OK
               ? file_store_for_reading(input->kept, start, header, input->name, error)
               : NULL;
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
    input_file *input = operands[0]->input;
    size_t bytes = layout_bytes(&header);
    bool is_packed = fileno(file) < 0;
    if (is_packed && check_unpack_cap(bytes, set->unpack_cap, error) != FC_OK) return error->status;
    if (operands[0]->use == USE_LAYOUT) {
        for (size_t i = 0; i < count; i++)
            operands[i]->leaf = leaf_without_elements(set->graph, &header);
        return FC_OK;
    }
    bool is_own_copy = count == 1 && operands[0]->use == USE_WRITE;
    bool in_place =
        !is_own_copy && !is_packed && bytes >= SMALL_ARRAY && S_ISREG(input->found.st_mode);
    fc_array *shared = open_elements(file, input, &header, in_place, error);
    if (!shared) return error->status;
    if (getc(file) != EOF) {
        report_warning(input->name, "the file goes on after its first array");
        input->surplus = "more after its first array";
    }
    fc_status status = FC_OK;
    for (size_t i = 0; i < count && status == FC_OK; i++) {
        fc_array *own = operands[i]->use == USE_WRITE && !is_own_copy ? hold_copy(shared, error)
                                                                      : fc_array_retain(shared);
        operands[i]->leaf = leaf_as_laid_out(set->graph, own, &header);
        if (!own) status = error->status;
    }
    fc_array_release(shared);
    return status;
}

/* ---- Writing ---- */

typedef struct order_votes {
    ptrdiff_t elements; /* of the result */
    int for_fortran;
} order_votes;

static fc_status vote(const fc_expr *node, void *data) {
    order_votes *votes = data;
    fc_shape shape = fc_expr_shape(node);
    const ptrdiff_t *steps = fc_expr_steps(node, NULL);
    if (!steps || shape.rank < 2 || fc_shape_size(shape) != votes->elements) return FC_OK;
    ptrdiff_t outermost = 0;
    ptrdiff_t innermost = 0;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.lengths[axis] == 1 || steps[axis] == 0) continue;
        innermost = llabs(steps[axis]);
        if (!outermost) outermost = innermost;
    }
    votes->for_fortran += (outermost < innermost) - (outermost > innermost);
    return FC_OK;
}

/* Then both the operands and the result are gone through from end to end. */
static bool prefers_fortran_order(const fc_expr *value) {
    enum { FEWEST_BYTES = 32 << 20 };
    order_votes votes = {fc_shape_size(fc_expr_shape(value)), 0};
    if ((size_t)votes.elements < FEWEST_BYTES / fc_dtype_size(fc_expr_dtype(value))) return false;
    fc_expr_walk(value, vote, &votes, NULL);
    return fc_expr_shape(value).rank > 1 && votes.for_fortran > 0;
}

const fc_expr *npy_file_create(const fc_expr *value, const output_file *output, const char *name,
                               fc_error *error) {
    fc_npy_header header = layout_of(fc_expr_dtype(value), fc_expr_shape(value));
    header.fortran_order = prefers_fortran_order(value);
    if (fc_npy_write_header(&header, output->stream, error) != FC_OK) return NULL;
    off_t start = ftello(output->stream);
    if (temporary_reserve(output->draft, (size_t)start + layout_bytes(&header), error) != FC_OK)
        return NULL;
    fc_array *store =
        file_store_for_writing(temporary_descriptor(output->draft), start, &header, name, error);
    return leaf_as_laid_out(fc_expr_graph(value), store, &header);
}
