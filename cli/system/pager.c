/* Maps files whole, and leaves it to the system how much of them stays resident. */
#include "disk/pager.h"

#include <pthread.h>

#include "base/buffer.h"
#include "base/report.h"
#include "disk/paths.h"

typedef struct mapping {
    char *start;
    size_t bytes;
    bool writable, detached;
    struct mapping *next;
    struct stat status;
} mapping;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mapping *mappings;

static mapping **find(const void *address) {
    mapping **link = &mappings;
    while (*link && (uintptr_t)address - (uintptr_t)(*link)->start >= (*link)->bytes)
        link = &(*link)->next;
    return link;
}

void *pager_map(int descriptor, size_t bytes, bool writable, const char *name, fc_error *error) {
    (void)name;
    char *start = map_file(descriptor, bytes, writable);
    if (!start) {
        system_failure("map the file", error);
        return NULL;
    }
    mapping *file = must_have(malloc(sizeof *file));
    pthread_mutex_lock(&lock);
    *file = (mapping){start, bytes, writable, false, .next = mappings};
    fstat(descriptor, &file->status);
    mappings = file;
    pthread_mutex_unlock(&lock);
    return start;
}

bool pager_unmap(void *memory) {
    pthread_mutex_lock(&lock);
    mapping **link = find(memory);
    mapping *file = *link;
    if (file) *link = file->next;
    pthread_mutex_unlock(&lock);
    if (!file) return false;
    if (!file->detached) unmap_file(file->start, file->bytes);
    free(file);
    return true;
}

bool pager_holds(const void *address) {
    pthread_mutex_lock(&lock);
    bool found = *find(address) != NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

bool pager_flush(void) {
    for (const mapping *file = mappings; file; file = file->next)
        if (file->writable && !file->detached && !flush_mapping(file->start, file->bytes))
            return false;
    return true;
}

void pager_detach(const char *path) {
    struct stat wanted;
    if (stat(path, &wanted) != 0) return;
    for (mapping *file = mappings; file; file = file->next) {
        if (file->detached || !same_file(&file->status, &wanted)) continue;
        unmap_file(file->start, file->bytes);
        file->detached = true;
    }
}
