/* What is known of a table while its layout is being found. */
#ifndef CLI_TABLE_DRAFT_H
#define CLI_TABLE_DRAFT_H

#include "table/header.h"

typedef struct draft {
    table_layout *layout;
    const table_dialect *dialect;
    const char *choice;
    table_sample sample;
    row_run run;
    header_rows header;
    bool skipped_a_comma; /* in the line above the table, which was then its header */
} draft;

#endif
