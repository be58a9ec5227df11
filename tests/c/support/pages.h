/* Memory straight from the system. Only the pages that are touched take any. */
#ifndef TESTS_SUPPORT_PAGES_H
#define TESTS_SUPPORT_PAGES_H

#include <stddef.h>

/* Zeros, between two pages that fault when touched. `bytes` is rounded up to whole pages. */
char *map_guarded(size_t bytes);
void unmap_guarded(char *memory, size_t bytes);

#endif
