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

fc_speller fc_speller_for_function(const char *misspelt) {
    /* Functions of other libraries that are near one of ours, with ours if it is the same. */
    static const char *const foreign[][2] = {{"ln", "log"},   {"lgamma", "gammaln"},
                                             {"sgn", "sign"}, {"acot"},
                                             {"cond"},        {"cot"},
                                             {"coth"},        {"cov"},
                                             {"erfcx"},       {"erfi"},
                                             {"expi"},        {"exp1"},
                                             {"expm1x"},      {"xlog1py"},
                                             {"expn"},        {"dstack"},
                                             {"hstack"},      {"vstack"},
                                             {"unstack"},     {"fsum"},
                                             {"insert"},      {"isnat"},
                                             {"isqrt"},       {"long"},
                                             {"lqn"},         {"modf"},
                                             {"rgamma"},      {"rsqrt"},
                                             {"sort"},        {"svd"},
                                             {"uint"}};
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++)
        if (strcmp(misspelt, foreign[i][0]) == 0)
            return (fc_speller){.misspelt = misspelt, .nearest = foreign[i][1]};
    /* Two slips already lead from `median` to `mean`. */
    fc_speller speller = fc_speller_for(misspelt);
    speller.distance = least(speller.distance, SLIP + WRONG_CASE + 1);
    return speller;
}

/* log3 is no slip for log2, nor x1 for x2. */
static bool have_same_digits(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strcspn(a, "0123456789");
        b += strcspn(b, "0123456789");
        if (*a != *b || !*a) return *a == *b;
    }
}

void fc_speller_try(fc_speller *speller, const char *name) {
    size_t misspelt_length = strlen(speller->misspelt);
    size_t length = strlen(name);
    if (misspelt_length > FC_LONGEST_SPELLING || length > FC_LONGEST_SPELLING) return;
    if (!have_same_digits(speller->misspelt, name)) return;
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
