#include <stdio.h>

#include "platform/platform.h"

FC_PRINTF(3, 0)
int fc_platform_format(char *buffer, size_t size, const char *format, va_list arguments) {
    return vsnprintf(buffer, size, format, arguments);
}
