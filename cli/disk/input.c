#include "disk/input.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/report.h"
#include "disk/gzip.h"
#include "disk/paths.h"

static bool look_at(const input_file *input, struct stat *status) {
    return (input->descriptor >= 0 ? fstat(input->descriptor, status)
                                   : stat(input->path, status)) == 0;
}

fc_status input_find(input_file *input, const char *path, fc_error *error) {
    *input = (input_file){.path = path, .name = "standard input", .descriptor = STDIN_FILENO};
    if (strcmp(path, "-") != 0) {
        char *target = follow_links(path);
        input->name = path;
        input->descriptor = own_descriptor(target);
        free(target);
    }
    return look_at(input, &input->found) ? FC_OK : system_failure("read", error);
}

static FILE *open_as_it_is(const input_file *input, fc_error *error) {
    int descriptor = input->descriptor >= 0 ? fcntl(input->descriptor, F_DUPFD_CLOEXEC, 0)
                                            : open(input->path, O_RDONLY | O_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
    if (file) return file;
    system_failure("read", error);
    if (descriptor >= 0) close(descriptor);
    return NULL;
}

FILE *input_open(input_file *input, size_t unpack_cap, fc_error *error) {
    FILE *file = open_as_it_is(input, error);
    if (!file || !is_gzip(file)) return file;
    FILE *unpacked = gzip_reader(file, unpack_cap, &input->unpacking);
    if (unpacked) return unpacked;
    fclose(file);
    *error = input->unpacking;
    return NULL;
}

fc_status input_close(const input_file *input, FILE *file, fc_status status, fc_error *error) {
    if (file) fclose(file);
    if (input_check_unchanged(input, error) != FC_OK) return error->status;
    if (input->unpacking.status != FC_OK) *error = input->unpacking;
    return status == FC_OK && input->unpacking.status == FC_OK ? FC_OK : blame(input->name, error);
}

fc_status input_keep_open(input_file *input, FILE *file, fc_error *error) {
    if (input->kept <= 0) input->kept = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    return input->kept > 0 ? FC_OK : system_failure("read", error);
}

void input_let_go(input_file *input) {
    if (input->kept > 0) close(input->kept);
    input->kept = 0;
}

bool input_is(const input_file *input, const struct stat *file) {
    struct stat now;
    return same_file(&input->found, file) || (look_at(input, &now) && same_file(&now, file));
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* A file that lost its name to another was still read whole, but that other must not be replaced
 * in its turn. The change time shows a write even if the modification time was put back, but it
 * also moves when a link comes or goes. */
static bool has_changed(const input_file *input) {
    const struct stat *then = &input->found;
    struct stat now;
    if (!S_ISREG(then->st_mode)) return false;
    if (!look_at(input, &now) || !same_file(then, &now)) return input->is_replaced;
    return now.st_size != then->st_size || !same_time(now.st_mtim, then->st_mtim) ||
           (now.st_nlink == then->st_nlink && !same_time(now.st_ctim, then->st_ctim));
}

fc_status input_check_unchanged(const input_file *input, fc_error *error) {
    if (!has_changed(input)) return FC_OK;
    fc_fail(error, FC_ERROR_IO, "the file changed while the command was running");
    return blame(input->name, error);
}
