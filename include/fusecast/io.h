/* NumPy's .npy files, and arrays as text. Nothing here depends on the C locale. */
#ifndef FUSECAST_IO_H
#define FUSECAST_IO_H

#include <stdio.h>

#include "fusecast/array.h"

FC_BEGIN_DECLS

/* ---- .npy files: versions 1 to 3, C and Fortran order, both byte orders ---- */

/* Reads one array and leaves `file`, which may be a pipe, just past it. The array keeps the file's
 * axis order and has this machine's byte order. A truncated file, or one of pickled objects,
 * records, strings or dates, is FC_ERROR_FORMAT. */
FC_API fc_array *fc_npy_read(const fc_context *context, FILE *file, fc_error *error);

/* Writes any array that has elements, in C order, and flushes `file`. */
FC_API fc_status fc_npy_write(const fc_array *array, FILE *file, fc_error *error);

/* For programs that map a file or stream its elements, which directly follow the header. */
typedef struct fc_npy_header {
    fc_dtype dtype;
    bool byte_swapped;
    bool fortran_order;
    int rank;
    ptrdiff_t lengths[FC_MAX_RANK];
} fc_npy_header;

/* Both leave `file` at the first element. Reading checks that the elements' size fits a ptrdiff_t
 * and, if `file` can seek, that they are all there. */
FC_API fc_status fc_npy_read_header(FILE *file, fc_npy_header *header, fc_error *error);
FC_API fc_status fc_npy_write_header(const fc_npy_header *header, FILE *file, fc_error *error);

/* ---- Text ---- */

/* Writes what NumPy's `print(array)` does, with the final newline: 75 columns, up to 8 decimals,
 * and only the edges of an array of more than 1,000 elements. */
FC_API fc_status fc_array_print(const fc_array *array, FILE *file, fc_error *error);
/* The same layout, with every element and all the digits that it needs to be read back. */
FC_API fc_status fc_array_print_exact(const fc_array *array, FILE *file, fc_error *error);

/* Writes the element at `value` as NumPy's `str` does, in the fewest digits that read back to the
 * same value: "0.1", "1e+20", "True", "(1+2j)". 64 bytes hold any. Returns `buffer`, cut to fit. */
FC_API const char *fc_element_text(fc_dtype dtype, const void *value, char *buffer, size_t size);

FC_END_DECLS

#endif
