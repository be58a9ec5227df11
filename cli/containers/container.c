#include "containers/container.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/nearest.h"
#include "base/report.h"
#include "disk/plugin.h"

static const struct {
    const char *title, *plugin, *package;
} kinds[] = {
    [CONTAINER_NPZ] = {".npz", "fusecast-npz.so", "libzip-dev"},
    [CONTAINER_HDF5] = {"HDF5", "fusecast-hdf5.so", "libhdf5-dev"},
    [CONTAINER_NETCDF] = {"netCDF", "fusecast-netcdf.so", "libnetcdf-dev"},
};

static bool has_at(FILE *file, off_t offset, const char *magic) {
    char found[16] = "";
    off_t position = ftello(file);
    bool is_read = fseeko(file, offset, SEEK_SET) == 0 && fread(found, 1, strlen(magic), file) > 0;
    fseeko(file, position, SEEK_SET);
    return is_read && strcmp(found, magic) == 0;
}

container_kind container_kind_of(FILE *file, const char *path) {
    static const char hdf5[] = "\x89HDF\r\n\x1a\n";
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode)) return NO_CONTAINER;
    if (has_at(file, 0, "PK\3\4") || has_at(file, 0, "PK\5\6")) return CONTAINER_NPZ;
    if (has_at(file, 0, "CDF\1") || has_at(file, 0, "CDF\2") || has_at(file, 0, "CDF\5"))
        return CONTAINER_NETCDF;
    /* MATLAB, among others, puts a block of its own first. */
    if (!has_at(file, 0, hdf5) && !has_at(file, 512, hdf5)) return NO_CONTAINER;
    const char *extension = strrchr(path, '.');
    bool named =
        extension && (strncasecmp(extension, ".nc", 3) == 0 || strcasecmp(extension, ".cdf") == 0);
    return named ? CONTAINER_NETCDF : CONTAINER_HDF5;
}

const container_format *container_format_for(container_kind kind, fc_error *error) {
    fc_error cause;
    const container_format *format =
        plugin_symbol(kinds[kind].plugin, "fusecast_container_format", &cause);
    if (!format)
        fc_fail(error, FC_ERROR_UNSUPPORTED,
                "this fusecast was built without %s files; install %s and build it again (%s)",
                kinds[kind].title, kinds[kind].package, cause.message);
    return format;
}

fc_status container_open(container *opened, container_kind kind, const char *path,
                         fc_error *error) {
    opened->format = container_format_for(kind, error);
    opened->file = opened->format
                       ? opened->format->open(strcmp(path, "-") == 0 ? "/dev/stdin" : path, error)
                       : NULL;
    if (!opened->file && kind == CONTAINER_HDF5 && error->status == FC_ERROR_TYPE)
        return container_open(opened, CONTAINER_NETCDF, path, error);
    return opened->file ? FC_OK : error->status;
}

void container_close(const container *opened) {
    if (opened->file) opened->format->close(opened->file);
}

static void add_name(const char *name, void *names) {
    *(char **)buffer_extend(names, sizeof(char *)) = must_have(strdup(name));
}

fc_status container_names(const container *opened, byte_buffer *names, fc_error *error) {
    return opened->format->list(opened->file, add_name, names, error);
}

void container_names_free(byte_buffer *names) {
    for (size_t i = 0; i < names->size / sizeof(char *); i++) free(((char **)names->data)[i]);
    free(names->data);
}

static fc_status no_such_array(const container *opened, const char *name, fc_error *error) {
    byte_buffer names = {0};
    if (container_names(opened, &names, error) == FC_OK) {
        const char *nearest = nearest_name(name, (char **)names.data, names.size / sizeof(char *));
        if (nearest)
            fc_fail(error, FC_ERROR_NAME,
                    "no array '%s'; the nearest is '%.200s', and `fusecast show` lists them all",
                    excerpt_of(name).text, nearest);
        else
            fc_fail(error, FC_ERROR_NAME, "the file holds no arrays");
    }
    container_names_free(&names);
    return error->status;
}

fc_status container_select(const container *opened, const char *name, bool with_gaps,
                           stored_array *array, fc_error *error) {
    fc_status status = opened->format->select(opened->file, name, with_gaps, array, error);
    if (status == FC_ERROR_NAME) return no_such_array(opened, name, error);
    if (status != FC_OK) return blame(name, error);
    if (!array->layout.dtype)
        return fc_fail(error, FC_ERROR_TYPE, "'%s' does not hold numbers of any of the 14 dtypes",
                       excerpt_of(name).text);
    size_t bytes = fc_dtype_size(array->layout.dtype);
    for (int axis = 0; axis < array->layout.rank; axis++) {
        ptrdiff_t length = array->layout.lengths[axis];
        if (length < 0 || __builtin_mul_overflow(bytes, length ? length : 1, &bytes) ||
            bytes > PTRDIFF_MAX / 2)
            return fc_fail(error, FC_ERROR_LIMIT, "'%s' is too large to address",
                           excerpt_of(name).text);
    }
    return FC_OK;
}
