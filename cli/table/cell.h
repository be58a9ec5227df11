/* What the text of one cell can mean. */
#ifndef CLI_TABLE_CELL_H
#define CLI_TABLE_CELL_H

#include "table/table.h"

/* Room for the exact digits of any double. A longer cell is text. */
enum { LONGEST_NUMBER = 1100, EXPONENT_ROOM = 24 };

typedef enum cell_kind {
    CELL_EMPTY,
    CELL_MISSING, /* "NA", "--" */
    CELL_NUMBER,
    CELL_CODE, /* no number, but more like data than like a name: "2024-03-01", "<5", "12 kg" */
    CELL_LABEL,
    CELL_KINDS
} cell_kind;

cell_kind cell_kind_of(const char *cell, const table_dialect *dialect);

/* A cell read with one decimal mark. */
typedef struct spelling {
    char plain[LONGEST_NUMBER + EXPONENT_ROOM]; /* as number_parse takes it */
    bool grouped;                               /* the other of '.' and ',' separated thousands */
    bool is_percent;
    const char *currency; /* one address for each sign, or NULL */
} spelling;

/* Whether the cell is a number when `mark` is the decimal mark. */
bool cell_spell(const char *text, char mark, spelling *result);

/* Whether it is a number with either mark. */
bool cell_is_number(const char *cell);

bool cell_is_missing(const char *cell, const table_dialect *dialect);

/* Whether a # starts "#N/A", "#DIV/0!" or the like, which a spreadsheet saves for a number. */
bool starts_with_error_code(const char *text);

/* True of most text that has no blank at either end, and of no other. */
static inline bool is_trimmed(const char *text, size_t length) {
    return length > 0 && (signed char)text[0] > ' ' && (signed char)text[length - 1] > ' ';
}

/* Drops blanks from both ends, no-break spaces among them. */
const char *cell_trim(const char *text, size_t *length);

/* In any letter case. `words` ends with NULL. */
bool is_among(const char *text, const char *const *words);

/* How many of its bytes pass a test such as isdigit. */
size_t count_of(const char *text, int (*is_wanted)(int));

#endif
