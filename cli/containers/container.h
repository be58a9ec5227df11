/* Finds the format of a file of many arrays, and the arrays in it. */
#ifndef CLI_CONTAINERS_CONTAINER_H
#define CLI_CONTAINERS_CONTAINER_H

#include "base/buffer.h"
#include "containers/format.h"

typedef enum container_kind {
    NO_CONTAINER,
    CONTAINER_NPZ,
    CONTAINER_HDF5,
    CONTAINER_NETCDF
} container_kind;

/* By its first bytes, which stay unread. `path` tells netCDF from other HDF5. */
container_kind container_kind_of(FILE *file, const char *path);

/* NULL if its plug-in cannot be loaded. */
const container_format *container_format_for(container_kind kind, fc_error *error);

typedef struct container {
    const container_format *format;
    void *file;
} container;

/* On success, container_close must follow. */
fc_status container_open(container *opened, container_kind kind, const char *path, fc_error *error);
void container_close(const container *opened);

/* Adds the names to a list of `char *`, which container_names_free frees. */
fc_status container_names(const container *opened, byte_buffer *names, fc_error *error);
void container_names_free(byte_buffer *names);

/* Selects an array of numbers. A wrong name gets the nearest. */
fc_status container_select(const container *opened, const char *name, bool with_gaps,
                           stored_array *array, fc_error *error);

#endif
