/* Lowers loads and stores. Items that do not lie side by side are read in whole windows, and
 * shuffled into their lanes. For p[..., 0] of float32 pixels, with four lanes:
 *
 *   memory     r g b r g b r g b r        lanes
 *   window 1   r g b r                    r r . .
 *   window 2               r g b r        . . r r
 *
 * No window starts before the first item or ends after the last. */
#include <string.h>

#include "compile/lower.h"
#include "core/arena.h"
#include "kernels/fetch.h"

enum { PIECE = 16, TAKEN = INT32_MAX, ZERO_INDEX = 0x80 };

static int smaller(int a, int b) { return a < b ? a : b; }

static fc_vector memory_at(fc_builder *b, int cursor, int offset, int bytes) {
    return fc_vector_at(b, (fc_address){cursor, offset}, bytes);
}

/* ---- Gathering ---- */

/* The offset of each byte of the result, and the bounds of what may be read. */
typedef struct gather {
    int cursor, low, high;
    int offsets[FC_WIDEST_VECTOR];
} gather;

/* Where the next window for bytes `first` to `first + count` starts. */
static int next_window(const gather *g, int first, int count, int window) {
    int start = g->high - window;
    for (int i = first; i < first + count; i++) start = smaller(start, g->offsets[i]);
    return start;
}

static bool is_done(const gather *g, int bytes) {
    for (int i = 0; i < bytes; i++) {
        if (g->offsets[i] != TAKEN) return false;
    }
    return true;
}

/* A register whose pieces come from `starts`. */
static fc_vector load_pieces(fc_builder *b, fc_type type, int cursor, const int *starts,
                             int window) {
    fc_vector x = memory_at(b, cursor, starts[0], window);
    for (int i = 1; i < type.bytes / PIECE; i++) {
        fc_vector piece = memory_at(b, cursor, starts[i], PIECE);
        x = fc_request_primitive(b, (fc_request){FC_P_INSERT_PIECE, type, x, piece, .number = i});
    }
    return x;
}

static fc_vector gather_in_pieces(fc_builder *b, fc_type type, gather *g) {
    int piece = smaller(type.bytes, PIECE), window = PIECE;
    while (window > g->high - g->low) window /= 2;
    fc_vector result = 0;
    while (!is_done(g, type.bytes)) {
        int starts[FC_WIDEST_VECTOR / PIECE] = {0};
        uint8_t indices[FC_WIDEST_VECTOR];
        memset(indices, ZERO_INDEX, sizeof indices);
        for (int i = 0; i < type.bytes; i++) {
            if (i % piece == 0) starts[i / piece] = next_window(g, i, piece, window);
            if (g->offsets[i] >= starts[i / piece] + window) continue;
            indices[i] = (uint8_t)(g->offsets[i] - starts[i / piece]);
            g->offsets[i] = TAKEN;
        }
        fc_vector table = load_pieces(b, type, g->cursor, starts, window);
        fc_vector part = fc_compute(b, FC_P_SHUFFLE_BYTES, type, table, fc_literal(b, indices));
        result = result ? fc_compute(b, FC_P_OR, type, result, part) : part;
    }
    return result;
}

static fc_vector gather_across_pieces(fc_builder *b, fc_type type, gather *g) {
    int unit = smaller(fc_size_of(type.dtype), 4);
    type.dtype = fc_integer_of_size(unit, false);
    fc_vector result = 0;
    while (!is_done(g, type.bytes)) {
        int start = next_window(g, 0, type.bytes, type.bytes);
        uint8_t indices[FC_WIDEST_VECTOR] = {0}, taken[FC_WIDEST_VECTOR] = {0};
        for (int i = 0; i < type.bytes; i++) {
            if (g->offsets[i] >= start + type.bytes) continue;
            if (i % unit == 0) indices[i] = (uint8_t)((g->offsets[i] - start) / unit);
            taken[i] = UINT8_MAX;
            g->offsets[i] = TAKEN;
        }
        fc_vector table = memory_at(b, g->cursor, start, type.bytes);
        fc_vector part = fc_compute(b, FC_P_PERMUTE, type, table, fc_literal(b, indices));
        result =
            result ? fc_compute3(b, FC_P_SELECT, type, fc_literal(b, taken), part, result) : part;
    }
    return result;
}

/* ---- Complex numbers, whose parts take turns in memory ---- */

/* Picks lanes from two registers, if the target can. Lane i is lane `first + i / 2` of each in turn
 * when zipping, and otherwise lane `first + 2 i` of both. */
