#include "disk/permissions.h"

#include <copyfile.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/acl.h>
#include <unistd.h>

/* fcopyfile would keep the entries that the new file inherited from its folder. */
static bool copy_acl(int from, int to) {
    acl_t acl = acl_get_fd_np(from, ACL_TYPE_EXTENDED);
    if (!acl && errno != ENOENT) return errno == EOPNOTSUPP || errno == ENOTSUP;
    if (!acl) acl = acl_init(0);
    bool done = acl && (acl_set_fd_np(to, acl, ACL_TYPE_EXTENDED) == 0 || errno == EOPNOTSUPP ||
                        errno == ENOTSUP);
    if (acl) acl_free(acl);
    return done;
}

fc_status copy_permissions(int descriptor, const char *path, const struct stat *old,
                           fc_error *error) {
    struct stat now;
    int source = open(path, O_RDONLY | O_CLOEXEC);
    bool done = source >= 0 && fstat(descriptor, &now) == 0 &&
                ((now.st_uid == old->st_uid && now.st_gid == old->st_gid) ||
                 fchown(descriptor, old->st_uid, old->st_gid) == 0) &&
                fcopyfile(source, descriptor, NULL, COPYFILE_XATTR) == 0 &&
                copy_acl(source, descriptor) &&
                (now.st_mode == old->st_mode || fchmod(descriptor, old->st_mode & ALLPERMS) == 0);
    fc_status status = done ? FC_OK
                            : fc_fail(error, FC_ERROR_IO,
                                      "cannot give the new file the old one's permissions: %s; "
                                      "write to another name, or remove the old file first",
                                      strerror(errno));
    if (source >= 0) close(source);
    return status;
}
