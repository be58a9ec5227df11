/* The command is written for Linux. On Windows and macOS this header comes before each of its files
 * and supplies the calls that they lack, and a file in system/ or its folder for the system takes
 * the place of the one of that name in disk/. */
#ifndef CLI_SYSTEM_MISSING_H
#define CLI_SYSTEM_MISSING_H

#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/types.h>

#ifdef _WIN32
#include "system/windows/posix.h"
#else
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#define O_PATH O_RDONLY
int posix_fallocate(int descriptor, off_t offset, off_t bytes);
#endif

/* glibc's, whose arguments come in another order than those of macOS. Not for several threads. */
#define qsort_r sort_with_data
void sort_with_data(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *, void *), void *data);

void tdestroy(void *root, void (*release)(void *));

/* An unnamed file in scratch_folder(). */
#define MFD_CLOEXEC 0
int memfd_create(const char *name, unsigned flags);

#endif
