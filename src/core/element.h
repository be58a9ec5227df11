/* Single elements of a dtype known at run time. They need not be aligned. */
#ifndef FC_CORE_ELEMENT_H
#define FC_CORE_ELEMENT_H

#include "core/dtype.h"

/* The bits of an item of 1, 2, 4 or 8 bytes. Storing keeps the low ones. */
uint64_t fc_load_bits(const void *element, size_t size);
void fc_store_bits(void *element, size_t size, uint64_t bits);

/* The value of a float, or the real part of a complex number. */
double fc_load_real(const void *element, fc_dtype dtype);

/* Casts to any dtype with one rounding. An integer saturates, and NaN gives 0. */
void fc_store_real(void *element, fc_dtype dtype, double value);

uint64_t fc_largest_integer(fc_dtype dtype);

/* Whether an integer dtype holds the whole part of `value`. */
bool fc_integer_holds(fc_dtype dtype, double value);

#endif
