/* HDF5 files. Bools, float16 and complex numbers are stored as h5py stores them. */
#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "containers/format.h"

enum { DEFAULT_CACHE_BYTES = 1 << 20 };

typedef struct hdf5_file {
    hid_t file, dataset;
    fc_dtype dtype;
} hdf5_file;

/* Any kind of handle, valid or not. Unlike H5Dclose and its like, it keeps the last error. */
static void release(hid_t handle) {
    hid_t errors = H5Eget_current_stack();
    if (handle >= 0) H5Idec_ref(handle);
    H5Eset_current_stack(errors);
}

static herr_t note_cause(unsigned depth, const H5E_error2_t *step, void *cause) {
    if (depth == 0) fc_fail(cause, FC_OK, "%.200s", step->desc);
    return 0;
}

/* With the innermost of the library's own reasons. */
static fc_status failure(const char *action, fc_error *error) {
    fc_error cause = {0};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, &cause);
    return fc_fail(error, FC_ERROR_FORMAT, "cannot %s: HDF5 says: %s", action, cause.message);
}

static void start_library(void) {
    /* After a failed write, its tidying up at exit would try the write again. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

/* ---- Types ---- */

static hid_t complex_of(hid_t part) {
    hid_t type = H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part));
    H5Tinsert(type, "r", 0, part);
    H5Tinsert(type, "i", H5Tget_size(part), part);
    return type;
}

/* The caller releases it. */
static hid_t type_of(fc_dtype dtype) {
    hid_t type = H5I_INVALID_HID;
    switch (dtype) {
    case FC_BOOL:
        type = H5Tenum_create(H5T_NATIVE_INT8);
        H5Tenum_insert(type, "FALSE", &(int8_t){0});
        H5Tenum_insert(type, "TRUE", &(int8_t){1});
        return type;
    case FC_FLOAT16:
        type = H5Tcopy(H5T_NATIVE_FLOAT);
        H5Tset_fields(type, 15, 10, 5, 0, 10);
        H5Tset_size(type, 2);
        H5Tset_ebias(type, 15);
        return type;
    case FC_FLOAT32: return H5Tcopy(H5T_NATIVE_FLOAT);
    case FC_FLOAT64: return H5Tcopy(H5T_NATIVE_DOUBLE);
    case FC_COMPLEX64: return complex_of(H5T_NATIVE_FLOAT);
    case FC_COMPLEX128: return complex_of(H5T_NATIVE_DOUBLE);
    default:
        type = H5Tcopy(fc_dtype_kind(dtype) == 'i' ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64);
        H5Tset_size(type, fc_dtype_size(dtype));
        return type;
    }
}

static char kind_of(hid_t type) {
    switch (H5Tget_class(type)) {
    case H5T_INTEGER: return H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i';
    case H5T_FLOAT: return 'f';
    case H5T_ENUM:
        return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, "FALSE") >= 0 &&
                       H5Tget_member_index(type, "TRUE") >= 0
                   ? 'b'
                   : '\0';
    case H5T_COMPOUND:
        return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, "r") == 0 &&
                       H5Tget_member_index(type, "i") == 1 &&
                       H5Tget_member_class(type, 0) == H5T_FLOAT &&
                       H5Tget_member_class(type, 1) == H5T_FLOAT
                   ? 'c'
                   : '\0';
    default: return '\0';
    }
}

static fc_dtype dtype_of(hid_t type) {
    for (int dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++)
        if (fc_dtype_kind((fc_dtype)dtype) == kind_of(type) &&
            fc_dtype_size((fc_dtype)dtype) == H5Tget_size(type))
            return (fc_dtype)dtype;
    return FC_NO_DTYPE;
}

/* ---- Reading ---- */

static void *open_file(const char *path, fc_error *error) {
    start_library();
    hid_t handle = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (handle >= 0 && H5Aexists(handle, "_NCProperties") > 0) {
        release(handle);
        fc_fail(error, FC_ERROR_TYPE, "it is a netCDF file, which can only be read");
        return NULL;
    }
    hdf5_file *file = handle < 0 ? NULL : malloc(sizeof *file);
    if (file)
        *file = (hdf5_file){handle, H5I_INVALID_HID, FC_NO_DTYPE};
    else
        failure("open the file", error);
    return file;
}

