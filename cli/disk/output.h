/* An output file that appears whole or not at all. Devices, pipes and open descriptors, such as
 * /dev/stderr, are simply written to. */
#ifndef CLI_DISK_OUTPUT_H
#define CLI_DISK_OUTPUT_H

#include <stdio.h>
#include <sys/stat.h>

#include "disk/temporary.h"

typedef struct output_file {
    FILE *stream;
    temporary *draft; /* NULL unless a file is made */
    char *target;     /* the path, with symbolic links followed */
    bool replaces;
    struct stat old; /* of the file that it replaces */
} output_file;

/* "-" is standard output. Whether or not it fails, output_close must follow. */
fc_status output_open(output_file *output, const char *path, fc_error *error);

/* Whether both would be published under one name. */
bool output_same(const output_file *a, const output_file *b);

/* Closes the stream, and reports any write that has failed. A file is then on its disk. */
fc_status output_finish(output_file *output, fc_error *error);
fc_status output_publish(const output_file *output, fc_error *error);

/* Discards what has not been published. */
void output_close(output_file *output);

#endif
