/* How much of this thread's stack is left. */
#include "platform/hosted/system.h"

/* For the frames below the last large buffer, a user's callbacks among them. */
enum { RESERVE = 48 << 10 };

/* A coroutine runs on a stack that the thread does not know, which counts as short. */
bool fc_platform_stack_holds(size_t bytes) {
    static _Thread_local fc_stack stack;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!stack.high) stack = fc_system_stack(here);
    return stack.low < here && here < stack.high && here - stack.low > bytes + RESERVE;
}
