#include "core/context.h"

#include "core/function.h"
#include "platform/platform.h"

const fc_context fc_default_context = {
    .allocator = {fc_platform_allocate, fc_platform_release, NULL},
    .memory_cap = SIZE_MAX,
    .element_cap = SIZE_MAX,
    .work_cap = FC_DEFAULT_WORK_CAP,
};

static void *allocate(const fc_allocator *allocator, size_t bytes) {
    return allocator->allocate(allocator->data, bytes, _Alignof(max_align_t));
}

fc_context *fc_context_new(const fc_allocator *allocator) {
    if (!allocator) allocator = &fc_default_context.allocator;
    if (!allocator->allocate || !allocator->release) return NULL;
    fc_context *context = allocate(allocator, sizeof *context);
    if (!context) return NULL;
    *context = fc_default_context;
    context->allocator = *allocator;
    return context;
}

void fc_context_free(fc_context *context) {
    if (!context) return;
    fc_allocator allocator = context->allocator;
    for (fc_rule_entry *entry = context->rules, *next; entry; entry = next) {
        next = entry->next;
        allocator.release(allocator.data, entry, sizeof *entry);
    }
    for (fc_function_entry *entry = context->functions, *next; entry; entry = next) {
        next = entry->next;
        allocator.release(allocator.data, entry, sizeof *entry);
    }
    allocator.release(allocator.data, context, sizeof *context);
}

const fc_allocator *fc_context_allocator(const fc_context *context) {
    return &fc_context_or_default(context)->allocator;
}

void fc_context_set_threads(fc_context *context, int threads) {
    if (context) context->threads = threads > 0 ? threads : 0;
}

int fc_context_threads(const fc_context *context) {
    return context && context->threads ? context->threads : fc_platform_threads();
}

void fc_context_set_executor(fc_context *context, fc_executor *executor, void *data) {
    if (!context) return;
    context->executor = executor;
    context->executor_data = data;
}

void fc_context_set_compiling(fc_context *context, fc_compiling compiling) {
    if (context) context->compiling = compiling;
}

void fc_context_set_memory_cap(fc_context *context, size_t bytes) {
    if (context) context->memory_cap = bytes;
}

void fc_context_set_element_cap(fc_context *context, size_t elements) {
    if (context) context->element_cap = elements;
}

void fc_context_set_work_cap(fc_context *context, float work) {
    if (context) context->work_cap = work;
}

void fc_context_set_progress(fc_context *context, fc_progress *progress, void *data) {
    if (!context) return;
    context->progress = progress;
    context->progress_data = data;
}

static fc_status refuse_default_context(fc_error *error) {
    return fc_fail(error, FC_ERROR_VALUE,
                   "the default context cannot be changed: make one with fc_context_new");
}

/* Rules are kept in the order given, which is the order in which messages name them. */
fc_status fc_context_add_rule(fc_context *context, const char *name, fc_style_rule *rule,
                              fc_error *error) {
    if (!context) return refuse_default_context(error);
    if (!name || !rule) return fc_fail(error, FC_ERROR_VALUE, "a rule needs a name and a function");
    fc_rule_entry *entry = allocate(&context->allocator, sizeof *entry);
    if (!entry) return fc_out_of_memory(error);
    *entry = (fc_rule_entry){.name = name, .rule = rule};
    fc_rule_entry **end = &context->rules;
    while (*end) end = &(*end)->next;
    *end = entry;
    return FC_OK;
}

/* The newest comes first, so it hides an older function of the same name. */
fc_status fc_context_add_function(fc_context *context, const fc_function *function,
                                  fc_error *error) {
    if (!context) return refuse_default_context(error);
    fc_status status = fc_check_function(function, error);
    if (status) return status;
    fc_function_entry *entry = allocate(&context->allocator, sizeof *entry);
    if (!entry) return fc_out_of_memory(error);
    *entry = (fc_function_entry){.next = context->functions, .function = function};
    context->functions = entry;
    return FC_OK;
}
