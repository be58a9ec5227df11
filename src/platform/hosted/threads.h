/* How many threads to use. */
#ifndef FC_PLATFORM_HOSTED_THREADS_H
#define FC_PLATFORM_HOSTED_THREADS_H

enum { FC_MAX_THREADS = 1024 };

/* The CPUs' worth of time that the process's control groups allow, rounded up; FC_MAX_THREADS if
 * they set no quota. `root` goes before /proc and /sys, and is "" but in tests. */
int fc_cpu_quota(const char *root);

/* fc_platform_threads, worked out afresh. */
int fc_count_threads(void);

#endif
