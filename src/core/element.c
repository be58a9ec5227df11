#include "core/element.h"

#include <math.h>
#include <string.h>

#include "core/half.h"

typedef union item {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} item;

uint64_t fc_load_bits(const void *element, size_t size) {
    item x = {0};
    memcpy(&x, element, size);
    switch (size) {
    case 1: return x.u8;
    case 2: return x.u16;
    case 4: return x.u32;
    default: return x.u64;
    }
}

void fc_store_bits(void *element, size_t size, uint64_t bits) {
    switch (size) {
    case 1: memcpy(element, &(uint8_t){(uint8_t)bits}, 1); break;
    case 2: memcpy(element, &(uint16_t){(uint16_t)bits}, 2); break;
    case 4: memcpy(element, &(uint32_t){(uint32_t)bits}, 4); break;
    default: memcpy(element, &bits, 8);
    }
}

double fc_load_real(const void *element, fc_dtype dtype) {
    item x = {0};
    memcpy(&x, element, fc_part_size(dtype));
    if (FC_HAS_DTYPE(FC_FLOAT16) && dtype == FC_FLOAT16) return (double)fc_half_to_float(x.u16);
    return fc_part_size(dtype) == sizeof(float) ? (double)x.f32 : x.f64;
}

uint64_t fc_largest_integer(fc_dtype dtype) {
    return UINT64_MAX >> (64 - 8 * fc_item_size(dtype) + fc_has_sign(dtype));
}

bool fc_integer_holds(fc_dtype dtype, double value) {
    double limit = (double)fc_largest_integer(dtype) + 1; /* a power of two, rounded or not */
    return trunc(value) >= (fc_has_sign(dtype) ? -limit : 0) && value < limit;
}

static uint64_t saturate(fc_dtype dtype, double value) {
    if (fc_integer_holds(dtype, value)) return value < 0 ? -(uint64_t)-value : (uint64_t)value;
    if (value > 0) return fc_largest_integer(dtype);
    return value < 0 && fc_has_sign(dtype) ? ~fc_largest_integer(dtype) : 0;
}

void fc_store_real(void *element, fc_dtype dtype, double value) {
    size_t size = fc_part_size(dtype);
    if (dtype == FC_BOOL)
        fc_store_bits(element, size, value != 0);
    else if (fc_is_integer(dtype))
        fc_store_bits(element, size, saturate(dtype, value));
    else if (FC_HAS_DTYPE(FC_FLOAT16) && dtype == FC_FLOAT16)
        fc_store_bits(element, size, fc_half_from_double(value));
    else if (size == sizeof(float))
        memcpy(element, &(float){(float)value}, sizeof(float));
    else
        memcpy(element, &value, sizeof value);
    if (fc_is_complex(dtype)) fc_store_bits((char *)element + size, size, 0);
}
