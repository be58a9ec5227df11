/* macOS has no files without a name, so only `kill -9` leaves one of these behind. */
#include "disk/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/report.h"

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

temporary *temporary_open(const char *folder, mode_t mode, fc_error *error) {
    temporary *file = must_have(calloc(1, sizeof *file));
    snprintf(file->name, sizeof file->name, "%s/.fusecast-%08x%08x.tmp", folder, arc4random(),
             arc4random());
    file->next = all_files;
    while (!atomic_compare_exchange_weak(&all_files, &file->next, file)) continue;
    file->descriptor = open(file->name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    file->named = file->descriptor >= 0;
    if (file->named) return file;
    system_failure("create a file in its folder", error);
    return NULL;
}

int temporary_descriptor(const temporary *file) { return file->descriptor; }

/* Some file systems cannot reserve, so only the length has to be set. */
fc_status temporary_reserve(const temporary *file, size_t bytes, fc_error *error) {
    fstore_t space = {F_ALLOCATEALL, F_PEOFPOSMODE, 0, (off_t)bytes, 0};
    bool is_full = fcntl(file->descriptor, F_PREALLOCATE, &space) != 0 && errno == ENOSPC;
    return !is_full && ftruncate(file->descriptor, (off_t)bytes) == 0
               ? FC_OK
               : system_failure("write", error);
}

fc_status temporary_finish(temporary *file, fc_error *error) {
    int written = file->descriptor;
    if (!pager_flush() || fsync(written) != 0) return system_failure("write", error);
    file->descriptor = -1;
    return close(written) == 0 ? FC_OK : system_failure("write", error);
}

fc_status temporary_publish(temporary *file, const char *path, fc_error *error) {
    if (rename(file->name, path) != 0) return system_failure("replace the file", error);
    file->named = false;
    return FC_OK;
}

void temporary_close(temporary *file) {
    if (!file) return;
    if (atomic_exchange(&file->named, false)) unlink(file->name);
    if (file->descriptor >= 0) close(file->descriptor);
}
