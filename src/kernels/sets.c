/* A set of int64 or float64, as a hash table that compares bits. Its slots are a power of two, at
 * least twice as many as the members. All start as a copy of one member, which so marks a slot as
 * free.
 *
 * Integers often lie close together, so keys near that member go into a bitmap instead. It follows
 * the slots and is a quarter as long, and a bit is set where it differs from the member's. Two
 * words come last: one changes once a key is hashed, and one stays as it started. */
#include <string.h>

#include "core/hash.h"
#include "kernels/strided.h"

typedef struct set {
    char *slots, *bitmap, *has_hashed;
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
    size_t count = (size_t)(length - 2) / 5 * 4;
    int shift = 8 * (int)sizeof(size_t) - __builtin_ctzll(count);
    return (set){slots,
                 slots + count * 8,
                 slots + (length - 2) * 8,
                 count - 1,
                 shift,
                 bits_at(slots + (length - 1) * 8)};
}

static inline uint64_t bitmap_bits(set s) { return 16 * ((uint64_t)s.mask + 1); }

/* Not below `bitmap_bits` for a key that is hashed. */
static inline uint64_t bit_of(set s, uint64_t key) { return key - s.free + bitmap_bits(s) / 2; }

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
            uint64_t key = bits_at(members + i * step), bit = bit_of(s, key);
            if (bit < bitmap_bits(s)) {
                char *place = s.bitmap + bit / 64 * 8;
                uint64_t word = ((bits_at(place) ^ s.free) | (uint64_t)1 << bit % 64) ^ s.free;
                memcpy(place, &word, sizeof word);
                continue;
            }
            fetch_ahead(s, members + i * step, step, block->columns - i);
            memcpy(slot_for(s, key), &key, sizeof key);
            memcpy(s.has_hashed, &key, sizeof key);
        }
    }
    return FC_OK;
}

static inline bool is_in_bitmap(set s, uint64_t bit) {
    uint64_t word = bits_at(s.bitmap + (bit & (bitmap_bits(s) - 1)) / 64 * 8) ^ s.free;
    return (word >> bit % 64 & 1) & (bit < bitmap_bits(s));
}

fc_status fc_contains_kernel(const fc_strided *self, const fc_strided_block *block,
                             fc_error *error) {
    enum { TABLE = 1, SOUGHT = 2 };
    (void)error;
    set s = set_at(block->at[TABLE], self->axes[0].length);
    bool has_hashed = bits_at(s.has_hashed) != s.free;
    ptrdiff_t step = block->column_strides[SOUGHT], found_step = block->column_strides[0];
    for (ptrdiff_t row = 0, count = block->columns; row < block->rows; row++) {
        const char *sought = fc_row_start(block, SOUGHT, row);
        char *found = fc_row_start(block, 0, row);
        for (ptrdiff_t i = 0; !has_hashed && i < count; i++)
            found[i * found_step] = (char)is_in_bitmap(s, bit_of(s, bits_at(sought + i * step)));
        for (ptrdiff_t i = 0; has_hashed && i < count; i++) {
            fetch_ahead(s, sought + i * step, step, count - i);
            uint64_t key = bits_at(sought + i * step), bit = bit_of(s, key);
            /* Both are asked, since which one has the key is hard to foretell. */
            bool is_hashed = bits_at(slot_for(s, key)) == key;
            found[i * found_step] = (char)(is_hashed | is_in_bitmap(s, bit));
        }
    }
    return FC_OK;
}
