/* The encoder that AVX2 and AVX-512 share. The first is written with VEX prefixes, and the second
 * with EVEX prefixes throughout. */
#ifndef FC_COMPILE_X86_H
#define FC_COMPILE_X86_H

#include "compile/machine.h"

typedef enum fc_x86_code {
    X86_NONE,
#define X86(mnemonic, ...) X86_##mnemonic,
#include "compile/x86.def"
#undef X86
    X86_PREFETCH,
    X86_LOAD_LISTED
} fc_x86_code;

/* Where the result and the sources go. The last source is the one that ModRM.rm names. */
typedef enum fc_x86_form {
    X86_LOAD,      /* result, memory */
    X86_STORE,     /* memory, x */
    X86_UNARY,     /* result, x */
    X86_HALVING,   /* the same, with a result of half the size */
    X86_NARROW,    /* the same, but ModRM.rm names the result */
    X86_SHIFT,     /* the same, but vvvv names the result */
    X86_BINARY,    /* result, x, y */
    X86_COMPARE,   /* the same; under EVEX it goes through the mask register k1 */
    X86_FROM_MASK, /* result, k1 */
    X86_TERNARY,   /* x and result, y, z */
    X86_BLEND      /* result, y, z, x */
} fc_x86_form;

enum { X86_AVX2 = 1, X86_AVX512 = 2, X86_BOTH = 3 };

typedef struct fc_x86_row {
    uint8_t form;
    uint8_t detail; /* a shift's opcode extension, or the size of a comparison's lanes */
    bool has_immediate;
    uint8_t prefix, map, opcode, w;
    int8_t memory; /* bytes, or if negative what the vector's size is divided by */
    uint8_t sets;
} fc_x86_row;

extern const fc_x86_row fc_x86_rows[X86_PREFETCH];

static inline bool fc_x86_is_evex(const fc_builder *builder) {
    return builder->target->vector_bytes == 64;
}

fc_traits fc_x86_traits(const fc_operation *operation);
void fc_x86_encode(fc_builder *builder, const fc_placed *placed);
void fc_x86_control(fc_builder *builder, fc_control control, int r, int32_t n);

#endif
