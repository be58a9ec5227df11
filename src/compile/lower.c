/* Lowers the instructions of a loop. Each function follows its kernel in kernels/scalar/. */
#include "compile/lower.h"

#include <math.h>

static const double pi = 3.14159265358979323846;

static fc_lowered mask_of(fc_type type, fc_vector mask, bool inverted) {
    return (fc_lowered){mask, 0, FC_BOOL, (uint8_t)fc_size_of(type.dtype), inverted};
}

/* ---- Bools ---- */

static fc_lowered negation(fc_lowered x) {
    x.inverted = !x.inverted;
    return x;
}

static int wider_mask(fc_lowered x, fc_lowered y) {
    return x.mask_size > y.mask_size ? x.mask_size : y.mask_size;
}

static fc_lowered both(fc_builder *b, fc_lowered x, fc_lowered y) {
    int size = wider_mask(x, y);
    fc_type type = fc_mask_type(b, size);
    if (!x.inverted)
        return mask_of(type, fc_where_true(b, y, type, fc_mask_of_size(b, x, size)), false);
    if (!y.inverted) return both(b, y, x);
    fc_vector first = fc_mask_of_size(b, x, size);
    return mask_of(type, fc_compute(b, FC_P_OR, type, first, fc_mask_of_size(b, y, size)), true);
}

static fc_lowered either(fc_builder *b, fc_lowered x, fc_lowered y) {
    return negation(both(b, negation(x), negation(y)));
}

static fc_lowered differ(fc_builder *b, fc_lowered x, fc_lowered y) {
    int size = wider_mask(x, y);
    fc_type type = fc_mask_type(b, size);
    fc_vector first = fc_mask_of_size(b, x, size);
    fc_vector mask = fc_compute(b, FC_P_XOR, type, first, fc_mask_of_size(b, y, size));
    return mask_of(type, mask, x.inverted != y.inverted);
}

static fc_lowered bool_call(fc_builder *b, fc_op op, const fc_lowered *operands) {
    fc_lowered x = operands[0], y = operands[1];
    switch (op) {
    case FC_INVERT:
    case FC_LOGICAL_NOT: return negation(x);
    case FC_ADD:
    case FC_MAXIMUM:
    case FC_BITWISE_OR:
    case FC_LOGICAL_OR: return either(b, x, y);
    case FC_MULTIPLY:
    case FC_MINIMUM:
    case FC_BITWISE_AND:
    case FC_LOGICAL_AND: return both(b, x, y);
    case FC_EQUAL: return negation(differ(b, x, y));
    case FC_LESS: return both(b, negation(x), y);
    case FC_LESS_EQUAL: return either(b, negation(x), y);
    case FC_GREATER: return both(b, x, negation(y));
    case FC_GREATER_EQUAL: return either(b, x, negation(y));
    case FC_WHERE: y = both(b, x, y); return either(b, y, both(b, negation(x), operands[2]));
    default: return differ(b, x, y);
    }
}

/* ---- Integers and floats ---- */

static fc_lowered at_least(fc_builder *b, fc_type type, fc_vector x, fc_vector y) {
    if (fc_is_float(type.dtype))
        return mask_of(type, fc_compute(b, FC_P_GREATER_EQUAL, type, x, y), false);
    return mask_of(type, fc_compute(b, FC_P_GREATER, type, y, x), true);
}

static fc_lowered real_test(fc_builder *b, fc_op op, fc_type type, fc_vector x, fc_vector y) {
    switch (op) {
    case FC_EQUAL: return mask_of(type, fc_compute(b, FC_P_EQUAL, type, x, y), false);
    case FC_NOT_EQUAL: return mask_of(type, fc_compute(b, FC_P_EQUAL, type, x, y), true);
    case FC_LESS: return mask_of(type, fc_compute(b, FC_P_GREATER, type, y, x), false);
    case FC_GREATER: return mask_of(type, fc_compute(b, FC_P_GREATER, type, x, y), false);
    case FC_LESS_EQUAL: return at_least(b, type, y, x);
    case FC_GREATER_EQUAL: return at_least(b, type, x, y);
    case FC_ISNAN: return real_test(b, FC_NOT_EQUAL, type, x, x);
    case FC_SIGNBIT:
        return mask_of(type, fc_below_zero(b, fc_mask_type(b, fc_size_of(type.dtype)), x), false);
    default:
        x = fc_compute(b, FC_P_ABSOLUTE, type, x, 0);
        y = fc_splat_float(b, type.dtype, INFINITY);
        return real_test(b, op == FC_ISINF ? FC_EQUAL : FC_LESS, type, x, y);
    }
}

