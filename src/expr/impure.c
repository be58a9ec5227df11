#include "expr/impure.h"

#include "core/context.h"

static bool calls_impure(const fc_expr *node) {
    return node->kind == FC_EXPR_CALL && node->as.call.function && node->as.call.function->impure;
}

fc_status fc_check_impure_views(const fc_walk *walk, fc_arena *arena, fc_error *error) {
    const fc_call_node **seen = FC_ARENA_NEW(arena, const fc_call_node *, walk->count);
    if (!seen) return fc_out_of_memory(error);
    size_t count = 0;
    uint32_t newest = 0;
    for (uint32_t i = 0; i < walk->count; i++) {
        if (!calls_impure(walk->nodes[i])) continue;
        const fc_call_node *call = &walk->nodes[i]->as.call;
        for (size_t j = 0; call->first_id <= newest && j < count; j++)
            if (seen[j]->first_id == call->first_id)
                return fc_fail(error, FC_ERROR_VALUE,
                               "a call of an impure function is read through two views: "
                               "materialize it first");
        if (call->first_id > newest) newest = call->first_id;
        seen[count++] = call;
    }
    return FC_OK;
}
