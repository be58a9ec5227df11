/* netCDF files, which are only read. As in netCDF's Python library, a value is missing if it is the
 * fill value or a `missing_value`, or lies outside the valid range, and the others are scaled. */
#include <math.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "containers/format.h"

enum { MOST_MARKS = 16 };

/* What a variable's attributes say of the numbers in the file. */
typedef struct packing {
    long double marks[MOST_MARKS + 1]; /* of missing values */
    size_t mark_count;
    long double low, high;
    double scale, offset;
    bool is_scaled, is_single, declares_gaps;
} packing;

typedef struct netcdf_file {
    int root, group, variable, rank;
    fc_dtype stored, dtype;
    packing packing;
} netcdf_file;

static fc_status failure(const char *action, int code, fc_error *error) {
    return fc_fail(error, FC_ERROR_FORMAT, "cannot %s: %s", action, nc_strerror(code));
}

static const struct {
    fc_dtype dtype, as_unsigned;
    long double fill;
} types[NC_UINT64 + 1] = {
    [NC_BYTE] = {FC_INT8, FC_UINT8, NC_FILL_BYTE},
    [NC_UBYTE] = {FC_UINT8, FC_UINT8, NC_FILL_UBYTE},
    [NC_SHORT] = {FC_INT16, FC_UINT16, NC_FILL_SHORT},
    [NC_USHORT] = {FC_UINT16, FC_UINT16, NC_FILL_USHORT},
    [NC_INT] = {FC_INT32, FC_UINT32, NC_FILL_INT},
    [NC_UINT] = {FC_UINT32, FC_UINT32, NC_FILL_UINT},
    [NC_INT64] = {FC_INT64, FC_UINT64, NC_FILL_INT64},
    [NC_UINT64] = {FC_UINT64, FC_UINT64, NC_FILL_UINT64},
    [NC_FLOAT] = {FC_FLOAT32, FC_FLOAT32, NC_FILL_FLOAT},
    [NC_DOUBLE] = {FC_FLOAT64, FC_FLOAT64, NC_FILL_DOUBLE},
};

static fc_dtype dtype_of(nc_type type) {
    return type >= 0 && type <= NC_UINT64 ? types[type].dtype : FC_NO_DTYPE;
}

/* A long double holds any of them exactly. */
static long double number_at(const void *values, size_t index, fc_dtype dtype) {
    switch (dtype) {
    case FC_INT8: return ((const int8_t *)values)[index];
    case FC_UINT8: return ((const uint8_t *)values)[index];
    case FC_INT16: return ((const int16_t *)values)[index];
    case FC_UINT16: return ((const uint16_t *)values)[index];
    case FC_INT32: return ((const int32_t *)values)[index];
    case FC_UINT32: return ((const uint32_t *)values)[index];
    case FC_INT64: return (long double)((const int64_t *)values)[index];
    case FC_UINT64: return (long double)((const uint64_t *)values)[index];
    case FC_FLOAT32: return ((const float *)values)[index];
    default: return ((const double *)values)[index];
    }
}

/* ---- The size of a classic file. The library reads zeros where one has been cut short. ---- */

typedef struct classic_file {
    int id;
    size_t count_bytes; /* of each length in its header */
} classic_file;

static size_t padded(size_t bytes) { return (bytes + 3) / 4 * 4; }

static size_t name_bytes(classic_file file, const char *name) {
    return file.count_bytes + padded(strlen(name));
}

static size_t element_bytes(nc_type type) {
    return dtype_of(type) ? fc_dtype_size(dtype_of(type)) : 1;
}

static size_t attribute_bytes(classic_file file, int variable) {
    size_t bytes = 4 + file.count_bytes;
    char name[NC_MAX_NAME + 1];
    nc_type type = NC_NAT;
    size_t count = 0;
    for (int i = 0; nc_inq_attname(file.id, variable, i, name) == NC_NOERR; i++)
        if (nc_inq_att(file.id, variable, name, &type, &count) == NC_NOERR)
            bytes +=
                name_bytes(file, name) + 4 + file.count_bytes + padded(count * element_bytes(type));
    return bytes;
}

