/* A format of files that hold many named arrays: .npz, HDF5 or netCDF.
 *
 * Each is a plug-in that defines `fusecast_container_format`. It is loaded when such a file is met,
 * because its libraries take many times longer to load than a small formula takes to run. */
#ifndef CLI_CONTAINERS_FORMAT_H
#define CLI_CONTAINERS_FORMAT_H

#include <sys/types.h>

#include "fusecast/io.h"

typedef struct stored_array {
    fc_npy_header layout;         /* with no dtype if it does not hold numbers */
    ptrdiff_t chunk[FC_MAX_RANK]; /* what is best read whole; 0 counts as 1 */
    off_t offset;                 /* of the elements, if they lie plainly in the file; or 0 */
    bool is_sequential;           /* it can only be read whole and in order */
    bool has_gaps;                /* missing values are read as NaN */
    /* Its integers may hold a mark for a missing value. Reading one is FC_ERROR_TYPE. */
    bool may_hide_gaps;
} stored_array;

typedef struct named_array {
    const char *name;
    const fc_array *array; /* in C order; its memory must not be passed to a system call */
} named_array;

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
    /* Reads a box in C order. The axes of an array in Fortran order are taken in reverse. */
    fc_status (*read)(void *file, const ptrdiff_t *start, const ptrdiff_t *count, void *values,
                      fc_error *error);
    /* Fills the empty file `draft` with `arrays` and whatever else is in `old`, which may be NULL.
     */
    fc_status (*write)(const char *draft, const char *old, const named_array *arrays, size_t count,
                       fc_error *error);
} container_format;

FC_API extern const container_format fusecast_container_format;

#endif
