/* Hashing for tables in memory. Start from any seed and add words or bytes; the low bits of the
 * result are fit to pick a slot. The value differs between machines, so it is never stored. */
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

#endif
