/* What the process's control groups allow. `root` goes before /proc and /sys, and is "" but in
 * tests. */
#ifndef FC_PLATFORM_LINUX_QUOTAS_H
#define FC_PLATFORM_LINUX_QUOTAS_H

/* The CPUs' worth of time, rounded up; LLONG_MAX if they set no quota. */
long long fc_cpu_quota(const char *root);

/* In bytes; LLONG_MAX if they set no limit. */
long long fc_memory_quota(const char *root);

#endif
