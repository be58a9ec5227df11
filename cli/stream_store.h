/* A table or a .npy file that is written from start to end, as a store: it may go to a pipe. */
#ifndef CLI_STREAM_STORE_H
#define CLI_STREAM_STORE_H

#include "base/array_layout.h"
#include "options.h"

/* Writes what comes before the elements, and returns the store that takes those. `names` is for a
 * table's columns, and may be NULL. The store borrows `stream` and `name`, with which its failures
 * start. */
fc_array *stream_store(FILE *stream, output_format format, fc_dtype dtype, fc_shape shape,
                       const char *names, const char *name, fc_error *error);

#endif
