/* Runs a chain of register stages over a run of any length. */
#include <string.h>

#include "core/config.h"
#include "kernels/stages/group.h"

enum { LARGEST_ITEM = FC_HAS_DTYPE(FC_FLOAT64) ? 8 : 4 };

typedef struct group {
    _Alignas(FC_CHUNK_BYTES ? FC_CHUNK_BYTES : 8) char bytes[FC_GROUP(LARGEST_ITEM) * LARGEST_ITEM];
} group;

static void run_group(const fc_stage *stages, char *const *places, ptrdiff_t index) {
    ((fc_loading_stage *)stages->code)(stages, places, index);
}

/* Computes the whole group at `index` aside, and keeps `count` elements from `skip` on. The others
 * may already be results, when the chain runs in place, but nothing comes of them. */
static void run_part(const fc_chain *chain, char **places, ptrdiff_t index, ptrdiff_t skip,
                     ptrdiff_t count) {
    group aside;
    ptrdiff_t size = chain->item_sizes[0];
    char *results = places[0];
    places[0] = (char *)((uintptr_t)aside.bytes - (uintptr_t)(index * size));
    run_group(chain->stages, places, index);
    places[0] = results;
    size_t bytes = (size_t)(count * size);
    __asm__("" : "+r"(bytes)); /* knowing its bound, gcc would copy with a slow `rep movs` */
    memcpy(results + (index + skip) * size, aside.bytes + skip * size, bytes);
}

__attribute__((noinline)) static void run_padded(const fc_chain *chain, ptrdiff_t count,
                                                 char *const *places) {
    group padded[FC_CHAIN_INPUTS];
    char *copies[1 + FC_CHAIN_INPUTS + FC_CHAIN_CELLS];
    memcpy(copies, places, (size_t)(chain->first_cell + chain->cell_count) * sizeof *places);
    for (int i = 1; i < chain->first_cell; i++) {
        if (!chain->item_sizes[i]) continue;
        copies[i] = memset(padded[i - 1].bytes, 0, sizeof(group));
        memcpy(copies[i], places[i], (size_t)count * chain->item_sizes[i]);
    }
    run_part(chain, copies, 0, 0, count);
}

static void run_groups(const fc_chain *chain, ptrdiff_t count, char **places) {
    ptrdiff_t step = chain->set->group;
    ptrdiff_t index = 0;
    for (; index <= count - step; index += step) run_group(chain->stages, places, index);
    if (index < count) run_part(chain, places, count - step, step - (count - index), count - index);
}

void FC_ISA_NAME(fc_run_chain)(const fc_chain *chain, ptrdiff_t count, char **places) {
    group cells[FC_CHAIN_CELLS];
    for (int i = 0; i < chain->cell_count; i++) places[chain->first_cell + i] = cells[i].bytes;
    if (count < chain->set->group) {
        run_padded(chain, count, places);
    } else {
        run_groups(chain, count, places);
    }
#ifdef __AVX2__
    _mm256_zeroupper(); /* the stages leave this to their caller */
#endif
}

const fc_stage_set *FC_ISA_NAME(fc_stages)(fc_dtype dtype) {
    if (FC_HAS_DTYPE(FC_FLOAT32) && dtype == FC_FLOAT32) return &FC_ISA_NAME(fc_float32_stages);
    if (FC_HAS_DTYPE(FC_FLOAT64) && dtype == FC_FLOAT64) return &FC_ISA_NAME(fc_float64_stages);
    return NULL;
}