static void close_file(void *data) {
    hdf5_file *file = data;
    release(file->dataset);
    release(file->file);
    free(file);
}

typedef struct listing {
    array_visitor *visit;
    void *data;
} listing;

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *data) {
    const listing *list = data;
    hid_t dataset =
        link->type == H5L_TYPE_EXTERNAL ? H5I_INVALID_HID : H5Dopen2(root, name, H5P_DEFAULT);
    char *path = NULL;
    release(dataset);
    if (dataset < 0) return 0;
    if (asprintf(&path, "/%s", name) < 0) return -1;
    list->visit(path, list->data);
    free(path);
    return 0;
}

static fc_status list_arrays(void *data, array_visitor *visit, void *visited, fc_error *error) {
    const hdf5_file *file = data;
    herr_t result =
        H5Lvisit(file->file, H5_INDEX_NAME, H5_ITER_INC, visit_link, &(listing){visit, visited});
    return result < 0 ? failure("list the file", error) : FC_OK;
}

static bool is_in(hid_t file, hid_t dataset) {
    char own[4096] = "";
    char other[4096] = "";
    H5Fget_name(file, own, sizeof own);
    H5Fget_name(dataset, other, sizeof other);
    return strcmp(own, other) == 0;
}

/* `*is_elsewhere` is set if its elements are kept in other files. */
static void describe(hid_t file, hid_t dataset, stored_array *array, bool *is_elsewhere) {
    hid_t space = H5Dget_space(dataset);
    hid_t type = H5Dget_type(dataset);
    hid_t creation = H5Dget_create_plist(dataset);
    hsize_t lengths[H5S_MAX_RANK] = {0};
    hsize_t chunk[H5S_MAX_RANK] = {0};
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    *array = (stored_array){.layout.rank = rank < 0 ? 0 : rank};
    if (rank >= 0 && H5Sget_simple_extent_type(space) != H5S_NULL)
        array->layout.dtype = dtype_of(type);
    if (H5Pget_layout(creation) == H5D_CHUNKED) H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    for (int axis = 0; axis < rank; axis++) {
        array->layout.lengths[axis] = (ptrdiff_t)lengths[axis];
        array->chunk[axis] = (ptrdiff_t)chunk[axis];
    }
    *is_elsewhere = H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0 ||
                    !is_in(file, dataset);
    hid_t native = array->layout.dtype ? type_of(array->layout.dtype) : H5I_INVALID_HID;
    haddr_t offset = H5Dget_offset(dataset);
    if (offset != HADDR_UNDEF && H5Dget_storage_size(dataset) > 0 && !*is_elsewhere &&
        H5Tequal(type, native) > 0)
        array->offset = (off_t)offset;
    release(native);
    release(creation);
    release(type);
    release(space);
}

/* Under a memory cap a chunk is read in parts, and HDF5 would unpack a large one for each. */
static void keep_a_packed_chunk(hdf5_file *file, const char *name, const stored_array *array) {
    hid_t creation = H5Dget_create_plist(file->dataset);
    bool is_packed = H5Pget_nfilters(creation) > 0;
    release(creation);
    size_t bytes = (size_t)fc_shape_size((fc_shape){array->layout.rank, array->chunk}) *
                   fc_dtype_size(file->dtype);
    if (!is_packed || bytes < DEFAULT_CACHE_BYTES) return;
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, bytes, H5D_CHUNK_CACHE_W0_DEFAULT);
    release(file->dataset);
    file->dataset = H5Dopen2(file->file, name, access);
    release(access);
}

