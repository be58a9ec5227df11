/* Temporary files, which Windows deletes when they are closed. */
#include <string.h>

#include "platform/platform.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

enum { MOST_AT_ONCE = 1 << 30 };

static fc_status failure(const char *action, fc_error *error) {
    return fc_fail(error, FC_ERROR_IO,
                   "cannot %s a temporary file, for which TMP can name another place: error %u",
                   action, (unsigned)GetLastError());
}

static fc_status create(fc_file *file, fc_error *error) {
    wchar_t folder[MAX_PATH + 1];
    wchar_t name[MAX_PATH];
    if (!GetTempPathW(MAX_PATH + 1, folder) || !GetTempFileNameW(folder, L"fc", 0, name))
        return failure("create", error);
    HANDLE handle = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS,
                                FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL);
    if (handle == INVALID_HANDLE_VALUE) return failure("create", error);
    *file = (fc_file){(intptr_t)handle, true};
    return FC_OK;
}

static OVERLAPPED at(uint64_t offset) {
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

fc_status fc_platform_write_file(fc_file *file, uint64_t offset, const void *bytes, size_t count,
                                 fc_error *error) {
    if (!file->is_open && create(file, error)) return FC_ERROR_IO;
    DWORD moved = 0;
    for (size_t done = 0; done < count; done += moved) {
        OVERLAPPED place = at(offset + done);
        DWORD left = count - done < MOST_AT_ONCE ? (DWORD)(count - done) : MOST_AT_ONCE;
        if (!WriteFile((HANDLE)file->handle, (const char *)bytes + done, left, &moved, &place))
            return failure("write", error);
    }
    return FC_OK;
}

fc_status fc_platform_read_file(const fc_file *file, uint64_t offset, void *bytes, size_t count,
                                fc_error *error) {
    size_t done = 0;
    for (DWORD moved = 1; file->is_open && done < count && moved; done += moved) {
        OVERLAPPED place = at(offset + done);
        DWORD left = count - done < MOST_AT_ONCE ? (DWORD)(count - done) : MOST_AT_ONCE;
        if (ReadFile((HANDLE)file->handle, (char *)bytes + done, left, &moved, &place)) continue;
        if (GetLastError() != ERROR_HANDLE_EOF) return failure("read", error);
        moved = 0;
    }
    memset((char *)bytes + done, 0, count - done);
    return FC_OK;
}

void fc_platform_close_file(fc_file *file) {
    if (file->is_open) CloseHandle((HANDLE)file->handle);
    file->is_open = false;
}