/* The lesser or greater, but x if `tested` is NaN. */
static fc_vector extreme(fc_builder *b, fc_primitive pick, fc_type type, fc_vector x, fc_vector y,
                         fc_vector tested) {
    fc_vector picked = fc_compute(b, pick, type, x, y);
    if (!fc_is_float(type.dtype)) return picked;
    return fc_compute3(b, FC_P_SELECT, type, fc_compute(b, FC_P_EQUAL, type, tested, tested),
                       picked, x);
}

static fc_vector sign_of(fc_builder *b, fc_type type, fc_vector x) {
    bool is_float = fc_is_float(type.dtype);
    if (!is_float && !fc_has_sign(type.dtype)) return fc_compute_bits(b, FC_P_MINIMUM, type, x, 1);
    fc_vector below = fc_below_zero(b, type, x),
              above = fc_compute_bits(b, FC_P_GREATER, type, x, 0);
    if (!is_float) return fc_compute(b, FC_P_SUBTRACT, type, below, above);
    x = fc_compute(b, FC_P_ABSOLUTE, type, x, 0);
    x = fc_compute3(b, FC_P_SELECT, type, below, fc_splat_float(b, type.dtype, -1), x);
    return fc_compute3(b, FC_P_SELECT, type, above, fc_splat_float(b, type.dtype, 1), x);
}

static fc_vector real_call(fc_builder *b, fc_op op, fc_type type, fc_vector x, fc_vector y,
                           fc_vector z) {
    static const uint8_t primitives[] = {
        [FC_ADD] = FC_P_ADD,           [FC_SUBTRACT] = FC_P_SUBTRACT,
        [FC_MULTIPLY] = FC_P_MULTIPLY, [FC_DIVIDE] = FC_P_DIVIDE,
        [FC_ABSOLUTE] = FC_P_ABSOLUTE, [FC_FABS] = FC_P_ABSOLUTE,
        [FC_BITWISE_AND] = FC_P_AND,   [FC_BITWISE_OR] = FC_P_OR,
        [FC_BITWISE_XOR] = FC_P_XOR,   [FC_LEFT_SHIFT] = FC_P_SHIFT_LEFT,
        [FC_SQRT] = FC_P_SQRT,         [FC_RIGHT_SHIFT] = FC_P_SHIFT_RIGHT,
        [FC_FLOOR] = FC_P_FLOOR,       [FC_CEIL] = FC_P_CEIL,
        [FC_TRUNC] = FC_P_TRUNC,       [FC_RINT] = FC_P_RINT};
    switch (op) {
    case FC_POSITIVE:
    case FC_CONJUGATE:
    case FC_REAL: return x;
    case FC_NEGATIVE: return fc_negated(b, type, x);
    case FC_SQUARE: return fc_compute(b, FC_P_MULTIPLY, type, x, x);
    case FC_RECIPROCAL:
        return fc_compute(b, FC_P_DIVIDE, type, fc_splat_float(b, type.dtype, 1), x);
    case FC_INVERT: return fc_compute_bits(b, FC_P_XOR, type, x, UINT64_MAX);
    case FC_MINIMUM: return extreme(b, FC_P_MINIMUM, type, x, y, x);
    case FC_MAXIMUM: return extreme(b, FC_P_MAXIMUM, type, x, y, x);
    case FC_FMIN: return extreme(b, FC_P_MINIMUM, type, x, y, y);
    case FC_FMAX: return extreme(b, FC_P_MAXIMUM, type, x, y, y);
    case FC_CLIP:
        return real_call(b, FC_MINIMUM, type, real_call(b, FC_MAXIMUM, type, x, y, 0), z, 0);
    case FC_SIGN: return sign_of(b, type, x);
    case FC_EXP:
        return (type.dtype == FC_FLOAT32 ? fc_lower_exp_float32 : fc_lower_exp_float64)(b, x);
    case FC_TANH:
        return (type.dtype == FC_FLOAT32 ? fc_lower_tanh_float32 : fc_lower_tanh_float64)(b, x);
    case FC_COPYSIGN:
        y = fc_compute_bits(b, FC_P_AND, type, y, fc_sign_bit(type.dtype));
        return fc_compute(b, FC_P_OR, type, fc_compute(b, FC_P_ABSOLUTE, type, x, 0), y);
    case FC_DEG2RAD: return fc_compute_float(b, FC_P_MULTIPLY, type, x, pi / 180);
    case FC_RAD2DEG: return fc_compute_float(b, FC_P_MULTIPLY, type, x, 180 / pi);
    default: return fc_compute(b, primitives[op], type, x, y);
    }
}

