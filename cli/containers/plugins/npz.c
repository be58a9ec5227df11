/* NumPy's .npz files, which are zip archives of .npy files, through libzip. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

#include "containers/format.h"
#include "fusecast/style.h"

#define SUFFIX ".npy"

typedef struct archive {
    zip_t *zip;
    zip_file_t *member;
    size_t size, position; /* in the bytes of its elements */
} archive;

static fc_status damaged(zip_error_t *cause, fc_error *error) {
    return fc_fail(error, FC_ERROR_FORMAT, "the archive is damaged or cut short: %s",
                   zip_error_strerror(cause));
}

static zip_t *open_zip(const char *path, fc_error *error) {
    int code = 0;
    zip_t *zip = zip_open(path, ZIP_RDONLY, &code);
    if (zip) return zip;
    zip_error_t cause;
    zip_error_init_with_code(&cause, code);
    damaged(&cause, error);
    zip_error_fini(&cause);
    return NULL;
}

static void *open_archive(const char *path, fc_error *error) {
    archive *file = calloc(1, sizeof *file);
    if (!file) fc_fail(error, FC_ERROR_MEMORY, "out of memory");
    if (!file || (file->zip = open_zip(path, error)) != NULL) return file;
    free(file);
    return NULL;
}

static void close_archive(void *data) {
    archive *file = data;
    if (file->member) zip_fclose(file->member);
    zip_discard(file->zip);
    free(file);
}

static fc_status list_arrays(void *data, array_visitor *visit, void *visited, fc_error *error) {
    const archive *file = data;
    for (zip_int64_t i = 0; i < zip_get_num_entries(file->zip, 0); i++) {
        const char *member = zip_get_name(file->zip, (zip_uint64_t)i, 0);
        const char *suffix = member ? strrchr(member, '.') : NULL;
        if (!suffix || strcmp(suffix, SUFFIX) != 0) continue;
        char *name = strndup(member, (size_t)(suffix - member));
        if (!name) return fc_fail(error, FC_ERROR_MEMORY, "out of memory");
        visit(name, visited);
        free(name);
    }
    return FC_OK;
}

/* The caller frees it. */
static char *member_name(const char *name) {
    char *member = NULL;
    return asprintf(&member, "%s" SUFFIX, name) < 0 ? NULL : member;
}

/* ---- Reading ---- */

/* Unbuffered, so that the elements stay in the member. */
static ssize_t read_member(void *member, char *buffer, size_t size) {
    errno = EIO;
    return zip_fread(member, buffer, size);
}

static fc_status select_array(void *data, const char *name, bool with_gaps, stored_array *array,
                              fc_error *error) {
    (void)with_gaps;
    archive *file = data;
    char *member = member_name(name);
    zip_int64_t index = zip_name_locate(file->zip, member, 0);
    free(member);
    if (index < 0) return fc_fail(error, FC_ERROR_NAME, "no such array");
    if (file->member) zip_fclose(file->member);
    file->member = zip_fopen_index(file->zip, (zip_uint64_t)index, 0);
    zip_stat_t entry;
    if (!file->member || zip_stat_index(file->zip, (zip_uint64_t)index, 0, &entry) != 0)
        return damaged(zip_get_error(file->zip), error);
    FILE *stream = fopencookie(file->member, "r", (cookie_io_functions_t){.read = read_member});
    if (!stream) return fc_fail(error, FC_ERROR_MEMORY, "out of memory");
    setvbuf(stream, NULL, _IONBF, 0);
    bool is_packed = entry.comp_method != ZIP_CM_STORE;
    *array = (stored_array){.is_sequential = is_packed, .has_one_checksum = true};
    fc_status status = fc_npy_read_header(stream, &array->layout, error);
    fclose(stream);
    if (status != FC_OK) return status;
    file->size = layout_bytes(&array->layout);
    file->position = 0;
    return file->size < entry.size ? FC_OK
                                   : fc_fail(error, FC_ERROR_FORMAT, "the array is cut short");
}

