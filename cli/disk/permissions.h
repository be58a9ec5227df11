/* A file that takes the place of another must be open to exactly the same people. */
#ifndef CLI_DISK_PERMISSIONS_H
#define CLI_DISK_PERMISSIONS_H

#include <sys/stat.h>

#include "fusecast/base.h"

/* Gives the open file the owner, group, mode, ACL and extended attributes of the one at `path`,
 * whose status is `old`, or fails. */
fc_status copy_permissions(int descriptor, const char *path, const struct stat *old,
                           fc_error *error);

#endif
