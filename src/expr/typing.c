/* The dtypes of a call. Its operands are promoted together, and it is computed in the first dtype
 * of its function's domain that holds them all. With an int8 array `n`:
 *
 *   n + 3       int8       a weak number takes the dtype of the arrays
 *   n + 0.5     float64    unless it is of a higher kind, and so "lifts" them
 *   sqrt(n)     float16    the first float that holds every int8
 */
#include "expr/typing.h"

#include "core/function.h"
#include "expr/call.h"

/* Unlike fc_number_dtype, this does not depend on the build: promotion never changes. */
static fc_dtype numpy_default(fc_number_kind kind) {
    static const uint8_t dtypes[] = {FC_BOOL, FC_INT64, FC_FLOAT64, FC_COMPLEX128};
    return (fc_dtype)dtypes[kind];
}

static fc_dtype dtype_alone(const fc_expr *x) {
    return x->number && x->dtype != FC_UINT64 ? numpy_default(x->number->kind) : x->dtype;
}

/* The operands that are promoted together. */
typedef struct group {
    const fc_expr *const *operands;
    size_t count;
    fc_dtype common;
    bool lifted; /* a weak number is of a higher kind than every array */
} group;

static group promote(const fc_expr *const *operands, size_t count) {
    /* Promotion is not associative. NumPy's answer comes from starting at the highest kind. */
    fc_dtype strong = FC_NO_DTYPE;
    fc_number_kind weak = FC_NUMBER_BOOL;
    for (size_t i = 0; i < count; i++) {
        const fc_number *number = operands[i]->number;
        if (number && number->kind > weak) weak = number->kind;
        if (!number && operands[i]->dtype > strong) strong = operands[i]->dtype;
    }
    if (!strong)
        return (group){operands, count, count == 1 ? dtype_alone(*operands) : numpy_default(weak),
                       true};
    for (size_t i = 0; i < count; i++)
        if (!operands[i]->number && operands[i]->dtype != strong)
            strong = fc_promote(strong, operands[i]->dtype);

    if (!weak || weak <= fc_number_kind_of(strong)) return (group){operands, count, strong, false};
    fc_dtype lifted = fc_is_float(strong) ? fc_promote(strong, FC_COMPLEX64) : numpy_default(weak);
    return (group){operands, count, lifted, true};
}

fc_dtype fc_promoted_dtype(const fc_expr *const *operands, size_t count) {
    return promote(operands, count).common;
}

/* Whether operand `i` casts safely to `dtype`. A weak number that lifts nothing casts to any dtype
 * of its kind or above. */
static bool is_held_by(const group *g, size_t i, fc_dtype dtype) {
    const fc_expr *x = g->operands[i];
    if (!x->number) return fc_can_cast(x->dtype, dtype, FC_CASTING_SAFE);
    if (!g->lifted || x->number->kind < fc_number_kind_of(g->common))
        return x->number->kind <= fc_number_kind_of(dtype);
    return fc_can_cast(g->common, dtype, FC_CASTING_SAFE);
}

static fc_dtype first_holding(unsigned domain, const group *g) {
    if (domain >> g->common & 1) return g->common;
    for (fc_dtype dtype = FC_BOOL; dtype <= FC_COMPLEX128; dtype++) {
        size_t held = 0;
        while (domain >> dtype & 1 && held < g->count && is_held_by(g, held, dtype)) held++;
        if (held == g->count) return dtype;
    }
    return FC_NO_DTYPE;
}

static fc_status refuse_dtypes(const fc_call *call, const char *advice, fc_error *error) {
    const char *names[3] = {"", "", ""};
    for (size_t i = 0; i < call->count && i < 3; i++)
        names[i] = fc_dtype_name(call->operands[i]->dtype);
    return fc_fail(
        error, FC_ERROR_TYPE, "%s is not defined for %s%s%s%s%s%s%s", fc_call_name(call), names[0],
        call->count == 2  ? " and "
        : call->count > 2 ? ", "
                          : "",
        names[1], call->count > 2 ? ", " : "", names[2], call->count > 3 ? ", ..." : "", advice);
}

/* ---- Built-in functions ---- */

/* Where NumPy departs from "the first dtype of the domain that holds the operands". */
static fc_dtype loop_dtype(fc_op op, const group *g) {
    unsigned domain = fc_ops[op].domain;
    if (domain >> g->common & 1) return g->common;
    if (domain == FC_DOMAIN_TRUTH) return FC_BOOL;
    if (op == FC_DIVIDE || op == FC_SINC) return FC_FLOAT64;
    if (g->common != FC_BOOL) return first_holding(domain, g);
    switch (op) {
    case FC_SUBTRACT:
    case FC_NEGATIVE:
    case FC_POSITIVE:
    case FC_SIGN:
    case FC_GCD:
    case FC_LCM: return FC_NO_DTYPE;
    case FC_ANGLE: return FC_FLOAT64;
    case FC_ROUND: return FC_FLOAT16;
    default: return first_holding(domain, g);
    }
}