static fc_status read_bytes(void *data, size_t first, size_t bytes, void *values, fc_error *error) {
    archive *file = data;
    zip_int64_t jump = (zip_int64_t)first - (zip_int64_t)file->position;
    zip_int64_t found = jump != 0 && zip_fseek(file->member, jump, SEEK_CUR) != 0
                            ? -1
                            : zip_fread(file->member, values, bytes);
    if (found < 0) return damaged(zip_file_get_error(file->member), error);
    if ((size_t)found < bytes) return fc_fail(error, FC_ERROR_FORMAT, "the array is cut short");
    file->position = first + bytes;
    /* The checksum is only compared at the member's end. */
    char more = 0;
    found = file->position == file->size ? zip_fread(file->member, &more, 1) : 0;
    if (found < 0) return damaged(zip_file_get_error(file->member), error);
    return found == 0 ? FC_OK
                      : fc_fail(error, FC_ERROR_FORMAT, "the array is longer than its header says");
}

/* ---- Writing ---- */

/* A .npy file, as a source for libzip. That only asks for the bytes when the archive is closed, so
 * the elements wait in a temporary store. */
typedef struct new_member {
    char *header;
    size_t header_size;
    fc_array *elements;
    size_t size, done;
    char block[1 << 18]; /* the elements' bytes that are being given */
    fc_error *failure;
} new_member;

static zip_int64_t give_bytes(new_member *member, void *data, size_t most) {
    size_t left = member->header_size - member->done;
    const char *from = member->header + member->done;
    if (member->done >= member->header_size) {
        size_t done = member->done - member->header_size;
        size_t within = done % sizeof member->block;
        size_t size = fc_dtype_size(fc_array_dtype(member->elements));
        left = member->size - member->done;
        if (left > sizeof member->block - within) left = sizeof member->block - within;
        fc_run run = {(ptrdiff_t)(done / size), 1, (ptrdiff_t)(left / size)};
        if (within == 0 && left > 0 &&
            fc_array_type_of(member->elements)
                    ->read(member->elements, run, member->block, member->failure) != FC_OK)
            return -1;
        from = member->block + within;
    }
    if (most > left) most = left;
    memcpy(data, from, most);
    member->done += most;
    return (zip_int64_t)most;
}

static zip_int64_t give_member(void *state, void *data, zip_uint64_t size,
                               zip_source_cmd_t command) {
    new_member *member = state;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_OPEN: member->done = 0; return 0;
    case ZIP_SOURCE_READ: return give_bytes(member, data, size);
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        ((zip_stat_t *)data)->size = member->size;
        ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_FREE:
        fc_array_release(member->elements);
        free(member->header);
        free(member);
        return 0;
    default: return 0;
    }
}

static zip_source_t *source_of(zip_t *zip, const fc_npy_header *header, fc_array *elements,
                               fc_error *failure) {
    new_member *member = calloc(1, sizeof *member);
    FILE *stream = member ? open_memstream(&member->header, &member->header_size) : NULL;
    if (!stream) {
        free(member);
        return NULL;
    }
    fc_npy_write_header(header, stream, NULL);
    fclose(stream);
    member->elements = fc_array_retain(elements);
    member->size = member->header_size + layout_bytes(header);
    member->failure = failure;
    return zip_source_function(zip, give_member, member);
}

/* The draft, as a place for libzip to write to. Left to itself, it would make and rename another.
 */
typedef struct new_archive {
    zip_t *zip, *old;
    FILE *stream;
    zip_error_t failure;
    fc_error members_failure;
} new_archive;

static zip_int64_t take_archive(void *state, void *data, zip_uint64_t size,
                                zip_source_cmd_t command) {
    new_archive *file = state;
    const zip_source_args_seek_t *seek = data;
    zip_int64_t result = 0;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&file->failure, data, size);
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
        ((zip_stat_t *)data)->size = 0;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_WRITE:
        result = fwrite(data, 1, size, file->stream) == size ? (zip_int64_t)size : -1;
        break;
    case ZIP_SOURCE_SEEK_WRITE: result = fseeko(file->stream, seek->offset, seek->whence); break;
    case ZIP_SOURCE_TELL_WRITE: result = ftello(file->stream); break;
    case ZIP_SOURCE_COMMIT_WRITE: result = fflush(file->stream); break;
    default: break;
    }
    if (result < 0) zip_error_set(&file->failure, ZIP_ER_WRITE, errno);
    return result;
}

