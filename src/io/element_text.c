/* One number, as NumPy's `str` writes it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "fusecast/io.h"
#include "io/decimal.h"
#include "io/elements.h"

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

const char *fc_element_text(fc_dtype dtype, const void *value, char *buffer, size_t size) {
    fc_element element = fc_element_load(dtype, value);
    char real[FC_NUMBER_TEXT];
    switch (fc_dtype_kind(dtype)) {
    case 'b': snprintf(buffer, size, "%s", element.integer ? "True" : "False"); break;
    case 'i': snprintf(buffer, size, "%" PRId64, element.integer); break;
    case 'u': snprintf(buffer, size, "%" PRIu64, element.natural); break;
    case 'c': write_complex(element.part, fc_element_part(dtype), buffer, size); break;
    case 'f':
        write_real(real, element.part[0], dtype, 1);
        snprintf(buffer, size, "%s", real);
        break;
    default: snprintf(buffer, size, "?"); break;
    }
    return buffer;
}
