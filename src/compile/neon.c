/* Chooses the instructions of NEON for each primitive. */
#include "compile/neon.h"

enum { SIGNED, UNSIGNED, FLOAT };

#define ROW(for_signed, for_unsigned, for_floats)                                                  \
    { NEON_##for_signed, NEON_##for_unsigned, NEON_##for_floats }
#define ALIKE(mnemonic) ROW(mnemonic, mnemonic, mnemonic)

/* The primitives that are one instruction. fmin and fmax do not choose as FC_P_MINIMUM does. */
static const uint8_t instructions[FC_PRIMITIVE_COUNT][3] = {
    [FC_P_ADD] = ROW(add, add, fadd),
    [FC_P_SUBTRACT] = ROW(sub, sub, fsub),
    [FC_P_MULTIPLY] = ROW(mul, mul, fmul),
    [FC_P_DIVIDE] = ROW(NONE, NONE, fdiv),
    [FC_P_SQRT] = ROW(NONE, NONE, fsqrt),
    [FC_P_ADD_PRODUCT] = ROW(NONE, NONE, fmla),
    [FC_P_SUBTRACT_PRODUCT] = ROW(NONE, NONE, fmls),
    [FC_P_ABSOLUTE] = ROW(abs, NONE, NONE),
    [FC_P_MINIMUM] = ROW(smin, umin, NONE),
    [FC_P_MAXIMUM] = ROW(smax, umax, NONE),
    [FC_P_LEAST] = ROW(NONE, NONE, fmin),
    [FC_P_GREATEST] = ROW(NONE, NONE, fmax),
    [FC_P_FLOOR] = ROW(NONE, NONE, frintm),
    [FC_P_CEIL] = ROW(NONE, NONE, frintp),
    [FC_P_TRUNC] = ROW(NONE, NONE, frintz),
    [FC_P_RINT] = ROW(NONE, NONE, frintx),
    [FC_P_NEAREST] = ROW(NONE, NONE, frintn),
    [FC_P_EQUAL] = ROW(cmeq, cmeq, fcmeq),
    [FC_P_GREATER] = ROW(cmgt, cmhi, fcmgt),
    [FC_P_GREATER_EQUAL] = ROW(NONE, NONE, fcmge),
    [FC_P_AND] = ALIKE(and),
    [FC_P_OR] = ALIKE(orr),
    [FC_P_XOR] = ALIKE(eor),
    [FC_P_AND_NOT] = ALIKE(bic),
    [FC_P_SELECT] = ALIKE(bsl),
    [FC_P_SHIFT_LEFT_BY] = ROW(shl, shl, NONE),
    [FC_P_SHIFT_RIGHT_BY] = ROW(sshr, ushr, NONE),
    [FC_P_SHUFFLE_BYTES] = ALIKE(tbl),
    [FC_P_EVEN_LANES] = ALIKE(uzp1),
    [FC_P_ODD_LANES] = ALIKE(uzp2),
    [FC_P_ZIP_LOW] = ALIKE(zip1),
    [FC_P_ZIP_HIGH] = ALIKE(zip2),
};

/* 0 if there is no such instruction for lanes of `size`. */
static fc_vector emit(fc_builder *b, unsigned mnemonic, int size, int bytes, fc_request r) {
    fc_neon_lanes lanes = fc_neon_rows[mnemonic].lanes;
    if (!mnemonic || (lanes == NEON_NARROW && size == 8)) return 0;
    unsigned size_bit = lanes == NEON_BYTES ? 0 : (unsigned)fc_bit_number(size);
    return fc_emit(
        b,
        (fc_operation){
            NEON_CODE(mnemonic, size_bit), (uint8_t)bytes, (uint8_t)r.number, 0, {r.x, r.y, r.z}});
}

static fc_vector emit_unary(fc_builder *b, unsigned mnemonic, int size, int bytes, fc_vector x) {
    return emit(b, mnemonic, size, bytes, (fc_request){.x = x});
}

static fc_vector convert(fc_builder *b, fc_vector x, fc_dtype from, fc_type to) {
    int size = fc_size_of(from), wanted = fc_size_of(to.dtype);
    if (fc_is_float(from) && fc_is_float(to.dtype)) {
        return emit_unary(b, size < wanted ? NEON_fcvtl : NEON_fcvtn, 4, to.bytes, x);
    }
    if (fc_is_float(from) || fc_is_float(to.dtype)) {
        unsigned mnemonic = fc_is_float(from) ? (fc_has_sign(to.dtype) ? NEON_fcvtzs : NEON_fcvtzu)
                                              : (fc_has_sign(from) ? NEON_scvtf : NEON_ucvtf);
        return size == wanted ? emit_unary(b, mnemonic, size, to.bytes, x) : 0;
    }
    for (; size < wanted; size *= 2)
        x = emit_unary(b, fc_has_sign(from) ? NEON_sshll : NEON_ushll, size, 16, x);
    for (; size > wanted; size /= 2) x = emit_unary(b, NEON_xtn, size / 2, 8, x);
    return x;
}

/* The instructions read only a count's low byte, and shift right by a negative one. */
static fc_vector shift(fc_builder *b, fc_request r) {
    int size = fc_size_of(r.type.dtype);
    fc_type counts = fc_viewed_as(r.type, fc_integer_of_size(size, false));
    r.y = fc_compute_bits(b, FC_P_MINIMUM, counts, r.y, 8 * (uint64_t)size);
    if (r.primitive == FC_P_SHIFT_RIGHT) r.y = fc_negated(b, counts, r.y);
    return emit(b, fc_has_sign(r.type.dtype) ? NEON_sshl : NEON_ushl, size, r.type.bytes, r);
}

static fc_vector apply(fc_builder *b, const fc_request *request) {
    fc_request r = *request;
    fc_dtype dtype = r.type.dtype;
    switch (r.primitive) {
    case FC_P_CONVERT: return convert(b, r.x, (fc_dtype)r.number, r.type);
    case FC_P_SHIFT_LEFT:
    case FC_P_SHIFT_RIGHT: return shift(b, r);
    case FC_P_HALVES_PRODUCT:
        r.x = emit_unary(b, NEON_xtn, 4, 8, r.x);
        r.y = emit_unary(b, NEON_xtn, 4, 8, r.y);
        return emit(b, NEON_umull, 4, 16, r);
    case FC_P_UPPER_HALF: return emit(b, NEON_zip2, 8, 16, (fc_request){.x = r.x, .y = r.x});
    case FC_P_SUM_BYTES:
        for (int size = 1; size < 8; size *= 2) r.x = emit_unary(b, NEON_uaddlp, size, 16, r.x);
        return r.x;
    default: break;
    }
    int kind = fc_is_float(dtype) ? FLOAT : fc_has_sign(dtype) ? SIGNED : UNSIGNED;
    return emit(b, instructions[r.primitive][kind], fc_size_of(dtype), r.type.bytes, r);
}

/* The caller keeps the lower halves of v8 to v15, so they are left alone. */
const fc_target fc_neon_target = {.vector_bytes = 16,
                                  .registers = 0xffff00ff,
                                  .load = {NEON_ldr, NEON_ldr, NEON_ldr, NEON_ldr, NEON_ldr},
                                  .store = {NEON_str, NEON_str, NEON_str, NEON_str, NEON_str},
                                  .broadcast = {NEON_CODE(NEON_ld1r, 0), NEON_CODE(NEON_ld1r, 1),
                                                NEON_CODE(NEON_ld1r, 2), NEON_CODE(NEON_ld1r, 3)},
                                  .copy = NEON_mov,
                                  .prefetch = NEON_prfm,
                                  .load_listed = NEON_ldr_listed,
                                  .apply = apply,
                                  .traits = fc_neon_traits,
                                  .encode = fc_neon_encode,
                                  .control = fc_neon_control};
