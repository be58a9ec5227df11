#include "disk/plugin.h"

#ifdef PLUGIN_FOLDER
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

#include "disk/paths.h"

/* The plug-ins lie beside the command where it is built, and in a folder of their own once it is
 * installed. */
const void *plugin_symbol(const char *name, const char *symbol, fc_error *error) {
    char path[256];
    snprintf(path, sizeof path, "$ORIGIN/%s", name);
    void *plugin = dlopen(path, RTLD_LAZY);
    snprintf(path, sizeof path, "$ORIGIN/%s/%s", PLUGIN_FOLDER, name);
    if (!plugin) plugin = dlopen(path, RTLD_LAZY);
    const void *found = plugin ? dlsym(plugin, symbol) : NULL;
    if (!found) fc_fail(error, FC_ERROR_UNSUPPORTED, "%s", dlerror());
    return found;
}

/* It locks only one folder, so that two commands cannot wait for each other. */
void plugin_lock_folder(const char *path) {
    static int locked = -1;
    if (locked >= 0) return;
    char *folder = folder_of(path);
    locked = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (locked >= 0) flock(locked, LOCK_EX);
    free(folder);
}

#else

const void *plugin_symbol(const char *name, const char *symbol, fc_error *error) {
    (void)name, (void)symbol;
    fc_fail(error, FC_ERROR_UNSUPPORTED, "on Linux");
    return NULL;
}

void plugin_lock_folder(const char *path) { (void)path; }

#endif
