#include "system/missing.h"

#include <fcntl.h>

#include "disk/paths.h"
#include "disk/temporary.h"

static int (*comparison)(const void *, const void *, void *);
static void *comparison_data;

static int compare_with_data(const void *a, const void *b) {
    return comparison(a, b, comparison_data);
}

void sort_with_data(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *, void *), void *data) {
    comparison = compare;
    comparison_data = data;
    qsort(items, count, size, compare_with_data);
}

static int find_anything(const void *a, const void *b) {
    (void)a, (void)b;
    return 0;
}

/* POSIX promises that a node starts with its key. */
void tdestroy(void *root, void (*release)(void *)) {
    while (root) {
        void *key = *(void **)root;
        tdelete(key, &root, find_anything);
        release(key);
    }
}

int memfd_create(const char *name, unsigned flags) {
    (void)name, (void)flags;
    fc_error ignored;
    temporary *file = temporary_open(scratch_folder(), 0600, &ignored);
    int descriptor = file ? fcntl(temporary_descriptor(file), F_DUPFD_CLOEXEC, 0) : -1;
    temporary_close(file);
    return descriptor;
}
