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
#endif

/* glibc's, whose arguments come in another order than those of macOS. Not for several threads. */
#define qsort_r sort_with_data
void sort_with_data(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *, void *), void *data);

void tdestroy(void *root, void (*release)(void *));

/* An unnamed file in scratch_folder(). */
#define MFD_CLOEXEC 0
int memfd_create(const char *name, unsigned flags);

/* ---- What each system gives to the files of this folder ---- */

/* NULL, with errno set, on failure. */
void *map_file(int descriptor, size_t bytes, bool writable);
void unmap_file(void *memory, size_t bytes);
bool flush_mapping(void *memory, size_t bytes);

/* ---- What pager.c gives back ---- */

/* Starts every mapping's writes on their way to the disk. */
bool pager_flush(void);
/* Lets go of that file. What was mapped of it may not be touched afterwards. */
void pager_detach(const char *path);

#endif
