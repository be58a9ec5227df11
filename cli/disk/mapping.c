#include "disk/mapping.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/report.h"
#include "disk/temporary.h"

#define MOST_RESIDENT ((size_t)64 << 20)
/* Reading one byte may make this many resident. */
#define HUGE_PAGE ((size_t)2 << 20)

typedef struct mapping {
    char *start;
    size_t bytes;
    const char *name;
    struct mapping *next;
} mapping;

/* It only changes while the operands are loaded, before any thread starts. */
static mapping *mappings;

static void on_bus_error(int number, siginfo_t *info, void *context) {
    (void)context;
    const mapping *file = info->si_code > 0 ? mappings : NULL;
    while (file && (uintptr_t)info->si_addr - (uintptr_t)file->start >= file->bytes)
        file = file->next;
    if (!file) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_reported)) pause();
    const char *parts[] = {
        "fusecast: ", file->name,
        ": the file changed while the command was running, or its disk failed\n"};
    progress_clear();
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0) break;
    temporary_remove_all();
    _exit(EXIT_FAILURE);
}

const char *mapping_open(int descriptor, size_t bytes, const char *name) {
    char *start = mmap(NULL, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED) return NULL;
    mapping *file = must_have(malloc(sizeof *file));
    *file = (mapping){start, bytes, name, mappings};
    mappings = file;
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
    sigaddset(&action.sa_mask, SIGBUS);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
    return start;
}

void mapping_will_read(const char *start, size_t bytes) {
    static atomic_size_t pages_touched;
    size_t pages = ((uintptr_t)start % HUGE_PAGE + bytes + HUGE_PAGE - 1) / HUGE_PAGE;
    if (atomic_fetch_add(&pages_touched, pages) + pages <= MOST_RESIDENT / HUGE_PAGE) return;
    pages_touched = pages;
    for (const mapping *file = mappings; file; file = file->next)
        madvise(file->start, file->bytes, MADV_DONTNEED);
}