static fc_status select_array(void *data, const char *name, bool with_gaps, stored_array *array,
                              fc_error *error) {
    (void)with_gaps;
    hdf5_file *file = data;
    release(file->dataset);
    file->dataset = H5Dopen2(file->file, name, H5P_DEFAULT);
    if (file->dataset < 0) return fc_fail(error, FC_ERROR_NAME, "no such array");
    bool is_elsewhere = false;
    describe(file->file, file->dataset, array, &is_elsewhere);
    file->dtype = array->layout.dtype;
    if (file->dtype) keep_a_packed_chunk(file, name, array);
    return FC_OK;
}

static bool transfer(hid_t dataset, fc_dtype dtype, fc_box box, void *values, bool writes) {
    hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_ndims(space);
    hsize_t from[H5S_MAX_RANK];
    hsize_t steps[H5S_MAX_RANK];
    hsize_t lengths[H5S_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        from[axis] = (hsize_t)box.first[axis];
        steps[axis] = (hsize_t)box.steps[axis];
        lengths[axis] = (hsize_t)box.shape.lengths[axis];
    }
    hid_t memory = H5Screate_simple(rank, lengths, NULL);
    hid_t type = type_of(dtype);
    bool ok = (rank == 0 ||
               H5Sselect_hyperslab(space, H5S_SELECT_SET, from, steps, lengths, NULL) >= 0) &&
              (writes ? H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, values)
                      : H5Dread(dataset, type, memory, space, H5P_DEFAULT, values)) >= 0;
    release(type);
    release(memory);
    release(space);
    return ok;
}

static fc_status read_box(void *data, fc_box box, void *values, fc_error *error) {
    const hdf5_file *file = data;
    return transfer(file->dataset, file->dtype, box, values, false) ? FC_OK
                                                                    : failure("read", error);
}

/* ---- Writing ---- */

typedef struct named_array {
    const char *name;
    const fc_npy_header *layout;
} named_array;

typedef struct new_dataset {
    hid_t dataset;
    fc_dtype dtype;
    const char *subject;
    struct new_dataset *next;
} new_dataset;

typedef struct hdf5_writer {
    hid_t file;
    new_dataset *datasets;
} hdf5_writer;

static bool copy_file(const char *from, const char *to) {
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int target = open(to, O_WRONLY | O_CLOEXEC);
    ssize_t copied = 0;
    while ((copied = sendfile(target, source, NULL, 1 << 30)) > 0) continue;
    if (source >= 0) close(source);
    return target >= 0 && close(target) == 0 && copied == 0;
}

/* It would lead to a file that has no draft. */
static herr_t refuse_external_link(const char *file, const char *group, const char *other_file,
                                   const char *object, unsigned *flags, hid_t access, void *data) {
    (void)file, (void)group, (void)other_file, (void)object, (void)flags, (void)access, (void)data;
    return -1;
}

static herr_t find_any(hid_t object, const char *name, const H5A_info_t *info, void *data) {
    (void)object, (void)name, (void)info, (void)data;
    return 1;
}

/* An old dataset of the same shape and dtype is kept, with its attributes, chunks and compression.
 * Any other is removed, and `*kept` is then invalid. */
static fc_status make_way(hid_t file, named_array new, hid_t access, hid_t *kept, fc_error *error) {
    hid_t old = *kept = H5Oopen(file, new.name, access);
    if (old < 0) return FC_OK;
    if (H5Iget_type(old) != H5I_DATASET)
        return fc_fail(error, FC_ERROR_VALUE, "'%s' is a group, whose contents would be lost",
                       new.name);
    stored_array before;
    bool is_elsewhere = false;
    describe(file, old, &before, &is_elsewhere);
    fc_shape shape = layout_shape(new.layout);
    bool same = !is_elsewhere &&
                before.layout.dtype == new.layout->dtype &&before.layout.rank == shape.rank;
    for (int axis = 0; same && axis < shape.rank; axis++)
        same = before.layout.lengths[axis] == shape.lengths[axis];
    if (same) return FC_OK;
    if (H5Aiterate2(old, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, find_any, NULL) != 0)
        return fc_fail(error, FC_ERROR_VALUE,
                       "'%s' has attributes, which an array of another shape or dtype would lose; "
                       "write to another name",
                       new.name);
    release(old);
    *kept = H5I_INVALID_HID;
    return H5Ldelete(file, new.name, access) < 0 ? failure("replace the array", error) : FC_OK;
}

