#include "disk/output.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/report.h"

char *folder_of(const char *path) {
    char *copy = must_have(strdup(path));
    char *folder = must_have(strdup(dirname(copy)));
    free(copy);
    return folder;
}

/* Unlike realpath, this follows a link to a file that is yet to be made. */
static char *follow_links(const char *path) {
    enum { MOST_LINKS = 40 };
    char *current = must_have(strdup(path));
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0) break;
        char *folder = link[0] == '/' ? must_have(strdup("")) : folder_of(current);
        free(current);
        if (asprintf(&current, "%s/%.*s", folder, (int)length, link) < 0) must_have(NULL);
        free(folder);
    }
    return current;
}

/* Only a privileged user can keep another's ownership, but anyone can keep a group of their own. */
static fc_status keep_permissions(int descriptor, const struct stat *old, fc_error *error) {
    mode_t mode = old->st_mode & 0777;
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0)
        mode &= (mode_t)~S_IRWXG | (mode & S_IRWXO) << 3; /* another group gains nothing */
    if (fchmod(descriptor, mode) == 0 || errno == EPERM || errno == EOPNOTSUPP) return FC_OK;
    return system_failure("keep the file's permissions", error);
}

static fc_status open_draft(output_file *output, const struct stat *old, fc_error *error) {
    if (output->replaces && access(output->target, W_OK) != 0)
        return system_failure("write", error);
    char *folder = folder_of(output->target);
    output->draft = temporary_open(folder, error);
    free(folder);
    if (!output->draft) return FC_ERROR_IO;
    int descriptor = temporary_descriptor(output->draft);
    output->stream = fdopen(dup(descriptor), "wb");
    if (!output->stream) return system_failure("write", error);
    return output->replaces ? keep_permissions(descriptor, old, error) : FC_OK;
}

fc_status output_open(output_file *output, const char *path, fc_error *error) {
    *output = (output_file){0};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        output->stream = stdout;
        return FC_OK;
    }
    struct stat old;
    output->replaces = stat(path, &old) == 0;
    if (!output->replaces && errno != ENOENT) return system_failure("write", error);
    if (output->replaces && !S_ISREG(old.st_mode)) {
        output->stream = fopen(path, "wb");
        return output->stream ? FC_OK : system_failure("write", error);
    }
    output->target = follow_links(path);
    return open_draft(output, &old, error);
}

static bool stat_folder(const char *path, struct stat *status) {
    char *folder = folder_of(path);
    bool found = stat(folder, status) == 0;
    free(folder);
    return found;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool output_same(const output_file *a, const output_file *b) {
    struct stat left;
    struct stat right;
    return a->draft && b->draft && strcmp(last_part(a->target), last_part(b->target)) == 0 &&
           stat_folder(a->target, &left) && stat_folder(b->target, &right) &&
           left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

fc_status output_finish(const output_file *output, fc_error *error) {
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return system_failure("write", error);
    /* An old file is given up only for one that would survive a power cut. */
    if (output->draft && output->replaces && fsync(temporary_descriptor(output->draft)) != 0)
        return system_failure("write", error);
    return FC_OK;
}

fc_status output_publish(const output_file *output, fc_error *error) {
    return output->draft ? temporary_publish(output->draft, output->target, error) : FC_OK;
}

void output_close(output_file *output) {
    if (output->stream && output->stream != stdout) fclose(output->stream);
    temporary_close(output->draft);
    free(output->target);
}
