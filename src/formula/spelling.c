#include "formula/spelling.h"

#include <string.h>

#include "core/error.h"

/* A letter in the wrong case is half a slip. */
enum { SLIP = 2, WRONG_CASE = 1 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static size_t replacement_cost(char a, char b) {
    if (a == b) return 0;
    return (a | 0x20) == (b | 0x20) ? WRONG_CASE : SLIP;
}

/* The cost of the insertions, deletions, replacements and swaps that turn `a` into `b`. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][FC_LONGEST_SPELLING + 1];
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = j * SLIP;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        row[0] = i * SLIP;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = least(least(row[j - 1], above[j]) + SLIP,
                           above[j - 1] + replacement_cost(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], rows[(i - 2) % 3][j - 2] + SLIP);
        }
    }
    return rows[a_length % 3][b_length];
}

fc_speller fc_speller_for(const char *misspelt) {
    /* One slip in three letters is close; a single letter is close only to its other case. */
    size_t length = strlen(misspelt);
    size_t farthest = length < 2 ? WRONG_CASE : (length + 1) / 3 * SLIP;
    return (fc_speller){.misspelt = misspelt, .distance = farthest + 1};
}

void fc_speller_try(fc_speller *speller, const char *name) {
    size_t misspelt_length = strlen(speller->misspelt);
    size_t length = strlen(name);
    if (misspelt_length > FC_LONGEST_SPELLING || length > FC_LONGEST_SPELLING) return;
    size_t distance = edit_distance(speller->misspelt, misspelt_length, name, length);
    if (distance == 0 || distance >= speller->distance) return;
    speller->nearest = name;
    speller->distance = distance;
}

const char *fc_speller_advice(fc_speller *speller) {
    if (!speller->nearest) return "";
    fc_append(speller->advice, sizeof speller->advice, "; did you mean '%s'?", speller->nearest);
    return speller->advice;
}
