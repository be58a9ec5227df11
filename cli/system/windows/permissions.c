#include "disk/permissions.h"

/* ReplaceFile carries over the ACL and attributes, and until then nobody can open the new file. */
fc_status copy_permissions(int descriptor, const char *path, const struct stat *old,
                           fc_error *error) {
    (void)descriptor, (void)path, (void)old, (void)error;
    return FC_OK;
}