static fc_vector permute_pair(fc_builder *b, fc_type type, fc_vector x, fc_vector y, int first,
                              bool zips) {
    int words = fc_size_of(type.dtype) / 4, lanes = b->facts.lanes;
    int32_t indices[FC_WIDEST_VECTOR / 4] = {0};
    for (int i = 0; i < lanes * words; i++) {
        int lane = i / words;
        indices[i] = (first + (zips ? lane / 2 + lane % 2 * lanes : 2 * lane)) * words + i % words;
    }
    return fc_compute3(b, FC_P_PERMUTE_PAIR, type, fc_literal(b, indices), x, y);
}

static bool permutes_pairs(const fc_builder *b) { return b->target->vector_bytes > 2 * PIECE; }

static void load_complex(fc_builder *b, fc_type type, int cursor, int offset, fc_vector *parts) {
    if (permutes_pairs(b)) {
        fc_vector x = memory_at(b, cursor, offset, type.bytes);
        fc_vector y = memory_at(b, cursor, offset + type.bytes, type.bytes);
        for (int i = 0; i < 2; i++) parts[i] = permute_pair(b, type, x, y, i, false);
        return;
    }
    int piece = smaller(type.bytes, PIECE);
    const int starts[2][FC_WIDEST_VECTOR / PIECE] = {{offset, offset + 2 * piece},
                                                     {offset + piece, offset + 3 * piece}};
    fc_vector x = load_pieces(b, type, cursor, starts[0], piece);
    fc_vector y = load_pieces(b, type, cursor, starts[1], piece);
    parts[0] = fc_compute(b, FC_P_EVEN_LANES, type, x, y);
    parts[1] = fc_compute(b, FC_P_ODD_LANES, type, x, y);
}

static void store_bytes(fc_builder *b, fc_vector x, int cursor, int offset, int bytes) {
    const fc_target *target = b->target;
    bool streams = b->facts.streaming && bytes == target->vector_bytes;
    fc_emit_effect(b, (fc_operation){streams ? target->stream : target->store[fc_bit_number(bytes)],
                                     (uint8_t)bytes,
                                     .sources = {x, memory_at(b, cursor, offset, bytes)}});
}

static void store_complex(fc_builder *b, fc_type type, int cursor, int offset, fc_lowered z) {
    int piece = smaller(type.bytes, PIECE);
    if (permutes_pairs(b)) {
        fc_vector low = permute_pair(b, type, z.real, z.imaginary, 0, true);
        fc_vector high = permute_pair(b, type, z.real, z.imaginary, b->facts.lanes / 2, true);
        store_bytes(b, low, cursor, offset, type.bytes);
        store_bytes(b, high, cursor, offset + type.bytes, type.bytes);
        return;
    }
    fc_vector zipped[] = {fc_compute(b, FC_P_ZIP_LOW, type, z.real, z.imaginary),
                          fc_compute(b, FC_P_ZIP_HIGH, type, z.real, z.imaginary)};
    for (int i = 0; i < 2; i++) store_bytes(b, zipped[i], cursor, offset + i * piece, piece);
    for (int i = 0; i < 2 && type.bytes > PIECE; i++) {
        fc_vector to = memory_at(b, cursor, offset + (2 + i) * PIECE, PIECE);
        fc_emit_effect(b, (fc_operation){b->target->store_piece, (uint8_t)type.bytes, 1,
                                         .sources = {zipped[i], to}});
    }
}

/* ---- Tables ---- */

/* The `count` elements from `first` on, each loaded alone. NEON has no instruction that gathers,
 * and those of x86 are slower than this on many processors. */
static fc_vector load_listed(fc_builder *b, const fc_copy *copy, const fc_instruction *load,
                             int first, int count) {
    int size = fc_size_of(load->dtype), bytes = count * size, each = PIECE / size;
    if (count == 1) {
        int offset = (copy->single ? copy->first : first) * load->step;
        fc_vector index = memory_at(b, b->cursors[load->place + 1], offset, load->step);
        return fc_emit(b, (fc_operation){b->target->load_listed, (uint8_t)size,
                                         fc_listed(b->cursors[load->place], load->step),
                                         .sources = {index}});
    }
    if (bytes <= PIECE) {
        fc_vector low = load_listed(b, copy, load, first, count / 2);
        fc_vector high =
            copy->single ? low : load_listed(b, copy, load, first + count / 2, count / 2);
        fc_type halves = {bytes == PIECE ? FC_FLOAT64 : FC_FLOAT32, bytes};
        return fc_compute(b, FC_P_ZIP_LOW, halves, low, high);
    }
    fc_vector piece = load_listed(b, copy, load, first, each), x = piece;
    for (int i = 1; i < bytes / PIECE; i++) {
        if (!copy->single) piece = load_listed(b, copy, load, first + i * each, each);
        x = fc_request_primitive(
            b, (fc_request){FC_P_INSERT_PIECE, {FC_FLOAT64, bytes}, x, piece, .number = i});
    }
    return x;
}

