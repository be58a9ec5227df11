#define BITS 64
#include "kernels/generate/complex.h"

const fc_dtype_kernels FC_KERNELS_OF(complex128) = {complex_function, generated_cast};
