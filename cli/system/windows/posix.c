#include "system/windows/posix.h"

#include <errno.h>
#include <io.h>
#include <windows.h>

#include "system/missing.h"

int fail_as_windows_did(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME: errno = ENOENT; break;
    case ERROR_ACCESS_DENIED: errno = EACCES; break;
    case ERROR_SHARING_VIOLATION: errno = EBUSY; break;
    case ERROR_DISK_FULL: errno = ENOSPC; break;
    case ERROR_NOT_ENOUGH_MEMORY: errno = ENOMEM; break;
    case ERROR_INVALID_HANDLE: errno = EBADF; break;
    default: errno = EIO;
    }
    return -1;
}

static HANDLE handle_of(int descriptor) { return (HANDLE)_get_osfhandle(descriptor); }

/* ---- Status ---- */

static struct timespec time_of(FILETIME time) {
    uint64_t ticks = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
    return (struct timespec){(time_t)(ticks / 10000000), (long)(ticks % 10000000 * 100)};
}

static int status_of(HANDLE file, struct stat *status) {
    DWORD type = GetFileType(file);
    if (type == FILE_TYPE_PIPE || type == FILE_TYPE_CHAR) {
        *status = (struct stat){UINT64_MAX, (uintptr_t)file,
                                .st_mode = type == FILE_TYPE_PIPE ? S_IFIFO : S_IFCHR};
        return 0;
    }
    BY_HANDLE_FILE_INFORMATION found;
    if (!GetFileInformationByHandle(file, &found)) return fail_as_windows_did();
    *status = (struct stat){.st_dev = found.dwVolumeSerialNumber,
                            .st_ino = (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow,
                            .st_mode = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR
                                                                                         : S_IFREG,
                            .st_nlink = found.nNumberOfLinks,
                            .st_size = (off_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
                            .st_mtim = time_of(found.ftLastWriteTime)};
    return 0;
}

int fstat(int descriptor, struct stat *status) { return status_of(handle_of(descriptor), status); }

int stat(const char *path, struct stat *status) {
    HANDLE file = CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (file == INVALID_HANDLE_VALUE) return fail_as_windows_did();
    int result = status_of(file, status);
    CloseHandle(file);
    return result;
}

int isatty(int descriptor) {
    DWORD mode = 0;
    return GetConsoleMode(handle_of(descriptor), &mode);
}

/* ---- Descriptors ---- */

#undef fopen
FILE *open_stream(const char *path, const char *mode) {
    char known[4] = "";
    memcpy(known, mode, strnlen(mode, sizeof known - 1));
    known[strcspn(known, "e")] = '\0';
    return fopen(path, known);
}

/* Whether a descriptor can be written shows only in the write. */
int fcntl(int descriptor, int command, ...) {
    if (command == F_DUPFD_CLOEXEC) return dup(descriptor);
    if (handle_of(descriptor) == INVALID_HANDLE_VALUE) return -1;
    return command == F_GETFL ? O_RDWR : 0;
}

/* Unlike POSIX's, these two move the file's position. */
ssize_t pread(int descriptor, void *buffer, size_t bytes, off_t offset) {
    OVERLAPPED from = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD count = 0;
    if (ReadFile(handle_of(descriptor), buffer, bytes < INT_MAX ? (DWORD)bytes : INT_MAX, &count,
                 &from))
        return count;
    return GetLastError() == ERROR_HANDLE_EOF ? 0 : fail_as_windows_did();
}

ssize_t pwrite(int descriptor, const void *buffer, size_t bytes, off_t offset) {
    OVERLAPPED to = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD count = 0;
    if (WriteFile(handle_of(descriptor), buffer, bytes < INT_MAX ? (DWORD)bytes : INT_MAX, &count,
                  &to))
        return count;
    return fail_as_windows_did();
}

ssize_t write(int descriptor, const void *buffer, size_t bytes) {
    return _write(descriptor, buffer, bytes < INT_MAX ? (unsigned)bytes : INT_MAX);
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}