static hid_t create_dataset(hid_t file, named_array new, hid_t access) {
    fc_shape shape = layout_shape(new.layout);
    hsize_t lengths[H5S_MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++) lengths[axis] = (hsize_t)shape.lengths[axis];
    hid_t space = H5Screate_simple(shape.rank, lengths, NULL);
    hid_t type = type_of(new.layout->dtype);
    hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    H5Pset_char_encoding(links, H5T_CSET_UTF8);
    hid_t dataset = H5Dcreate2(file, new.name, type, space, links, H5P_DEFAULT, access);
    release(links);
    release(type);
    release(space);
    return dataset;
}

static fc_status write_box(void *data, fc_box box, const void *values, fc_error *error) {
    const new_dataset *target = data;
    if (transfer(target->dataset, target->dtype, box, (void *)values, true)) return FC_OK;
    fc_error cause;
    failure("write", &cause);
    return fc_fail(error, FC_ERROR_IO, "%s: %s", target->subject, cause.message);
}

static fc_array *add_dataset(void *data, const char *name, const fc_npy_header *layout,
                             const char *subject, fc_error *error) {
    hdf5_writer *writer = data;
    new_dataset *target = malloc(sizeof *target);
    if (!target) return fc_fail(error, FC_ERROR_MEMORY, "out of memory"), NULL;
    *target = (new_dataset){H5I_INVALID_HID, layout->dtype, subject, writer->datasets};
    writer->datasets = target;
    named_array new = {name, layout};
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_elink_cb(access, refuse_external_link, NULL);
    fc_status status = make_way(writer->file, new, access, &target->dataset, error);
    if (status == FC_OK && target->dataset < 0)
        target->dataset = create_dataset(writer->file, new, access);
    if (status == FC_OK && target->dataset < 0) status = failure("create the array", error);
    release(access);
    if (status != FC_OK) return NULL;

    stored_array found;
    bool is_elsewhere = false;
    describe(writer->file, target->dataset, &found, &is_elsewhere);
    fc_store store = store_like(layout);
    store.chunks = found.chunk[0] ? found.chunk : NULL;
    store.data = target;
    store.write = write_box;
    return fc_array_store(NULL, &store, error);
}

static bool copy_old(const char *old, const char *draft, fc_error *error) {
    /* While it is open, HDF5's lock keeps other programs from writing to it. */
    hdf5_file *before = open_file(old, error);
    if (!before) return false;
    bool copied = copy_file(old, draft);
    if (!copied) fc_fail(error, FC_ERROR_IO, "cannot write: %s", strerror(errno));
    close_file(before);
    return copied;
}

static void *start_writing(const char *draft, const char *old, fc_error *error) {
    start_library();
    if (old && !copy_old(old, draft, error)) return NULL;
    /* The default driver insists on a file that has a name. */
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_stdio(access);
    hid_t file = old ? H5Fopen(draft, H5F_ACC_RDWR, access)
                     : H5Fcreate(draft, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    release(access);
    hdf5_writer *writer = file < 0 ? NULL : malloc(sizeof *writer);
    if (writer)
        *writer = (hdf5_writer){file, NULL};
    else
        failure("write", error);
    return writer;
}

static fc_status finish_writing(void *data, fc_error *error) {
    hdf5_writer *writer = data;
    fc_status status = FC_OK;
    for (new_dataset *target = NULL; (target = writer->datasets) != NULL; free(target)) {
        if (target->dataset >= 0 && H5Oclose(target->dataset) < 0 && status == FC_OK)
            status = failure("write", error);
        writer->datasets = target->next;
    }
    if (H5Fclose(writer->file) < 0 && status == FC_OK) status = failure("write", error);
    free(writer);
    return status;
}

const container_format fusecast_container_format = {open_file,
                                                    close_file,
                                                    list_arrays,
                                                    select_array,
                                                    .read_box = read_box,
                                                    .start = start_writing,
                                                    .add = add_dataset,
                                                    .finish = finish_writing};
