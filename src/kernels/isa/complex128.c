#define BITS 64
#include "kernels/generate/complex.h"

const fc_dtype_kernels FC_KERNELS_OF(complex128) = {generated_function, generated_cast};
