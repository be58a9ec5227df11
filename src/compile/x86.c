/* Chooses the instructions of AVX2 and AVX-512 for each primitive. */
#include "compile/x86.h"

#include <string.h>

enum { DTYPES = FC_FLOAT64 + 1 };

#define SIGNED(b, w, d, q)                                                                         \
    [FC_INT8] = X86_##b, [FC_INT16] = X86_##w, [FC_INT32] = X86_##d, [FC_INT64] = X86_##q
#define UNSIGNED(b, w, d, q)                                                                       \
    [FC_UINT8] = X86_##b, [FC_UINT16] = X86_##w, [FC_UINT32] = X86_##d, [FC_UINT64] = X86_##q
#define INTEGERS(b, w, d, q) SIGNED(b, w, d, q), UNSIGNED(b, w, d, q)
#define FLOATS(name) [FC_FLOAT32] = X86_##name##ps, [FC_FLOAT64] = X86_##name##pd

/* The primitives that are one instruction, where the instruction set has it. */
static const uint8_t instructions[FC_PRIMITIVE_COUNT][DTYPES] = {
    [FC_P_ADD] = {INTEGERS(vpaddb, vpaddw, vpaddd, vpaddq), FLOATS(vadd)},
    [FC_P_SUBTRACT] = {INTEGERS(vpsubb, vpsubw, vpsubd, vpsubq), FLOATS(vsub)},
    [FC_P_MULTIPLY] = {INTEGERS(NONE, vpmullw, vpmulld, vpmullq), FLOATS(vmul)},
    [FC_P_DIVIDE] = {FLOATS(vdiv)},
    [FC_P_SQRT] = {FLOATS(vsqrt)},
    [FC_P_ADD_PRODUCT] = {FLOATS(vfmadd231)},
    [FC_P_SUBTRACT_PRODUCT] = {FLOATS(vfnmadd231)},
    [FC_P_SCALE] = {FLOATS(vscalef)},
    [FC_P_HIGH_PRODUCT] = {[FC_UINT16] = X86_vpmulhuw},
    [FC_P_HALVES_PRODUCT] = {[FC_UINT64] = X86_vpmuludq},
    [FC_P_ABSOLUTE] = {SIGNED(vpabsb, vpabsw, vpabsd, vpabsq)},
    [FC_P_MINIMUM] = {SIGNED(vpminsb, vpminsw, vpminsd, vpminsq),
                      UNSIGNED(vpminub, vpminuw, vpminud, vpminuq), FLOATS(vmin)},
    [FC_P_MAXIMUM] = {SIGNED(vpmaxsb, vpmaxsw, vpmaxsd, vpmaxsq),
                      UNSIGNED(vpmaxub, vpmaxuw, vpmaxud, vpmaxuq), FLOATS(vmax)},
    [FC_P_EQUAL] = {INTEGERS(vpcmpeqb, vpcmpeqw, vpcmpeqd, vpcmpeqq), FLOATS(vcmp)},
    [FC_P_GREATER] = {SIGNED(vpcmpgtb, vpcmpgtw, vpcmpgtd, vpcmpgtq), FLOATS(vcmp)},
    [FC_P_GREATER_EQUAL] = {FLOATS(vcmp)},
    [FC_P_SHIFT_LEFT] = {INTEGERS(NONE, vpsllvw, vpsllvd, vpsllvq)},
    [FC_P_SHIFT_RIGHT] = {SIGNED(NONE, vpsravw, vpsravd, vpsravq),
                          UNSIGNED(NONE, vpsrlvw, vpsrlvd, vpsrlvq)},
    [FC_P_SHIFT_LEFT_BY] = {INTEGERS(NONE, vpsllw, vpslld, vpsllq)},
    [FC_P_SHIFT_RIGHT_BY] = {SIGNED(NONE, vpsraw, vpsrad, vpsraq),
                             UNSIGNED(NONE, vpsrlw, vpsrld, vpsrlq)},
    [FC_P_EVEN_LANES] = {[FC_FLOAT32] = X86_vshufps, [FC_FLOAT64] = X86_vunpcklpd},
    [FC_P_ODD_LANES] = {[FC_FLOAT32] = X86_vshufps, [FC_FLOAT64] = X86_vunpckhpd},
    [FC_P_ZIP_LOW] = {FLOATS(vunpckl)},
    [FC_P_ZIP_HIGH] = {FLOATS(vunpckh)},
};

