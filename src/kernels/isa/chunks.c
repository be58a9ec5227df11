/* Pads single values and partial chunks, so that kernels see whole chunks alone. */
#include "kernels/chunks.h"

#include <string.h>

#include "core/dtype.h"

#if FC_HAS_VECTORS

#ifdef __AVX512F__
#include <immintrin.h>
#endif

enum { MOST_OPERANDS = 3 };

typedef uint64_t words __attribute__((vector_size(FC_CHUNK_BYTES)));
typedef struct padded {
    words vectors[FC_LARGEST_ITEM];
} padded;

static inline uint64_t word_at(const char *item, size_t size) {
    uint64_t word = 0;
    memcpy(&word, item, size);
    return word;
}

static inline words repeated(const char *item, size_t size) {
    words all = {0};
    switch (size) {
    case 1: return all + word_at(item, 1) * 0x0101010101010101U;
    case 2: return all + word_at(item, 2) * 0x0001000100010001U;
    case 4: return all + word_at(item, 4) * 0x0000000100000001U;
    case 8: return all + word_at(item, 8);
    default:
        for (size_t i = 0; i < sizeof all / 8; i++) all[i] = word_at(item + i % 2 * 8, 8);
        return all;
    }
}

static inline void fill(padded *chunk, const void *item, size_t size, size_t lanes) {
    words all = repeated(item, size);
    for (size_t i = 0; i < size * lanes / sizeof all; i++) chunk->vectors[i] = all;
}

/* Overwrites the start of a chunk. Whole vectors are stored where possible, because a load that
 * spans several recent stores stalls. */
static inline void copy_in(padded *chunk, const char *from, size_t bytes) {
#ifdef __AVX512F__
    for (size_t at = 0; at < bytes; at += sizeof(words)) {
        words *vector = &chunk->vectors[at / sizeof(words)];
        __mmask64 present = _bzhi_u64(~0ULL, (unsigned)FC_SMALLER(bytes - at, sizeof(words)));
        *vector = (words)_mm512_mask_loadu_epi8((__m512i)*vector, present, from + at);
    }
#else
    memcpy(chunk, from, bytes);
#endif
}

/* Spare lanes repeat a real element, which sends no function down a slow path of its own. */
static void run_partial(size_t done, size_t left, char *out, const void **in, unsigned scalars,
                        fc_chunk_loop *loop, fc_chunk chunk) {
    padded operands[MOST_OPERANDS];
    padded result;
    for (int i = 0; i < chunk.arity; i++) {
        size_t size = chunk.in_size[i];
        if (scalars >> i & 1 || !size) continue;
        const char *rest = (const char *)in[i] + done * size;
        fill(&operands[i], rest, size, chunk.lanes);
        copy_in(&operands[i], rest, left * size);
        in[i] = &operands[i];
    }
    loop(chunk.lanes, &result, in, scalars);
    memcpy(out + done * chunk.out_size, &result, left * chunk.out_size);
}

__attribute__((noinline)) static void run_padded(ptrdiff_t count, void *out, const void *const *in,
                                                 unsigned scalars, fc_chunk_loop *loop,
                                                 fc_chunk chunk) {
    padded singles[MOST_OPERANDS];
    const void *operands[MOST_OPERANDS];
    for (int i = 0; i < chunk.arity; i++) {
        operands[i] = in[i];
        if (!(scalars >> i & 1)) continue;
        fill(&singles[i], in[i], chunk.in_size[i], chunk.lanes);
        operands[i] = &singles[i];
    }
    ptrdiff_t left = count & (chunk.lanes - 1);
    if (count > left) loop(count - left, out, operands, scalars);
    if (left)
        run_partial((size_t)(count - left), (size_t)left, out, operands, scalars, loop, chunk);
}

bool FC_ISA_NAME(fc_pad_chunks)(ptrdiff_t count, void *out, const void *const *in, unsigned scalars,
                                fc_chunk_loop *loop, fc_chunk chunk) {
    if (scalars || count & (chunk.lanes - 1))
        run_padded(count, out, in, scalars, loop, chunk);
    else
        loop(count, out, in, 0);
    return true;
}

#endif
