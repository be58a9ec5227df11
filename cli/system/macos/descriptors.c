/* Where macOS shows the descriptors that are open. */
#include "disk/paths.h"

const char descriptor_zero[] = "/dev/fd/0";

bool is_in_proc(const char *path) {
    char *folder = folder_of(path);
    struct stat own;
    struct stat descriptors;
    bool inside = stat(folder, &own) == 0 && stat("/dev/fd", &descriptors) == 0 &&
                  same_file(&own, &descriptors);
    free(folder);
    return inside;
}
