/* Streams that unpack or pack gzip, through zlib. */
#ifndef CLI_DISK_GZIP_H
#define CLI_DISK_GZIP_H

#include <stdio.h>

#include "fusecast/base.h"

/* Fails, naming --unpack-cap, if `bytes` is more than `cap`. */
fc_status check_unpack_cap(size_t bytes, size_t cap, fc_error *error);

/* By its first byte, which stays unread. */
bool is_gzip(FILE *file);

/* Both take `file` over, and close it with the stream that they return. On failure they return NULL
 * and leave it open. A stream cannot say why a read fails, so that goes to `failure`. */
FILE *gzip_reader(FILE *file, size_t cap, fc_error *failure);
FILE *gzip_writer(FILE *file, fc_error *error);

#endif
