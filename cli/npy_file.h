/* .npy files as leaves of a tree. The large ones are stores. */
#ifndef CLI_NPY_FILE_H
#define CLI_NPY_FILE_H

#include "disk/output.h"
#include "operand.h"

/* By its first byte, or else by its name, so that a damaged .npy file is reported as one. */
bool is_npy(FILE *file, const char *name);

/* Sets the leaves of the operands, which all name the input that `file` reads. */
fc_status npy_file_load(const operand_set *set, FILE *file, operand *const *operands, size_t count,
                        fc_error *error);

/* Writes the header of an array like `value` to the output's draft, and returns its elements to be
 * assigned to, or NULL on failure. They keep `name`. */
const fc_expr *npy_file_create(const fc_expr *value, const output_file *output, const char *name,
                               fc_error *error);

#endif
