/* Floats as decimal digits, the same in every locale. */
#ifndef FC_PLATFORM_HOSTED_DECIMAL_H
#define FC_PLATFORM_HOSTED_DECIMAL_H

#include "fusecast/base.h"

/* The magnitude d.ddd times ten to the `exponent`. There is no trailing zero, but for zero. */
typedef struct fc_decimal {
    char digits[24];
    int count, exponent;
} fc_decimal;

#define FC_NUMBER_TEXT 32 /* bytes that hold the text of any one real number */

/* The nearest value of the float `dtype`, as if a float16 had no largest exponent. */
double fc_round_to_dtype(double value, fc_dtype dtype);

/* These take finite values and ignore the sign. The shortest reads back as the same `dtype`. */
fc_decimal fc_decimal_rounded(double value, int digits);
fc_decimal fc_decimal_shortest(double value, fc_dtype dtype);

/* The digits after the point in positional notation. */
int fc_decimal_places(const fc_decimal *number);

/* Write "12.5" or "1.25e+01" with exactly `places` digits after the point, and return the end of
 * the text. The point is left out if no digit follows, unless `keep_point`. */
char *fc_decimal_positional(char *text, const fc_decimal *number, int places, bool keep_point);
char *fc_decimal_scientific(char *text, const fc_decimal *number, int places, bool keep_point,
                            int exponent_digits);

#endif
