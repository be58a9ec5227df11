/* Lowering a loop's instructions to primitives. */
#ifndef FC_COMPILE_LOWER_H
#define FC_COMPILE_LOWER_H

#include "compile/machine.h"

/* The value of an instruction. A bool is a mask, with lanes as wide as what was compared. */
typedef struct fc_lowered {
    fc_vector real, imaginary;
    uint8_t dtype;
    uint8_t mask_size;
    bool inverted; /* the mask is set where the bool is false; most users can take either */
} fc_lowered;

/* One copy of the loop's body. A turn of the loop may have several. */
typedef struct fc_copy {
    int first;   /* its first element, counted from the cursors */
    bool single; /* it has only that element, in every lane */
    /* What it leaves for the turn to gather, or 0. */
    fc_vector folded, invalid_casts;
} fc_copy;

/* ---- lower.c ---- */

void fc_lower_copy(fc_builder *builder, fc_copy *copy);

/* How the values that a fold leaves are combined. */
typedef struct fc_fold_rule {
    fc_primitive combine;
    fc_type type;
    uint64_t identity;
} fc_fold_rule;

fc_fold_rule fc_fold_rule_of(const fc_builder *builder, const fc_instruction *fold);

/* ---- access.c ---- */

/* How a store or a fold down columns writes its place. */
static inline fc_instruction fc_as_store(const fc_instruction *writes) {
    return (fc_instruction){FC_LOOP_STORE, writes->dtype, .step = 1, .place = writes->place};
}

fc_lowered fc_lower_load(fc_builder *builder, const fc_copy *copy, const fc_instruction *load);
void fc_lower_store(fc_builder *builder, const fc_copy *copy, const fc_instruction *store,
                    fc_lowered value);

/* ---- casts.c ---- */

static inline fc_type fc_mask_type(const fc_builder *builder, int size) {
    return fc_type_of(builder, fc_integer_of_size(size, true));
}

/* Whether `x` is nonzero. */
fc_lowered fc_truth_of(fc_builder *builder, fc_lowered x);
/* The mask of `truth` with lanes of `size` bytes, still inverted if it was. */
fc_vector fc_mask_of_size(fc_builder *builder, fc_lowered truth, int size);
/* `lanes` where `truth` holds, and 0 elsewhere. */
fc_vector fc_where_true(fc_builder *builder, fc_lowered truth, fc_type type, fc_vector lanes);

bool fc_can_lower_cast(fc_dtype from, fc_dtype to);
fc_lowered fc_lower_cast(fc_builder *builder, fc_copy *copy, fc_lowered x, fc_dtype to);

/* ---- complex_division.c ---- */

fc_lowered fc_lower_complex_division(fc_builder *builder, fc_type type, fc_lowered x, fc_lowered y);

/* ---- exponentials.inc ---- */

fc_vector fc_lower_exp_float32(fc_builder *builder, fc_vector x);
fc_vector fc_lower_exp_float64(fc_builder *builder, fc_vector x);
fc_vector fc_lower_tanh_float32(fc_builder *builder, fc_vector x);
fc_vector fc_lower_tanh_float64(fc_builder *builder, fc_vector x);

/* ---- constants.c: calls whose second operand is the instruction's number ---- */

int fc_weight_with_number(const fc_instruction *call);
fc_vector fc_lower_with_number(fc_builder *builder, const fc_instruction *call, fc_vector x);

#endif
