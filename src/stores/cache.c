#include "stores/cache.h"

#include <string.h>

#include "core/context.h"
#include "core/dtype.h"

typedef struct fc_block {
    struct fc_block *next;
    const fc_array *array;
    ptrdiff_t number, last_piece;
    fc_part part; /* in the file, its view has no data, and gives the layout */
    bool is_in_file;
    uint64_t place, room; /* in the file */
} block;

/* One read of one piece. */
typedef struct reading {
    fc_chunk_cache *cache;
    const fc_store_access *read;
    ptrdiff_t piece;
    ptrdiff_t lengths[FC_CONFIG_RANK]; /* of the store's blocks */
    ptrdiff_t needed[FC_CONFIG_RANK];  /* of what one piece spans */
    fc_error *error;
} reading;

static size_t bytes_of(const fc_part *part) {
    return (size_t)fc_shape_size(fc_region_shape(&part->region)) * fc_item_size(part->store->dtype);
}

/* ---- Where blocks lie ---- */

/* Small chunks are taken together, as far as one piece needs them anyway. */
static void size_blocks(reading *r) {
    const fc_store_pass *pass = r->cache->pass;
    const fc_store *store = r->read->store;
    const fc_store_access *first = pass->reads;
    while (first->array != r->read->array) first++;
    fc_piece piece;
    fc_region region;
    fc_piece_of(pass, pass->cuts.lengths, &piece);
    fc_region_of(pass, first, &piece, &region);
    fc_natural_chunks(store, r->lengths);
    size_t bytes =
        (size_t)fc_shape_size((fc_shape){region.rank, r->lengths}) * fc_item_size(store->dtype);
    for (int axis = region.rank; axis-- > 0;) {
        r->needed[axis] = fc_region_last(&region, axis) - region.first[axis] + 1;
        for (; r->lengths[axis] < r->needed[axis] && 8 * bytes <= r->cache->budget->chunks;
             bytes *= 2)
            r->lengths[axis] *= 2;
    }
}

/* Cuts a region down to the block that starts at `corner`. False if nothing is left. */
static bool clip(const reading *r, const ptrdiff_t *corner, fc_region *region) {
    for (int axis = 0; axis < region->rank; axis++) {
        ptrdiff_t first = region->first[axis], step = region->steps[axis];
        ptrdiff_t last =
            fc_lesser(fc_region_last(region, axis), corner[axis] + r->lengths[axis] - 1);
        if (first < corner[axis]) first += fc_divided_up(corner[axis] - first, step) * step;
        if (first > last) return false;
        region->first[axis] = first;
        region->lengths[axis] = (last - first) / step + 1;
    }
    return true;
}

/* The number of the last piece for which `read` can touch a region. */
static ptrdiff_t last_piece_at(const fc_store_pass *pass, const fc_store_access *read,
                               const fc_region *region) {
    const fc_cuts *cuts = &pass->cuts;
    ptrdiff_t places[FC_CONFIG_RANK], number = 0;
    for (int axis = 0; axis < pass->shape.rank; axis++) places[axis] = cuts->counts[axis] - 1;
    for (int axis = 0; axis < region->rank; axis++) {
        fc_span span = read->spans[axis];
        if (span.along < 0 || !span.step) continue;
        ptrdiff_t reach = span.step > 0 ? fc_region_last(region, axis) - span.first
                                        : span.first + read->spreads[axis] - region->first[axis];
        ptrdiff_t index = reach / fc_magnitude(span.step) + cuts->before[span.along];
        places[span.along] = fc_lesser(places[span.along], index / cuts->lengths[span.along]);
    }
    for (int i = 0; i < pass->shape.rank; i++)
        number = number * cuts->counts[cuts->order[i]] + places[cuts->order[i]];
    return number;
}

static void widen(fc_region *hull, const fc_region *other) {
    for (int axis = 0; axis < hull->rank; axis++) {
        ptrdiff_t first = fc_lesser(hull->first[axis], other->first[axis]);
        ptrdiff_t last = fc_larger(fc_region_last(hull, axis), fc_region_last(other, axis));
        ptrdiff_t step = fc_common_divisor(hull->steps[axis], other->steps[axis]);
        step = fc_larger(fc_common_divisor(step, hull->first[axis] - other->first[axis]), 1);
        hull->first[axis] = first;
        hull->steps[axis] = step;
        hull->lengths[axis] = (last - first) / step + 1;
    }
}

/* Finds what the whole pass wants of a block, and returns the last piece that does. */
static ptrdiff_t find_wanted(const reading *r, const ptrdiff_t *corner, fc_region *wanted) {
    const fc_store_pass *pass = r->cache->pass;
    fc_piece whole;
    fc_piece_of(pass, pass->shape.lengths, &whole);
    ptrdiff_t last = -1;
    for (const fc_store_access *read = pass->reads; read < pass->reads + pass->read_count; read++) {
        fc_region own;
        if (read->array != r->read->array) continue;
        fc_region_of(pass, read, &whole, &own);
        if (!clip(r, corner, &own)) continue;
        if (last < 0) *wanted = own;
        widen(wanted, &own);
        last = fc_larger(last, last_piece_at(pass, read, &own));
    }
    return last;
}

