/* What the text of one cell can mean. */
#ifndef CLI_TABLE_CELL_H
#define CLI_TABLE_CELL_H

#include <stdbool.h>
#include <stddef.h>

/* Room for the exact digits of any double. A longer cell is text. */
#define LONGEST_NUMBER 1100

/* A cell read with one decimal mark. */
typedef struct spelling {
    char plain[LONGEST_NUMBER]; /* with a decimal point, an ASCII minus and no thousands marks */
    bool grouped;               /* the other of '.' and ',' separated thousands */
} spelling;

/* Whether the cell is a number when `mark` is the decimal mark. */
bool cell_spell(const char *cell, char mark, spelling *result);

/* Whether it is a number with either mark. */
bool cell_is_number(const char *cell);

/* Whether text that is no number stands where one was meant: "NA", "-", "$5", "1.2.3". */
bool cell_resembles_data(const char *cell);

/* "#N/A", "#DIV/0!" and the like, which a spreadsheet saves in place of a number. */
bool starts_with_error_code(const char *text, size_t length);

/* Drops blanks from both ends, no-break spaces among them. */
const char *cell_trim(const char *text, size_t *length);

#endif
