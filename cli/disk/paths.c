#include "disk/paths.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"

char *folder_of(const char *path) {
    char *copy = must_have(strdup(path));
    char *folder = must_have(strdup(dirname(copy)));
    free(copy);
    return folder;
}

/* Not /tmp, which is often held in memory. */
const char *scratch_folder(void) { return "/var/tmp"; }

char *follow_links(const char *path) {
    enum { MOST_LINKS = 40 };
    char *current = must_have(strdup(path));
    for (int hops = 0; hops < MOST_LINKS && !is_in_proc(current); hops++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0) break;
        char *folder = link[0] == '/' ? must_have(strdup("")) : folder_of(current);
        free(current);
        if (asprintf(&current, "%s/%.*s", folder, (int)length, link) < 0) must_have(NULL);
        free(folder);
    }
    return current;
}

static bool stat_folder(const char *path, struct stat *status) {
    char *folder = folder_of(path);
    bool found = stat(folder, status) == 0;
    free(folder);
    return found;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool same_folder(const char *a, const char *b) {
    struct stat left;
    struct stat right;
    return stat_folder(a, &left) && stat_folder(b, &right) && same_file(&left, &right);
}

bool same_place(const char *a, const char *b) {
    return strcmp(last_part(a), last_part(b)) == 0 && same_folder(a, b);
}

int own_descriptor(const char *path) {
    const char *digits = last_part(path);
    char *end = NULL;
    long number = strtol(digits, &end, 10);
    bool valid = end > digits && *end == '\0' && number >= 0 && number <= INT_MAX;
    return valid && same_folder(path, descriptor_zero) ? (int)number : -1;
}