/* `method` is how it is compressed. */
static bool add_member(zip_t *zip, const char *name, zip_source_t *source, zip_int32_t method) {
    zip_int64_t index = source && name ? zip_file_add(zip, name, source, ZIP_FL_OVERWRITE) : -1;
    if (index < 0) zip_source_free(source);
    return index >= 0 && zip_set_file_compression(zip, (zip_uint64_t)index, method, 0) == 0;
}

/* Members that were compressed are copied as they are. */
static bool copy_members(zip_t *zip, zip_t *old) {
    int length = 0;
    const char *comment = zip_get_archive_comment(old, &length, ZIP_FL_ENC_RAW);
    bool ok = length == 0 || zip_set_archive_comment(zip, comment, (zip_uint16_t)length) == 0;
    for (zip_uint64_t i = 0; ok && i < (zip_uint64_t)zip_get_num_entries(old, 0); i++) {
        zip_stat_t entry;
        ok = zip_stat_index(old, i, 0, &entry) == 0 &&
             add_member(zip, entry.name, zip_source_zip(zip, old, i, 0, 0, -1),
                        entry.comp_method == ZIP_CM_STORE ? ZIP_CM_STORE : ZIP_CM_DEFAULT);
    }
    return ok;
}

static fc_status cannot_write(const new_archive *file, fc_error *error) {
    if (file->members_failure.status != FC_OK)
        return fc_fail(error, FC_ERROR_IO, "%s", file->members_failure.message);
    return fc_fail(error, FC_ERROR_IO, "cannot write: %s",
                   file->zip ? zip_strerror(file->zip) : strerror(errno));
}

static fc_status finish_writing(void *data, fc_error *error) {
    new_archive *file = data;
    if (error && zip_close(file->zip) == 0) file->zip = NULL;
    fc_status status = file->zip ? cannot_write(file, error) : FC_OK;
    if (file->zip) zip_discard(file->zip);
    file->zip = NULL;
    if (file->stream && fclose(file->stream) != 0 && status == FC_OK)
        status = cannot_write(file, error);
    if (file->old) zip_discard(file->old);
    free(file);
    return status;
}

static bool open_draft(new_archive *file, const char *draft) {
    zip_error_init(&file->failure);
    file->stream = fopen(draft, "r+be");
    if (!file->stream) return false;
    zip_source_t *target = zip_source_function_create(take_archive, file, NULL);
    file->zip = zip_open_from_source(target, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!file->zip) zip_source_free(target);
    return file->zip && (!file->old || copy_members(file->zip, file->old));
}

static void *start_writing(const char *draft, const char *old, fc_error *error) {
    new_archive *file = calloc(1, sizeof *file);
    if (!file) return fc_fail(error, FC_ERROR_MEMORY, "out of memory"), NULL;
    if (!old || (file->old = open_zip(old, error)) != NULL) {
        if (open_draft(file, draft)) return file;
        cannot_write(file, error);
    }
    finish_writing(file, NULL);
    return NULL;
}

static fc_array *add_array(void *data, const char *name, const fc_npy_header *layout,
                           const char *subject, fc_error *error) {
    (void)subject;
    new_archive *file = data;
    fc_array *elements = fc_array_temporary(NULL, layout->dtype, layout_shape(layout), error);
    if (!elements) return NULL;
    char *member = member_name(name);
    zip_stat_t before;
    bool was_packed = file->old && zip_stat(file->old, member, 0, &before) == 0 &&
                      before.comp_method != ZIP_CM_STORE;
    bool ok = add_member(file->zip, member,
                         source_of(file->zip, layout, elements, &file->members_failure),
                         was_packed ? ZIP_CM_DEFLATE : ZIP_CM_STORE);
    free(member);
    if (ok) return elements;
    cannot_write(file, error);
    fc_array_release(elements);
    return NULL;
}

const container_format fusecast_container_format = {open_archive,
                                                    close_archive,
                                                    list_arrays,
                                                    select_array,
                                                    .read_bytes = read_bytes,
                                                    .start = start_writing,
                                                    .add = add_array,
                                                    .finish = finish_writing};
