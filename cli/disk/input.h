/* A file or pipe that operands are read from. It is opened once, however many name it. */
#ifndef CLI_DISK_INPUT_H
#define CLI_DISK_INPUT_H

#include <stdio.h>
#include <sys/stat.h>

#include "fusecast/base.h"

typedef struct input_file {
    const char *path;
    const char *name; /* for messages */
    int descriptor;   /* 0 for "-", N for /dev/fd/N, and otherwise -1 */
    int kept;         /* the descriptor that its stores read, or 0 */
    struct stat found;
    /* What it holds that no one operand does, as in "a header". NULL if there is nothing. */
    const char *surplus;
    bool is_replaced;   /* by an output */
    fc_error unpacking; /* why that failed */
} input_file;

/* Keeps `path`. On failure it has still set the name. */
fc_status input_find(input_file *input, const char *path, fc_error *error);

/* Unpacks gzip, up to `unpack_cap` bytes. NULL on failure. */
FILE *input_open(input_file *input, size_t unpack_cap, fc_error *error);

/* `file` may be NULL. `status` is how reading it went, and is returned, unless the input knows a
 * better cause. A failure gets the input's name. */
fc_status input_close(const input_file *input, FILE *file, fc_status status, fc_error *error);

/* Sets `kept` to a copy of the descriptor of `file`, which lasts until input_let_go. */
fc_status input_keep_open(input_file *input, FILE *file, fc_error *error);
void input_let_go(input_file *input);

/* Whether `file` is the one that was found, or has taken its name since. */
bool input_is(const input_file *input, const struct stat *file);

/* Fails if the file has been written to since it was found. */
fc_status input_check_unchanged(const input_file *input, fc_error *error);

#endif
