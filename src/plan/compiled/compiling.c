/* Decides whether a pass is worth compiling, and gets the code of a plan's loops. Either way the
 * results have the same bits. */
#include <stdatomic.h>

#include "core/context.h"
#include "core/hash.h"
#include "plan/compiled/compiled.h"
#include "platform/platform.h"

/* These count operations on elements, of which a loop saves about half the time. */
enum {
    TO_COMPILE = 150000,
    TO_COMPILE_EACH_OPERATION = 6000,
    TO_LOOK_UP = 8000, /* a loop that is already compiled, and to write its form */
    TO_RUN_PREPARED = 32
};

enum { REMEMBERED = 256 };

typedef struct tally {
    float work;
    size_t operations, hash;
} tally;

static void add_up(const fc_draft *draft, tally *total) {
    for (const fc_value *value = draft->values; value; value = value->next) {
        if (value->kind == FC_VALUE_REDUCTION) add_up(value->as.inner, total);
        if (value->kind != FC_VALUE_KERNEL) continue;
        fc_instruction call = fc_instruction_for(value);
        int weight = fc_loop_weight(&call);
        total->work += (float)weight * (float)fc_elements_along(&draft->nest, value->place.axes);
        total->operations += (size_t)weight;
        total->hash = fc_hash_word(total->hash, (uintptr_t)call.number << 16 ^
                                                    (uintptr_t)call.op << 8 ^ call.dtype);
    }
}

/* Passes of the same operations pool their work, so one that keeps coming back is compiled in the
 * end. A lost update or a clash of hashes only moves that moment. */
static bool has_earned_it(const tally *pass, bool remembers) {
    static atomic_uint_least64_t records[REMEMBERED];
    float price = TO_COMPILE + TO_COMPILE_EACH_OPERATION * (float)pass->operations;
    if (pass->work >= price || !remembers) return pass->work >= price;
    atomic_uint_least64_t *record = &records[pass->hash % REMEMBERED];
    uint64_t old = atomic_load_explicit(record, memory_order_relaxed);
    uint64_t tag = (uint64_t)pass->hash >> 32 << 32;
    float work = pass->work + (old >> 32 << 32 == tag ? (float)(uint32_t)old : 0);
    if (work >= price) return true;
    atomic_store_explicit(record, tag | (uint32_t)work, memory_order_relaxed);
    return false;
}

bool fc_is_worth_compiling(const fc_draft *draft) {
    const fc_planner *planner = draft->planner;
    if (planner->compiling != FC_COMPILE_BY_COST) return planner->compiling == FC_COMPILE_ALWAYS;
    tally pass = {0};
    add_up(draft, &pass);
    const fc_plan_request *request = planner->request;
    if (request->prepared && !request->arguments) return pass.work >= TO_RUN_PREPARED;
    return pass.work >= TO_LOOK_UP + 100 * (float)pass.operations &&
           has_earned_it(&pass, !request->explaining);
}

fc_compiling fc_compiling_in(const fc_context *context) {
    if (!fc_loop_vector_bytes()) return FC_COMPILE_NEVER;
    return context->compiling == FC_COMPILE_DEFAULT ? fc_platform_compiling() : context->compiling;
}

bool fc_acquire_loops(fc_engine_plan *plan) {
    for (fc_planned_loop *loop = plan->loops; loop; loop = loop->next) {
        loop->code = fc_loop_acquire(loop->form);
        if (!loop->code) return false;
    }
    return true;
}

void fc_release_loops(fc_engine_plan *plan) {
    for (; plan->loops; plan->loops = plan->loops->next) {
        if (plan->loops->code) fc_loop_release(plan->loops->code);
    }
}