/* ---- Complex numbers ---- */

static fc_lowered complex_product(fc_builder *b, fc_type type, fc_lowered x, fc_lowered y) {
    fc_vector real =
        fc_negated(b, type, fc_compute(b, FC_P_MULTIPLY, type, x.imaginary, y.imaginary));
    real = fc_compute3(b, FC_P_ADD_PRODUCT, type, real, x.real, y.real);
    fc_vector imaginary = fc_compute(b, FC_P_MULTIPLY, type, x.imaginary, y.real);
    imaginary = fc_compute3(b, FC_P_ADD_PRODUCT, type, imaginary, x.real, y.imaginary);
    return (fc_lowered){.real = real, .imaginary = imaginary};
}

static fc_lowered complex_test(fc_builder *b, fc_op op, fc_type type, fc_lowered x, fc_lowered y) {
    fc_lowered first = real_test(b, op, type, x.real, y.real);
    fc_lowered second = real_test(b, op, type, x.imaginary, y.imaginary);
    return (op == FC_EQUAL || op == FC_ISFINITE ? both : either)(b, first, second);
}

static fc_lowered complex_call(fc_builder *b, fc_op op, fc_type type, fc_lowered x, fc_lowered y) {
    switch (op) {
    case FC_MULTIPLY: return complex_product(b, type, x, y);
    case FC_DIVIDE: return fc_lower_complex_division(b, type, x, y);
    case FC_SQUARE: return complex_product(b, type, x, x);
    case FC_REAL: return (fc_lowered){.real = x.real};
    case FC_IMAG: return (fc_lowered){.real = x.imaginary};
    case FC_CONJUGATE: x.imaginary = fc_negated(b, type, x.imaginary); return x;
    default:
        x.real = real_call(b, op, type, x.real, y.real, 0);
        x.imaginary = real_call(b, op, type, x.imaginary, y.imaginary, 0);
        return x;
    }
}

/* ---- Any call ---- */

enum { BOOLS = 1, INTEGERS = 2, FLOATS = 4, COMPLEX = 8, REALS = INTEGERS | FLOATS };

static unsigned kinds_lowered(fc_op op) {
    switch (op) {
    case FC_ADD:
    case FC_MULTIPLY:
    case FC_EQUAL:
    case FC_NOT_EQUAL:
    case FC_WHERE:
    case FC_CAST: return BOOLS | REALS | COMPLEX;
    case FC_LESS:
    case FC_LESS_EQUAL:
    case FC_GREATER:
    case FC_GREATER_EQUAL:
    case FC_MINIMUM:
    case FC_MAXIMUM: return BOOLS | REALS;
    case FC_BITWISE_AND:
    case FC_BITWISE_OR:
    case FC_BITWISE_XOR:
    case FC_INVERT: return BOOLS | INTEGERS;
    case FC_LOGICAL_AND:
    case FC_LOGICAL_OR:
    case FC_LOGICAL_XOR:
    case FC_LOGICAL_NOT: return BOOLS;
    case FC_SUBTRACT:
    case FC_NEGATIVE:
    case FC_POSITIVE:
    case FC_SQUARE:
    case FC_CONJUGATE:
    case FC_REAL: return REALS | COMPLEX;
    case FC_ABSOLUTE:
    case FC_FMIN:
    case FC_FMAX:
    case FC_CLIP:
    case FC_SIGN: return REALS;
    case FC_LEFT_SHIFT:
    case FC_RIGHT_SHIFT: return INTEGERS;
    case FC_DIVIDE:
    case FC_RINT:
    case FC_ISNAN:
    case FC_ISINF:
    case FC_ISFINITE: return FLOATS | COMPLEX;
    case FC_RECIPROCAL:
    case FC_SQRT:
    case FC_FLOOR:
    case FC_CEIL:
    case FC_TRUNC:
    case FC_FABS:
    case FC_SIGNBIT:
    case FC_COPYSIGN:
    case FC_DEG2RAD:
    case FC_RAD2DEG: return FLOATS;
    case FC_IMAG: return COMPLEX;
    default: return 0;
    }
}

static int exponential_weight(fc_op op, fc_dtype dtype) {
    if (!fc_is_float(dtype)) return 0;
    return op == FC_TANH && dtype == FC_FLOAT64 ? 20 : 12;
}

