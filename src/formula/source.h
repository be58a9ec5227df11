/* The text of a formula: its characters, and errors that point into it. */
#ifndef FC_FORMULA_SOURCE_H
#define FC_FORMULA_SOURCE_H

#include "fusecast/base.h"

/* Ends with a NUL that `length` leaves out. */
typedef struct fc_source {
    const char *text;
    uint32_t length;
} fc_source;

/* The bytes [begin, end) of the source. */
typedef struct fc_extent {
    uint32_t begin, end;
} fc_extent;

/* Reads one character of NUL-terminated UTF-8, and returns its bytes, or 0 if it is malformed. */
uint32_t fc_decode(const char *text, uint32_t *character);

bool fc_extent_is(const fc_source *source, fc_extent extent, const char *word);

/* A piece of the source on one line, with the middle of a long one left out. */
enum { FC_QUOTE_SIZE = 48 };
const char *fc_quote(const fc_source *source, fc_extent extent, char buffer[FC_QUOTE_SIZE]);
#define FC_QUOTE(source, extent) fc_quote(source, extent, (char[FC_QUOTE_SIZE]){0})

/* Adds the line, the column and a caret to `error`, which is filled in or NULL. */
void fc_locate(fc_error *error, const fc_source *source, uint32_t at);

/* fc_fail and fc_locate. Always false. */
bool fc_fail_at(fc_error *error, const fc_source *source, uint32_t at, fc_status status,
                const char *format, ...) FC_PRINTF(5, 6);

#endif
