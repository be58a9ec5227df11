#define BITS 32
#include "kernels/generate/real.h"

const fc_dtype_kernels FC_KERNELS_OF(float32) = {real_function, generated_cast};
