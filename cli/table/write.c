#include "base/report.h"
#include "fusecast/io.h"
#include "table/table.h"

/* Whoever reads a table takes its numbers for float64, so narrower ones are widened first: the
 * shortest text of a float32 would be read as a different value. */
fc_dtype table_dtype(fc_dtype dtype) {
    switch (fc_dtype_kind(dtype)) {
    case 'f': return FC_FLOAT64;
    case 'c': return FC_COMPLEX128;
    default: return dtype;
    }
}

void table_write(const fc_array *array, char delimiter, FILE *file) {
    fc_dtype dtype = fc_array_dtype(array);
    fc_shape shape = fc_array_shape(array);
    size_t count = (size_t)fc_shape_size(shape);
    size_t columns = shape.rank == 2 ? (size_t)shape.lengths[1] : 1;
    const char *element = fc_array_data(array);
    for (size_t done = 1; done <= count && !ferror(file); done++) {
        char text[64];
        fputs(fc_element_text(dtype, element, text, sizeof text), file);
        fputc(done % columns == 0 ? '\n' : delimiter, file);
        element += fc_dtype_size(dtype);
        if (done % 4096 == 0) progress_show("writing", done, count);
    }
}
