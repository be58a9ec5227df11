/* One number, as NumPy's `str` writes it. */
#include <inttypes.h>

#include "fusecast/io.h"
#include "io/elements.h"
#include "platform/platform.h"

const char *fc_element_text(fc_dtype dtype, const void *value, char *buffer, size_t size) {
    fc_element element = fc_element_load(dtype, value);
    switch (fc_dtype_kind(dtype)) {
    case 'b': snprintf(buffer, size, "%s", element.integer ? "True" : "False"); break;
    case 'i': snprintf(buffer, size, "%" PRId64, element.integer); break;
    case 'u': snprintf(buffer, size, "%" PRIu64, element.natural); break;
    case 'c':
        fc_platform_float_text(element.part, true, fc_element_part(dtype), buffer, size);
        break;
    case 'f': fc_platform_float_text(element.part, false, dtype, buffer, size); break;
    default: snprintf(buffer, size, "?"); break;
    }
    return buffer;
}
