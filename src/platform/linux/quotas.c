#define _DEFAULT_SOURCE
#include "platform/linux/quotas.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number in field 0 or 1 of a file; 0 if there is none, as for "max". */
static long long read_field(const char *folder, const char *name, int field) {
    char path[PATH_MAX], line[64], *rest = line;
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return 0;
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    if (!fgets(line, sizeof line, file)) line[0] = '\0';
    fclose(file);
    long long first = strtoll(line, &rest, 10);
    return field == 0 ? first : strtoll(rest, NULL, 10);
}

/* What one control group allows, or LLONG_MAX. */
typedef long long group_quota(const char *folder, bool version_2);

static long long least(long long a, long long b) { return a < b ? a : b; }

static long long cpus_of_group(const char *folder, bool version_2) {
    long long quota = read_field(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0) return LLONG_MAX;
    long long period = read_field(folder, version_2 ? "cpu.max" : "cpu.cfs_period_us", version_2);
    return period > 0 ? (quota - 1) / period + 1 : LLONG_MAX;
}

static long long memory_of_group(const char *folder, bool version_2) {
    long long bytes = read_field(folder, version_2 ? "memory.max" : "memory.limit_in_bytes", 0);
    return bytes > 0 ? bytes : LLONG_MAX;
}

/* Every ancestor's quota binds too. In a container, often only the topmost folder exists.
 * `controller` is "" in version 2. */
static long long quota_of_lineage(const char *root, const char *controller, const char *group,
                                  group_quota *quota_of) {
    char folder[PATH_MAX];
    long long quota = LLONG_MAX;
    int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s/", root, controller, group);
    if (length >= (int)sizeof folder) return quota;
    char *below_mount = folder + length - strlen(group) - 1;
    for (char *slash; (slash = strrchr(below_mount, '/'));) {
        *slash = '\0';
        quota = least(quota, quota_of(folder, !*controller));
    }
    return quota;
}

static bool lists(char *controllers, const char *wanted) {
    for (char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, wanted) == 0) return true;
    return false;
}

/* Each line of /proc/self/cgroup is "id:controllers:group", with no controllers in version 2. */
static long long quota_of_process(const char *root, const char *controller, group_quota *quota_of) {
    char line[PATH_MAX];
    long long quota = LLONG_MAX;
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file) return quota;
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group) continue;
        bool version_2 = controllers[0] == '\0';
        if (version_2 || lists(controllers, controller))
            quota =
                least(quota, quota_of_lineage(root, version_2 ? "" : controller, group, quota_of));
    }
    fclose(file);
    return quota;
}

long long fc_cpu_quota(const char *root) { return quota_of_process(root, "cpu", cpus_of_group); }

long long fc_memory_quota(const char *root) {
    return quota_of_process(root, "memory", memory_of_group);
}
