/* Rows that sum up the others, which would be counted twice. */
#ifndef CLI_TABLE_TOTALS_H
#define CLI_TABLE_TOTALS_H

#include "table/columns.h"

/* The pass has read up to the layout's summary. Reads that too if it is data, and otherwise sets
 * `*left_out` to its line. */
fc_status totals_take_last(table_pass *pass, const table_bytes *bytes, size_t *left_out,
                           fc_error *error);

/* Fails if a row among the data is labelled as a total and is one. */
fc_status totals_check_others(const table_pass *pass, fc_error *error);

#endif