/* 0 for a file of another format. A writer may have left room after the header. */
static size_t least_size(int id) {
    int format = 0;
    nc_inq_format(id, &format);
    if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC) return 0;
    classic_file file = {id, format == NC_FORMAT_CDF5 ? 8 : 4};
    size_t bytes =
        4 + file.count_bytes + 2 * (4 + file.count_bytes) + attribute_bytes(file, NC_GLOBAL);
    char name[NC_MAX_NAME + 1];
    for (int i = 0; nc_inq_dimname(id, i, name) == NC_NOERR; i++)
        bytes += name_bytes(file, name) + file.count_bytes;
    nc_type type = NC_NAT;
    int rank = 0;
    int dimensions[NC_MAX_VAR_DIMS];
    for (int i = 0; nc_inq_var(id, i, name, &type, &rank, dimensions, NULL) == NC_NOERR; i++) {
        size_t elements = 1;
        for (int axis = 0; axis < rank; axis++) {
            size_t length = 0;
            nc_inq_dimlen(id, dimensions[axis], &length);
            elements *= length;
        }
        bytes += name_bytes(file, name) + (size_t)(rank + 2) * file.count_bytes +
                 attribute_bytes(file, i) + 4 + (format == NC_FORMAT_CLASSIC ? 4 : 8) +
                 elements * element_bytes(type);
    }
    return bytes;
}

/* ---- The file ---- */

static void close_file(void *data) {
    nc_close(((netcdf_file *)data)->root);
    free(data);
}

static void *open_file(const char *path, fc_error *error) {
    /* The library would take some relative paths for addresses on the web. */
    char *absolute = realpath(path, NULL);
    netcdf_file *file = calloc(1, sizeof *file);
    int code = absolute && file ? nc_open(absolute, NC_NOWRITE, &file->root) : NC_ENOMEM;
    free(absolute);
    if (code != NC_NOERR) {
        free(file);
        failure("open the file", code, error);
        return NULL;
    }
    struct stat status;
    if (stat(path, &status) == 0 && (size_t)status.st_size >= least_size(file->root)) return file;
    close_file(file);
    fc_fail(error, FC_ERROR_FORMAT, "the file is cut short");
    return NULL;
}

/* `prefix` is "" for the root, and otherwise like "group/". */
static int list_group(int group, const char *prefix, array_visitor *visit, void *data) {
    char name[NC_MAX_NAME + 1];
    char *path = NULL;
    int count = 0;
    int code = nc_inq_nvars(group, &count);
    for (int i = 0; i < count && code == NC_NOERR; i++) {
        if ((code = nc_inq_varname(group, i, name)) != NC_NOERR) break;
        if (asprintf(&path, "%s%s", prefix, name) < 0) return NC_ENOMEM;
        visit(path, data);
        free(path);
    }
    if (code != NC_NOERR || (code = nc_inq_grps(group, &count, NULL)) != NC_NOERR) return code;
    int *groups = calloc((size_t)count + 1, sizeof *groups);
    code = groups ? nc_inq_grps(group, NULL, groups) : NC_ENOMEM;
    for (int i = 0; i < count && code == NC_NOERR; i++) {
        if ((code = nc_inq_grpname(groups[i], name)) != NC_NOERR) break;
        if (asprintf(&path, "%s%s/", prefix, name) < 0) path = NULL;
        code = path ? list_group(groups[i], path, visit, data) : NC_ENOMEM;
        free(path);
    }
    free(groups);
    return code;
}

static fc_status list_arrays(void *data, array_visitor *visit, void *visited, fc_error *error) {
    int code = list_group(((netcdf_file *)data)->root, "", visit, visited);
    return code == NC_NOERR ? FC_OK : failure("list the file", code, error);
}

