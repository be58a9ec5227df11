#include "containers/update.h"

#include <unistd.h>

#include "base/report.h"
#include "disk/plugin.h"

static fc_status check_old_format(const char *path, container_kind kind, fc_error *error) {
    FILE *old = fopen(path, "rbe");
    if (!old) return system_failure("read the arrays that it has", error);
    container_kind found = container_kind_of(old, "");
    fclose(old);
    return found == kind
               ? FC_OK
               : fc_fail(error, FC_ERROR_FORMAT,
                         "the file is not in the format that its name says; remove it first");
}

fc_status update_start(container_update *update, const output_file *output, container_kind kind,
                       fc_error *error) {
    update->format = container_format_for(kind, error);
    if (!update->format) return error->status;
    if (!output->draft)
        return fc_fail(error, FC_ERROR_VALUE, "this format cannot go to a pipe or a device");
    update->existed = input_find(&update->old, output->target, error) == FC_OK;
    update->old.is_replaced = true;
    const char *old = update->existed && update->old.found.st_size > 0 ? output->target : NULL;
    if (old && check_old_format(old, kind, error) != FC_OK) return error->status;
    if (ftruncate(temporary_descriptor(output->draft), 0) != 0)
        return system_failure("write", error);
    update->writer = update->format->start(temporary_link(output->draft).path, old, error);
    return update->writer ? FC_OK : error->status;
}

fc_status update_finish(container_update *update, fc_error *error) {
    void *writer = update->writer;
    update->writer = NULL;
    return writer ? update->format->finish(writer, error) : FC_OK;
}

bool update_lock(const container_update *update, const output_file *output) {
    plugin_lock_folder(output->target);
    fc_error ignored;
    return update->existed ? input_check_unchanged(&update->old, &ignored) == FC_OK
                           : access(output->target, F_OK) != 0;
}
