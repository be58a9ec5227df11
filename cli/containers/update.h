/* Puts results into a container, which keeps its other arrays. */
#ifndef CLI_CONTAINERS_UPDATE_H
#define CLI_CONTAINERS_UPDATE_H

#include "containers/container.h"
#include "disk/output.h"

/* Fails early for what container_update would refuse. */
fc_status container_check_output(const output_file *output, container_kind kind, fc_error *error);

/* Fills the output's draft. */
fc_status container_update(const output_file *output, container_kind kind,
                           const named_array *arrays, size_t count, fc_error *error);

#endif
