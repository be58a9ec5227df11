#ifndef FC_CORE_CONTEXT_H
#define FC_CORE_CONTEXT_H

#include "core/config.h"
#include "fusecast/context.h"
#include "fusecast/style.h"

typedef struct fc_rule_entry {
    struct fc_rule_entry *next;
    const char *name;
    fc_style_rule *rule;
} fc_rule_entry;

typedef struct fc_function_entry {
    struct fc_function_entry *next;
    const fc_function *function;
} fc_function_entry;

struct fc_context {
    fc_allocator allocator;
    int threads;           /* 0 for the default */
    fc_executor *executor; /* NULL for the built-in pool */
    void *executor_data;
    fc_progress *progress;
    void *progress_data;
    size_t memory_cap, element_cap;
#if FC_ROOMY
    size_t store_budget; /* 0 for the default */
#endif
    float work_cap;
    fc_compiling compiling;
    fc_rule_entry *rules;
    fc_function_entry *functions;
};

extern const fc_context fc_default_context;

static inline const fc_context *fc_context_or_default(const fc_context *context) {
    return context ? context : &fc_default_context;
}

/* Reports a failed allocation, and returns FC_ERROR_MEMORY. */
fc_status fc_out_of_memory(fc_error *error);

#endif
