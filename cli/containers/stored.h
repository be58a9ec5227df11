/* Operands that are arrays in a container. Each is a store, unless it is small or must be unpacked.
 */
#ifndef CLI_CONTAINERS_STORED_H
#define CLI_CONTAINERS_STORED_H

#include "containers/container.h"
#include "operand.h"

/* Sets the leaves of the operands, which all name the input that `file` reads. */
fc_status stored_load(const operand_set *set, container_kind kind, FILE *file,
                      operand *const *operands, size_t count, fc_error *error);

/* Refuses a tree whose part of some such array is past the unpack cap. Until a tree that has an
 * array has passed, all that is read of it counts towards the cap. */
fc_status stored_check_cap(const fc_expr *tree, fc_error *error);

#endif
