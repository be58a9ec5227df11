/* The parts of POSIX that the command uses and MinGW lacks, or has without what matters here. */
#ifndef CLI_SYSTEM_WINDOWS_POSIX_H
#define CLI_SYSTEM_WINDOWS_POSIX_H

#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* MinGW's gives every file the same inode, and whole seconds. */
#undef stat
#undef fstat
#define stat file_status
#define fstat descriptor_status
struct stat {
    uint64_t st_dev, st_ino;
    unsigned st_mode, st_nlink;
    off_t st_size;
    struct timespec st_mtim, st_ctim;
};
int stat(const char *path, struct stat *status);
int fstat(int descriptor, struct stat *status);

/* MinGW's takes any device, NUL too, for a terminal. */
#define isatty is_console
int isatty(int descriptor);

/* Windows' has no mode "e". */
#define fopen open_stream
FILE *fopen(const char *path, const char *mode);

#define O_CLOEXEC _O_NOINHERIT
enum { F_DUPFD_CLOEXEC, F_GETFD, F_GETFL };
int fcntl(int descriptor, int command, ...);
ssize_t pread(int descriptor, void *buffer, size_t bytes, off_t offset);
ssize_t pwrite(int descriptor, const void *buffer, size_t bytes, off_t offset);
#define write write_bytes
ssize_t write(int descriptor, const void *buffer, size_t bytes);
char *strndup(const char *text, size_t most);

/* Sets errno from Windows' last error, and returns -1. */
int fail_as_windows_did(void);

#endif
