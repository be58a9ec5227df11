/* Numeric text tables, as people, instruments and spreadsheets save them.
 *
 * A table is read when exactly one reading fits it. Where two fit and give different numbers, the
 * error names the option that chooses. Reading has four phases:
 *
 *   bytes.c      the file or pipe, as text that can be read from any place
 *   records.c    its lines, cut into cells
 *   layout.c     from both ends of the text: the delimiter, the names, and where the data lies
 *   columns.c    one pass over the data, which keeps only the columns that were asked for */
#ifndef CLI_TABLE_TABLE_H
#define CLI_TABLE_TABLE_H

#include <stdio.h>

#include "base/buffer.h"
#include "base/number.h"

#define NO_DELIMITER '\n'

typedef enum answer { UNANSWERED, YES, NO } answer;

/* What the user has said about the tables. Whatever is zero is worked out from the text. */
typedef struct table_dialect {
    const char *encoding; /* for iconv */
    char delimiter;       /* ' ' stands for any run of spaces and tabs */
    char decimal_mark;
    size_t skipped_lines;
    bool footer_is_given;
    size_t footer_lines;
    answer has_header, keeps_comments, keeps_empty_rows;
    const char **missing; /* more marks for a missing value */
    size_t missing_count;
} table_dialect;

/* One operand's share of a table. */
typedef struct table_request {
    const char *columns; /* names, or numbers from 1, between commas; NULL for all */
    fc_array *array;     /* with one axis if it is one column, and otherwise two */
    number_summary summary;
} table_request;

typedef struct table_source {
    FILE *file;
    const char *spill_folder; /* for the text of a long pipe */
    table_dialect dialect;
    const char *name;
    void (*warn)(const char *name, const char *message);
    FILE *explanation; /* gets the layout, unless it is NULL */
} table_source;

/* What was in the file and is in no array. */
typedef struct table_remainder {
    const char *surplus; /* "a header" or the like, or NULL */
    /* The empty rows that were passed over unasked: a hash of their places, and the first's line.
     */
    uint64_t empty_rows;
    size_t empty_line;
} table_remainder;

/* On failure there is no array to release. */
fc_status table_read(const table_source *source, table_request *requests, size_t count,
                     table_remainder *remainder, fc_error *error);

/* Gives each column's name, or else its number, and its dtype, which is none for one of text. */
typedef void column_visitor(const char *name, fc_dtype dtype, ptrdiff_t rows);
fc_status table_list(const table_source *source, column_visitor *visit, fc_error *error);

/* The dtype in which elements of `dtype` are written. */
fc_dtype table_dtype(fc_dtype dtype);

/* How many names are in a list such as `a,"b, c"`. */
size_t table_name_count(const char *names);

typedef struct table_writer {
    FILE *file;
    fc_dtype dtype;
    char delimiter;
    size_t columns, done;
    /* What the first row could be mistaken for. It is kept back until that is known. */
    bool may_count, may_be_years, may_be_one_number;
    byte_buffer first_row;
} table_writer;

/* Takes at most two axes, and a name for each column or NULL. The caller checks `file` for errors.
 */
table_writer table_writer_start(fc_dtype dtype, fc_shape shape, const char *names, char delimiter,
                                FILE *file);
/* The next elements in C order. */
void table_write(table_writer *table, const void *elements, size_t count);
void table_writer_free(table_writer *table);

#endif
