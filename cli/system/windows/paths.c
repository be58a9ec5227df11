#include "disk/paths.h"

#include <windows.h>

#include "base/buffer.h"

const char *scratch_folder(void) {
    static char folder[MAX_PATH + 1];
    return GetTempPathA(sizeof folder, folder) ? folder : ".";
}

/* The caller frees it. `*last_part` is NULL for a path that ends in a separator. */
static char *full_path(const char *path, char **last_part) {
    DWORD size = GetFullPathNameA(path, 0, NULL, NULL);
    char *full = must_have(calloc(size + 1, 1));
    *last_part = NULL;
    GetFullPathNameA(path, size, full, last_part);
    return full;
}

char *folder_of(const char *path) {
    char *last_part = NULL;
    char *folder = full_path(path, &last_part);
    if (last_part) *last_part = '\0';
    return folder;
}

/* A link to a file that is yet to be made is not followed. */
char *follow_links(const char *path) {
    DWORD attributes = GetFileAttributesA(path);
    if (attributes == INVALID_FILE_ATTRIBUTES || !(attributes & FILE_ATTRIBUTE_REPARSE_POINT))
        return must_have(strdup(path));
    HANDLE file = CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    DWORD size = GetFinalPathNameByHandleA(file, NULL, 0, 0);
    char *target = must_have(size ? calloc(size + 1, 1) : strdup(path));
    if (size) GetFinalPathNameByHandleA(file, target, size + 1, 0);
    CloseHandle(file);
    return target;
}

bool same_place(const char *a, const char *b) {
    char *unused = NULL;
    char *left = full_path(a, &unused);
    char *right = full_path(b, &unused);
    bool same = lstrcmpiA(left, right) == 0;
    free(left);
    free(right);
    return same;
}

int own_descriptor(const char *path) {
    (void)path;
    return -1;
}
