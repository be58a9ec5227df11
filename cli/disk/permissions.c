#include "disk/permissions.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/report.h"

/* From <linux/limits.h>, which musl's headers lack. */
enum { LARGEST_ATTRIBUTE = 65536, LONGEST_LIST = 65536 };

static fc_status cannot_keep(const char *what, fc_error *error) {
    return fc_fail(error, FC_ERROR_IO,
                   "cannot give the new file the old one's %s: %s; write to another name, or "
                   "remove the old file first",
                   excerpt_of(what).text, strerror(errno));
}

/* The kernel keeps these checksums of a file's own contents. */
static bool is_checksum(const char *name) {
    return strcmp(name, "security.ima") == 0 || strcmp(name, "security.evm") == 0;
}

/* An ACL is an extended attribute too. */
static fc_status copy_attribute(int descriptor, const char *path, const char *name,
                                fc_error *error) {
    static char wanted[LARGEST_ATTRIBUTE];
    static char present[LARGEST_ATTRIBUTE];
    ssize_t size = getxattr(path, name, wanted, sizeof wanted);
    bool done = false;
    if (size < 0)
        done = errno == ENODATA && fremovexattr(descriptor, name) == 0;
    else
        done = (fgetxattr(descriptor, name, present, sizeof present) == size &&
                memcmp(wanted, present, (size_t)size) == 0) ||
               fsetxattr(descriptor, name, wanted, (size_t)size, 0) == 0;
    return done ? FC_OK : cannot_keep(name, error);
}

/* `size` is what listing the names returned. */
static fc_status copy_listed(int descriptor, const char *path, const char *names, ssize_t size,
                             fc_error *error) {
    if (size < 0) return errno == ENOTSUP ? FC_OK : cannot_keep("attributes", error);
    for (const char *name = names; name < names + size; name += strlen(name) + 1)
        if (!is_checksum(name) && copy_attribute(descriptor, path, name, error) != FC_OK)
            return FC_ERROR_IO;
    return FC_OK;
}

/* The new file's own list counts too: it may have inherited an ACL from its folder. */
static fc_status copy_attributes(int descriptor, const char *path, fc_error *error) {
    static char names[LONGEST_LIST];
    ssize_t size = flistxattr(descriptor, names, sizeof names);
    if (copy_listed(descriptor, path, names, size, error) != FC_OK) return FC_ERROR_IO;
    size = listxattr(path, names, sizeof names);
    return copy_listed(descriptor, path, names, size, error);
}

/* Only what differs is set, because some file systems refuse any change. */
fc_status copy_permissions(int descriptor, const char *path, const struct stat *old,
                           fc_error *error) {
    struct stat now;
    if (fstat(descriptor, &now) != 0 || ((now.st_uid != old->st_uid || now.st_gid != old->st_gid) &&
                                         fchown(descriptor, old->st_uid, old->st_gid) != 0))
        return cannot_keep("owner and group", error);
    if (copy_attributes(descriptor, path, error) != FC_OK) return FC_ERROR_IO;
    if (fstat(descriptor, &now) != 0 ||
        (now.st_mode != old->st_mode && fchmod(descriptor, old->st_mode & ~(mode_t)S_IFMT) != 0))
        return cannot_keep("mode", error);
    return FC_OK;
}
