#ifndef FC_FORMULA_COMPLEX_H
#define FC_FORMULA_COMPLEX_H

#include "fusecast/functions.h"

/* numexpr's `complex(re, im)`. It cannot be `re + im*1j`, in which an infinite `im` gives NaN. */
extern const fc_function fc_complex_of_parts;

#endif
