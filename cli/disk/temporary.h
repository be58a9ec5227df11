/* Files that vanish with the command, however it ends, unless they are published first. */
#ifndef CLI_DISK_TEMPORARY_H
#define CLI_DISK_TEMPORARY_H

#include <sys/types.h>

#include "fusecast/base.h"

typedef struct temporary temporary;

temporary *temporary_open(const char *folder, mode_t mode, fc_error *error);
int temporary_descriptor(const temporary *file);

/* Gives it a hidden name, for a library that opens files itself. NULL on failure. */
const char *temporary_path(temporary *file, fc_error *error);

/* Takes the disk space now, so that writing through a mapping cannot run out of it. */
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
