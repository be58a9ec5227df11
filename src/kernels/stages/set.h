/* The stages for floats of STAGE_BITS bits. Included once for each dtype. */
#include "core/config.h"
#include "kernels/stages/rows.h"

#define RUNNING_VALUE                                                                              \
    vector v0, vector v1, vector v2, vector v3, vector v4, vector v5, vector v6, vector v7
#define STAGE_PARAMETERS const fc_stage *stage, char *const *places, ptrdiff_t index

typedef FC_STAGE_CONVENTION void running_stage(STAGE_PARAMETERS, RUNNING_VALUE);

/* Hands the next stage `each(k)` for the eight vectors. */
#define PASS_ON(each)                                                                              \
    vector r0 = in_turn(each(0)), r1 = in_turn(each(1)), r2 = in_turn(each(2));                    \
    vector r3 = in_turn(each(3)), r4 = in_turn(each(4)), r5 = in_turn(each(5));                    \
    vector r6 = in_turn(each(6)), r7 = in_turn(each(7));                                           \
    ((running_stage *)stage[1].code)(stage + 1, places, index, r0, r1, r2, r3, r4, r5, r6, r7)

enum { LOADED = FC_STAGE_OPERANDS - 1 };

/* A stage's operand, for this group. */
typedef struct operand {
    const real *elements;
    bool single;
} operand;

FC_FOLDED operand operand_of(STAGE_PARAMETERS, int position, unsigned scalars) {
    const real *elements = (const real *)places[stage->places[position]];
    bool single = (scalars >> position) & 1;
    return (operand){single ? elements : elements + (index & stage->advances[position]), single};
}

FC_FOLDED vector part(operand x, int k) {
    return x.single ? repeat(*x.elements) : load(x.elements + k * LANES);
}

/* `op` is a constant wherever this is folded in, and operands that it ignores are never read. */
FC_FOLDED vector combine(fc_stage_op op, vector v, operand a, operand b, operand c, int k) {
    switch (op) {
    case FC_STAGE_ADD: return v + part(a, k);
    case FC_STAGE_SUBTRACT: return v - part(a, k);
    case FC_STAGE_SUBTRACT_FROM: return part(a, k) - v;
    case FC_STAGE_MULTIPLY: return v * part(a, k);
    case FC_STAGE_DIVIDE: return v / part(a, k);
    case FC_STAGE_DIVIDE_INTO: return part(a, k) / v;
    case FC_STAGE_MINIMUM: return minimum(v, part(a, k));
    case FC_STAGE_MINIMUM_SECOND: return minimum(part(a, k), v);
    case FC_STAGE_MAXIMUM: return maximum(v, part(a, k));
    case FC_STAGE_MAXIMUM_SECOND: return maximum(part(a, k), v);
    case FC_STAGE_NEGATIVE: return -v;
    case FC_STAGE_ABSOLUTE: return absolute(v);
    case FC_STAGE_SQUARE: return v * v;
    case FC_STAGE_SQRT: return square_root(v);
    case FC_STAGE_MULTIPLY_ADD: return v * part(a, k) + part(b, k);
    case FC_STAGE_SQUARE_ADD: return v * v + part(a, k);
    case FC_STAGE_IF_LESS: return IF(part(b, k), <, _CMP_LT_OQ, part(c, k), v, part(a, k));
    case FC_STAGE_IF_LESS_EQUAL: return IF(part(b, k), <=, _CMP_LE_OQ, part(c, k), v, part(a, k));
    case FC_STAGE_IF_EQUAL: return IF(part(b, k), ==, _CMP_EQ_OQ, part(c, k), v, part(a, k));
    default: return part(a, k);
    }
}

/* The stages that exist: name, the operands that are single values, and whether a build without
 * vectors spends flash on it. */
/* clang-format off */
#define BOTH_FORMS(X, NAME, small) X(NAME, 0, small) X(NAME, 1, small)
#define SELECTIONS(X, NAME) \
    BOTH_FORMS(X, NAME, false) \
    X(NAME, 2, false) X(NAME, 3, false) X(NAME, 4, false) X(NAME, 5, false)
