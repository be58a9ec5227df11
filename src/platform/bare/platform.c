/* A processor with no operating system: no heap, one thread, one instruction set. */
#include "platform/platform.h"

void *fc_platform_allocate(void *data, size_t bytes, size_t alignment) {
    (void)data, (void)bytes, (void)alignment;
    return NULL;
}

void fc_platform_release(void *data, void *memory, size_t bytes) {
    (void)data, (void)memory, (void)bytes;
}

int fc_platform_threads(void) { return 1; }

void fc_platform_execute(void *data, int workers, fc_work *work, void *job) {
    (void)data, (void)workers;
    work(job, 0);
}

void fc_platform_nap(void) {}

#if defined(__arm__) && defined(__ARM_FP)

/* The FPU's sticky flags take no memory, and each task of an RTOS has its own. */
enum { INVALID_OPERATION = 1, DIVISION_BY_ZERO = 2 };

static unsigned exchange_flags(unsigned cleared, unsigned raised) {
    unsigned status;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(status));
    __asm__ volatile("vmsr fpscr, %0" : : "r"((status & ~cleared) | raised));
    return status;
}

#elif defined(__x86_64__)

/* The same for a native module of MicroPython on a desktop, which may have no globals either. */
enum { INVALID_OPERATION = 1, DIVISION_BY_ZERO = 4 };

static unsigned exchange_flags(unsigned cleared, unsigned raised) {
    unsigned status = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr((status & ~cleared) | raised);
    return status;
}

#else

enum { INVALID_OPERATION = 1, DIVISION_BY_ZERO = 2 };

static unsigned exchange_flags(unsigned cleared, unsigned raised) {
    static unsigned flags;
    unsigned status = flags;
    flags = (status & ~cleared) | raised;
    return status;
}

#endif

void fc_warn(unsigned warnings) {
    exchange_flags(0, (warnings & FC_WARNING_ZERO_DIVISION ? DIVISION_BY_ZERO : 0) |
                          (warnings & FC_WARNING_INVALID_CAST ? INVALID_OPERATION : 0));
}

unsigned fc_take_warnings(void) {
    unsigned status = exchange_flags(DIVISION_BY_ZERO | INVALID_OPERATION, 0);
    return (status & DIVISION_BY_ZERO ? FC_WARNING_ZERO_DIVISION : 0) |
           (status & INVALID_OPERATION ? FC_WARNING_INVALID_CAST : 0);
}

/* The build options have sized the buffers for the stack. */
bool fc_platform_stack_holds(size_t bytes) {
    (void)bytes;
    return true;
}

/* The workers of a firmware's own executor keep the mode that they have. */
uint64_t fc_platform_float_mode(void) { return 0; }

void fc_platform_set_float_mode(uint64_t mode) { (void)mode; }

fc_isa fc_platform_isa(void) { return FC_ISA_BASELINE; }
