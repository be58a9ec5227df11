/* Weak numbers as Python prints them. */
#include "core/error.h"
#include "expr/number.h"
#include "platform/platform.h"

const char *fc_number_text(const fc_number *number, char *buffer, size_t size) {
    buffer[0] = '\0';
    if (number->failure) {
        fc_append(buffer, size, "?");
    } else if (number->kind == FC_NUMBER_BOOL) {
        fc_append(buffer, size, "%s", fc_number_truth(number) ? "True" : "False");
    } else if (number->kind == FC_NUMBER_INTEGER) {
        fc_integer_text(&number->integer, buffer, size);
    } else {
        double parts[] = {(double)number->real, (double)number->imag};
        fc_platform_float_text(parts, number->kind == FC_NUMBER_COMPLEX, FC_FLOAT64, buffer, size);
    }
    return buffer;
}
