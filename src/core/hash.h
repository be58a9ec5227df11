/* Hashing for tables in memory. Start from any seed and add words or bytes; the low bits of the
 * result are fit to pick a slot. The value differs between machines, so it is never stored.
 * It needs nothing of the library, so the front ends include it too. */
#ifndef FC_CORE_HASH_H
#define FC_CORE_HASH_H

#include <stddef.h>
#include <stdint.h>

static inline size_t fc_hash_word(size_t hash, uintptr_t word) {
    /* A multiplication by the golden ratio mixes upwards, and the shift brings that down again. */
    const size_t golden = (size_t)(UINT64_C(0x9e3779b97f4a7c15) >> (64 - 8 * sizeof hash));
    hash = (hash ^ word) * golden;
    return hash ^ (hash >> 4 * sizeof hash);
}

static inline size_t fc_hash_bytes(size_t hash, const void *memory, size_t size) {
    const unsigned char *bytes = memory;
    for (size_t i = 0; i < size; i++) hash = fc_hash_word(hash, bytes[i]);
    return hash;
}

/* Two chains of multiplications run side by side, since a cache's key may be long. */
static inline size_t fc_hash_words(const uint64_t *words, size_t count) {
    size_t even = count, odd = count % 2 ? (size_t)words[count - 1] : 0;
    for (size_t i = 0; i + 1 < count; i += 2) {
        even = fc_hash_word(even, (uintptr_t)words[i]);
        odd = fc_hash_word(odd, (uintptr_t)words[i + 1]);
    }
    return fc_hash_word(fc_hash_word(0, even), odd);
}

#endif
