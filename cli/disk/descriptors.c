/* Where Linux shows the descriptors that are open. */
#include <stdlib.h>
#include <sys/vfs.h>

#include "disk/paths.h"

/* From <linux/magic.h>, which musl's headers lack. */
enum { PROC_SUPER_MAGIC = 0x9fa0 };

const char descriptor_zero[] = "/proc/self/fd/0";

bool is_in_proc(const char *path) {
    char *folder = folder_of(path);
    struct statfs system;
    bool inside = statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
    free(folder);
    return inside;
}
