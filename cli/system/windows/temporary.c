/* A file is marked for deletion until it is finished, so that it goes however the command ends. */
#include "disk/temporary.h"

#include <io.h>
#include <stdatomic.h>
#include <windows.h>

#include "base/buffer.h"
#include "base/report.h"

struct temporary {
    int descriptor;
    atomic_bool lasts; /* it is finished, and not yet published */
    temporary *next;
    char name[];
};

/* Entries are never freed, since the handler of Ctrl-C may be walking the list. */
static _Atomic(temporary *) all_files;

static HANDLE handle_of(const temporary *file) { return (HANDLE)_get_osfhandle(file->descriptor); }

static bool mark_for_deletion(HANDLE file, bool marked) {
    FILE_DISPOSITION_INFO mark = {marked};
    return SetFileInformationByHandle(file, FileDispositionInfo, &mark, sizeof mark);
}

static fc_status windows_failure(const char *action, fc_error *error) {
    fail_as_windows_did();
    return system_failure(action, error);
}

static void remove_finished(temporary *file) {
    if (atomic_exchange(&file->lasts, false)) DeleteFileA(file->name);
}

void temporary_remove_all(void) {
    for (temporary *file = all_files; file; file = file->next) remove_finished(file);
}

temporary *temporary_open(const char *folder, mode_t mode, fc_error *error) {
    (void)mode;
    static atomic_uint serial;
    size_t size = strlen(folder) + 64;
    temporary *file = must_have(calloc(1, sizeof *file + size));
    const char *separator = *folder && strchr("/\\", folder[strlen(folder) - 1]) ? "" : "\\";
    snprintf(file->name, size, "%s%s.fusecast-%lu-%u.tmp", folder, separator, GetCurrentProcessId(),
             serial++);
    HANDLE handle = CreateFileA(file->name, GENERIC_READ | GENERIC_WRITE | DELETE, 0, NULL,
                                CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
    if (handle == INVALID_HANDLE_VALUE) {
        windows_failure("create a file in its folder", error);
        free(file);
        return NULL;
    }
    mark_for_deletion(handle, true);
    file->descriptor = _open_osfhandle((intptr_t)handle, O_RDWR | O_BINARY);
    file->next = all_files;
    while (!atomic_compare_exchange_weak(&all_files, &file->next, file)) continue;
    return file;
}

int temporary_descriptor(const temporary *file) { return file->descriptor; }

fc_status temporary_reserve(const temporary *file, size_t bytes, fc_error *error) {
    FILE_END_OF_FILE_INFO end = {{.QuadPart = (LONGLONG)bytes}};
    return SetFileInformationByHandle(handle_of(file), FileEndOfFileInfo, &end, sizeof end)
               ? FC_OK
               : windows_failure("write", error);
}

fc_status temporary_finish(temporary *file, fc_error *error) {
    if (!FlushFileBuffers(handle_of(file)) || !mark_for_deletion(handle_of(file), false))
        return windows_failure("write", error);
    file->lasts = true;
    int written = file->descriptor;
    file->descriptor = -1;
    return close(written) == 0 ? FC_OK : system_failure("write", error);
}

fc_status temporary_publish(temporary *file, const char *path, fc_error *error) {
    bool replaces = GetFileAttributesA(path) != INVALID_FILE_ATTRIBUTES;
    char *full = must_have(_fullpath(NULL, path, 0));
    bool replaced = replaces && ReplaceFileA(full, file->name, NULL, 0, NULL, NULL);
    DWORD cause = GetLastError();
    free(full);
    SetLastError(cause);
    if (replaced) {
        file->lasts = false;
        return FC_OK;
    }
    /* After this one failure the old file is gone, so the new one must stay under some name. */
    bool is_only_copy = replaces && cause == ERROR_UNABLE_TO_MOVE_REPLACEMENT;
    if (replaces && !is_only_copy) return windows_failure("replace the file", error);
    bool moved = MoveFileExA(file->name, path, MOVEFILE_WRITE_THROUGH);
    file->lasts = !moved && !is_only_copy;
    if (moved) return FC_OK;
    return is_only_copy ? fc_fail(error, FC_ERROR_IO,
                                  "cannot replace the file; the result is in %s", file->name)
                        : windows_failure("create the file", error);
}

void temporary_close(temporary *file) {
    if (!file) return;
    if (file->descriptor >= 0) close(file->descriptor);
    remove_finished(file);
}
