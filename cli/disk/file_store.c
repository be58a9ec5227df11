#include "disk/file_store.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/report.h"
#include "disk/mapping.h"

enum {
    MOST_AT_ONCE = 1 << 30,
    /* A box that spans fewer bytes or more is read instead of being lent. */
    SHORTEST_LOAN = 64 << 10,
    LONGEST_LOAN = 16 << 20
};

typedef struct file_store {
    int descriptor;
    off_t offset;
    fc_npy_header stored;
    const char *name;
    const char *mapped; /* the whole file, or NULL */
} file_store;

/* A result is only whole once it is on the disk, and that can begin while the rest is computed. */
static void start_writing_out(int descriptor, off_t offset, size_t bytes) {
#ifdef SYNC_FILE_RANGE_WRITE
    enum { STRETCH = 8 << 20 };
    off_t end = (offset + (off_t)bytes) / STRETCH * STRETCH;
    if (end > offset && end > STRETCH && bytes >= SHORTEST_LOAN)
        sync_file_range(descriptor, end - 2 * (off_t)STRETCH, STRETCH, SYNC_FILE_RANGE_WRITE);
#else
    (void)descriptor, (void)offset, (void)bytes;
#endif
}

static fc_status move_run(void *data, ptrdiff_t first, ptrdiff_t count, void *values, bool writes,
                          fc_error *error) {
    const file_store *file = data;
    size_t size = fc_dtype_size(file->stored.dtype);
    size_t bytes = (size_t)count * size;
    off_t offset = file->offset + (off_t)((size_t)first * size);
    for (size_t done = 0; done < bytes;) {
        size_t left = bytes - done < MOST_AT_ONCE ? bytes - done : MOST_AT_ONCE;
        char *part = (char *)values + done;
        ssize_t moved = writes ? pwrite(file->descriptor, part, left, offset + (off_t)done)
                               : pread(file->descriptor, part, left, offset + (off_t)done);
        if (moved < 0) system_failure(writes ? "write" : "read", error);
        if (moved == 0) fc_fail(error, FC_ERROR_IO, "the file is cut short");
        if (moved <= 0) return blame(file->name, error);
        done += (size_t)moved;
    }
    if (writes) start_writing_out(file->descriptor, offset, bytes);
    return FC_OK;
}

static fc_status lend(void *data, fc_box box, bool to_write, fc_view *view, ptrdiff_t *strides,
                      void **loan, fc_error *error) {
    (void)to_write, (void)loan, (void)error;
    const file_store *file = data;
    const char *start = file->mapped + file->offset;
    ptrdiff_t stride = (ptrdiff_t)fc_dtype_size(view->dtype);
    ptrdiff_t span = stride;
    for (int axis = box.shape.rank - 1; axis >= 0; axis--) {
        start += box.first[axis] * stride;
        strides[axis] = box.steps[axis] * stride;
        span += (box.shape.lengths[axis] - 1) * strides[axis];
        stride *= file->stored.lengths[axis];
    }
    if (span < SHORTEST_LOAN || span > LONGEST_LOAN) return FC_DECLINED;
    mapping_will_read(start, (size_t)span);
    view->data = (void *)start;
    return FC_OK;
}

static fc_array *new_store(file_store file, unsigned flags, fc_error *error) {
    file_store *own = must_have(malloc(sizeof *own));
    *own = file;
    fc_store store = store_like(&own->stored);
    store.flags |= flags;
    store.concurrent = true;
    store.data = own;
    store.move_run = move_run;
    store.lend = file.mapped ? lend : NULL;
    store.release = free;
    fc_array *array = fc_array_store(NULL, &store, error);
    if (!array) free(own);
    return array;
}

fc_array *file_store_for_reading(int descriptor, off_t offset, const fc_npy_header *layout,
                                 const char *name, fc_error *error) {
    const char *mapped = mapping_open(descriptor, (size_t)offset + layout_bytes(layout), name);
    return new_store((file_store){descriptor, offset, in_c_order(layout), name, mapped},
                     FC_READ_ONLY, error);
}

fc_array *file_store_for_writing(int descriptor, off_t offset, const fc_npy_header *layout,
                                 const char *name, fc_error *error) {
    return new_store((file_store){descriptor, offset, in_c_order(layout), name, NULL}, 0, error);
}
