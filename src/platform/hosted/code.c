/* Whether to compile loops. */
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

#include "platform/platform.h"

fc_compiling fc_platform_compiling(void) {
    static atomic_int chosen = -1;
    int choice = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (choice < 0) {
        const char *word = getenv("FUSECAST_COMPILE");
        choice = word && strcasecmp(word, "never") == 0    ? FC_COMPILE_NEVER
                 : word && strcasecmp(word, "always") == 0 ? FC_COMPILE_ALWAYS
                                                           : FC_COMPILE_BY_COST;
        atomic_store_explicit(&chosen, choice, memory_order_relaxed);
    }
    return (fc_compiling)choice;
}
