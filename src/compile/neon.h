/* The encoder for AArch64. */
#ifndef FC_COMPILE_NEON_H
#define FC_COMPILE_NEON_H

#include "compile/machine.h"

typedef enum fc_neon_mnemonic {
    NEON_NONE,
#define NEON(mnemonic, ...) NEON_##mnemonic,
#include "compile/neon.def"
#undef NEON
    NEON_COUNT
} fc_neon_mnemonic;

/* An operation's code also holds the logarithm of its lanes' size: the narrower, if they differ. */
#define NEON_CODE(mnemonic, size_bit) ((uint16_t)((mnemonic) | (size_bit) << 8))

typedef enum fc_neon_form {
    NEON_LOAD,
    NEON_STORE,
    NEON_BROADCAST,
    NEON_LOAD_LISTED,
    NEON_PREFETCH,
    NEON_COPY,
    NEON_UNARY,
    NEON_BINARY,
    NEON_TERNARY, /* the first source is also the result */
    NEON_SHIFT_LEFT,
    NEON_SHIFT_RIGHT,
    /* These have their narrower lanes in the lower half of a register. */
    NEON_WIDEN,
    NEON_RESIZE,
    NEON_LONG_BINARY
} fc_neon_form;

/* The sizes that an instruction has. NARROW is up to 4 bytes, and BYTES has no choice. */
typedef enum fc_neon_lanes { NEON_BYTES, NEON_NARROW, NEON_INTEGER, NEON_FLOAT } fc_neon_lanes;

typedef struct fc_neon_row {
    uint8_t form, lanes;
    uint32_t word;
} fc_neon_row;

extern const fc_neon_row fc_neon_rows[NEON_COUNT];

fc_traits fc_neon_traits(const fc_operation *operation);
void fc_neon_encode(fc_builder *builder, const fc_placed *placed);
void fc_neon_control(fc_builder *builder, fc_control control, int r, int32_t n);

#endif
