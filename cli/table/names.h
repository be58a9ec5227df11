/* The names in a row, and the columns that an operand chooses by them. */
#ifndef CLI_TABLE_NAMES_H
#define CLI_TABLE_NAMES_H

#include "table/sample.h"

/* How many of a row's first cells name nothing: the "#" of "# x y", or the "Data:" of "Data: x y".
 */
size_t cells_before_names(const sample_row *row, char delimiter);

/* The column, of those after cells_before_names, that `choice` or its first name picks. NO_ROW if
 * there is none, or if it only counts columns. `choice` may be NULL. */
size_t find_chosen_name(const sample_row *row, char delimiter, const char *choice);

typedef struct column_names {
    char **of_column; /* "" for one that has none */
    size_t count;
    size_t *sorted; /* the columns, by name in any letter case */
} column_names;

/* `unnamed` columns come before the row's first name. */
column_names names_from(const sample_row *row, char delimiter, size_t unnamed);
void names_free(column_names *names);

/* Turns "height,3" into columns, counted from 0, and adds them to `chosen`, a list of size_t.
 * `*by_digits` is set if a name such as "2" was taken that could also count a column. */
fc_status names_choose(const column_names *names, const char *choice, size_t columns,
                       byte_buffer *chosen, bool *by_digits, fc_error *error);

/* The highest column, from 1, that `choice` would count to if the table had no names. */
size_t highest_counted(const char *choice);

#endif
