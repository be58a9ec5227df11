/* What the formats of many arrays need of the system. Only Linux has them. */
#ifndef CLI_DISK_PLUGIN_H
#define CLI_DISK_PLUGIN_H

#include "disk/output.h"

/* A symbol of the plug-in whose file is called `name`. NULL if that cannot be loaded. */
const void *plugin_symbol(const char *name, const char *symbol, fc_error *error);

/* A path by which a plug-in can open the output's draft, or NULL. From here until it ends, the
 * command keeps others like it from doing the same in that folder, so that none loses what another
 * has added to a file. */
const char *plugin_draft(const output_file *output, fc_error *error);

#endif
