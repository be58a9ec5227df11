#define BITS 64
#include "kernels/generate/real.h"

const fc_dtype_kernels FC_KERNELS_OF(float64) = {real_function, generated_cast};
