/* What a first look at all the rows shows, and how one row compares with that. */
#ifndef CLI_TABLE_SURVEY_H
#define CLI_TABLE_SURVEY_H

#include "table/rows.h"

typedef struct table_survey {
    size_t width;        /* the cells in most rows that have a number */
    size_t extent;       /* the greatest of any row, from the first number on */
    byte_buffer numeric; /* for each column, whether it holds a number; the caller frees it */
} table_survey;

/* Fails for a quote that is not closed, and for text without any number. */
fc_status survey_table(place text, char delimiter, table_survey *survey, fc_error *error);

typedef struct row_profile {
    place start, after;
    size_t count, filled, extent, words;
    /* These count only cells in numeric columns. A label is text that does not resemble data. */
    size_t numbers, texts, labels;
    bool full; /* it is as wide as the table, and most of its cells are filled */
} row_profile;

row_profile survey_profile(const table_survey *survey, const row_reader *rows);

#endif
