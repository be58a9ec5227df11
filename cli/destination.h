/* What the name after -o asks for: "out.csv.gz", "out.h5:/group/name". */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "containers/container.h"
#include "options.h"

/* Ends with free(path). */
typedef struct destination {
    char *path;
    output_format format; /* FORMAT_BY_NAME if the name does not tell, or is of a container */
    bool is_gzip;
    container_kind container;
    const char *array_name; /* in the container; NULL if none is given */
} destination;

/* `format` is that of --format. */
destination destination_of(const char *name, output_format format);

#endif
