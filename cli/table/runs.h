/* Finds a stretch of rows that is surely data, and with it the delimiter.
 *
 * A run is rows that have numbers, one after the other. A preamble may have runs of its own, and
 * so may the text when it is cut at a wrong delimiter. Choosing one loses nothing: the layout then
 * accounts for each line outside it. */
#ifndef CLI_TABLE_RUNS_H
#define CLI_TABLE_RUNS_H

#include "table/sample.h"

typedef struct row_run {
    size_t first, last; /* in the sample; `first` is NO_ROW if there is no run */
    size_t named;       /* the row above it, or its first, that has the chosen name; or NO_ROW */
    bool is_headed;     /* a row of as many names is above it */
    bool is_pure;       /* most of its rows have no label */
    bool is_prose;      /* it is one line, of words between spaces */
    size_t rows, digits;
} row_run;

/* The first run that begins at row `from` or later. */
row_run run_after(const table_sample *sample, size_t from, const char *choice);

/* Cuts the text at each delimiter that it may have, and keeps the sample with the best run. `given`
 * is the delimiter, or 0. Whether or not it fails, sample_free must follow. */
fc_status run_find_best(const table_bytes *bytes, place start, char given,
                        const table_dialect *dialect, const char *choice, table_sample *sample,
                        row_run *run, fc_error *error);

#endif
