#include "io/elements.h"

#include <math.h>
#include <string.h>

#include "fusecast/style.h"

static double widen_half(uint16_t bits) {
    int exponent = (bits >> 10) & 31;
    int fraction = bits & 1023;
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

fc_element fc_element_load(fc_dtype dtype, const void *bytes) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        float f32[2];
        double f64[2];
    } raw = {.f64 = {0, 0}};
    memcpy(&raw, bytes, fc_dtype_size(dtype));
    switch (dtype) {
    case FC_BOOL: return (fc_element){.integer = raw.u8 != 0};
    case FC_INT8: return (fc_element){.integer = raw.i8};
    case FC_INT16: return (fc_element){.integer = raw.i16};
    case FC_INT32: return (fc_element){.integer = raw.i32};
    case FC_INT64: return (fc_element){.integer = raw.i64};
    case FC_UINT8: return (fc_element){.natural = raw.u8};
    case FC_UINT16: return (fc_element){.natural = raw.u16};
    case FC_UINT32: return (fc_element){.natural = raw.u32};
    case FC_UINT64: return (fc_element){.natural = raw.u64};
    case FC_FLOAT16: return (fc_element){.part = {widen_half(raw.u16), 0}};
    case FC_FLOAT32:
    case FC_COMPLEX64: return (fc_element){.part = {raw.f32[0], raw.f32[1]}};
    default: return (fc_element){.part = {raw.f64[0], raw.f64[1]}};
    }
}

fc_dtype fc_element_part(fc_dtype dtype) {
    if (dtype == FC_COMPLEX64) return FC_FLOAT32;
    return dtype == FC_COMPLEX128 ? FC_FLOAT64 : dtype;
}

void fc_elements_swap(fc_dtype dtype, void *values, size_t count) {
    size_t width = fc_dtype_size(fc_element_part(dtype));
    size_t total = count * fc_dtype_size(dtype);
    unsigned char *bytes = values;
    for (size_t start = 0; start < total; start += width)
        for (size_t low = start, high = start + width - 1; low < high; low++, high--) {
            unsigned char byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
}

fc_status fc_elements_check(const fc_array *array, fc_error *error) {
    if (!array) return fc_fail(error, FC_ERROR_VALUE, "the array is NULL");
    if (fc_array_view(array) || fc_array_type_of(array)->read) return FC_OK;
    return fc_fail(error, FC_ERROR_TYPE, "a value of type %s has no elements to read",
                   fc_array_type_of(array)->name);
}

static const char *address_of(const fc_view *view, ptrdiff_t number) {
    ptrdiff_t offset = 0;
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        offset += number % view->shape.lengths[axis] * view->strides[axis];
        number /= view->shape.lengths[axis];
    }
    return (const char *)view->data + offset;
}

/* How many elements at a time lie side by side in memory. */
static ptrdiff_t contiguous_run(const fc_view *view) {
    ptrdiff_t size = (ptrdiff_t)fc_dtype_size(view->dtype);
    ptrdiff_t run = 1;
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        if (view->shape.lengths[axis] != 1 && view->strides[axis] != run * size) break;
        run *= view->shape.lengths[axis];
    }
    return run;
}

fc_status fc_elements_read(const fc_array *array, ptrdiff_t first, ptrdiff_t count, void *values,
                           fc_error *error) {
    const fc_view *view = fc_array_view(array);
    if (!view)
        return fc_array_type_of(array)->read(array, (fc_run){first, 1, count}, values, error);

    size_t size = fc_dtype_size(view->dtype);
    ptrdiff_t run = contiguous_run(view);
    for (ptrdiff_t done = 0; done < count;) {
        ptrdiff_t take = run - (first + done) % run;
        if (take > count - done) take = count - done;
        memcpy((char *)values + (size_t)done * size, address_of(view, first + done),
               (size_t)take * size);
        done += take;
    }
    if (view->flags & FC_BYTE_SWAPPED) fc_elements_swap(view->dtype, values, (size_t)count);
    return FC_OK;
}