int fc_loop_weight(const fc_instruction *call) {
    fc_dtype dtype = call->computes_in;
    if (dtype == FC_FLOAT16 || call->dtype == FC_FLOAT16) return 0;
    if (call->operands[1] == FC_NUMBER_OPERAND) return fc_weight_with_number(call);
    if (call->op == FC_EXP || call->op == FC_TANH) return exponential_weight(call->op, dtype);
    unsigned kind = fc_is_complex(dtype) ? COMPLEX
                    : fc_is_float(dtype) ? FLOATS
                    : dtype == FC_BOOL   ? BOOLS
                                         : INTEGERS;
    if (!(kinds_lowered(call->op) & kind)) return 0;
    if (call->op == FC_CAST && !fc_can_lower_cast(dtype, call->dtype)) return 0;
    if (call->op == FC_DIVIDE && kind == COMPLEX) return 16;
    bool saturates = kind >= FLOATS && fc_is_integer(call->dtype);
    return saturates || call->op == FC_LEFT_SHIFT || call->op == FC_RIGHT_SHIFT ? 3 : 1;
}

static fc_lowered choice(fc_builder *b, fc_type type, const fc_lowered *operands) {
    fc_lowered truth = fc_truth_of(b, operands[0]);
    fc_vector mask = fc_mask_of_size(b, truth, fc_size_of(type.dtype));
    fc_lowered x = operands[truth.inverted ? 2 : 1], y = operands[truth.inverted ? 1 : 2];
    x.real = fc_compute3(b, FC_P_SELECT, type, mask, x.real, y.real);
    if (x.imaginary)
        x.imaginary = fc_compute3(b, FC_P_SELECT, type, mask, x.imaginary, y.imaginary);
    return x;
}

static fc_lowered lower_call(fc_builder *b, fc_copy *copy, const fc_instruction *call,
                             const fc_lowered *values) {
    fc_lowered x[3] = {values[call->operands[0]]};
    if (call->op == FC_CAST) return fc_lower_cast(b, copy, x[0], call->dtype);
    if (call->operands[1] == FC_NUMBER_OPERAND) {
        return (fc_lowered){.real = fc_lower_with_number(b, call, x[0].real)};
    }
    for (int i = 1; i < call->operand_count; i++) x[i] = values[call->operands[i]];
    if (call->computes_in == FC_BOOL) {
        for (int i = 0; i < call->operand_count; i++) x[i] = fc_truth_of(b, x[i]);
        return bool_call(b, call->op, x);
    }
    fc_type type = fc_type_of(b, fc_part_dtype(call->computes_in));
    if (call->op == FC_WHERE) return choice(b, type, x);
    if (fc_is_complex(call->computes_in)) {
        return (call->dtype == FC_BOOL ? complex_test : complex_call)(b, call->op, type, x[0],
                                                                      x[1]);
    }
    if (call->dtype == FC_BOOL) return real_test(b, call->op, type, x[0].real, x[1].real);
    return (fc_lowered){.real = real_call(b, call->op, type, x[0].real, x[1].real, x[2].real)};
}

/* ---- Folds ---- */

fc_fold_rule fc_fold_rule_of(const fc_builder *b, const fc_instruction *fold) {
    fc_dtype dtype = fold->dtype;
    fc_type whole = {FC_UINT64, b->target->vector_bytes};
    if (fold->reduction == FC_SUM) return (fc_fold_rule){FC_P_ADD, fc_viewed_as(whole, dtype), 0};
    uint64_t sign = fc_sign_bit(dtype), highest = fc_has_sign(dtype) ? sign - 1 : UINT64_MAX;
    uint64_t lowest = ~highest;
    if (fc_is_float(dtype)) {
        highest = dtype == FC_FLOAT32 ? 0x7f800000 : 0x7ff0000000000000;
        lowest = highest | sign;
    }
    bool least = fold->reduction == FC_MIN;
    return (fc_fold_rule){least ? FC_P_LEAST : FC_P_GREATEST, fc_type_of(b, dtype),
                          least ? highest : lowest};
}

/* A register with `bits` in the lanes that the copy has, and zeros in the others. */
static fc_vector in_own_lanes(fc_builder *b, const fc_copy *copy, int size, uint64_t bits) {
    uint8_t bytes[FC_WIDEST_VECTOR] = {0};
    for (int i = 0; i < size * (copy->single ? 1 : b->facts.lanes); i++) {
        bytes[i] = (uint8_t)(bits >> 8 * (i % size));
    }
    return fc_literal(b, bytes);
}

