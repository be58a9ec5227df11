#include "disk/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/report.h"

/* A file has no name at all where the file system allows it, so even SIGKILL leaves nothing.
 * macOS has no such files. */
struct temporary {
    int descriptor;
    atomic_bool named;
    char name[PATH_MAX];
    temporary *next;
};

/* Entries are never freed, since a signal handler may be walking the list. */
static _Atomic(temporary *) all_files;

void temporary_remove_all(void) {
    for (temporary *file = all_files; file; file = file->next)
        if (file->named) unlink(file->name);
}

static temporary *new_entry(const char *folder) {
    static atomic_uint serial;
    temporary *file = must_have(calloc(1, sizeof *file));
    snprintf(file->name, sizeof file->name, "%s/.fusecast-%ld-%u.tmp", folder, (long)getpid(),
             serial++);
    file->next = all_files;
    while (!atomic_compare_exchange_weak(&all_files, &file->next, file)) continue;
    return file;
}

static int open_unnamed(const char *folder, mode_t mode) {
#ifdef O_TMPFILE
    return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
#else
    (void)folder, (void)mode;
    errno = EOPNOTSUPP;
    return -1;
#endif
}

temporary *temporary_open(const char *folder, mode_t mode, fc_error *error) {
    temporary *file = new_entry(folder);
    file->descriptor = open_unnamed(folder, mode);
    if (file->descriptor < 0 && errno == EOPNOTSUPP) {
        file->descriptor = open(file->name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        file->named = file->descriptor >= 0;
    }
    if (file->descriptor >= 0) return file;
    system_failure("create a file in its folder", error);
    return NULL;
}

int temporary_descriptor(const temporary *file) { return file->descriptor; }

fc_status temporary_reserve(const temporary *file, size_t bytes, fc_error *error) {
    errno = posix_fallocate(file->descriptor, 0, (off_t)bytes);
    if (errno == 0) return FC_OK;
    char action[64];
    snprintf(action, sizeof action, "write %zu bytes", bytes);
    return system_failure(action, error);
}

fc_status temporary_finish(temporary *file, fc_error *error) {
    int written = file->descriptor;
    if (fsync(written) != 0) return system_failure("write", error);
    /* A file with no name lasts only while some descriptor leads to it. */
    file->descriptor = file->named ? -1 : open(temporary_link(file).path, O_PATH | O_CLOEXEC);
    return close(written) == 0 && (file->named || file->descriptor >= 0)
               ? FC_OK
               : system_failure("write", error);
}

static bool give_hidden_name(temporary *file, fc_error *error) {
    if (atomic_exchange(&file->named, true)) return true;
    if (linkat(AT_FDCWD, temporary_link(file).path, AT_FDCWD, file->name, AT_SYMLINK_FOLLOW) == 0)
        return true;
    file->named = false;
    system_failure("create the file", error);
    return false;
}

fc_status temporary_publish(temporary *file, const char *path, fc_error *error) {
    if (!file->named &&
        linkat(AT_FDCWD, temporary_link(file).path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return FC_OK;
    /* Only a file with a name can take the place of another. */
    if (!give_hidden_name(file, error)) return FC_ERROR_IO;
    if (rename(file->name, path) != 0) return system_failure("replace the file", error);
    file->named = false;
    return FC_OK;
}

void temporary_close(temporary *file) {
    if (!file) return;
    if (file->named) unlink(file->name);
    file->named = false;
    if (file->descriptor >= 0) close(file->descriptor);
}
