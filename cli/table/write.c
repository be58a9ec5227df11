#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "fusecast/io.h"
#include "table/number_names.h"

/* Whoever reads a table takes its numbers for float64, so narrower ones are widened first: the
 * shortest text of a float32 would be read as a different value. */
fc_dtype table_dtype(fc_dtype dtype) {
    switch (fc_dtype_kind(dtype)) {
    case 'f': return FC_FLOAT64;
    case 'c': return FC_COMPLEX128;
    default: return dtype;
    }
}

size_t table_name_count(const char *names) {
    record_reader list = {.delimiter = ','};
    records_split(&list, names);
    records_close(&list);
    return list.count;
}

/* Quotes keep a name from being read as a number or a comment, and an apostrophe keeps a
 * spreadsheet from running it as a formula. */
static void write_name(const char *name, FILE *file) {
    bool plain = isalpha((unsigned char)*name) &&
                 cell_kind_of(name, &(table_dialect){0}) == CELL_LABEL &&
                 !strpbrk(name, ",;|\t\r\n\"#");
    if (!plain) fputc('"', file);
    if (*name && strchr("=+-@\t\r\n", *name)) fputc('\'', file);
    for (const char *at = name; *at; at++) {
        if (*at == '"') fputc('"', file);
        fputc(*at, file);
    }
    if (!plain) fputc('"', file);
}

static void write_names(const char *names, char delimiter, FILE *file) {
    record_reader list = {.delimiter = ','};
    records_split(&list, names);
    for (size_t column = 0; column < list.count; column++) {
        write_name(record_cell(&list, column), file);
        fputc(column + 1 == list.count ? '\n' : delimiter, file);
    }
    records_close(&list);
}

/* Whether a first row of integers would be ambiguous: "1,5" may be one number, and "0,1,2" or
 * "2019,2020" may be names. A space after each delimiter then settles it. */
static bool needs_padding(const fc_array *array, size_t columns, char delimiter) {
    fc_dtype dtype = fc_array_dtype(array);
    if (columns < 2 || !strchr("iu", fc_dtype_kind(dtype))) return false;
    bool counts = true;
    bool years = true;
    bool one_number = delimiter == ',';
    for (size_t column = 0; column < columns; column++) {
        char text[64];
        fc_element_text(dtype, (const char *)fc_array_data(array) + column * fc_dtype_size(dtype),
                        text, sizeof text);
        long long value = strtoll(text, NULL, 10);
        counts &= value == (long long)column;
        years &= is_year(value);
        one_number &= column == 0 || (value >= 0 && (columns == 2 || strlen(text) == 3));
    }
    return counts || years || one_number;
}

void table_write(const fc_array *array, const char *names, char delimiter, FILE *file) {
    fc_dtype dtype = fc_array_dtype(array);
    fc_shape shape = fc_array_shape(array);
    size_t count = (size_t)fc_shape_size(shape);
    size_t columns = shape.rank == 2 ? (size_t)shape.lengths[1] : 1;
    const char *element = fc_array_data(array);
    if (names) write_names(names, delimiter, file);
    bool padded = !names && count > 0 && needs_padding(array, columns, delimiter);
    for (size_t done = 1; done <= count && !ferror(file); done++) {
        char text[64];
        fputs(fc_element_text(dtype, element, text, sizeof text), file);
        fputc(done % columns == 0 ? '\n' : delimiter, file);
        if (padded && done < columns) fputc(' ', file);
        element += fc_dtype_size(dtype);
        if (done % 4096 == 0) progress_show("writing", done, count);
    }
}