/* The view of `region` within a part that has it. Returns its offset in bytes. */
static ptrdiff_t view_within(const fc_part *part, const fc_region *region, ptrdiff_t *strides,
                             fc_view *view) {
    ptrdiff_t offset = 0;
    for (int axis = 0; axis < region->rank; axis++) {
        ptrdiff_t step = part->region.steps[axis], stride = part->strides[axis];
        offset += (region->first[axis] - part->region.first[axis]) / step * stride;
        strides[axis] = region->steps[axis] / step * stride;
    }
    *view = (fc_view){part->view.data ? (char *)part->view.data + offset : NULL, part->view.dtype,
                      part->view.flags, fc_region_shape(region), strides};
    return offset;
}

/* ---- Blocks in the file ---- */

/* The axes of which a piece takes the least share go first, so that what it takes lies together. */
static void lay_out_for_pieces(const reading *r, fc_part *part) {
    int rank = part->region.rank;
    uint32_t placed = 0;
    ptrdiff_t stride = (ptrdiff_t)fc_item_size(part->store->dtype);
    for (int i = 0; i < rank; i++) {
        int inner = -1;
        for (int axis = rank; axis-- > 0;)
            if (!(placed >> axis & 1) &&
                (inner < 0 || (r->lengths[axis] - 1) / r->needed[axis] <
                                  (r->lengths[inner] - 1) / r->needed[inner]))
                inner = axis;
        placed |= 1U << inner;
        part->strides[inner] = stride;
        stride *= part->region.lengths[inner];
    }
}

static fc_status put_in_file(const reading *r, block *b, const fc_view *values) {
    fc_chunk_cache *cache = r->cache;
    size_t bytes = bytes_of(&b->part);
    lay_out_for_pieces(r, &b->part);
    fc_status status = fc_buffer_reserve(&cache->staging, cache->context, bytes, r->error);
    fc_view staged = {cache->staging.memory, values->dtype, 0, values->shape, b->part.strides};
    b->part.view = (fc_view){.dtype = values->dtype};
    if (!status) status = fc_copy_view(cache->context, &staged, values, r->error);
    return status ? status
                  : fc_platform_write_file(&cache->file, b->place, staged.data, bytes, r->error);
}

static fc_status take_from_file(const reading *r, const block *b, ptrdiff_t offset, fc_view *view) {
    fc_chunk_cache *cache = r->cache;
    size_t bytes = fc_item_size(view->dtype);
    for (int axis = 0; axis < view->shape.rank; axis++)
        bytes += (size_t)((view->shape.lengths[axis] - 1) * view->strides[axis]);
    fc_status status = fc_buffer_reserve(&cache->staging, cache->context, bytes, r->error);
    view->data = cache->staging.memory;
    return status ? status
                  : fc_platform_read_file(&cache->file, b->place + (uint64_t)offset, view->data,
                                          bytes, r->error);
}

/* ---- Keeping blocks ---- */

static void *allocate(const fc_chunk_cache *cache, size_t bytes) {
    const fc_allocator *allocator = &cache->context->allocator;
    void *memory = allocator->allocate(allocator->data, bytes, _Alignof(max_align_t));
    return memory ? memset(memory, 0, bytes) : NULL;
}

static void release(const fc_chunk_cache *cache, void *memory, size_t bytes) {
    if (memory) cache->context->allocator.release(cache->context->allocator.data, memory, bytes);
}

static block *new_block(fc_chunk_cache *cache, size_t bytes, bool in_file) {
    for (block **link = &cache->vacant; in_file && *link; link = &(*link)->next) {
        block *b = *link;
        if (b->room < bytes) continue;
        *link = b->next;
        return b;
    }
    block *b = allocate(cache, sizeof *b);
    if (!b) return NULL;
    b->is_in_file = in_file;
    b->place = cache->file_bytes;
    b->room = in_file ? bytes : 0;
    cache->file_bytes += b->room;
    cache->kept_bytes += in_file ? 0 : bytes;
    return b;
}

static bool is_last_read(const reading *r) {
    const fc_store_pass *pass = r->cache->pass;
    for (const fc_store_access *read = r->read + 1; read < pass->reads + pass->read_count; read++)
        if (read->array == r->read->array) return false;
    return true;
}

