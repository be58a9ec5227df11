/* Weak numbers as Python prints them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "expr/number.h"

/* Firmware's formatter has no %e. */
enum { FLOAT_TEXT_SIZE = 32, FORMATS_FLOATS = __STDC_HOSTED__ && FC_HAS_DTYPE(FC_FLOAT64) };

/* The fewest digits that read back as `value`. `point` asks for "2.0" rather than "2". */
static void add_float(char *buffer, size_t size, double value, bool point) {
    if (!isfinite(value)) {
        fc_append(buffer, size, "%s", isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    char digits[FLOAT_TEXT_SIZE];
    int decimals = -1;
    do {
        digits[0] = '\0';
        fc_append(digits, sizeof digits, "%.*e", ++decimals, value);
    } while (decimals < 16 && strtod(digits, NULL) != value);

    int exponent = (int)strtol(strchr(digits, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 16) {
        digits[0] = '\0';
        fc_append(digits, sizeof digits, "%.*f", decimals > exponent ? decimals - exponent : point,
                  value);
    }
    char *comma = strchr(digits, ','); /* the locale's */
    if (comma) *comma = '.';
    fc_append(buffer, size, "%s", digits);
}

const char *fc_number_text(const fc_number *number, char *buffer, size_t size) {
    buffer[0] = '\0';
    if (number->failure) {
        fc_append(buffer, size, "?");
    } else if (number->kind == FC_NUMBER_BOOL) {
        fc_append(buffer, size, "%s", fc_number_truth(number) ? "True" : "False");
    } else if (number->kind == FC_NUMBER_INTEGER) {
        fc_integer_text(&number->integer, buffer, size);
    } else if (!FORMATS_FLOATS) {
        fc_append(buffer, size, "number");
    } else if (number->kind == FC_NUMBER_FLOAT) {
        add_float(buffer, size, (double)number->real, true);
    } else {
        bool bare = number->real == 0 && !signbit(number->real);
        if (!bare) {
            fc_append(buffer, size, "(");
            add_float(buffer, size, (double)number->real, false);
            if (!signbit(number->imag) || isnan(number->imag)) fc_append(buffer, size, "+");
        }
        add_float(buffer, size, (double)number->imag, false);
        fc_append(buffer, size, "%s", bare ? "j" : "j)");
    }
    return buffer;
}
