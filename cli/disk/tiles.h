/* Copies between arrays on disk whose axes lie in different orders. */
#ifndef CLI_DISK_TILES_H
#define CLI_DISK_TILES_H

#include "fusecast/array.h"

/* The two have the same dtype and shape, and strides. Each is read or written in long runs. */
fc_status copy_in_tiles(const fc_view *to, const fc_view *from, int threads, fc_error *error);

#endif
