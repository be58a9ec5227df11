/* Operands that are arrays in a container.
 *
 * One whose elements lie plainly in the file is mapped. Any other is a custom array at first, so
 * that binding the formula shows which box of it is used. Only that box is then unpacked, into
 * memory or a temporary file, and the trees are rewritten to read it there. */
#ifndef CLI_CONTAINERS_STORED_H
#define CLI_CONTAINERS_STORED_H

#include "containers/container.h"
#include "operand.h"

/* Sets the leaves of the operands, which all name the input that `file` reads. */
fc_status stored_load(const operand_set *set, container_kind kind, FILE *file,
                      operand *const *operands, size_t count, fc_error *error);

/* Called for every tree of the program, before any is unpacked. */
void stored_note_use(const fc_expr *tree);

/* The same tree over unpacked elements, or an error node. */
const fc_expr *stored_unpack(const fc_expr *tree);

#endif
