/* An allocator that puts large arrays in temporary files, so that results, copies and held
 * temporaries may be larger than memory. */
#ifndef CLI_DISK_SPILL_H
#define CLI_DISK_SPILL_H

#include <stdatomic.h>

#include "fusecast/context.h"

/* Starts zeroed, but for the folder. */
typedef struct spill_area {
    const char *folder;
    atomic_size_t heap_bytes;
    atomic_bool failed;
    fc_error failure; /* why, which an allocator cannot tell the library */
} spill_area;

fc_allocator spill_allocator(spill_area *area);

#endif
