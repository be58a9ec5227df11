/* What a mistyped name was meant to be. */
#ifndef CLI_BASE_NEAREST_H
#define CLI_BASE_NEAREST_H

#include <stddef.h>

/* The one that takes the fewest edits, not counting letter case or a missing "group/" in front.
 * NULL if there are none. */
const char *nearest_name(const char *name, char *const *names, size_t count);

#endif
