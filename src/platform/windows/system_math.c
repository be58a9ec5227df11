#include "platform/windows/system_math.h"

/* The import table has the original, whatever MinGW links under the plain name. */
#define FORWARD(Type, name, parameters, arguments)                                                 \
    extern Type(*const __imp_##name) parameters;                                                   \
    Type fc_system_##name parameters { return __imp_##name arguments; }
FC_SYSTEM_MATH(FORWARD, double, )
FC_SYSTEM_MATH(FORWARD, float, f)
