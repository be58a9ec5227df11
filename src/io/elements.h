/* Reading the elements of any array without a graph, and so without allocating. */
#ifndef FC_IO_ELEMENTS_H
#define FC_IO_ELEMENTS_H

#include "fusecast/array.h"

/* One element in the widest type of its kind. */
typedef struct fc_element {
    int64_t integer;  /* bool and signed integers */
    uint64_t natural; /* unsigned integers */
    double part[2];   /* real and imaginary */
} fc_element;

#define FC_LARGEST_ELEMENT 16

fc_element fc_element_load(fc_dtype dtype, const void *bytes);

/* The dtype of each part of a complex number; any other dtype is its own. */
fc_dtype fc_element_part(fc_dtype dtype);

void fc_elements_swap(fc_dtype dtype, void *values, size_t count);

/* Fails for an array that has neither strided memory nor a `read` function. */
fc_status fc_elements_check(const fc_array *array, fc_error *error);

/* Copies `count` elements, from number `first` in C order, in this machine's byte order. */
fc_status fc_elements_read(const fc_array *array, ptrdiff_t first, ptrdiff_t count, void *values,
                           fc_error *error);

#endif
