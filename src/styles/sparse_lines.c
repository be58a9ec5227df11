/* Reading and rearranging the stored entries of a sparse array. */
#include <stdlib.h>

#include "styles/sparse.h"

fc_lines fc_stored_lines(const fc_sparse *sparse) {
    const ptrdiff_t *lengths = sparse->shape.lengths;
    fc_lines lines = {.sparse = *sparse, .item_size = fc_dtype_size(sparse->dtype)};
    if (sparse->format == FC_SPARSE_VECTOR)
        lines.place = (fc_place){0, {1, lengths[0]}, {0, 1}};
    else if (sparse->format == FC_SPARSE_CSR)
        lines.place = (fc_place){0, {lengths[0], lengths[1]}, {lengths[1], 1}};
    else
        lines.place = (fc_place){0, {lengths[1], lengths[0]}, {1, lengths[1]}};
    return lines;
}

void fc_add_item(fc_dtype dtype, void *sum, const void *item) {
    if (dtype == FC_BOOL) {
        *(uint8_t *)sum |= *(const uint8_t *)item;
    } else if (dtype == FC_FLOAT32 || dtype == FC_COMPLEX64) {
        for (int part = 0; part <= (dtype == FC_COMPLEX64); part++)
            ((float *)sum)[part] += ((const float *)item)[part];
    } else if (dtype == FC_FLOAT64 || dtype == FC_COMPLEX128) {
        for (int part = 0; part <= (dtype == FC_COMPLEX128); part++)
            ((double *)sum)[part] += ((const double *)item)[part];
    } else {
        switch (fc_dtype_size(dtype)) {
        case 1: *(uint8_t *)sum += *(const uint8_t *)item; break;
        case 2: *(uint16_t *)sum += *(const uint16_t *)item; break;
        case 4: *(uint32_t *)sum += *(const uint32_t *)item; break;
        default: *(uint64_t *)sum += *(const uint64_t *)item; break;
        }
    }
}

/* Writes the entries of `line` with an index from `first` on into `count` zeroed elements. */
static void scatter(const fc_lines *lines, ptrdiff_t line, ptrdiff_t first, ptrdiff_t count,
                    char *values) {
    ptrdiff_t at = fc_line_start(lines, line);
    ptrdiff_t end = fc_line_start(lines, line + 1);
    for (ptrdiff_t high = end; at < high;) {
        ptrdiff_t middle = at + (high - at) / 2;
        if (fc_entry_at(lines, middle).index < first)
            at = middle + 1;
        else
            high = middle;
    }
    while (at < end) {
        ptrdiff_t offset = fc_entry_at(lines, at).index - first;
        if (offset >= count) break;
        at = fc_take_value(lines, at, end, values + (size_t)offset * lines->item_size);
    }
}

void fc_expand_run(const fc_lines *lines, fc_run run, void *values) {
    const fc_place *place = &lines->place;
    bool by_columns = lines->sparse.format == FC_SPARSE_CSC;
    ptrdiff_t columns = place->lengths[!by_columns];
    memset(values, 0, (size_t)run.count * lines->item_size);
    for (ptrdiff_t done = 0; done < run.count;) {
        ptrdiff_t element = run.first + done * run.step;
        ptrdiff_t line = by_columns ? element % columns : element / columns;
        ptrdiff_t index = by_columns ? element / columns : element % columns;
        ptrdiff_t count = run.step == place->steps[1] ? place->lengths[1] - index : 1;
        if (count > run.count - done) count = run.count - done;
        scatter(lines, line, index, count, (char *)values + (size_t)done * lines->item_size);
        done += count;
    }
}

/* Finds an element in a view. Slicing, transposing and reshaping keep the axis of the smaller step
 * within one step of the other, so dividing by each in turn recovers the position. */
static bool locate(const fc_place *place, ptrdiff_t element, ptrdiff_t position[2]) {
    ptrdiff_t rest = element - place->first;
    ptrdiff_t sizes[2];
    for (int axis = 0; axis < 2; axis++) {
        ptrdiff_t step = place->lengths[axis] > 1 ? place->steps[axis] : 0;
        if (step < 0) rest -= step * (place->lengths[axis] - 1);
        sizes[axis] = step < 0 ? -step : step;
    }
    if (rest < 0) return false;
    int outer = sizes[1] > sizes[0];
    for (int turn = 0; turn < 2; turn++) {
        int axis = outer ^ turn;
        ptrdiff_t along = sizes[axis] ? rest / sizes[axis] : 0;
        if (along >= place->lengths[axis]) return false;
        rest -= along * sizes[axis];
        position[axis] = place->steps[axis] < 0 ? place->lengths[axis] - 1 - along : along;
    }
    return rest == 0;
}

/* Advances `next[line]` for each entry that lies in `place`, storing it there if `entries` is set.
 */
static void distribute(const fc_lines *from, const fc_place *place, ptrdiff_t *next,
                       fc_entry *entries) {
    for (ptrdiff_t line = 0; line < from->place.lengths[0]; line++) {
        ptrdiff_t end = fc_line_start(from, line + 1);
        for (ptrdiff_t at = fc_line_start(from, line); at < end; at++) {
            fc_entry entry = fc_entry_at(from, at);
            ptrdiff_t element = line * from->place.steps[0] + entry.index * from->place.steps[1];
            ptrdiff_t position[2];
            if (!locate(place, element, position)) continue;
            if (entries) entries[next[position[0]]] = (fc_entry){position[1], entry.source};
            next[position[0]]++;
        }
    }
}

/* Duplicates keep the order in which they are stored, and so their sum's rounding. */
static int compare_entries(const void *left, const void *right) {
    const fc_entry *a = left;
    const fc_entry *b = right;
    if (a->index != b->index) return a->index < b->index ? -1 : 1;
    return (a->source > b->source) - (a->source < b->source);
}

static void sort_line(fc_entry *entries, ptrdiff_t count) {
    ptrdiff_t sorted = 1;
    while (sorted < count && entries[sorted - 1].index <= entries[sorted].index) sorted++;
    if (sorted < count) qsort(entries, (size_t)count, sizeof *entries, compare_entries);
}

size_t fc_arranged_size(const fc_lines *from, const fc_place *place) {
    size_t entries = (size_t)from->sparse.count;
    size_t lines = (size_t)place->lengths[0];
    if (entries > SIZE_MAX / 64 || lines > SIZE_MAX / 64) return SIZE_MAX;
    return entries * sizeof(fc_entry) + (lines + 2) * sizeof(ptrdiff_t);
}

fc_lines fc_arrange_lines(const fc_lines *from, const fc_place *place, void *memory) {
    ptrdiff_t count = place->lengths[0];
    fc_entry *entries = memory;
    ptrdiff_t *starts = (ptrdiff_t *)(entries + from->sparse.count);

    /* A counting sort. Counts are kept two places on, so that filling leaves the starts behind. */
    memset(starts, 0, (size_t)(count + 2) * sizeof *starts);
    distribute(from, place, starts + 2, NULL);
    for (ptrdiff_t line = 2; line < count + 2; line++) starts[line] += starts[line - 1];
    distribute(from, place, starts + 1, entries);
    for (ptrdiff_t line = 0; line < count; line++)
        sort_line(entries + starts[line], starts[line + 1] - starts[line]);
    return (fc_lines){from->sparse, *place, from->item_size, starts, entries};
}
