/* Temporary files, as Linux and macOS both have them. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "platform/platform.h"

/* macOS refuses a call for more than 2 GB. */
enum { MOST_AT_ONCE = 1 << 30 };

static const char *folder(void) {
    const char *given = getenv("TMPDIR");
    return given && *given ? given : "/tmp";
}

static fc_status failure(const char *action, fc_error *error) {
    return fc_fail(error, FC_ERROR_IO,
                   "cannot %s a temporary file in %s, for which TMPDIR can name another place: %s",
                   action, folder(), strerror(errno));
}

static fc_status create(fc_file *file, fc_error *error) {
    char name[PATH_MAX];
    errno = ENAMETOOLONG;
    bool fits = snprintf(name, sizeof name, "%s/fusecast-XXXXXX", folder()) < (int)sizeof name;
    int descriptor = fits ? mkostemp(name, O_CLOEXEC) : -1;
    if (descriptor < 0) return failure("create", error);
    unlink(name);
    *file = (fc_file){descriptor, true};
    return FC_OK;
}

fc_status fc_platform_write_file(fc_file *file, uint64_t offset, const void *bytes, size_t count,
                                 fc_error *error) {
    if (!file->is_open && create(file, error)) return FC_ERROR_IO;
    for (size_t done = 0; done < count;) {
        size_t left = count - done < MOST_AT_ONCE ? count - done : MOST_AT_ONCE;
        ssize_t moved =
            pwrite((int)file->handle, (const char *)bytes + done, left, (off_t)(offset + done));
        if (moved < 0 && errno != EINTR) return failure("write", error);
        if (moved > 0) done += (size_t)moved;
    }
    return FC_OK;
}

fc_status fc_platform_read_file(const fc_file *file, uint64_t offset, void *bytes, size_t count,
                                fc_error *error) {
    size_t done = 0;
    for (ssize_t moved = -1; file->is_open && done < count && moved;) {
        size_t left = count - done < MOST_AT_ONCE ? count - done : MOST_AT_ONCE;
        moved = pread((int)file->handle, (char *)bytes + done, left, (off_t)(offset + done));
        if (moved < 0 && errno != EINTR) return failure("read", error);
        if (moved > 0) done += (size_t)moved;
    }
    memset((char *)bytes + done, 0, count - done);
    return FC_OK;
}

void fc_platform_close_file(fc_file *file) {
    if (file->is_open) close((int)file->handle);
    file->is_open = false;
}
