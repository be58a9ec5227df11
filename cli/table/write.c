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

table_writer table_writer_start(fc_dtype dtype, fc_shape shape, const char *names, char delimiter,
                                FILE *file) {
    size_t columns = shape.rank == 2 ? (size_t)shape.lengths[1] : 1;
    if (names) write_names(names, delimiter, file);
    bool in_doubt = !names && columns > 1 && strchr("iu", fc_dtype_kind(dtype));
    return (table_writer){file,
                          dtype,
                          delimiter,
                          columns,
                          .may_count = in_doubt,
                          .may_be_years = in_doubt,
                          .may_be_one_number = in_doubt && delimiter == ','};
}

/* A first row of integers may be ambiguous: "1,5" may be one number, and "0,1,2" or "2019,2020" may
 * be names. A space after each delimiter then settles it. */
static bool is_in_doubt(const table_writer *table) {
    return table->may_count || table->may_be_years || table->may_be_one_number;
}

static void add_to_first_row(table_writer *table, const char *text) {
    size_t column = table->done++;
    long long value = strtoll(text, NULL, 10);
    table->may_count &= value == (long long)column;
    table->may_be_years &= is_year(value);
    table->may_be_one_number &=
        column == 0 || (value >= 0 && (table->columns == 2 || strlen(text) == 3));
    memcpy(buffer_extend(&table->first_row, strlen(text) + 1), text, strlen(text) + 1);
    bool is_whole = table->done == table->columns;
    if (is_in_doubt(table) && !is_whole) return;

    const char *cell = table->first_row.data;
    for (size_t i = 1; i <= table->done; i++, cell += strlen(cell) + 1) {
        fputs(cell, table->file);
        fputc(i == table->columns ? '\n' : table->delimiter, table->file);
        if (is_in_doubt(table) && i < table->columns) fputc(' ', table->file);
    }
    table->may_count = table->may_be_years = table->may_be_one_number = false;
}

void table_write(table_writer *table, const void *elements, size_t count) {
    size_t size = fc_dtype_size(table->dtype);
    for (size_t i = 0; i < count && !ferror(table->file); i++) {
        char text[64];
        fc_element_text(table->dtype, (const char *)elements + i * size, text, sizeof text);
        if (is_in_doubt(table)) {
            add_to_first_row(table, text);
            continue;
        }
        fputs(text, table->file);
        fputc(++table->done % table->columns == 0 ? '\n' : table->delimiter, table->file);
    }
}

void table_writer_free(table_writer *table) { free(table->first_row.data); }
