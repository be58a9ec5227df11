/* The format that all printed elements of an array share, so that they line up as NumPy's do.
 * Every element goes through `note_range`, then through `measure`, and can then be written. */
#ifndef FC_IO_COLUMN_H
#define FC_IO_COLUMN_H

#include "platform/hosted/decimal.h"

typedef struct fc_real_column {
    double smallest, largest; /* finite magnitudes other than zero; 0 while there is none */
    int whole_width, places, exponent_digits;
    int word_width; /* of the longest of "nan", "inf" and "-inf" */
} fc_real_column;

/* Starts zeroed, but for the dtype and `exact`. */
typedef struct fc_column {
    fc_dtype dtype;
    bool exact; /* no digit is left out */
    int integer_width;
    fc_real_column part[2];
} fc_column;

#define FC_COLUMN_TEXT (2 * FC_NUMBER_TEXT)

void fc_column_note_range(fc_column *column, const void *element);
void fc_column_measure(fc_column *column, const void *element);
void fc_column_write(const fc_column *column, const void *element, char *text);

#endif
