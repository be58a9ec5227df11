#define _GNU_SOURCE
#include "platform/hosted/threads.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "platform/platform.h"

static int at_most(long long count, int limit) { return count < limit ? (int)count : limit; }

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

static int quota_of_group(const char *folder, bool version_2) {
    long long quota = read_field(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0) return FC_MAX_THREADS;
    long long period = read_field(folder, version_2 ? "cpu.max" : "cpu.cfs_period_us", version_2);
    return period > 0 ? at_most((quota - 1) / period + 1, FC_MAX_THREADS) : FC_MAX_THREADS;
}

/* Every ancestor's quota binds too. In a container, often only the topmost folder exists. */
static int quota_of_lineage(const char *root, const char *group, bool version_2) {
    const char *mount = version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    char folder[PATH_MAX];
    int cpus = FC_MAX_THREADS;
    if (snprintf(folder, sizeof folder, "%s%s%s/", root, mount, group) >= (int)sizeof folder)
        return cpus;
    char *below_mount = folder + strlen(root) + strlen(mount);
    for (char *slash; (slash = strrchr(below_mount, '/'));) {
        *slash = '\0';
        cpus = at_most(quota_of_group(folder, version_2), cpus);
    }
    return cpus;
}

static bool lists_cpu(char *controllers) {
    for (char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0) return true;
    return false;
}

/* Each line of /proc/self/cgroup is "id:controllers:group", with no controllers in version 2. */
int fc_cpu_quota(const char *root) {
    char line[PATH_MAX];
    int cpus = FC_MAX_THREADS;
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file) return cpus;
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group) continue;
        bool version_2 = controllers[0] == '\0';
        if (version_2 || lists_cpu(controllers))
            cpus = at_most(quota_of_lineage(root, group, version_2), cpus);
    }
    fclose(file);
    return cpus;
}

/* The main thread's mask, since the first caller may be a thread pinned to one CPU. */
static int cpus_in_affinity_mask(void) {
    cpu_set_t mask[8];
    if (sched_getaffinity(getpid(), sizeof mask, mask) != 0) return 1;
    return CPU_COUNT_S(sizeof mask, mask);
}

/* 0 unless it starts with a positive number. OMP_NUM_THREADS may be a list, such as "4,2". */
static int count_in_variable(const char *name) {
    const char *text = getenv(name);
    long long count = text ? strtoll(text, NULL, 10) : 0;
    return count > 0 ? at_most(count, FC_MAX_THREADS) : 0;
}

int fc_count_threads(void) {
    int count = count_in_variable("FUSECAST_NUM_THREADS");
    if (!count) count = count_in_variable("OMP_NUM_THREADS");
    return count ? count : at_most(cpus_in_affinity_mask(), fc_cpu_quota(""));
}

int fc_platform_threads(void) {
    static atomic_int known;
    int count = atomic_load_explicit(&known, memory_order_relaxed);
    if (!count) {
        count = fc_count_threads();
        atomic_store_explicit(&known, count, memory_order_relaxed);
    }
    return count;
}
