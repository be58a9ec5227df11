#include "io/column.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fusecast/io.h"
#include "io/elements.h"

enum { MOST_PLACES = 8 };

static int larger(int a, int b) { return a > b ? a : b; }

static int real_parts(fc_dtype dtype) {
    char kind = fc_dtype_kind(dtype);
    return kind == 'c' ? 2 : kind == 'f';
}

/* NumPy does this arithmetic in the array's own dtype. */
static bool is_scientific(const fc_real_column *column, fc_dtype dtype) {
    double limit = dtype == FC_FLOAT16 ? 1e3 : dtype == FC_FLOAT32 ? 1e6 : 1e8;
    if (column->largest == 0) return false;
    return column->largest >= limit || column->smallest < fc_round_to_dtype(1e-4, dtype) ||
           fc_round_to_dtype(column->largest / column->smallest, dtype) > 1000;
}

/* The shortest digits, rounded if they run past the last place that is printed. */
static fc_decimal shown_digits(double value, fc_dtype dtype, bool scientific, bool exact) {
    fc_decimal number = fc_decimal_shortest(value, dtype);
    int most = MOST_PLACES + 1 + (scientific ? 0 : number.exponent);
    return number.count > most && !exact ? fc_decimal_rounded(value, most) : number;
}

static const char *sign_of(double value, bool imaginary) {
    if (signbit(value) && !isnan(value)) return "-";
    return imaginary ? "+" : "";
}

void fc_column_note_range(fc_column *column, const void *element) {
    fc_element value = fc_element_load(column->dtype, element);
    for (int i = 0; i < real_parts(column->dtype); i++) {
        fc_real_column *part = &column->part[i];
        double size = fabs(value.part[i]);
        if (size == 0 || !isfinite(size)) continue;
        if (part->largest == 0 || size < part->smallest) part->smallest = size;
        if (size > part->largest) part->largest = size;
    }
}

static void measure_real(fc_column *whole, double value, bool imaginary) {
    fc_real_column *column = &whole->part[imaginary];
    fc_dtype dtype = fc_element_part(whole->dtype);
    int sign = (int)strlen(sign_of(value, imaginary));
    if (!isfinite(value)) {
        column->word_width = larger(column->word_width, sign + 3);
        return;
    }
    bool scientific = is_scientific(column, dtype);
    fc_decimal number = shown_digits(value, dtype, scientific, whole->exact);
    if (scientific) {
        int exponent_digits = abs(number.exponent) >= 100 ? 3 : 2;
        column->exponent_digits = larger(column->exponent_digits, exponent_digits);
        number.exponent = 0;
    }
    column->whole_width = larger(column->whole_width, sign + 1 + larger(number.exponent, 0));
    column->places = larger(column->places, fc_decimal_places(&number));
}

void fc_column_measure(fc_column *column, const void *element) {
    fc_element value = fc_element_load(column->dtype, element);
    int parts = real_parts(column->dtype);
    for (int i = 0; i < parts; i++) measure_real(column, value.part[i], i == 1);
    if (parts > 0) return;
    char text[FC_NUMBER_TEXT] = "False";
    if (column->dtype != FC_BOOL) fc_element_text(column->dtype, element, text, sizeof text);
    column->integer_width = larger(column->integer_width, (int)strlen(text));
}

/* Writes a finite magnitude and returns the blanks that must follow it. */
static int write_digits(const fc_column *whole, double value, bool imaginary, char *text) {
    const fc_real_column *column = &whole->part[imaginary];
    fc_dtype dtype = fc_element_part(whole->dtype);
    bool scientific = is_scientific(column, dtype);
    fc_decimal number = shown_digits(value, dtype, scientific, whole->exact);
    if (!scientific) {
        fc_decimal_positional(text, &number, fc_decimal_places(&number), true);
        return column->places - fc_decimal_places(&number);
    }
    /* A short number is filled out with its true digits, not with zeros. */
    if (number.count <= column->places) number = fc_decimal_rounded(value, column->places + 1);
    fc_decimal_scientific(text, &number, column->places, true, column->exponent_digits);
    return 0;
}

static int write_real(const fc_column *whole, double value, bool imaginary, char *text) {
    const fc_real_column *column = &whole->part[imaginary];
    char digits[FC_NUMBER_TEXT];
    int blanks = 0;
    if (isfinite(value))
        blanks = write_digits(whole, value, imaginary, digits);
    else
        memcpy(digits, isnan(value) ? "nan" : "inf", sizeof "nan");
    int exponent_width = column->exponent_digits ? column->exponent_digits + 2 : 0;
    int width =
        larger(column->whole_width + 1 + column->places + exponent_width, column->word_width);
    return snprintf(text, FC_NUMBER_TEXT, "%*s%s%s%*s", width - blanks - (int)strlen(digits),
                    sign_of(value, imaginary), digits, imaginary ? "j" : "", blanks, "");
}

void fc_column_write(const fc_column *column, const void *element, char *text) {
    fc_element value = fc_element_load(column->dtype, element);
    int parts = real_parts(column->dtype);
    for (int i = 0; i < parts; i++) text += write_real(column, value.part[i], i == 1, text);
    if (parts > 0) return;
    char digits[FC_NUMBER_TEXT];
    snprintf(text, FC_NUMBER_TEXT, "%*s", column->integer_width,
             fc_element_text(column->dtype, element, digits, sizeof digits));
}
