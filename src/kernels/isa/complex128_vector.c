#define BITS 64
#include "kernels/generate/complex_vector.h"

fc_kernel_function *FC_ISA_NAME(fc_vector_complex128)(fc_op op) { return vector_kernel(op); }
