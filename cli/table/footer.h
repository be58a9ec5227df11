/* Tells apart what ends a table: its last row of data, a total, and notes. */
#ifndef CLI_TABLE_FOOTER_H
#define CLI_TABLE_FOOTER_H

#include "table/layout.h"

/* Sets the layout's end and summary. It has all that comes before them. */
fc_status footer_find(table_layout *layout, const table_bytes *bytes, const table_dialect *dialect,
                      fc_error *error);

#endif
