#define BITS 32
#define SIGNED 1
#include "kernels/generate/integer.h"

const fc_dtype_kernels FC_KERNELS_OF(int32) = {integer_function, integer_cast};
