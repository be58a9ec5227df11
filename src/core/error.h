/* Building messages piece by piece, with the formats that fc_platform_format knows. */
#ifndef FC_CORE_ERROR_H
#define FC_CORE_ERROR_H

#include "fusecast/base.h"

/* Adds to the string in `buffer`, cut to fit. */
void fc_append(char *buffer, size_t size, const char *format, ...) FC_PRINTF(3, 4);

/* Adds to the message of `error`, which is not NULL. */
#define FC_APPEND_MESSAGE(error, ...)                                                              \
    fc_append((error)->message, sizeof(error)->message, __VA_ARGS__)

#endif
