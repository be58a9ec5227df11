#include "disk/pager.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/report.h"
#include "disk/temporary.h"

#define MOST_RESIDENT ((size_t)128 << 20)
#define SMALLEST_WINDOW ((size_t)64 << 10)

typedef struct mapping {
    char *start;
    size_t bytes;
    int protection;
    bool has_open_window;
    const char *name;
    struct mapping *next;
} mapping;

/* The handler may take this lock: no code touches mapped memory while holding it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mapping *mappings;
static size_t mapping_count, open_bytes;
static struct sigaction earlier_segv, earlier_bus;

static mapping **find(const void *address) {
    mapping **link = &mappings;
    while (*link && (uintptr_t)address - (uintptr_t)(*link)->start >= (*link)->bytes)
        link = &(*link)->next;
    return link;
}

static _Noreturn void give_up(const mapping *file, const char *cause) {
    const char *parts[] = {"fusecast: ", file->name, ": ", cause, "\n"};
    progress_clear();
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0) break;
    temporary_remove_all();
    _exit(EXIT_FAILURE);
}

static void close_all_windows(void) {
    for (mapping *file = mappings; file; file = file->next) {
        if (!file->has_open_window) continue;
        /* In this order, so that other threads cannot bring the pages back in between. */
        mprotect(file->start, file->bytes, PROT_NONE);
        madvise(file->start, file->bytes, MADV_DONTNEED);
        file->has_open_window = false;
    }
    open_bytes = 0;
}

/* With many files the windows are smaller, so that several stay open in each. */
static size_t window_size(void) {
    size_t size = PAGER_WINDOW;
    while (size > SMALLEST_WINDOW && 4 * size * mapping_count > MOST_RESIDENT) size /= 2;
    return size;
}

static void open_window(mapping *file, const char *address) {
    size_t size = window_size();
    size_t offset = (size_t)(address - file->start) / size * size;
    if (size > file->bytes - offset) size = file->bytes - offset;
    if (open_bytes + size > MOST_RESIDENT) close_all_windows();
    if (mprotect(file->start + offset, size, file->protection) != 0)
        give_up(file, "cannot map more of the file");
    file->has_open_window = true;
    open_bytes += size;
}

static void on_fault(int number, siginfo_t *info, void *context) {
    (void)context;
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    mapping *file = info->si_code > 0 ? *find(info->si_addr) : NULL;
    if (!file) {
        sigaction(number, number == SIGBUS ? &earlier_bus : &earlier_segv, NULL);
        if (info->si_code <= 0) raise(number);
    } else if (number == SIGSEGV) {
        open_window(file, info->si_addr);
    } else if (file->protection & PROT_WRITE) {
        give_up(file, "cannot write: the disk is full or has failed");
    } else {
        give_up(file, "the file was truncated while it was being read, or its disk has failed");
    }
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

static void install_handler(void) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &earlier_segv);
    sigaction(SIGBUS, &action, &earlier_bus);
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGSEGV);
    sigaddset(&action.sa_mask, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

void *pager_map(int descriptor, size_t bytes, bool writable, const char *name, fc_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    char *start = mmap(NULL, bytes, PROT_NONE, MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED) {
        system_failure("map the file", error);
        return NULL;
    }
    /* Pages not yet cached then arrive a whole window at a time. */
    if (writable) madvise(start, bytes, MADV_HUGEPAGE);
    mapping *file = must_have(malloc(sizeof *file));
    pthread_mutex_lock(&lock);
    *file = (mapping){start, bytes, PROT_READ | (writable ? PROT_WRITE : 0), false, name, mappings};
    mappings = file;
    mapping_count++;
    pthread_mutex_unlock(&lock);
    return start;
}

bool pager_unmap(void *memory) {
    pthread_mutex_lock(&lock);
    mapping **link = find(memory);
    mapping *file = *link;
    bool found = file != NULL;
    if (found) {
        *link = file->next;
        mapping_count--;
        munmap(file->start, file->bytes);
        free(file);
    }
    pthread_mutex_unlock(&lock);
    return found;
}

bool pager_holds(const void *address) {
    pthread_mutex_lock(&lock);
    bool found = *find(address) != NULL;
    pthread_mutex_unlock(&lock);
    return found;
}
