#include "platform/hosted/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform/platform.h"

/* The value `significand` times ten to the `scale`. */
typedef struct scaled {
    uint64_t significand;
    int scale;
} scaled;

double fc_round_to_dtype(double value, fc_dtype dtype) {
    if (dtype == FC_FLOAT32) return (float)value;
    if (dtype != FC_FLOAT16 || !isfinite(value)) return value;
    int exponent = 0;
    frexp(value, &exponent);
    int last_bit = exponent - 11 < -24 ? -24 : exponent - 11;
    return ldexp(rint(ldexp(value, -last_bit)), last_bit);
}

/* The C library rounds correctly. Only its decimal point varies with the locale, so that is
 * skipped when its text is read here, and avoided when text is handed to it. */
static scaled round_to_digits(double value, int digits) {
    char text[48];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    scaled number = {0, 0};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9')
            number.significand = number.significand * 10 + (uint64_t)(*at - '0');
    number.scale = (int)strtol(at + 1, NULL, 10) - (digits - 1);
    return number;
}

static bool reads_back(scaled number, double value, fc_dtype dtype) {
    char text[48];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", number.significand, number.scale);
    if (dtype == FC_FLOAT32) return (double)strtof(text, NULL) == value;
    return fc_round_to_dtype(strtod(text, NULL), dtype) == value;
}

static fc_decimal spell(scaled number) {
    fc_decimal result = {"0", 1, 0};
    if (number.significand == 0) return result;
    for (; number.significand % 10 == 0; number.scale++) number.significand /= 10;
    result.count = snprintf(result.digits, sizeof result.digits, "%" PRIu64, number.significand);
    result.exponent = number.scale + result.count - 1;
    return result;
}

fc_decimal fc_decimal_rounded(double value, int digits) {
    return spell(round_to_digits(fabs(value), digits));
}

fc_decimal fc_decimal_shortest(double value, fc_dtype dtype) {
    value = fabs(value);
    int exponent = 0;
    bool power_of_two = frexp(value, &exponent) == 0.5;
    /* If fewer digits will do for a normal double, they are the first of these. */
    int digits = dtype == FC_FLOAT64 && value >= DBL_MIN ? DBL_DIG : 1;
    for (; digits < DBL_DECIMAL_DIG; digits++) {
        scaled number = round_to_digits(value, digits);
        if (reads_back(number, value, dtype)) return spell(number);
        /* The gap above a power of two is twice that below, so the farther neighbour may fit. */
        number.significand++;
        if (power_of_two && reads_back(number, value, dtype)) return spell(number);
    }
    return fc_decimal_rounded(value, digits);
}

int fc_decimal_places(const fc_decimal *number) {
    int places = number->count - 1 - number->exponent;
    return places > 0 ? places : 0;
}

char *fc_decimal_positional(char *text, const fc_decimal *number, int places, bool keep_point) {
    for (int power = number->exponent > 0 ? number->exponent : 0; power >= -places; power--) {
        int index = number->exponent - power;
        *text++ = (char)(index >= 0 && index < number->count ? number->digits[index] : '0');
        if (power == 0 && (places > 0 || keep_point)) *text++ = '.';
    }
    *text = '\0';
    return text;
}

char *fc_decimal_scientific(char *text, const fc_decimal *number, int places, bool keep_point,
                            int exponent_digits) {
    fc_decimal mantissa = *number;
    mantissa.exponent = 0;
    text = fc_decimal_positional(text, &mantissa, places, keep_point);
    return text + snprintf(text, sizeof "e+308", "e%+0*d", exponent_digits + 1, number->exponent);
}

/* ---- As Python and NumPy write a number ---- */

static bool is_positional(double size, fc_dtype dtype) {
    double limit = dtype == FC_FLOAT16 ? 1e3 : dtype == FC_FLOAT32 ? 1e6 : 1e16;
    return size == 0 || (size >= 1e-4 && size < limit);
}

static void write_real(char *text, double value, fc_dtype dtype, int least_places) {
    if (signbit(value) && !isnan(value)) *text++ = '-';
    if (!isfinite(value)) {
        memcpy(text, isnan(value) ? "nan" : "inf", sizeof "nan");
        return;
    }
    fc_decimal number = fc_decimal_shortest(value, dtype);
    int places = fc_decimal_places(&number);
    if (is_positional(fabs(value), dtype))
        fc_decimal_positional(text, &number, places ? places : least_places, false);
    else
        fc_decimal_scientific(text, &number, number.count - 1, false, 2);
}

static void write_complex(const double *part, fc_dtype dtype, char *buffer, size_t size) {
    char real[FC_NUMBER_TEXT];
    char imaginary[FC_NUMBER_TEXT];
    write_real(real, part[0], dtype, 0);
    write_real(imaginary, part[1], dtype, 0);
    if (part[0] == 0 && !signbit(part[0]))
        snprintf(buffer, size, "%sj", imaginary);
    else
        snprintf(buffer, size, "(%s%s%sj)", real, imaginary[0] == '-' ? "" : "+", imaginary);
}

void fc_platform_float_text(const double *parts, bool is_complex, fc_dtype dtype, char *buffer,
                            size_t size) {
    if (is_complex) {
        write_complex(parts, dtype, buffer, size);
    } else {
        char text[FC_NUMBER_TEXT];
        write_real(text, parts[0], dtype, 1);
        snprintf(buffer, size, "%s", text);
    }
}
