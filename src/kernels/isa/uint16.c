#define BITS 16
#define SIGNED 0
#include "kernels/generate/integer.h"

const fc_dtype_kernels FC_KERNELS_OF(uint16) = {integer_function, integer_cast};
