#define BITS 32
#include "kernels/generate/vector.h"

fc_kernel_function *FC_ISA_NAME(fc_vector_float32)(fc_op op) { return vector_kernel(op); }
