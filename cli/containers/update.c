#include "containers/update.h"

#include "base/report.h"
#include "disk/input.h"
#include "disk/plugin.h"

fc_status container_check_output(const output_file *output, container_kind kind, fc_error *error) {
    if (!container_format_for(kind, error)) return error->status;
    if (!output->draft)
        return fc_fail(error, FC_ERROR_VALUE, "this format cannot go to a pipe or a device");
    if (!output->replaces || output->old.st_size == 0) return FC_OK;
    FILE *old = fopen(output->target, "rbe");
    if (!old) return system_failure("read the arrays that it has", error);
    container_kind found = container_kind_of(old, "");
    fclose(old);
    return found == kind
               ? FC_OK
               : fc_fail(error, FC_ERROR_FORMAT,
                         "the file is not in the format that its name says; remove it first");
}

fc_status container_update(const output_file *output, container_kind kind,
                           const named_array *arrays, size_t count, fc_error *error) {
    const container_format *format = container_format_for(kind, error);
    const char *draft = format ? plugin_draft(output, error) : NULL;
    if (!draft) return error->status;
    input_file old;
    bool exists = input_find(&old, output->target, error) == FC_OK && old.found.st_size > 0;
    old.is_replaced = true;
    if (format->write(draft, exists ? old.path : NULL, arrays, count, error) != FC_OK)
        return error->status;
    return exists ? input_check_unchanged(&old, error) : FC_OK;
}
