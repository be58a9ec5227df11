/* Where a path really leads. */
#ifndef CLI_DISK_PATHS_H
#define CLI_DISK_PATHS_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The system's folder for large temporary files. */
const char *scratch_folder(void);

/* The caller frees it. */
char *folder_of(const char *path);

/* Unlike realpath, this follows a link to a file that is yet to be made, and stops at one in /proc,
 * which stands for an open descriptor and not for a name. The caller frees it. */
char *follow_links(const char *path);

/* These take paths whose links have been followed. */
bool same_place(const char *a, const char *b);
bool is_in_proc(const char *path);
/* N for this process's /dev/fd/N, however it is spelt, and otherwise -1. */
int own_descriptor(const char *path);
/* The name that the system itself has for /dev/fd/0. */
extern const char descriptor_zero[];

#endif
