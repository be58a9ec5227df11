#define BITS 32
#include "kernels/generate/complex.h"

const fc_dtype_kernels FC_KERNELS_OF(complex64) = {complex_function, generated_cast};
