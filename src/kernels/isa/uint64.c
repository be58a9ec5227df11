#define BITS 64
#define SIGNED 0
#include "kernels/generate/integer.h"

const fc_dtype_kernels FC_KERNELS_OF(uint64) = {integer_function, integer_cast};
