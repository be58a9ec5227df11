/* Reads cells as numbers, settling from the table itself whether "1.234" is near one or a thousand.
 */
#ifndef CLI_TABLE_NOTATION_H
#define CLI_TABLE_NOTATION_H

#include "base/number.h"
#include "table/outline.h"

typedef struct table_notation {
    const table_outline *outline;
    char mark;     /* the decimal mark, once it is known */
    bool grouping; /* the other mark is known to separate thousands */
    bool searched; /* the whole table has been searched for both */
} table_notation;

/* The message of a failure quotes the cell. FC_ERROR_TYPE means that it is text. */
fc_status notation_read(table_notation *notation, const char *cell, number *result,
                        fc_error *error);

#endif
