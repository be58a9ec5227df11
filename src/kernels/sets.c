/* A set of int64 or float64, as a hash table that compares bits. Its slots are a power of two, at
 * least twice as many as the members, and one more follows them. All start as a copy of one member,
 * which so marks a slot as free: a search for that member ends at a free slot, and has found it. */
#include <string.h>

#include "core/hash.h"
#include "kernels/strided.h"

typedef struct set {
    char *slots;
    size_t mask;
    int shift; /* from a hash to its high bits, which spread runs of integers evenly */
    uint64_t free;
} set;

static uint64_t bits_at(const char *place) {
    uint64_t bits;
    memcpy(&bits, place, sizeof bits);
    return bits;
}

static set set_at(char *slots, ptrdiff_t length) {
    int shift = 8 * (int)sizeof(size_t) - __builtin_ctzll((uint64_t)length - 1);
    return (set){slots, (size_t)length - 2, shift, bits_at(slots + (length - 1) * 8)};
}

/* Round floats differ only in their high bits. */
static inline size_t first_slot(set s, uint64_t key) {
    return fc_hash_word(0, (uintptr_t)(key ^ key >> 32)) >> s.shift;
}

/* A table that outgrows the caches is asked for a later key's slot in good time. */
static inline void fetch_ahead(set s, const char *keys, ptrdiff_t step, ptrdiff_t left) {
    enum { AHEAD = 32, CACHED_SLOTS = 1 << 15 };
    if (s.mask >= CACHED_SLOTS && left > AHEAD)
        __builtin_prefetch(s.slots + first_slot(s, bits_at(keys + AHEAD * step)) * 8);
}

/* The slot that holds `key`, or the free one where it belongs. */
static inline char *slot_for(set s, uint64_t key) {
    for (size_t slot = first_slot(s, key);; slot++) {
        char *place = s.slots + (slot & s.mask) * 8;
        uint64_t unlike_key = bits_at(place) ^ key, unlike_free = bits_at(place) ^ s.free;
        uint64_t goes_on = unlike_key < unlike_free ? unlike_key : unlike_free;
        __asm__("" : "+r"(goes_on)); /* one branch that is seldom taken, not one for each ending */
        if (!goes_on) return place;
    }
}

fc_status fc_insert_kernel(const fc_strided *self, const fc_strided_block *block, fc_error *error) {
    (void)error;
    set s = set_at(block->at[FC_SWEEP_RESULT], self->axes[0].length);
    ptrdiff_t step = block->column_strides[FC_SWEEP_OPERANDS];
    for (ptrdiff_t row = 0; row < block->rows; row++) {
        const char *members = fc_row_start(block, FC_SWEEP_OPERANDS, row);
        for (ptrdiff_t i = 0; i < block->columns; i++) {
            fetch_ahead(s, members + i * step, step, block->columns - i);
            uint64_t key = bits_at(members + i * step);
            memcpy(slot_for(s, key), &key, sizeof key);
        }
    }
    return FC_OK;
}

fc_status fc_contains_kernel(const fc_strided *self, const fc_strided_block *block,
                             fc_error *error) {
    enum { TABLE = 1, SOUGHT = 2 };
    (void)error;
    set s = set_at(block->at[TABLE], self->axes[0].length);
    ptrdiff_t step = block->column_strides[SOUGHT], found_step = block->column_strides[0];
    for (ptrdiff_t row = 0; row < block->rows; row++) {
        const char *sought = fc_row_start(block, SOUGHT, row);
        char *found = fc_row_start(block, 0, row);
        for (ptrdiff_t i = 0, count = block->columns; i < count; i++) {
            fetch_ahead(s, sought + i * step, step, count - i);
            uint64_t key = bits_at(sought + i * step);
            found[i * found_step] = (char)(bits_at(slot_for(s, key)) == key);
        }
    }
    return FC_OK;
}
