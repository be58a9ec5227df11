#include "kernels/costs.h"

#include "core/dtype.h"

/* A function costs what is typical of its group, unless it is listed in float64_cost. */
enum { OPERATORS = 1, COMMON = 1, ELEMENTARY = 7, SPECIAL = 100, MISCELLANY = 1 };

static unsigned float64_cost(fc_op op) {
    static const uint8_t typical[] = {
#define FC_FUNCTION(number, CONSTANT, name, arity, DOMAIN, RESULT, GROUP) [number] = (GROUP),
#include "fusecast/functions.def"
#undef FC_FUNCTION
    };
    switch (op) {
    case FC_DEG2RAD:
    case FC_RAD2DEG: return 1;
    case FC_DIVIDE:
    case FC_RECIPROCAL:
    case FC_LDEXP:
    case FC_NEXTAFTER: return 2;
    case FC_SQRT: return 3;
    case FC_EXP:
    case FC_EXP2:
    case FC_LOG:
    case FC_FMOD:
    case FC_REMAINDER: return 4;
    case FC_SIN:
    case FC_COS:
    case FC_FLOOR_DIVIDE: return 7;
    case FC_ARCTAN2:
    case FC_POWER:
    case FC_FLOAT_POWER:
    case FC_SINC:
    case FC_LOGADDEXP:
    case FC_LOGADDEXP2: return 14;
    case FC_GCD:
    case FC_LCM: return 200;
    default: return typical[op];
    }
}

static unsigned complex_cost(fc_op op) {
    switch (op) {
    case FC_DIVIDE:
    case FC_RECIPROCAL:
    case FC_ABSOLUTE:
    case FC_SIGN: return 8;
    case FC_SQRT:
    case FC_ANGLE: return 14;
    case FC_POWER:
    case FC_FLOAT_POWER: return 80;
    case FC_ARCSIN:
    case FC_ARCCOS:
    case FC_ARCSINH:
    case FC_ARCCOSH: return 600;
    default: return float64_cost(op) > 2 ? 25 : 3;
    }
}

uint16_t fc_function_cost(fc_op op, fc_dtype dtype) {
    bool has_complex = FC_HAS_DTYPE(FC_COMPLEX64) || FC_HAS_DTYPE(FC_COMPLEX128);
    if (has_complex && fc_is_complex(dtype)) return (uint16_t)complex_cost(op);
    bool divides = op == FC_FLOOR_DIVIDE || op == FC_REMAINDER || op == FC_FMOD;
    if (divides && (dtype == FC_INT64 || dtype == FC_UINT64)) return 20;
    unsigned cost = float64_cost(op);
    return (uint16_t)(fc_item_size(dtype) < 8 ? (cost + 1) / 2 : cost);
}

uint16_t fc_cast_cost(fc_dtype from, fc_dtype to) {
    bool saturates = from >= FC_FLOAT16 && fc_is_integer(to);
    return (uint16_t)(1 + saturates + (fc_is_complex(from) || fc_is_complex(to)));
}
