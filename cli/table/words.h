/* What people write around a table's numbers: units, notes and totals. */
#ifndef CLI_TABLE_WORDS_H
#define CLI_TABLE_WORDS_H

#include <stdbool.h>
#include <stddef.h>

size_t word_count(const char *text);

/* "kg", "[m/s]", "°C". */
bool reads_as_unit(const char *cell);

/* "Source: the census", "* provisional", "END": no row would be called that. */
bool announces_a_note(const char *text);

/* The same, or a sentence. */
bool reads_as_note(const char *text);

typedef enum summary_word {
    NO_SUMMARY,
    MAY_BE_A_NAME,  /* "Max", "Count" */
    MAY_BE_A_TOTAL, /* "Total sales", but also "Total Recall" */
    A_STATISTIC,    /* "Mean" */
    A_TOTAL         /* "Total", "Summe", "All" */
} summary_word;

summary_word summary_word_in(const char *cell);

/* Whether that is A_TOTAL, found quickly enough to ask of every row. */
bool says_total(const char *cell);

#endif
