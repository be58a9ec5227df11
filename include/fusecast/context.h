/* A context holds what a program may want to bring itself: memory, threads, limits and progress.
 * It is optional: NULL means the defaults everywhere. Set it up first; after that any number of
 * threads may share it. It must outlive its graphs, formulas and plans. Its arrays may outlive it,
 * for as long as its allocator works. */
#ifndef FUSECAST_CONTEXT_H
#define FUSECAST_CONTEXT_H

#include "fusecast/base.h"

FC_BEGIN_DECLS

typedef struct fc_allocator {
    /* Returns NULL on failure. `alignment` is a power of two, at most 64. */
    void *(*allocate)(void *data, size_t bytes, size_t alignment);
    /* `bytes` is what was asked for. */
    void (*release)(void *data, void *memory, size_t bytes);
    void *data;
} fc_allocator;

/* Copies `allocator`, or the default for NULL, and is allocated by it. NULL if that fails. */
FC_API fc_context *fc_context_new(const fc_allocator *allocator);
FC_API void fc_context_free(fc_context *context);

/* The allocator in use, for styles that need working memory and allocators that wrap another. */
FC_API const fc_allocator *fc_context_allocator(const fc_context *context);

/* At most `threads` work on one evaluation, the caller among them. 0 restores the default:
 * FUSECAST_NUM_THREADS, else OMP_NUM_THREADS, else the CPUs that the process may use. */
FC_API void fc_context_set_threads(fc_context *context, int threads);
FC_API int fc_context_threads(const fc_context *context);

/* Replaces the built-in pool. An executor calls `work(job, 0)` on the calling thread and
 * `work(job, i)` at most once for each i from 1 to `workers` - 1 on others, and returns when all
 * that started have returned. Workers share out the job, so any but the first may be left out. */
typedef void fc_work(void *job, int worker);
typedef void fc_executor(void *data, int workers, fc_work *work, void *job);
FC_API void fc_context_set_executor(fc_context *context, fc_executor *executor, void *data);

/* When cheap operations are compiled into one loop of machine code. Results are the same either
 * way. A build or system that cannot compile, as fc_can_compile tells, uses its kernels. */
typedef enum fc_compiling {
    FC_COMPILE_DEFAULT = 0, /* as FUSECAST_COMPILE says, "never" or "always"; else by cost */
    FC_COMPILE_BY_COST = 1,
    FC_COMPILE_NEVER = 2, /* no executable memory is mapped */
    FC_COMPILE_ALWAYS = 3
} fc_compiling;
FC_API void fc_context_set_compiling(fc_context *context, fc_compiling compiling);

/* Whether `context` compiles loops here. It may compile one to find out. */
FC_API bool fc_can_compile(const fc_context *context);

/* Caps the bytes that an evaluation may hold beyond its results and scratch: copies of overlapping
 * operands, inner reductions and held temporaries. SIZE_MAX, the default, is no cap. */
FC_API void fc_context_set_memory_cap(fc_context *context, size_t bytes);

/* Caps the elements of any result or reduced operand, which bounds both the size of a result and
 * the work of each pass. A formula's limit on nodes then covers all its passes together. SIZE_MAX,
 * the default, is no cap. */
FC_API void fc_context_set_element_cap(fc_context *context, size_t elements);

/* Caps the planner's estimate of an evaluation's work, in which a float64 addition counts 1 and a
 * sine 7. The default is hours of one core's time; INFINITY is no cap. */
#define FC_DEFAULT_WORK_CAP 1e14F
FC_API void fc_context_set_work_cap(fc_context *context, float work);

/* Called every few milliseconds during a long evaluation, on the thread that started it. Returning
 * false ends it with FC_ERROR_CANCELLED and leaves the destination partly written. */
typedef bool fc_progress(void *data, uint64_t done, uint64_t total);
FC_API void fc_context_set_progress(fc_context *context, fc_progress *progress, void *data);

FC_END_DECLS

#endif
