/* Arrays that own their elements. */
#include <math.h>
#include <string.h>

#include "core/array.h"
#include "core/dtype.h"
#include "core/element.h"

static size_t bytes_of(const fc_array *array) {
    return (size_t)fc_shape_size(array->view.shape) * fc_item_size(array->view.dtype);
}

fc_array *fc_array_empty(const fc_context *context, fc_dtype dtype, fc_shape shape,
                         fc_error *error) {
    return fc_array_dense(context, dtype, shape, NULL, error);
}

fc_array *fc_array_zeros(const fc_context *context, fc_dtype dtype, fc_shape shape,
                         fc_error *error) {
    fc_array *array = fc_array_empty(context, dtype, shape, error);
    if (array) memset(array->view.data, 0, bytes_of(array));
    return array;
}

static fc_array *refuse(const char *message, fc_error *error) {
    fc_fail(error, FC_ERROR_VALUE, "%s", message);
    return NULL;
}

fc_array *fc_array_full(const fc_context *context, fc_dtype dtype, const void *value,
                        fc_shape shape, fc_error *error) {
    enum { CACHED_BYTES = 8192 };
    if (!value) return refuse("full: the value is NULL", error);
    fc_array *array = fc_array_empty(context, dtype, shape, error);
    if (!array) return NULL;
    char *data = array->view.data;
    size_t bytes = bytes_of(array), run = fc_item_size(dtype);
    if (bytes) memcpy(data, value, run);
    for (size_t done = run; done < bytes;) {
        memcpy(data + done, data, run < bytes - done ? run : bytes - done);
        done += run;
        if (done <= CACHED_BYTES) run = done;
    }
    return array;
}

fc_array *fc_array_from(const fc_context *context, fc_dtype dtype, const void *data, fc_shape shape,
                        fc_error *error) {
    if (!data && fc_shape_size(shape) > 0) return refuse("the data is NULL", error);
    fc_array *array = fc_array_empty(context, dtype, shape, error);
    if (array && data) memcpy(array->view.data, data, bytes_of(array));
    return array;
}

/* As in NumPy, the first two elements are rounded to the dtype and the rest follow from those two
 * in the dtype's own arithmetic, which for float16 is float32's. */
static void continue_range(char *data, fc_dtype dtype, ptrdiff_t count) {
    size_t size = fc_item_size(dtype);
    if (fc_is_integer(dtype)) {
        uint64_t value = fc_load_bits(data + size, size), step = value - fc_load_bits(data, size);
        for (size_t i = 2; i < (size_t)count; i++)
            fc_store_bits(data + i * size, size, value += step);
        return;
    }
    double first = fc_load_real(data, dtype), second = fc_load_real(data + size, dtype);
    bool single = fc_part_size(dtype) < sizeof(double);
    for (ptrdiff_t i = 2; i < count; i++) {
        double value = single ? (double)((float)first + (float)i * ((float)second - (float)first))
                              : first + (double)i * (second - first);
        fc_store_real(data + (size_t)i * size, dtype, value);
    }
}

static fc_status count_range(double start, double stop, double step, ptrdiff_t *count,
                             fc_error *error) {
    if (step == 0) return fc_fail(error, FC_ERROR_VALUE, "arange: the step cannot be 0");
    double steps = (stop - start) / step;
    if (isnan(steps)) return fc_fail(error, FC_ERROR_VALUE, "arange: the length is not a number");
    if (steps >= (double)PTRDIFF_MAX)
        return fc_fail(error, FC_ERROR_LIMIT, "arange: the length overflows");
    bool underflowed = steps == 0 && stop != start && !signbit(steps);
    *count = steps > 0 ? (ptrdiff_t)ceil(steps) : underflowed;
    return FC_OK;
}