/* ---- Loads and stores ---- */

static int offset_of(const fc_builder *b, const fc_instruction *access, int element) {
    bool stretched = access->access == FC_ACCESS_STRETCHED;
    return (stretched ? element / b->form->width : element * access->step) *
           fc_size_of(access->dtype);
}

static fc_vector load_part(fc_builder *b, const fc_copy *copy, const fc_instruction *load,
                           fc_type type, int part) {
    int size = fc_size_of(type.dtype), item = fc_size_of(load->dtype), lanes = b->facts.lanes;
    int cursor = b->cursors[load->place];
    int first = offset_of(b, load, copy->first);
    int last = copy->single ? first : offset_of(b, load, copy->first + lanes - 1);
    if (first == last) {
        return fc_emit(
            b, (fc_operation){b->target->broadcast[fc_bit_number(size)], (uint8_t)type.bytes,
                              .sources = {memory_at(b, cursor, first + part * size, size)}});
    }
    bool stretched = load->access == FC_ACCESS_STRETCHED;
    if (!stretched && load->step == 1) return memory_at(b, cursor, first, type.bytes);

    gather g = {.cursor = cursor,
                .low = stretched ? 0 : smaller(first, last),
                .high = stretched ? lanes * item : first + last - smaller(first, last) + item};
    for (int i = 0; i < type.bytes; i++) {
        g.offsets[i] = offset_of(b, load, copy->first + i / size) + part * size + i % size;
    }
    /* Loading two pieces costs less than joining what several permutes give. */
    bool across = type.bytes > PIECE && size >= b->target->smallest_permuted &&
                  (type.bytes > 2 * PIECE || g.high - g.low == type.bytes);
    return (across ? gather_across_pieces : gather_in_pieces)(b, type, &g);
}

/* Once for each cache line that the turn moves on. */
static void fetch_ahead(fc_builder *b, const fc_copy *copy, const fc_instruction *access) {
    if (copy->single || !(b->form->uncached >> access->place & 1) || access->step < 0) return;
    int end = offset_of(b, access, copy->first + b->facts.lanes);
    int line = (int)fc_round_up((size_t)offset_of(b, access, copy->first), FC_CACHE_LINE);
    for (; line < end; line += FC_CACHE_LINE) {
        fc_vector ahead = memory_at(b, b->cursors[access->place], line + FC_FETCH_DISTANCE, 1);
        fc_emit_effect(b, (fc_operation){b->target->prefetch, 1, .sources = {ahead}});
    }
}

fc_lowered fc_lower_load(fc_builder *b, const fc_copy *copy, const fc_instruction *load) {
    fc_dtype dtype = load->dtype == FC_BOOL ? FC_UINT8 : load->dtype;
    fc_type type = fc_type_of(b, fc_part_dtype(dtype));
    fc_vector parts[2] = {b->singles[load->place][0], b->singles[load->place][1]};
    if (load->access == FC_ACCESS_LISTED) {
        parts[0] = load_listed(b, copy, load, copy->first, b->facts.lanes);
    } else if (!parts[0]) {
        fetch_ahead(b, copy, load);
        bool is_complex = fc_is_complex(dtype);
        if (is_complex && !copy->single && load->access == FC_ACCESS_STEPPED && load->step == 1) {
            load_complex(b, type, b->cursors[load->place], offset_of(b, load, copy->first), parts);
        } else {
            for (int i = 0; i <= is_complex; i++) parts[i] = load_part(b, copy, load, type, i);
        }
    }
    fc_lowered value = {parts[0], parts[1], .dtype = (uint8_t)dtype};
    return load->dtype == FC_BOOL ? fc_truth_of(b, value) : value;
}

void fc_lower_store(fc_builder *b, const fc_copy *copy, const fc_instruction *store,
                    fc_lowered value) {
    fc_type type = fc_type_of(b, fc_part_dtype(value.dtype));
    int cursor = b->cursors[store->place], offset = offset_of(b, store, copy->first);
    int size = fc_size_of(type.dtype);
    fetch_ahead(b, copy, store);
    if (value.imaginary && !copy->single) {
        store_complex(b, type, cursor, offset, value);
        return;
    }
    store_bytes(b, value.real, cursor, offset, copy->single ? size : type.bytes);
    if (value.imaginary) store_bytes(b, value.imaginary, cursor, offset + size, size);
}
