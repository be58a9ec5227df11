#include "core/error.h"

#include <string.h>

#include "core/context.h"
#include "core/utf8.h"
#include "platform/platform.h"

static void append_list(char *buffer, size_t size, const char *format, va_list arguments) {
    size_t used = strlen(buffer);
    fc_platform_format(buffer + used, size - used, format, arguments);
    if (strlen(buffer) == size - 1) buffer[fc_utf8_cut(buffer, size - 1)] = '\0';
}

void fc_append(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_list(buffer, size, format, arguments);
    va_end(arguments);
}

fc_status fc_fail(fc_error *error, fc_status status, const char *format, ...) {
    if (!error) return status;
    /* Built apart, because the old message may be among the arguments. */
    fc_error failure = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    append_list(failure.message, sizeof failure.message, format, arguments);
    va_end(arguments);
    *error = failure;
    return status;
}

fc_status fc_out_of_memory(fc_error *error) {
    return fc_fail(error, FC_ERROR_MEMORY, "out of memory");
}