/* Reads a block, and keeps it if another read will need it. `*part` then has its elements. */
static fc_status fetch(const reading *r, const ptrdiff_t *corner, ptrdiff_t number,
                       fc_part **part) {
    fc_chunk_cache *cache = r->cache;
    fc_part *passing = *part = &cache->passing;
    passing->store = r->read->store;
    ptrdiff_t last_piece = find_wanted(r, corner, &passing->region);
    if (last_piece == r->piece && is_last_read(r))
        return fc_part_open(passing, cache->context, false, r->error);

    size_t bytes = bytes_of(passing), room = cache->budget->chunks;
    if (!cache->budget->is_firm && room < 4 * bytes) room = 4 * bytes;
    bool in_file = cache->kept_bytes + 3 * bytes > room;
    block *b = new_block(cache, bytes, in_file);
    if (!b) return fc_out_of_memory(r->error);
    block **bucket = &cache->buckets[number % FC_CACHE_BUCKETS];
    b->next = *bucket;
    *bucket = b;
    b->array = r->read->array;
    b->number = number;
    b->last_piece = last_piece;
    b->part.store = passing->store;
    b->part.region = passing->region;
    if (!in_file) *part = &b->part;
    fc_status status = fc_part_open(*part, cache->context, false, r->error);
    return status || !in_file ? status : put_in_file(r, b, &passing->view);
}

static fc_status copy_from_block(const reading *r, const ptrdiff_t *corner, const fc_part *into) {
    fc_chunk_cache *cache = r->cache;
    const fc_store *store = r->read->store;
    ptrdiff_t number = 0, from_strides[FC_CONFIG_RANK], to_strides[FC_CONFIG_RANK];
    for (int axis = 0; axis < store->shape.rank; axis++)
        number = number * fc_divided_up(store->shape.lengths[axis], r->lengths[axis]) +
                 corner[axis] / r->lengths[axis];
    block *b = cache->buckets[number % FC_CACHE_BUCKETS];
    while (b && (b->number != number || b->array != r->read->array)) b = b->next;

    fc_part *part = b ? &b->part : NULL;
    fc_status status = b ? FC_OK : fetch(r, corner, number, &part);
    if (!status) {
        fc_region region = into->region;
        fc_view from, to;
        clip(r, corner, &region);
        view_within(into, &region, to_strides, &to);
        ptrdiff_t offset = view_within(part, &region, from_strides, &from);
        if (b && b->is_in_file) status = take_from_file(r, b, offset, &from);
        if (!status) status = fc_copy_view(cache->context, &to, &from, r->error);
    }
    if (!cache->passing.is_lent) return status;
    fc_status closed = fc_part_close(&cache->passing, false, status ? NULL : r->error);
    return status ? status : closed;
}

static fc_status copy_blocks(const reading *r, int axis, ptrdiff_t *corner, const fc_part *into) {
    const fc_region *region = &into->region;
    if (axis == region->rank) return copy_from_block(r, corner, into);
    fc_status status = FC_OK;
    ptrdiff_t step = region->steps[axis], length = r->lengths[axis];
    for (ptrdiff_t at = region->first[axis]; at <= fc_region_last(region, axis) && !status;) {
        corner[axis] = at / length * length;
        status = copy_blocks(r, axis + 1, corner, into);
        at += fc_divided_up(corner[axis] + length - at, step) * step;
    }
    return status;
}

fc_status fc_cache_read(fc_chunk_cache *cache, const fc_store_access *read, ptrdiff_t piece,
                        fc_part *part, fc_error *error) {
    if (!cache->buckets) cache->buckets = allocate(cache, FC_CACHE_BUCKETS * sizeof(block *));
    if (!cache->buckets) return fc_out_of_memory(error);
    reading r = {cache, read, piece, .error = error};
    ptrdiff_t corner[FC_CONFIG_RANK] = {0};
    size_blocks(&r);
    fc_status status = fc_part_allocate(part, cache->context, error);
    return status ? status : copy_blocks(&r, 0, corner, part);
}

void fc_cache_forget(fc_chunk_cache *cache, ptrdiff_t piece) {
    for (size_t i = 0; cache->buckets && i < FC_CACHE_BUCKETS; i++) {
        for (block **link = &cache->buckets[i], *b; (b = *link);) {
            if (b->last_piece > piece) {
                link = &b->next;
                continue;
            }
            *link = b->next;
            if (b->is_in_file) {
                b->next = cache->vacant;
                cache->vacant = b;
                continue;
            }
            cache->kept_bytes -= bytes_of(&b->part);
            fc_part_close(&b->part, false, NULL);
            fc_buffer_free(&b->part.buffer, cache->context);
            release(cache, b, sizeof *b);
        }
    }
}

void fc_cache_free(fc_chunk_cache *cache) {
    fc_cache_forget(cache, PTRDIFF_MAX);
    for (block *b = cache->vacant, *next; b; b = next) {
        next = b->next;
        release(cache, b, sizeof *b);
    }
    release(cache, (void *)cache->buckets, FC_CACHE_BUCKETS * sizeof(block *));
    fc_buffer_free(&cache->passing.buffer, cache->context);
    fc_buffer_free(&cache->staging, cache->context);
    fc_platform_close_file(&cache->file);
}
