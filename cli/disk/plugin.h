/* What the formats of many arrays need of the system. Only Linux has them. */
#ifndef CLI_DISK_PLUGIN_H
#define CLI_DISK_PLUGIN_H

#include "fusecast/base.h"

/* A symbol of the plug-in whose file is called `name`. NULL if that cannot be loaded. */
const void *plugin_symbol(const char *name, const char *symbol, fc_error *error);

/* Keeps other commands from doing the same in the folder of `path` until this one ends, so that
 * none loses what another has added to a file. */
void plugin_lock_folder(const char *path);

#endif
