/* Failures of stdio streams, as errors. */
#ifndef FC_IO_STREAM_H
#define FC_IO_STREAM_H

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "fusecast/base.h"

static inline fc_status fc_stream_failed(const char *verb, fc_error *error) {
    return fc_fail(error, FC_ERROR_IO, "cannot %s: %s", verb, strerror(errno));
}

/* Flushes, and reports any write that has failed. */
static inline fc_status fc_stream_finish(FILE *file, fc_error *error) {
    return fflush(file) == 0 && !ferror(file) ? FC_OK : fc_stream_failed("write", error);
}

#endif
