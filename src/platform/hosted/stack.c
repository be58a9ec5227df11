/* How much of this thread's stack is left. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "platform/platform.h"

/* For the frames below the last large buffer, a user's callbacks among them. */
enum { RESERVE = 48 << 10 };

typedef struct extent {
    uintptr_t low, high;
} extent;

/* The kernel puts the program's name at the top of the main thread's stack. Asking pthreads about
 * that stack is slow in glibc, and gives only the part in use in musl. */
static extent main_stack(void) {
    enum { LARGEST = 1 << 30 };
    struct rlimit limit;
    uintptr_t high = getauxval(AT_EXECFN);
    if (!high || getrlimit(RLIMIT_STACK, &limit) != 0) return (extent){0, 0};
    return (extent){high - (limit.rlim_cur < LARGEST ? limit.rlim_cur : LARGEST), high};
}

static bool contains(extent stack, uintptr_t address) {
    return stack.low < address && address < stack.high;
}

static extent own_stack(uintptr_t here) {
    extent stack = main_stack();
    pthread_attr_t attributes;
    if (contains(stack, here) || pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
    void *low = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return (extent){(uintptr_t)low, (uintptr_t)low + size};
}

/* A coroutine runs on a stack that the thread does not know, which counts as short. */
bool fc_platform_stack_holds(size_t bytes) {
    static _Thread_local extent stack;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!stack.high) stack = own_stack(here);
    return contains(stack, here) && here - stack.low > bytes + RESERVE;
}