static fc_status check_range(fc_dtype dtype, double start, double step, ptrdiff_t count,
                             fc_error *error) {
    if (dtype == FC_BOOL && count > 2)
        return fc_fail(error, FC_ERROR_TYPE, "arange: a range of bool has at most 2 elements");
    if (fc_is_integer(dtype) && ((count > 0 && !fc_integer_holds(dtype, start)) ||
                                 (count > 1 && !fc_integer_holds(dtype, start + step))))
        return fc_fail(error, FC_ERROR_OVERFLOW,
                       "arange: the first values are out of bounds for %s", fc_dtype_name(dtype));
    return FC_OK;
}

static fc_array *range_of_reals(const fc_context *context, fc_dtype dtype, double start,
                                double step, ptrdiff_t count, fc_error *error) {
    if (check_range(dtype, start, step, count, error)) return NULL;
    fc_array *array = fc_array_empty(context, dtype, FC_SHAPE(count), error);
    if (!array) return NULL;
    char *data = array->view.data;
    if (count > 0) fc_store_real(data, dtype, start);
    if (count > 1) fc_store_real(data + fc_item_size(dtype), dtype, start + step);
    if (count > 2) continue_range(data, dtype, count);
    return array;
}

fc_array *(fc_array_arange)(const fc_context *context, fc_dtype dtype, double start, double stop,
                            double step, fc_error *error) {
    ptrdiff_t count = 0;
    if (fc_check_dtype(dtype, error) || count_range(start, stop, step, &count, error) ||
        check_range(dtype, start, step, count, error))
        return NULL;
    if (fc_is_integer(dtype) && fabs(start) + fabs(step) >= 0x1p53)
        return refuse("arange: a double rounds integers this large: call fc_array_arange_int",
                      error);
    return range_of_reals(context, dtype, start, step, count, error);
}

static bool holds_integer(fc_dtype dtype, int64_t value) {
    return dtype == FC_INT64 || fc_integer_holds(dtype, (double)value);
}

fc_array *fc_array_arange_int(const fc_context *context, fc_dtype dtype, int64_t start,
                              int64_t stop, int64_t step, fc_error *error) {
    if (fc_check_dtype(dtype, error)) return NULL;
    if (step == 0) return refuse("arange: the step cannot be 0", error);
    uint64_t width = step > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
    uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    uint64_t count = (step > 0 ? start < stop : start > stop) ? (width - 1) / stride + 1 : 0;
    if (count > PTRDIFF_MAX) {
        fc_fail(error, FC_ERROR_LIMIT, "arange: the length overflows");
        return NULL;
    }
    /* That also reports first values that an integer dtype cannot hold. */
    if (!fc_is_integer(dtype) || (count > 0 && !holds_integer(dtype, start)) ||
        (count > 1 && !holds_integer(dtype, start + step)))
        return range_of_reals(context, dtype, (double)start, (double)step, (ptrdiff_t)count, error);

    fc_array *array = fc_array_empty(context, dtype, FC_SHAPE((ptrdiff_t)count), error);
    size_t size = fc_item_size(dtype);
    for (size_t i = 0; array && i < count; i++)
        fc_store_bits((char *)array->view.data + i * size, size,
                      (uint64_t)start + i * (uint64_t)step);
    return array;
}

fc_array *fc_array_linspace(const fc_context *context, fc_dtype dtype, double start, double stop,
                            ptrdiff_t count, fc_error *error) {
    if (count < 0) return refuse("linspace: the count cannot be negative", error);
    fc_array *array = fc_array_empty(context, dtype, FC_SHAPE(count), error);
    if (!array) return NULL;
    double intervals = count > 1 ? (double)(count - 1) : 1, width = stop - start;
    double step = width / intervals;
    for (ptrdiff_t i = 0; i < count; i++) {
        /* A step that underflowed to 0 would never leave the start. */
        double value = (step == 0 ? (double)i / intervals * width : (double)i * step) + start;
        if (i > 0 && i == count - 1) value = stop;
        fc_store_real((char *)array->view.data + (size_t)i * fc_item_size(dtype), dtype,
                      fc_is_integer(dtype) ? floor(value) : value);
    }
    return array;
}
