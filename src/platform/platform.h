/* What the library needs from its surroundings. hosted/ has it for operating systems, bare/ for
 * firmware. */
#ifndef FC_PLATFORM_PLATFORM_H
#define FC_PLATFORM_PLATFORM_H

#include <stdarg.h>

#include "core/config.h"
#include "fusecast/context.h"

/* The default allocator. Large blocks ask for huge pages, and one larger than the machine's
 * memory is refused. Without a heap it always fails. */
void *fc_platform_allocate(void *data, size_t bytes, size_t alignment);
void fc_platform_release(void *data, void *memory, size_t bytes);

/* vsnprintf. Firmware has only %s, %.*s, %c, %d, %u, %td, %zu, %lld, %llu and %%. */
int fc_platform_format(char *buffer, size_t size, const char *format, va_list arguments);

/* A real number, or the two parts of a complex one, in the fewest digits that read back as the same
 * value of the float `dtype`: "0.1", "(1+2j)". Firmware has no such code and writes "number". */
void fc_platform_float_text(const double *parts, bool is_complex, fc_dtype dtype, char *buffer,
                            size_t size);

/* How many threads an evaluation may use by default. Cheap after the first call. */
int fc_platform_threads(void);

/* The built-in executor. A caller that finds the pool busy works alone. */
void fc_platform_execute(void *data, int workers, fc_work *work, void *job);

/* Sleeps for about a millisecond. */
void fc_platform_nap(void);

/* Adds to the FC_WARNING_* flags of this thread. The processor's own flags would not do: vector
 * code raises them for lanes and branches whose results it throws away. */
void fc_warn(unsigned warnings);

/* Whether this thread's stack can take `bytes` more, and then the deepest of the library's calls.
 */
bool fc_platform_stack_holds(size_t bytes);

/* Declares a large buffer for an arena to start in. On a short stack it is all but empty, and the
 * arena allocates. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#if FC_ROOMY
#define FC_STACK_BUFFER(name, bytes)                                                               \
    _Alignas(64) char name[fc_platform_stack_holds(bytes) ? (size_t)(bytes) : 64]
#else
#define FC_STACK_BUFFER(name, bytes) _Alignas(max_align_t) char name[bytes]
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* The rounding and flush-to-zero modes, which workers take on from the caller. */
uint64_t fc_platform_float_mode(void);
void fc_platform_set_float_mode(uint64_t mode);

/* ---- For compiled loops, which firmware leaves out ---- */

/* What FUSECAST_COMPILE asks for. Cheap after the first call. */
fc_compiling fc_platform_compiling(void);

/* Pages to write code into, or NULL. Sealing makes them executable instead, or else unmaps them. */
void *fc_platform_map_code(size_t bytes);
bool fc_platform_seal_code(void *pages, size_t bytes);
void fc_platform_unmap_code(void *pages, size_t bytes);
/* Whether the system has refused to seal some. */
bool fc_platform_refuses_code(void);

/* One lock for the cache of code, which a fork leaves open. */
void fc_platform_lock_code(void);
void fc_platform_unlock_code(void);

/* ---- For stores, which firmware leaves out ---- */

/* Calls `work(job, 1)` on a new thread and `work(job, 0)` on this one, which leaves the pool free.
 * False, with neither called, if no thread can start. */
bool fc_platform_run_beside(fc_work *work, void *job);

/* All zeros is open. */
typedef struct fc_lock {
    _Atomic int state;
} fc_lock;
void fc_platform_lock(fc_lock *lock);
void fc_platform_unlock(fc_lock *lock);

/* A temporary file without a name. It starts as all zeros, and the first write creates it. What has
 * not been written reads as zeros. */
typedef struct fc_file {
    intptr_t handle;
    bool is_open;
} fc_file;
fc_status fc_platform_write_file(fc_file *file, uint64_t offset, const void *bytes, size_t count,
                                 fc_error *error);
fc_status fc_platform_read_file(const fc_file *file, uint64_t offset, void *bytes, size_t count,
                                fc_error *error);
void fc_platform_close_file(fc_file *file);

/* ---- The processor ---- */

typedef enum fc_isa { FC_ISA_BASELINE, FC_ISA_AVX2, FC_ISA_AVX512 } fc_isa;

/* The best that the CPU has, lowered by FUSECAST_ISA. Cheap after the first call. */
fc_isa fc_platform_isa(void);

#endif