/* The comparisons are those that a NaN makes false, and rounding reports nothing. */
static const uint8_t immediates[FC_PRIMITIVE_COUNT] = {
    [FC_P_EQUAL] = 0x00,    [FC_P_GREATER] = 0x1e, [FC_P_GREATER_EQUAL] = 0x1d,
    [FC_P_FLOOR] = 0x09,    [FC_P_CEIL] = 0x0a,    [FC_P_TRUNC] = 0x0b,
    [FC_P_RINT] = 0x0c,     [FC_P_NEAREST] = 0x08, [FC_P_EVEN_LANES] = 0x88,
    [FC_P_ODD_LANES] = 0xdd};

/* By the dtypes converted from and to. */
static const uint8_t conversions[DTYPES][DTYPES] = {
    [FC_INT8] = {INTEGERS(NONE, vpmovsxbw, vpmovsxbd, vpmovsxbq)},
    [FC_UINT8] = {INTEGERS(NONE, vpmovzxbw, vpmovzxbd, vpmovzxbq)},
    [FC_INT16] = {INTEGERS(vpmovwb, NONE, vpmovsxwd, vpmovsxwq)},
    [FC_UINT16] = {INTEGERS(vpmovwb, NONE, vpmovzxwd, vpmovzxwq)},
    [FC_INT32] = {INTEGERS(vpmovdb, vpmovdw, NONE, vpmovsxdq), FLOATS(vcvtdq2)},
    [FC_UINT32] = {INTEGERS(vpmovdb, vpmovdw, NONE, vpmovzxdq), [FC_FLOAT32] = X86_vcvtudq2ps},
    [FC_INT64] = {INTEGERS(vpmovqb, vpmovqw, vpmovqd, NONE), [FC_FLOAT64] = X86_vcvtqq2pd},
    [FC_UINT64] = {INTEGERS(vpmovqb, vpmovqw, vpmovqd, NONE), [FC_FLOAT64] = X86_vcvtuqq2pd},
    [FC_FLOAT32] =
        {[FC_INT32] = X86_vcvttps2dq, [FC_UINT32] = X86_vcvttps2udq, [FC_FLOAT64] = X86_vcvtps2pd},
    [FC_FLOAT64] = {[FC_INT32] = X86_vcvttpd2dq,
                    [FC_INT64] = X86_vcvttpd2qq,
                    [FC_UINT64] = X86_vcvttpd2uqq,
                    [FC_FLOAT32] = X86_vcvtpd2ps},
};

/* 0 if the instruction set lacks it. */
static fc_vector emit(fc_builder *b, unsigned code, int bytes, int immediate, fc_vector x,
                      fc_vector y, fc_vector z) {
    if (!(fc_x86_rows[code].sets & (fc_x86_is_evex(b) ? X86_AVX512 : X86_AVX2))) return 0;
    return fc_emit(
        b, (fc_operation){(uint16_t)code, (uint8_t)bytes, (uint8_t)immediate, 0, {x, y, z}});
}

/* AVX2 has no truncating move. Each piece puts its lanes where they belong, and the two are joined.
 */
static fc_vector narrow_by_shuffling(fc_builder *b, fc_vector x, int from, int to) {
    int bytes = b->facts.lanes * from;
    uint8_t indices[FC_WIDEST_VECTOR];
    memset(indices, 0x80, sizeof indices);
    for (int i = 0; i < b->facts.lanes * to; i++) {
        int source = i / to * from + i % to;
        indices[source / 16 * 16 + i] = (uint8_t)(source % 16);
    }
    x = emit(b, X86_vpshufb, bytes, 0, x, fc_literal(b, indices), 0);
    if (bytes <= 16) return x;
    return emit(b, X86_vorps, 16, 0, x, emit(b, X86_vextracti128, bytes, 1, x, 0, 0), 0);
}

