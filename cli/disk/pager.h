/* Maps files of any size while only a bounded part of them is resident.
 *
 * A mapping starts out inaccessible. Touching it opens one window, from a fault handler, and when
 * too many windows are open all are closed and their pages handed back to the page cache. The bound
 * therefore holds for any order of access, by any number of threads. System calls do not fault, so
 * mapped memory must never be passed to `read` or `write`. */
#ifndef CLI_DISK_PAGER_H
#define CLI_DISK_PAGER_H

#include "fusecast/base.h"

#define PAGER_WINDOW ((size_t)2 << 20)

/* Arrays smaller than this are not worth mapping. */
#define PAGER_LEAST ((size_t)1 << 20)

/* If the file shrinks or its disk fails, the command ends with a message that gives `name`. The
 * descriptor may be closed afterwards. */
void *pager_map(int descriptor, size_t bytes, bool writable, const char *name, fc_error *error);

/* False if `memory` is not a mapping. */
bool pager_unmap(void *memory);

bool pager_holds(const void *address);

#endif
