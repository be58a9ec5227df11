/* Works out what separates the cells of a table. */
#ifndef CLI_TABLE_DELIMITER_H
#define CLI_TABLE_DELIMITER_H

#include "table/rows.h"

/* The delimiter under which most of the text reads as numbers. `decimal_mark` may be 0. */
char delimiter_find(place text, char decimal_mark);

/* Whether every line, though it splits into columns, also reads as one number, as "1,5" does. */
bool lines_are_single_numbers(place text);

#endif
