#include "fusecast/base.h"

#define SPELL(major, minor, patch) #major "." #minor "." #patch
#define VERSION(major, minor, patch) SPELL(major, minor, patch)

const char *fc_version(void) {
    return VERSION(FC_VERSION_MAJOR, FC_VERSION_MINOR, FC_VERSION_PATCH);
}
