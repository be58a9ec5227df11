#include "core/config.h"
#include "kernels/kernels.h"

#if FC_HAVE_SLEEF
#include <sleef.h>
#define TEXT_(number) #number
#define TEXT(number) TEXT_(number)
#define MATH_LIBRARY                                                                               \
    "SLEEF " TEXT(SLEEF_VERSION_MAJOR) "." TEXT(SLEEF_VERSION_MINOR) "." TEXT(                     \
        SLEEF_VERSION_PATCHLEVEL)
#else
#define MATH_LIBRARY "libm"
#endif

const fc_kernel_set FC_ISA_NAME(fc_kernel_set) = {
    .function = FC_ISA_NAME(fc_function_kernel),
    .cast = FC_ISA_NAME(fc_cast_kernel),
    .reducer = FC_ISA_NAME(fc_reducer),
#if FC_HAS_GROUP(ROUTINES)
    .extreme_of_numbers = FC_ISA_NAME(fc_extreme_of_numbers_reducer),
#endif
    .stages = FC_ISA_NAME(fc_stages),
    .move = FC_ISA_NAME(fc_move),
    .math_library = MATH_LIBRARY,
};
