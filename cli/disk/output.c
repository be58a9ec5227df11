#include "disk/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/report.h"
#include "disk/paths.h"
#include "disk/permissions.h"

static fc_status open_copy_of(output_file *output, int descriptor, fc_error *error) {
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    output->stream = copy < 0 ? NULL : fdopen(copy, "wb");
    if (output->stream) return FC_OK;
    system_failure("write", error);
    if (copy >= 0) close(copy);
    return FC_ERROR_IO;
}

/* The command's own files are all close-on-exec, which one from the parent cannot be. */
static fc_status open_inherited(output_file *output, int descriptor, fc_error *error) {
    if (fcntl(descriptor, F_GETFD) != 0 || (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return fc_fail(error, FC_ERROR_IO, "descriptor %d is not open for writing", descriptor);
    return open_copy_of(output, descriptor, error);
}

static fc_status keep_permissions(const output_file *output, fc_error *error) {
    struct stat old;
    if (stat(output->target, &old) != 0) return FC_OK;
    return copy_permissions(temporary_descriptor(output->draft), output->target, &old, error);
}

static fc_status open_draft(output_file *output, fc_error *error) {
    if (output->replaces && access(output->target, W_OK) != 0)
        return system_failure("write", error);
    char *folder = folder_of(output->target);
    output->draft = temporary_open(folder, output->replaces ? 0600 : 0666, error);
    free(folder);
    if (!output->draft || keep_permissions(output, error) != FC_OK) return FC_ERROR_IO;
    return open_copy_of(output, temporary_descriptor(output->draft), error);
}

fc_status output_open(output_file *output, const char *path, fc_error *error) {
    *output = (output_file){0};
    if (strcmp(path, "-") == 0) return open_inherited(output, STDOUT_FILENO, error);
    output->target = follow_links(path);
    int descriptor = own_descriptor(output->target);
    if (descriptor >= 0) return open_inherited(output, descriptor, error);
    bool exists = stat(path, &output->old) == 0;
    if (!exists && errno != ENOENT) return system_failure("write", error);
    if (exists && (!S_ISREG(output->old.st_mode) || is_in_proc(output->target))) {
        output->stream = fopen(path, S_ISREG(output->old.st_mode) ? "abe" : "wbe");
        return output->stream ? FC_OK : system_failure("write", error);
    }
    output->replaces = exists;
    return open_draft(output, error);
}

bool output_same(const output_file *a, const output_file *b) {
    return a->draft && b->draft && same_place(a->target, b->target);
}

fc_status output_finish(output_file *output, fc_error *error) {
    bool failed = ferror(output->stream);
    failed |= fclose(output->stream) != 0;
    output->stream = NULL;
    if (failed) return system_failure("write", error);
    if (!output->draft) return FC_OK;
    /* Again, because writing clears some permissions, and the old file's may have changed. */
    if (keep_permissions(output, error) != FC_OK) return FC_ERROR_IO;
    return temporary_finish(output->draft, error);
}

fc_status output_publish(const output_file *output, fc_error *error) {
    return output->draft ? temporary_publish(output->draft, output->target, error) : FC_OK;
}

void output_close(output_file *output) {
    if (output->stream) fclose(output->stream);
    temporary_close(output->draft);
    free(output->target);
}