#define EITHER_KIND(X) \
    BOTH_FORMS(X, ADD, true) BOTH_FORMS(X, SUBTRACT, true) BOTH_FORMS(X, MULTIPLY, true) \
    BOTH_FORMS(X, MULTIPLY_ADD, true) X(MULTIPLY_ADD, 2, true) X(MULTIPLY_ADD, 3, true) \
    BOTH_FORMS(X, SQUARE_ADD, false) X(SQUARE, 0, true)
#define RUNNING_STAGES(X) \
    EITHER_KIND(X) \
    BOTH_FORMS(X, SUBTRACT_FROM, true) \
    BOTH_FORMS(X, DIVIDE, true) BOTH_FORMS(X, DIVIDE_INTO, true) \
    BOTH_FORMS(X, MINIMUM, false) BOTH_FORMS(X, MINIMUM_SECOND, false) \
    BOTH_FORMS(X, MAXIMUM, false) BOTH_FORMS(X, MAXIMUM_SECOND, false) \
    X(NEGATIVE, 0, true) X(ABSOLUTE, 0, true) X(SQRT, 0, true) \
    SELECTIONS(X, IF_LESS) SELECTIONS(X, IF_LESS_EQUAL) SELECTIONS(X, IF_EQUAL)
#define LOADING_STAGES(X) EITHER_KIND(X) BOTH_FORMS(X, LOAD, true)
/* clang-format on */

#define OPERANDS(scalars)                                                                          \
    operand a = operand_of(stage, places, index, 0, scalars);                                      \
    operand b = operand_of(stage, places, index, 1, scalars);                                      \
    operand c = operand_of(stage, places, index, 2, scalars)

#define FROM_REGISTERS(k) combine(op, v##k, a, b, c, k)
#define DEFINE_RUNNING(NAME, scalars, small)                                                       \
    static FC_STAGE_CONVENTION void running_##NAME##_##scalars(STAGE_PARAMETERS, RUNNING_VALUE) {  \
        const fc_stage_op op = FC_STAGE_##NAME;                                                    \
        OPERANDS(scalars);                                                                         \
        PASS_ON(FROM_REGISTERS);                                                                   \
    }
RUNNING_STAGES(DEFINE_RUNNING)

#define FROM_MEMORY(k) combine(op, part(v, k), a, b, c, k)
#define DEFINE_LOADING(NAME, scalars, small)                                                       \
    static FC_STAGE_CONVENTION void loading_##NAME##_##scalars(STAGE_PARAMETERS) {                 \
        const fc_stage_op op = FC_STAGE_##NAME;                                                    \
        OPERANDS(scalars);                                                                         \
        operand v = op == FC_STAGE_LOAD ? a : operand_of(stage, places, index, LOADED, 0);         \
        PASS_ON(FROM_MEMORY);                                                                      \
    }
LOADING_STAGES(DEFINE_LOADING)

#define ALL_EIGHT(each) each(0), each(1), each(2), each(3), each(4), each(5), each(6), each(7)
#define LOAD_VARIABLE(k) x##k = part(variable, k)
#define HORNER_STEP(k) v##k = v##k * x##k + coefficient
#define AS_IT_IS(k) v##k

static FC_STAGE_CONVENTION void horner_stage(STAGE_PARAMETERS, RUNNING_VALUE) {
    operand variable = operand_of(stage, places, index, 0, 0);
    vector ALL_EIGHT(LOAD_VARIABLE);
    for (;; stage++) {
        vector coefficient = repeat(*(const real *)places[stage->places[1]]);
        ALL_EIGHT(HORNER_STEP);
        if (stage[1].code != stage->code || stage[1].places[0] != stage->places[0]) break;
    }
    PASS_ON(AS_IT_IS);
}

#define WRITE_ALL(write, to)                                                                       \
    write(to, v0), write((to) + LANES, v1), write((to) + 2 * LANES, v2),                           \
        write((to) + 3 * LANES, v3), write((to) + 4 * LANES, v4), write((to) + 5 * LANES, v5),     \
        write((to) + 6 * LANES, v6), write((to) + 7 * LANES, v7)

