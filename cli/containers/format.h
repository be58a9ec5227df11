/* A format of files that hold many named arrays: .npz, HDF5 or netCDF.
 *
 * Each is a plug-in that defines `fusecast_container_format`. It is loaded when such a file is met,
 * because its libraries take many times longer to load than a small formula takes to run. */
#ifndef CLI_CONTAINERS_FORMAT_H
#define CLI_CONTAINERS_FORMAT_H

#include <sys/types.h>

#include "base/array_layout.h"

typedef struct stored_array {
    fc_npy_header layout;         /* with no dtype if it does not hold numbers */
    ptrdiff_t chunk[FC_MAX_RANK]; /* what is best read whole; all 0 if it has none */
    off_t offset;                 /* of the elements, if they lie plainly in the file; or 0 */
    bool is_sequential;           /* it can only be read whole and in order */
    bool has_one_checksum;        /* which only reading it whole compares */
    bool has_gaps;                /* missing values are read as NaN */
    /* Its integers may hold a mark for a missing value. Reading one is FC_ERROR_TYPE. */
    bool may_hide_gaps;
} stored_array;

typedef void array_visitor(const char *name, void *data);

/* `file` is whatever `open` returned. */
typedef struct container_format {
    /* FC_ERROR_TYPE if it is netCDF, which is built on HDF5. */
    void *(*open)(const char *path, fc_error *error);
    void (*close)(void *file);
    fc_status (*list)(void *file, array_visitor *visit, void *data, fc_error *error);
    /* Chooses the array to read. FC_ERROR_NAME if there is none of that name. */
    fc_status (*select)(void *file, const char *name, bool with_gaps, stored_array *array,
                        fc_error *error);
    /* A format has one of these: for a box in C order, or for the elements' bytes from `first`. */
    fc_status (*read_box)(void *file, fc_box box, void *values, fc_error *error);
    fc_status (*read_bytes)(void *file, size_t first, size_t bytes, void *values, fc_error *error);

    /* Returns a writer that fills the empty file `draft` with whatever is in `old`, which may be
     * NULL, and with new arrays. */
    void *(*start)(const char *draft, const char *old, fc_error *error);
    /* Returns a store for the caller to assign to before `finish`, and to release. Its failures
     * start with `subject`, which it borrows. */
    fc_array *(*add)(void *writer, const char *name, const fc_npy_header *layout,
                     const char *subject, fc_error *error);
    /* Frees the writer. With NULL for `error`, the draft is abandoned. */
    fc_status (*finish)(void *writer, fc_error *error);
} container_format;

FC_API extern const container_format fusecast_container_format;

#endif
