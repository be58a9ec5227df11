/* No path stands for a descriptor here. */
#include "disk/paths.h"

bool is_in_proc(const char *path) {
    (void)path;
    return false;
}