/* ---- A variable ---- */

static bool find_variable(netcdf_file *file, const char *name) {
    file->group = file->root;
    name += *name == '/';
    for (const char *slash = NULL; (slash = strchr(name, '/')) != NULL; name = slash + 1) {
        char group[NC_MAX_NAME + 1];
        snprintf(group, sizeof group, "%.*s", (int)(slash - name), name);
        if (nc_inq_grp_ncid(file->group, group, &file->group) != NC_NOERR) return false;
    }
    return nc_inq_varid(file->group, name, &file->variable) == NC_NOERR;
}

/* Returns how many numbers it has, or 0 if it has more than `most`. One of the variable's own
 * `type` is read as the variable is, which may be as unsigned. */
static size_t read_attribute(const netcdf_file *file, const char *name, nc_type type,
                             long double *numbers, size_t most) {
    double raw[MOST_MARKS];
    nc_type own = NC_NAT;
    size_t count = 0;
    if (nc_inq_att(file->group, file->variable, name, &own, &count) != NC_NOERR || !dtype_of(own) ||
        count > most || nc_get_att(file->group, file->variable, name, raw) != NC_NOERR)
        return 0;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = number_at(raw, i, own == type ? file->stored : dtype_of(own));
        if (type == NC_FLOAT) numbers[i] = (float)numbers[i];
    }
    return count;
}

static bool is_unsigned(const netcdf_file *file) {
    char text[8] = "";
    size_t length = 0;
    return nc_inq_attlen(file->group, file->variable, "_Unsigned", &length) == NC_NOERR &&
           length < sizeof text &&
           nc_get_att_text(file->group, file->variable, "_Unsigned", text) == NC_NOERR &&
           strcasecmp(text, "true") == 0;
}

/* `*single` is cleared if it is there and is no float32. */
static bool read_factor(const netcdf_file *file, const char *name, double *factor, bool *single) {
    long double number = 0;
    nc_type type = NC_NAT;
    if (read_attribute(file, name, NC_NAT, &number, 1) == 0) return false;
    nc_inq_atttype(file->group, file->variable, name, &type);
    *factor = (double)number;
    *single &= type == NC_FLOAT;
    return true;
}

static packing packing_of(const netcdf_file *file, nc_type type) {
    packing how = {.low = -INFINITY,
                   .high = INFINITY,
                   .scale = 1,
                   .is_single = fc_dtype_size(file->stored) <= 2 || type == NC_FLOAT};
    how.is_scaled = read_factor(file, "scale_factor", &how.scale, &how.is_single);
    how.is_scaled |= read_factor(file, "add_offset", &how.offset, &how.is_single);
    how.is_single &= how.is_scaled || type == NC_FLOAT;
    long double range[2] = {-INFINITY, INFINITY};
    size_t limits = read_attribute(file, "valid_range", type, range, 2);
    if (limits < 2) {
        range[0] = -INFINITY;
        limits = read_attribute(file, "valid_min", type, &range[0], 1) +
                 read_attribute(file, "valid_max", type, &range[1], 1);
    }
    how.low = range[0];
    how.high = range[1];
    size_t fills = read_attribute(file, "_FillValue", type, how.marks, 1);
    how.mark_count =
        fills + read_attribute(file, "missing_value", type, how.marks + fills, MOST_MARKS);
    how.declares_gaps = how.mark_count + limits > 0;
    /* A byte has too few values to give one up unasked. */
    if (fills == 0 && fc_dtype_size(file->stored) > 1 && file->stored == dtype_of(type))
        how.marks[how.mark_count++] = types[type].fill;
    return how;
}

