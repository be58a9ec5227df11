#define BITS 32
#include "kernels/generate/complex_vector.h"

fc_kernel_function *FC_ISA_NAME(fc_vector_complex64)(fc_op op) { return vector_kernel(op); }
