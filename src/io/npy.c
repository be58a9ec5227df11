/* Whole arrays to and from .npy files. */
#include "fusecast/io.h"
#include "io/elements.h"
#include "io/stream.h"

enum { CHUNK_BYTES = 32768 };

static fc_status read_elements(FILE *file, const fc_npy_header *header, const fc_array *array,
                               fc_error *error) {
    size_t count = (size_t)fc_shape_size(fc_array_shape(array));
    if (count == 0) return FC_OK;
    size_t found = fread(fc_array_data(array), fc_dtype_size(header->dtype), count, file);
    if (ferror(file)) return fc_stream_failed("read", error);
    if (found < count)
        return fc_fail(error, FC_ERROR_FORMAT,
                       "the .npy file is truncated: it has %zu of its %zu elements", found, count);
    if (header->byte_swapped) fc_elements_swap(header->dtype, fc_array_data(array), count);
    return FC_OK;
}

fc_array *fc_npy_read(const fc_context *context, FILE *file, fc_error *error) {
    fc_npy_header header;
    if (fc_npy_read_header(file, &header, error) != FC_OK) return NULL;

    /* Fortran order is C order with the axes reversed. */
    ptrdiff_t lengths[FC_MAX_RANK];
    for (int axis = 0; axis < header.rank; axis++)
        lengths[axis] = header.lengths[header.fortran_order ? header.rank - 1 - axis : axis];
    fc_array *stored =
        fc_array_empty(context, header.dtype, (fc_shape){header.rank, lengths}, error);
    if (!stored) return NULL;

    fc_array *result = NULL;
    if (read_elements(file, &header, stored, error) == FC_OK)
        result = header.fortran_order ? fc_array_transpose(stored, NULL, error)
                                      : fc_array_retain(stored);
    fc_array_release(stored);
    return result;
}

static fc_status write_elements(const fc_array *array, FILE *file, fc_error *error) {
    _Alignas(double) char chunk[CHUNK_BYTES];
    size_t size = fc_dtype_size(fc_array_dtype(array));
    ptrdiff_t total = fc_shape_size(fc_array_shape(array));
    ptrdiff_t count = (ptrdiff_t)(sizeof chunk / size);
    for (ptrdiff_t first = 0; first < total && !ferror(file); first += count) {
        if (count > total - first) count = total - first;
        fc_status status = fc_elements_read(array, first, count, chunk, error);
        if (status != FC_OK) return status;
        fwrite(chunk, size, (size_t)count, file);
    }
    return fc_stream_finish(file, error);
}

fc_status fc_npy_write(const fc_array *array, FILE *file, fc_error *error) {
    fc_status status = fc_elements_check(array, error);
    if (status != FC_OK) return status;
    fc_shape shape = fc_array_shape(array);
    fc_npy_header header = {.dtype = fc_array_dtype(array), .rank = shape.rank};
    for (int axis = 0; axis < shape.rank; axis++) header.lengths[axis] = shape.lengths[axis];
    status = fc_npy_write_header(&header, file, error);
    return status == FC_OK ? write_elements(array, file, error) : status;
}
