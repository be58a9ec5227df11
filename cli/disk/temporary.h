/* Files that vanish with the command, however it ends, unless they are published first. */
#ifndef CLI_DISK_TEMPORARY_H
#define CLI_DISK_TEMPORARY_H

#include <stdio.h>
#include <sys/types.h>

#include "fusecast/base.h"

typedef struct temporary temporary;

temporary *temporary_open(const char *folder, mode_t mode, fc_error *error);
int temporary_descriptor(const temporary *file);

/* A path that leads to it, for a library that opens files itself. Only Linux has one. */
typedef struct link_in_proc {
    char path[32];
} link_in_proc;
static inline link_in_proc temporary_link(const temporary *file) {
    link_in_proc link;
    snprintf(link.path, sizeof link.path, "/proc/self/fd/%d", temporary_descriptor(file));
    return link;
}

/* Takes the disk space now, so that a lack of it shows before the work is done. */
fc_status temporary_reserve(const temporary *file, size_t bytes, fc_error *error);

/* Puts the file on its disk and closes it for writing. Some failed writes only show now. */
fc_status temporary_finish(temporary *file, fc_error *error);

/* Gives a finished file the name `path`, in the same folder, replacing any other in one step. */
fc_status temporary_publish(temporary *file, const char *path, fc_error *error);

/* Accepts NULL. */
void temporary_close(temporary *file);

/* Tidies up before a sudden end. May be called from a signal handler. */
void temporary_remove_all(void);

#endif
