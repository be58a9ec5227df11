/* Tells apart what stands above the data: a preamble, the names, and rows of units or notes. */
#ifndef CLI_TABLE_HEADER_H
#define CLI_TABLE_HEADER_H

#include "table/layout.h"
#include "table/runs.h"

/* Rows of the sample. All but `top` may be NO_ROW. */
typedef struct header_rows {
    size_t names;
    size_t top; /* the first row of data */
} header_rows;

/* On entry the layout has the width and kinds of the run. */
fc_status header_find(const table_layout *layout, const table_sample *sample, row_run run,
                      const table_dialect *dialect, header_rows *found, fc_error *error);

/* Whether the names are one short because the first column holds the names of the rows. */
bool lacks_first_name(const table_layout *layout, const table_sample *sample, size_t names,
                      size_t top, bool is_chosen);

/* Fails if a line of the preamble could be data too. */
fc_status header_check_preamble(const table_layout *layout, const table_sample *sample,
                                header_rows found, fc_error *error);

#endif
