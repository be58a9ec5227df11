#include "core/function.h"

#include <string.h>

const fc_op_info fc_ops[FC_OP_COUNT] = {
    [FC_USER_FUNCTION] = {"function", FC_DOMAIN_ANY, FC_GROUP_OPERATORS, 0, FC_RESULT_SAME},
    [FC_CAST] = {"cast", FC_DOMAIN_ANY, FC_GROUP_OPERATORS, 1, FC_RESULT_SAME},
#define FC_FUNCTION(number, CONSTANT, name, arity, DOMAIN, RESULT, GROUP)                          \
    [number] = {#name, FC_DOMAIN_##DOMAIN, FC_GROUP_##GROUP, arity, FC_RESULT_##RESULT},
#include "fusecast/functions.def"
#undef FC_FUNCTION
};

const fc_op_alias fc_op_aliases[] = {
    {"abs", FC_ABSOLUTE},
    {"acos", FC_ARCCOS},
    {"acosh", FC_ARCCOSH},
    {"around", FC_ROUND},
    {"asin", FC_ARCSIN},
    {"asinh", FC_ARCSINH},
    {"atan", FC_ARCTAN},
    {"atan2", FC_ARCTAN2},
    {"atanh", FC_ARCTANH},
    {"bitwise_invert", FC_INVERT},
    {"bitwise_left_shift", FC_LEFT_SHIFT},
    {"bitwise_not", FC_INVERT},
    {"bitwise_right_shift", FC_RIGHT_SHIFT},
    {"conj", FC_CONJUGATE},
    {"degrees", FC_RAD2DEG},
    {"mod", FC_REMAINDER},
    {"pow", FC_POWER},
    {"radians", FC_DEG2RAD},
    {"true_divide", FC_DIVIDE},
    {NULL, FC_NO_OP},
};

static bool has_row(fc_op op) { return op >= 0 && (int)op < FC_OP_COUNT; }

const char *fc_op_name(fc_op op) { return has_row(op) ? fc_ops[op].name : NULL; }

int fc_op_arity(fc_op op) { return has_row(op) ? fc_ops[op].arity : 0; }

static bool same_name(const char *a, const char *b) { return *a == *b && strcmp(a, b) == 0; }

fc_op fc_op_named(const char *name) {
    if (!name) return FC_NO_OP;
    for (int op = FC_ADD; op < FC_OP_COUNT; op++)
        if (same_name(name, fc_ops[op].name)) return (fc_op)op;
    const fc_op_alias *alias = fc_op_aliases;
    while (alias->name && !same_name(name, alias->name)) alias++;
    return alias->op;
}

static bool is_complete(const fc_signature *signature, int arity) {
    if (!signature->scalar && !signature->block) return false;
    if (arity > 0 && !signature->operands) return false;
    for (int i = 0; i < arity; i++)
        if (!fc_dtype_size(signature->operands[i])) return false;
    return fc_dtype_size(signature->result) > 0;
}

fc_status fc_check_function(const fc_function *function, fc_error *error) {
    if (!function || function->size != sizeof *function || !function->name)
        return fc_fail(error, FC_ERROR_VALUE, "an fc_function needs its size and name");
    if (function->arity < 0 || function->arity > FC_CONFIG_ARITY)
        return fc_fail(error, function->arity < 0 ? FC_ERROR_VALUE : FC_ERROR_LIMIT,
                       "%s: a function takes 0 to %d operands, not %d", function->name,
                       FC_CONFIG_ARITY, function->arity);
    bool complete = function->signatures && function->signature_count > 0;
    for (size_t i = 0; complete && i < function->signature_count; i++)
        complete = is_complete(&function->signatures[i], function->arity);
    if (complete) return FC_OK;
    return fc_fail(error, FC_ERROR_VALUE,
                   "%s: a function needs signatures, each with dtypes and `scalar` or `block`",
                   function->name);
}