static fc_vector convert(fc_builder *b, fc_vector x, fc_dtype from, fc_type type) {
    fc_dtype to = type.dtype;
    int from_size = fc_size_of(from), to_size = fc_size_of(to);
    int bytes = from_size > to_size ? b->facts.lanes * from_size : type.bytes;
    fc_vector result = emit(b, conversions[from][to], bytes, 0, x, 0, 0);
    if (result || fc_is_float(from) || fc_is_float(to)) return result;
    return narrow_by_shuffling(b, x, from_size, to_size);
}

static fc_vector apply(fc_builder *b, const fc_request *r) {
    enum { FIRST_SELECTS = 0xca }; /* the truth table of x ? y : z */
    bool evex = fc_x86_is_evex(b);
    int bytes = r->type.bytes, immediate = immediates[r->primitive] | r->number;
    unsigned code = instructions[r->primitive][r->type.dtype];
    switch (r->primitive) {
    case FC_P_AND: code = X86_vandps; break;
    case FC_P_OR: code = X86_vorps; break;
    case FC_P_XOR: code = X86_vxorps; break;
    case FC_P_AND_NOT: return emit(b, X86_vandnps, bytes, 0, r->y, r->x, 0);
    case FC_P_SELECT:
        return evex ? emit(b, X86_vpternlogd, bytes, FIRST_SELECTS, r->x, r->y, r->z)
                    : emit(b, X86_vpblendvb, bytes, 0, r->x, r->z, r->y);
    case FC_P_FLOOR:
    case FC_P_CEIL:
    case FC_P_TRUNC:
    case FC_P_RINT:
    case FC_P_NEAREST:
        code = r->type.dtype == FC_FLOAT32 ? (evex ? X86_vrndscaleps : X86_vroundps)
                                           : (evex ? X86_vrndscalepd : X86_vroundpd);
        break;
    case FC_P_SUM_BYTES:
        return emit(b, X86_vpsadbw, bytes, 0, r->x, fc_splat_bits(b, FC_UINT8, 0), 0);
    case FC_P_CONVERT: return convert(b, r->x, (fc_dtype)r->number, r->type);
    case FC_P_SHUFFLE_BYTES: code = X86_vpshufb; break;
    case FC_P_PERMUTE:
        return emit(b, r->type.dtype == FC_UINT16 ? X86_vpermw : X86_vpermd, bytes, 0, r->y, r->x,
                    0);
    case FC_P_UPPER_HALF:
        return emit(b, evex ? X86_vextracti32x8 : X86_vextracti128, bytes, 1, r->x, 0, 0);
    case FC_P_PERMUTE_PAIR: code = X86_vpermi2d; break;
    case FC_P_INSERT_PIECE: code = evex ? X86_vinserti32x4 : X86_vinserti128; break;
    default: break;
    }
    return emit(b, code, bytes, immediate, r->x, r->y, r->z);
}

#define SHARED_BY_BOTH                                                                             \
    .load = {X86_vpbroadcastb, X86_vpbroadcastw, X86_vmovss, X86_vmovsd,                           \
             X86_vmovups,      X86_vmovups,      X86_vmovups},                                     \
    .store = {X86_vpextrb,       X86_vpextrw,       X86_vmovss_store, X86_vmovsd_store,            \
              X86_vmovups_store, X86_vmovups_store, X86_vmovups_store},                            \
    .broadcast = {X86_vpbroadcastb, X86_vpbroadcastw, X86_vpbroadcastd, X86_vpbroadcastq},         \
    .copy = X86_vmovups, .prefetch = X86_PREFETCH, .load_listed = X86_LOAD_LISTED,                 \
    .stream = X86_vmovntps, .apply = apply, .traits = fc_x86_traits, .encode = fc_x86_encode,      \
    .control = fc_x86_control

const fc_target fc_avx2_target = {.vector_bytes = 32,
                                  .registers = 0xffff,
                                  .smallest_permuted = 4,
                                  .store_piece = X86_vextractf128,
                                  SHARED_BY_BOTH};

const fc_target fc_avx512_target = {
    .vector_bytes = 64, .registers = 0xffffffff, .smallest_permuted = 2, SHARED_BY_BOTH};