static group promote_for(const fc_call *call) {
    const fc_expr *const *operands = call->operands;
    if (call->op == FC_WHERE) return promote(operands + 1, 2);
    if (call->op == FC_ROUND) return promote(operands, 1);
    if (call->op == FC_LDEXP) {
        group g = promote(operands, 1);
        /* A weak integer beside an array of exponents asks for no precision at all. */
        if (g.lifted && !operands[1]->number && operands[1]->dtype != FC_BOOL &&
            g.common < FC_FLOAT16)
            g = (group){operands, 1, FC_BOOL, false};
        return g;
    }
    group g = promote(operands, call->count);
    /* NumPy's clip makes an array of what it clips. */
    if (call->op == FC_CLIP && operands[0]->number)
        g.common = fc_promote(g.common, dtype_alone(operands[0]));
    return g;
}

static fc_status check_decimals(const fc_call *call, fc_error *error) {
    const fc_expr *decimals = call->operands[1];
    if (!fc_is_constant_number(decimals) || decimals->number->kind > FC_NUMBER_INTEGER)
        return fc_fail(error, FC_ERROR_TYPE, "round: decimals must be a constant integer");
    if (dtype_alone(call->operands[0]) == FC_BOOL && fc_number_truth(decimals->number))
        return refuse_dtypes(call, "", error);
    int32_t value;
    return fc_number_store(decimals->number, FC_INT32, &value, error);
}

/* The operands that do not take the dtype that the function computes in. */
static fc_status type_odd_operand(const fc_call *call, fc_typing *typing, fc_error *error) {
    if (call->op == FC_WHERE) typing->takes[0] = FC_BOOL;
    if (!FC_HAS_GROUP(MISCELLANY) || (call->op != FC_ROUND && call->op != FC_LDEXP)) return FC_OK;
    typing->takes[1] = fc_number_dtype(FC_NUMBER_INTEGER);
    if (call->op == FC_ROUND) return check_decimals(call, error);

    const fc_expr *exponent = call->operands[1];
    if (exponent->dtype > (exponent->number ? FC_UINT64 : FC_INT64))
        return refuse_dtypes(call, "", error);
    int32_t value;
    if (fc_is_constant_number(exponent))
        return fc_number_store(exponent->number, FC_INT32, &value, error);
    return fc_check_dtype(typing->takes[1], error);
}

static fc_status type_builtin(const fc_call *call, fc_typing *typing, fc_error *error) {
    const fc_op_info *info = &fc_ops[call->op];
    if (!(FC_CONFIG_GROUPS & info->group))
        return fc_fail(error, FC_ERROR_UNSUPPORTED, "%s is left out of this build", info->name);
    group g = promote_for(call);
    fc_dtype dtype = fc_dtype_in_build(loop_dtype(call->op, &g));
    if (!dtype) {
        bool logical = g.common == FC_BOOL && (call->op == FC_SUBTRACT || call->op == FC_NEGATIVE);
        return refuse_dtypes(call, logical ? ": use ^ or ~, or cast to an integer" : "", error);
    }
    typing->computes_in = typing->takes[0] = typing->takes[1] = typing->takes[2] = dtype;
    switch (info->result) {
    case FC_RESULT_SAME: typing->result = dtype; break;
    case FC_RESULT_BOOL: typing->result = FC_BOOL; break;
    case FC_RESULT_PART: typing->result = fc_part_dtype(dtype); break;
    default: typing->result = FC_UINT8;
    }
    if (!FC_HAS_DTYPE(dtype)) return fc_check_dtype(dtype, error);
    if (!FC_HAS_DTYPE(typing->result)) return fc_check_dtype(typing->result, error);
    return type_odd_operand(call, typing, error);
}

/* ---- Casts and user functions ---- */

static fc_status type_cast(const fc_call *call, fc_typing *typing, fc_error *error) {
    if (fc_check_dtype(call->dtype, error)) return error->status;
    const fc_expr *x = call->operands[0];
    /* As with np.uint8(300), a weak number must fit a dtype of its own kind. */
    bool stored =
        x->number && (call->dtype == FC_BOOL || x->number->kind <= fc_number_kind_of(call->dtype));
    typing->result = call->dtype;
    typing->computes_in = typing->takes[0] = stored ? call->dtype : x->dtype;
    return FC_OK;
}

static bool accepts(const fc_signature *signature, const group *g) {
    for (size_t i = 0; i < g->count; i++)
        if (!is_held_by(g, i, signature->operands[i])) return false;
    return true;
}

static fc_status type_user_function(const fc_call *call, fc_typing *typing, fc_error *error) {
    const fc_function *function = call->function;
    if (fc_check_function(function, error)) return error->status;
    group g = promote(call->operands, call->count);
    /* Weak numbers first ask for their default precision, and then settle for their kind. */
    for (int attempt = 0; attempt < 2; attempt++, g.lifted = false) {
        for (size_t i = 0; i < function->signature_count; i++) {
            const fc_signature *signature = &function->signatures[i];
            if (!accepts(signature, &g)) continue;
            for (size_t j = 0; j < call->count; j++) typing->takes[j] = signature->operands[j];
            typing->signature = signature;
            typing->result = typing->computes_in = signature->result;
            return FC_OK;
        }
    }
    return refuse_dtypes(call, ": no signature holds them safely", error);
}

fc_status fc_type_call(const fc_call *call, fc_typing *typing, fc_error *error) {
    typing->signature = NULL;
    if (call->op == FC_USER_FUNCTION) return type_user_function(call, typing, error);
    if (call->op == FC_CAST) return type_cast(call, typing, error);
    return type_builtin(call, typing, error);
}
