/* Between float32 and decimal digits, exactly, with no heap and no double arithmetic. */
#ifndef FC_PLATFORM_BARE_DECIMAL_H
#define FC_PLATFORM_BARE_DECIMAL_H

/* The float nearest to the `count` digits, as a whole number, times ten to the `exponent`. */
float fc_float_of_digits(const char *digits, int count, int exponent);

/* Rounds a finite `value` above 0 to `count` digits. Returns the exponent of the first. */
int fc_digits_of_float(float value, char *digits, int count);

#endif