static fc_status select_array(void *data, const char *name, bool with_gaps, stored_array *array,
                              fc_error *error) {
    netcdf_file *file = data;
    if (!find_variable(file, name)) return fc_fail(error, FC_ERROR_NAME, "no such array");
    nc_type type = NC_NAT;
    int dimensions[NC_MAX_VAR_DIMS];
    size_t chunk[NC_MAX_VAR_DIMS];
    int storage = NC_CONTIGUOUS;
    int code = nc_inq_var(file->group, file->variable, NULL, &type, &file->rank, dimensions, NULL);
    if (code == NC_NOERR)
        code = file->rank > FC_MAX_RANK
                   ? NC_EMAXDIMS
                   : nc_inq_var_chunking(file->group, file->variable, &storage, chunk);
    *array = (stored_array){.layout.rank = file->rank};
    for (int axis = 0; axis < file->rank && code == NC_NOERR; axis++) {
        size_t length = 0;
        code = nc_inq_dimlen(file->group, dimensions[axis], &length);
        array->layout.lengths[axis] = (ptrdiff_t)length;
        array->chunk[axis] = storage == NC_CHUNKED ? (ptrdiff_t)chunk[axis] : 0;
    }
    if (code != NC_NOERR) return failure("read the variable", code, error);
    if (!dtype_of(type)) return FC_OK;
    file->stored = is_unsigned(file) ? types[type].as_unsigned : types[type].dtype;
    file->packing = packing_of(file, type);
    array->has_gaps = with_gaps || file->packing.declares_gaps || file->packing.is_scaled ||
                      fc_dtype_kind(file->stored) == 'f';
    array->may_hide_gaps = !array->has_gaps && file->packing.mark_count > 0;
    array->layout.dtype = file->dtype = !array->has_gaps          ? file->stored
                                        : file->packing.is_single ? FC_FLOAT32
                                                                  : FC_FLOAT64;
    return FC_OK;
}

static bool is_missing(const packing *how, long double number) {
    bool missing = number < how->low || number > how->high;
    for (size_t i = 0; i < how->mark_count; i++) missing |= number == how->marks[i];
    return missing;
}

/* In place, and so from the end, since the result is at least as wide. */
static fc_status unpack(const netcdf_file *file, void *values, size_t count, fc_error *error) {
    const packing *how = &file->packing;
    for (size_t i = count; i-- > 0;) {
        long double number = number_at(values, i, file->stored);
        bool missing = is_missing(how, number);
        double real = missing ? NAN : (double)number;
        if (file->dtype == FC_FLOAT32) {
            float single =
                how->is_scaled ? (float)real * (float)how->scale + (float)how->offset : (float)real;
            memcpy((char *)values + i * sizeof single, &single, sizeof single);
        } else if (file->dtype == FC_FLOAT64) {
            if (!how->is_scaled && !isnan(real) && real != number)
                return fc_fail(error, FC_ERROR_VALUE,
                               "the variable may have missing values, and so is read as float64, "
                               "which would round its integers");
            if (how->is_scaled) real = real * how->scale + how->offset;
            memcpy((char *)values + i * sizeof real, &real, sizeof real);
        } else if (missing) {
            return fc_fail(error, FC_ERROR_TYPE, "the variable has missing values");
        }
    }
    return FC_OK;
}

static fc_status read_box(void *data, fc_box box, void *values, fc_error *error) {
    const netcdf_file *file = data;
    size_t from[FC_MAX_RANK];
    size_t lengths[FC_MAX_RANK];
    for (int axis = 0; axis < file->rank; axis++) {
        from[axis] = (size_t)box.first[axis];
        lengths[axis] = (size_t)box.shape.lengths[axis];
    }
    int code = nc_get_vars(file->group, file->variable, from, lengths, box.steps, values);
    if (code != NC_NOERR) return failure("read", code, error);
    return unpack(file, values, (size_t)fc_shape_size(box.shape), error);
}

const container_format fusecast_container_format = {open_file, close_file, list_arrays,
                                                    select_array, .read_box = read_box};