/* The sum of both halves of a register of float32, as float64. */
static fc_vector widened_halves(fc_builder *b, fc_vector x) {
    fc_type type = {FC_FLOAT64, b->target->vector_bytes};
    fc_vector halves[] = {x, fc_compute(b, FC_P_UPPER_HALF, type, x, 0)};
    for (int i = 0; i < 2; i++) {
        halves[i] = fc_request_primitive(
            b, (fc_request){FC_P_CONVERT, type, halves[i], .number = FC_FLOAT32});
    }
    return fc_compute(b, FC_P_ADD, type, halves[0], halves[1]);
}

/* A sum of 32 or 64 bits also takes bools and uint8 as they are, so that its lanes stay narrow. */
static fc_vector fold_row(fc_builder *b, const fc_copy *copy, const fc_instruction *fold,
                          fc_lowered x) {
    if (x.dtype == FC_BOOL) {
        fc_type type = fc_mask_type(b, x.mask_size);
        x.real = fc_where_true(b, x, type, in_own_lanes(b, copy, x.mask_size, 1));
        if (x.mask_size >= fc_size_of(fold->dtype)) return x.real;
    } else if (fold->reduction != FC_SUM) {
        return x.real;
    } else if (copy->single || fc_type_of(b, x.dtype).bytes < b->target->vector_bytes) {
        fc_vector own = in_own_lanes(b, copy, fc_size_of(x.dtype), UINT64_MAX);
        x.real = fc_compute(b, FC_P_AND, fc_type_of(b, x.dtype), x.real, own);
    }
    if (x.dtype == fold->dtype) return x.real;
    if (x.dtype == FC_FLOAT32) return widened_halves(b, x.real);
    return fc_compute(b, FC_P_SUM_BYTES, (fc_type){FC_UINT64, b->target->vector_bytes}, x.real, 0);
}

static fc_lowered fold_columns(fc_builder *b, fc_copy *copy, const fc_instruction *fold,
                               fc_lowered x) {
    fc_lowered states =
        fc_lower_load(b, copy, &(fc_instruction){FC_LOOP_LOAD, fold->dtype, .step = 1});
    if (x.dtype != fold->dtype) x = fc_lower_cast(b, copy, x, fold->dtype);
    states.real = fc_compute(b, fc_fold_rule_of(b, fold).combine, fc_type_of(b, fold->dtype),
                             x.real, states.real);
    return states;
}

/* ---- The body ---- */

/* What is read only when it is needed could by then have been overwritten by another store. */
static fc_vector out_of_memory_home(fc_builder *b, fc_vector x) {
    const fc_vector_state *state = &b->vectors[x];
    if (state->home.base < 0) return x;
    return fc_emit(b, (fc_operation){b->target->copy, state->bytes, .sources = {x}});
}

static fc_lowered ready_to_store(fc_builder *b, fc_copy *copy, fc_lowered x) {
    if (x.dtype == FC_BOOL) return fc_lower_cast(b, copy, x, FC_UINT8);
    x.real = out_of_memory_home(b, x.real);
    x.imaginary = out_of_memory_home(b, x.imaginary);
    return x;
}

void fc_lower_copy(fc_builder *b, fc_copy *copy) {
    const fc_loop_form *form = b->form;
    fc_lowered values[UINT8_MAX];
    b->first_shared = b->operation_count;
    for (int i = 0; i < form->count; i++) {
        const fc_instruction *instruction = &form->instructions[i];
        switch ((fc_action)instruction->action) {
        case FC_LOOP_LOAD: values[i] = fc_lower_load(b, copy, instruction); break;
        case FC_LOOP_CALL:
            values[i] = lower_call(b, copy, instruction, values);
            values[i].dtype = instruction->dtype;
            break;
        case FC_LOOP_STORE:
            values[i] = ready_to_store(b, copy, values[instruction->operands[0]]);
            break;
        case FC_LOOP_FOLD_COLUMNS:
            values[i] = fold_columns(b, copy, instruction, values[instruction->operands[0]]);
            break;
        case FC_LOOP_FOLD_ROW:
            copy->folded = fold_row(b, copy, instruction, values[instruction->operands[0]]);
            break;
        }
    }
    for (int i = 0; i < form->count; i++) {
        const fc_instruction *instruction = &form->instructions[i];
        if (instruction->action != FC_LOOP_STORE && instruction->action != FC_LOOP_FOLD_COLUMNS)
            continue;
        fc_instruction store = fc_as_store(instruction);
        fc_lower_store(b, copy, &store, values[i]);
    }
}
