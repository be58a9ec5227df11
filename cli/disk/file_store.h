/* Elements that lie plainly in a file from some offset on, as a store. */
#ifndef CLI_DISK_FILE_STORE_H
#define CLI_DISK_FILE_STORE_H

#include <sys/types.h>

#include "base/array_layout.h"

/* Both borrow `descriptor` and `name`, and give the array with its axes in the file's order. Their
 * later failures start with `name`. */
fc_array *file_store_for_reading(int descriptor, off_t offset, const fc_npy_header *layout,
                                 const char *name, fc_error *error);
fc_array *file_store_for_writing(int descriptor, off_t offset, const fc_npy_header *layout,
                                 const char *name, fc_error *error);

#endif
