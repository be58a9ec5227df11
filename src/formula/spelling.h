/* Finds the name that a misspelt one was meant to be. */
#ifndef FC_FORMULA_SPELLING_H
#define FC_FORMULA_SPELLING_H

#include <stddef.h>

enum { FC_LONGEST_SPELLING = 64 };

typedef struct fc_speller {
    const char *misspelt;
    const char *nearest; /* NULL until a name comes close */
    size_t distance;
    char advice[FC_LONGEST_SPELLING + 24];
} fc_speller;

fc_speller fc_speller_for(const char *misspelt);
/* One that suggests no function with another meaning. */
fc_speller fc_speller_for_function(const char *misspelt);
void fc_speller_try(fc_speller *speller, const char *name);

/* "; did you mean 'name'?", or nothing. */
const char *fc_speller_advice(fc_speller *speller);

#endif
