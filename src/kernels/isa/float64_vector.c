#define BITS 64
#include "kernels/generate/vector.h"

fc_kernel_function *FC_ISA_NAME(fc_vector_float64)(fc_op op) { return vector_kernel(op); }
