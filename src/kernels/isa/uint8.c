#define BITS 8
#define SIGNED 0
#include "kernels/generate/integer.h"

const fc_dtype_kernels FC_KERNELS_OF(uint8) = {integer_function, integer_cast};
