/* Puts results into a container, which keeps its other arrays.
 *
 * The old file is copied to the draft, and the results are computed into that. Another command may
 * replace the file meanwhile, so the draft is checked under a lock, and if need be made again. */
#ifndef CLI_CONTAINERS_UPDATE_H
#define CLI_CONTAINERS_UPDATE_H

#include "containers/container.h"
#include "disk/input.h"
#include "disk/output.h"

/* Starts zeroed. */
typedef struct container_update {
    const container_format *format;
    void *writer; /* NULL once it is finished */
    bool existed;
    input_file old;
} container_update;

/* Whether or not it fails, update_finish must follow. The format's `add` makes the arrays. */
fc_status update_start(container_update *update, const output_file *output, container_kind kind,
                       fc_error *error);
/* With NULL for `error`, the draft is abandoned. */
fc_status update_finish(container_update *update, fc_error *error);

/* Keeps other commands from replacing the file until this one ends. False if one already has. */
bool update_lock(const container_update *update, const output_file *output);

#endif
