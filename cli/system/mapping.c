/* These systems do not give pages back on request, so files are always read. */
#include "disk/mapping.h"

const char *mapping_open(int descriptor, size_t bytes, const char *name) {
    (void)descriptor, (void)bytes, (void)name;
    return NULL;
}

void mapping_will_read(const char *start, size_t bytes) { (void)start, (void)bytes; }