static FC_STAGE_CONVENTION void spill_stage(STAGE_PARAMETERS, RUNNING_VALUE) {
    real *cell = (real *)places[stage->places[0]];
    WRITE_ALL(store, cell);
    ((fc_loading_stage *)stage[1].code)(stage + 1, places, index);
}

static FC_STAGE_CONVENTION void store_stage(STAGE_PARAMETERS, RUNNING_VALUE) {
    (void)stage;
    real *to = (real *)places[0] + index;
    WRITE_ALL(store, to);
}

#define KEY(op, scalars) ((unsigned)(op)*8 + (scalars))
#define CASE(kind, NAME, scalars, small)                                                           \
    case KEY(FC_STAGE_##NAME, scalars):                                                            \
        return (small) || FC_CHUNK_BYTES ? (fc_stage_code *)kind##_##NAME##_##scalars : NULL;
#define RUNNING_CASE(...) CASE(running, __VA_ARGS__)
#define LOADING_CASE(NAME, scalars, small)                                                         \
    CASE(loading, NAME, scalars, FC_STAGE_##NAME == FC_STAGE_LOAD)

static fc_stage_code *find(fc_stage_op op, unsigned scalars, bool loads) {
    if (loads) {
        switch (KEY(op, scalars)) {
            LOADING_STAGES(LOADING_CASE)
        default: return NULL;
        }
    }
    /* With 32 registers, a polynomial's variable can stay in eight of them. */
    if (ROOM_FOR_TWO_VALUES && op == FC_STAGE_MULTIPLY_ADD && scalars == 2) {
        return (fc_stage_code *)horner_stage;
    }
    switch (KEY(op, scalars)) {
        RUNNING_STAGES(RUNNING_CASE)
    case KEY(FC_STAGE_SPILL, 0): return (fc_stage_code *)spill_stage;
    case KEY(FC_STAGE_STORE, 0): return (fc_stage_code *)store_stage;
    default: return NULL;
    }
}

#define DEFINE_WIDENING(name, type, each)                                                          \
    static FC_STAGE_CONVENTION void name(STAGE_PARAMETERS) {                                       \
        const type *from = (const type *)places[stage->places[0]] + index;                         \
        PASS_ON(each);                                                                             \
    }
#define FROM_INT8(k) WIDEN_INTEGERS(epi8, from + (k)*LANES)
#define FROM_UINT8(k) WIDEN_INTEGERS(epu8, from + (k)*LANES)
#define FROM_INT16(k) WIDEN_INTEGERS(epi16, from + (k)*LANES)
#define FROM_UINT16(k) WIDEN_INTEGERS(epu16, from + (k)*LANES)
#define FROM_FLOAT32(k) WIDEN_FLOATS(from + (k)*LANES)
DEFINE_WIDENING(widen_int8, int8_t, FROM_INT8)
DEFINE_WIDENING(widen_uint8, uint8_t, FROM_UINT8)
DEFINE_WIDENING(widen_int16, int16_t, FROM_INT16)
DEFINE_WIDENING(widen_uint16, uint16_t, FROM_UINT16)
DEFINE_WIDENING(widen_float32, float, FROM_FLOAT32)

static fc_stage_code *widen(fc_dtype from) {
    switch (WIDENS ? from : FC_NO_DTYPE) {
    case FC_INT8: return (fc_stage_code *)widen_int8;
    case FC_UINT8: return (fc_stage_code *)widen_uint8;
    case FC_INT16: return (fc_stage_code *)widen_int16;
    case FC_UINT16: return (fc_stage_code *)widen_uint16;
    case FC_FLOAT32: return STAGE_BITS == 64 ? (fc_stage_code *)widen_float32 : NULL;
    default: return NULL;
    }
}

const fc_stage_set FC_ISA_NAME(BY_DTYPE(fc_float32_stages, fc_float64_stages)) = {
    .group = FC_GROUP(sizeof(real)),
    .find = find,
    .widen = widen,
    .by_rows = by_rows,
    .run = FC_ISA_NAME(fc_run_chain)};
