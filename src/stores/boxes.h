/* Moving the elements of a box between a store and memory. */
#ifndef FC_STORES_BOXES_H
#define FC_STORES_BOXES_H

#include "core/config.h"
#include "fusecast/store.h"

/* An fc_box with room for its numbers. */
typedef struct fc_region {
    int rank;
    ptrdiff_t lengths[FC_CONFIG_RANK], first[FC_CONFIG_RANK], steps[FC_CONFIG_RANK];
} fc_region;

static inline fc_shape fc_region_shape(const fc_region *region) {
    return (fc_shape){region->rank, region->lengths};
}

static inline fc_box fc_region_box(const fc_region *region) {
    return (fc_box){fc_region_shape(region), region->first, region->steps};
}

static inline ptrdiff_t fc_region_last(const fc_region *region, int axis) {
    return region->first[axis] + (region->lengths[axis] - 1) * region->steps[axis];
}

static inline ptrdiff_t fc_lesser(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
static inline ptrdiff_t fc_larger(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }
static inline ptrdiff_t fc_magnitude(ptrdiff_t a) { return a < 0 ? -a : a; }
static inline ptrdiff_t fc_divided_up(ptrdiff_t a, ptrdiff_t b) { return (a + b - 1) / b; }

static inline ptrdiff_t fc_common_divisor(ptrdiff_t a, ptrdiff_t b) {
    while (b) {
        ptrdiff_t rest = a % b;
        a = b;
        b = rest;
    }
    return fc_magnitude(a);
}

/* Reads that are closer than this many bytes are cheaper as one. */
enum { FC_SHORTEST_READ = 4096 };

/* Memory that is used again and again, and only grows. */
typedef struct fc_buffer {
    char *memory;
    size_t bytes;
} fc_buffer;

fc_status fc_buffer_reserve(fc_buffer *buffer, const fc_context *context, size_t bytes,
                            fc_error *error);
void fc_buffer_free(fc_buffer *buffer, const fc_context *context);

/* A region of a store in memory: lent by the store, or else in a buffer. */
typedef struct fc_part {
    const fc_store *store;
    fc_region region;
    fc_view view;
    ptrdiff_t strides[FC_CONFIG_RANK];
    void *loan;
    bool is_lent;
    fc_buffer buffer;
} fc_part;

/* Each is for a part whose store and region are set. The first only finds memory in C order. */
fc_status fc_part_allocate(fc_part *part, const fc_context *context, fc_error *error);
fc_status fc_part_open(fc_part *part, const fc_context *context, bool to_write, fc_error *error);
/* Writes the part if it is `written`, and ends any loan. The buffer stays. */
fc_status fc_part_close(fc_part *part, bool written, fc_error *error);

/* Whether the store can do that without lending. */
static inline bool fc_can_move(const fc_store *store, bool writes) {
    return store->move_run || (writes ? store->write != NULL : store->read != NULL);
}

/* For the store of an array, if it has `move_run`. */
fc_status fc_move_in_runs(const fc_store *store, fc_box box, void *values, bool writes,
                          fc_error *error);

/* Reads or writes `values`, which are in C order and in the store's byte order. */
fc_status fc_move_region(const fc_store *store, const fc_region *region, void *values, bool writes,
                         fc_error *error);

fc_status fc_copy_view(const fc_context *context, const fc_view *to, const fc_view *from,
                       fc_error *error);

/* ---- Elements that are numbered in one line ---- */

typedef struct fc_line {
    fc_status (*move)(void *data, ptrdiff_t first, ptrdiff_t count, void *values, bool writes,
                      fc_error *error);
    void *data;
    size_t item_size;
    bool is_write_only;
} fc_line;

/* A store's elements in C order. */
fc_line fc_line_of(const fc_store *store);

/* Moves `values`, in C order, whose element (i, j) is number `first + i*steps[0] + j*steps[1]`. */
fc_status fc_move_strided(const fc_line *line, ptrdiff_t first, const ptrdiff_t *steps,
                          fc_shape shape, void *values, bool writes, fc_error *error);

/* The same for a box of an array that lies on the line at `first` and `steps`. */
fc_status fc_move_box(const fc_line *line, ptrdiff_t first, const ptrdiff_t *steps, fc_box box,
                      void *values, bool writes, fc_error *error);

#endif
