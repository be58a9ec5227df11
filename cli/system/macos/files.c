#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "system/missing.h"

/* Some file systems cannot reserve, so only the length has to be set. */
int posix_fallocate(int descriptor, off_t offset, off_t bytes) {
    fstore_t space = {F_ALLOCATEALL, F_PEOFPOSMODE, 0, offset + bytes, 0};
    bool is_full = fcntl(descriptor, F_PREALLOCATE, &space) != 0 && errno == ENOSPC;
    return !is_full && ftruncate(descriptor, offset + bytes) == 0 ? 0 : errno;
}
