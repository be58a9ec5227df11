/* Reading a file where it lies in the system's cache, which saves a copy. */
#ifndef CLI_DISK_MAPPING_H
#define CLI_DISK_MAPPING_H

#include <stddef.h>

/* The first `bytes` of the file, until the command ends. NULL where that is not to be had. If the
 * file shrinks or its disk fails, the command ends with a message that gives `name`. */
const char *mapping_open(int descriptor, size_t bytes, const char *name);

/* Says that these bytes are about to be read. Pages that were read long ago are then given back, so
 * that only a few are ever resident. */
void mapping_will_read(const char *start, size_t bytes);

#endif
