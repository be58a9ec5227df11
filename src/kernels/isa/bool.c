#include "kernels/scalar/boolean.h"

#include "kernels/dtypes.h"

#define KIND(boolean, integer, real, complex) boolean

FC_FOLDED bool generates(fc_op op) { return (void)op, true; }
FC_FOLDED bool generates_cast(fc_dtype to) { return FC_HAS_DTYPE(to); }

#include "kernels/generate/casts.h"
#include "kernels/generate/functions.h"

const fc_dtype_kernels FC_KERNELS_OF(boolean) = {generated_function, generated_cast};
