/* Headers whose names are numbers, which look like a first row of data. */
#ifndef CLI_TABLE_NUMBER_NAMES_H
#define CLI_TABLE_NUMBER_NAMES_H

#include "table/layout.h"

/* Whether row `top`, above which there are no names, is a header. UNANSWERED if it may be either.
 */
answer first_row_has_names(const table_layout *layout, const table_sample *sample, size_t top);

/* "land,2019,2020", above numbers that are not all years. */
bool has_years_for_names(const table_layout *layout, const table_sample *sample, size_t top);

/* "(1),(2),(3)", which is not three negative numbers. */
bool counts_columns_in_brackets(const sample_row *row);

bool is_year(long long value);

#endif
