/* The process's compiled loops, found by their forms. Each has pages of its own, which are written
 * once and then only executable. A loop that no plan holds may make way for a new one. */
#include <string.h>

#include "compile/machine.h"
#include "core/arena.h"
#include "core/hash.h"
#include "platform/platform.h"

enum { SETS = 64, WAYS = 16 };

/* A loop's pages hold its form, its literals and then its code. */
typedef struct entry {
    fc_compiled_loop loop;    /* first, so that it leads back to the entry */
    const fc_loop_form *form; /* NULL in an empty entry */
    size_t bytes, hash;
    size_t holders;
    uint64_t last_use;
} entry;

static struct {
    uint64_t clock;
    entry entries[SETS][WAYS];
} cache;

static const fc_target *machine_target(void) {
#if defined(__aarch64__)
    return &fc_neon_target;
#else
    fc_isa isa = fc_platform_isa();
    return isa == FC_ISA_AVX512 ? &fc_avx512_target : isa == FC_ISA_AVX2 ? &fc_avx2_target : NULL;
#endif
}

int fc_loop_vector_bytes(void) {
    const fc_target *target = machine_target();
    return target && !fc_platform_refuses_code() ? target->vector_bytes : 0;
}

static size_t hash_of(const fc_loop_form *form) {
    size_t hash = 0;
    for (size_t at = 0; at < fc_loop_form_size(form->count); at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, (const char *)form + at, sizeof word);
        hash = fc_hash_word(hash, word);
    }
    return hash;
}

static void empty(entry *e) {
    if (e->form) fc_platform_unmap_code((void *)e->form, e->bytes);
    e->form = NULL;
}

static bool install(entry *e, const fc_builder *builder) {
    size_t form_bytes = fc_loop_form_size(builder->form->count);
    size_t literal_bytes = (size_t)builder->literal_count * (size_t)builder->target->vector_bytes;
    size_t code_start = fc_round_up(form_bytes + literal_bytes, FC_WIDEST_VECTOR);
    size_t bytes = code_start + (size_t)builder->code_size;
    char *pages = fc_platform_map_code(bytes);
    if (!pages) return false;
    memcpy(pages, builder->form, form_bytes);
    memcpy(pages + code_start - literal_bytes, builder->image + FC_LITERAL_BYTES - literal_bytes,
           literal_bytes + (size_t)builder->code_size);
    if (!fc_platform_seal_code(pages, bytes)) return false;
    empty(e);
    e->loop = (fc_compiled_loop){(fc_loop_code *)(uintptr_t)(pages + code_start), builder->facts};
    e->form = (const fc_loop_form *)(void *)pages;
    e->bytes = bytes;
    return true;
}

static bool compile_into(entry *e, const fc_loop_form *form) {
    fc_builder *builder = fc_platform_allocate(NULL, sizeof *builder, _Alignof(fc_builder));
    bool done = builder && fc_assemble(builder, machine_target(), form) && install(e, builder);
    fc_platform_release(NULL, builder, sizeof *builder);
    return done;
}

static entry *entry_for(const fc_loop_form *form, size_t hash) {
    entry *set = cache.entries[hash % SETS], *oldest = NULL;
    for (entry *e = set; e < set + WAYS; e++) {
        if (e->form && e->hash == hash && e->form->count == form->count &&
            !memcmp(e->form, form, fc_loop_form_size(form->count)))
            return e;
        if (!e->holders && (!oldest || e->last_use < oldest->last_use)) oldest = e;
    }
    if (!oldest || !compile_into(oldest, form)) return NULL;
    oldest->hash = hash;
    return oldest;
}

const fc_compiled_loop *fc_loop_acquire(const fc_loop_form *form) {
    size_t hash = hash_of(form);
    fc_platform_lock_code();
    entry *e = entry_for(form, hash);
    if (e) {
        e->holders++;
        e->last_use = ++cache.clock;
    }
    fc_platform_unlock_code();
    return e ? &e->loop : NULL;
}

void fc_loop_release(const fc_compiled_loop *loop) {
    fc_platform_lock_code();
    ((entry *)loop)->holders--;
    fc_platform_unlock_code();
}

bool fc_loop_probe(void) {
    static const fc_loop_form does_nothing = {.width = 1};
    const fc_compiled_loop *loop = fc_loop_acquire(&does_nothing);
    if (loop) fc_loop_release(loop);
    return !fc_platform_refuses_code();
}

/* For dlclose. At exit, other threads may still be running the loops that they hold. */
__attribute__((destructor)) static void empty_cache(void) {
    fc_platform_lock_code();
    for (int set = 0; cache.clock && set < SETS; set++) {
        for (entry *e = cache.entries[set]; e < cache.entries[set] + WAYS; e++) {
            if (!e->holders) empty(e);
        }
    }
    fc_platform_unlock_code();
}
