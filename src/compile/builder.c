/* Collects the vectors, operations, literals and code of a loop. */
#include <string.h>

#include "compile/machine.h"

enum { OPERATIONS_SEARCHED = 128 }; /* keeps compiling linear */

void fc_builder_start(fc_builder *builder, const fc_target *target) {
    memset(builder, 0, offsetof(fc_builder, literals));
    builder->target = target;
    builder->free_registers = target->registers;
    fc_vector_at(builder, (fc_address){FC_NOWHERE, 0}, 0); /* so that none is numbered 0 */
}

fc_vector fc_vector_at(fc_builder *builder, fc_address home, int bytes) {
    if (builder->vector_count == FC_MOST_VECTORS) {
        builder->failed = true;
        return 1;
    }
    builder->vectors[builder->vector_count] = (fc_vector_state){
        .home = home, .bytes = (uint8_t)bytes, .reg = -1, .invariant = home.base < FC_NOWHERE};
    return (fc_vector)builder->vector_count++;
}

fc_vector fc_literal(fc_builder *builder, const void *bytes) {
    int size = builder->target->vector_bytes;
    uint8_t *code = builder->image + FC_LITERAL_BYTES;
    int offset = -size;
    for (int i = 0; i < builder->literal_count; i++, offset -= size) {
        if (!memcmp(code + offset, bytes, (size_t)size)) return builder->literals[i];
    }
    if (offset < -FC_LITERAL_BYTES) {
        builder->failed = true;
        return 1;
    }
    memcpy(code + offset, bytes, (size_t)size);
    fc_vector literal = fc_vector_at(builder, (fc_address){FC_IN_CODE, offset}, size);
    builder->literals[builder->literal_count++] = literal;
    return literal;
}

fc_vector fc_splat_bits(fc_builder *builder, fc_dtype dtype, uint64_t bits) {
    uint64_t lane = UINT64_MAX >> (64 - 8 * fc_size_of(dtype));
    uint64_t words[FC_WIDEST_VECTOR / 8];
    for (int i = 0; i < FC_WIDEST_VECTOR / 8; i++) words[i] = (bits & lane) * (UINT64_MAX / lane);
    return fc_literal(builder, words);
}

fc_vector fc_splat_float(fc_builder *builder, fc_dtype dtype, double value) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } lane = {0};
    if (dtype == FC_FLOAT32) {
        lane.narrow = (float)value;
    } else {
        lane.wide = value;
    }
    return fc_splat_bits(builder, dtype, lane.bits);
}

void fc_emit_effect(fc_builder *builder, fc_operation operation) {
    if (builder->operation_count == FC_MOST_OPERATIONS) {
        builder->failed = true;
        return;
    }
    builder->order[builder->operation_count] = (uint16_t)builder->operation_count;
    builder->operations[builder->operation_count++] = operation;
}

fc_vector fc_emit(fc_builder *builder, fc_operation operation) {
    int first = builder->operation_count - OPERATIONS_SEARCHED;
    if (first < builder->first_shared) first = builder->first_shared;
    for (int i = first; i < builder->operation_count; i++) {
        const fc_operation *earlier = &builder->operations[i];
        if (earlier->code != operation.code || earlier->sources[0] != operation.sources[0])
            continue;
        operation.result = earlier->result;
        if (!memcmp(earlier, &operation, sizeof operation)) return earlier->result;
    }
    operation.result = fc_vector_at(builder, (fc_address){FC_NOWHERE, 0}, operation.bytes);
    fc_emit_effect(builder, operation);
    return operation.result;
}

void fc_put_code(fc_builder *builder, const void *bytes, int count) {
    if (builder->code_size + count > FC_CODE_BYTES) {
        builder->failed = true;
        return;
    }
    memcpy(builder->image + FC_LITERAL_BYTES + builder->code_size, bytes, (size_t)count);
    builder->code_size += count;
}
