/* The CPUs and memory that the process may use. */
#ifndef FC_PLATFORM_HOSTED_THREADS_H
#define FC_PLATFORM_HOSTED_THREADS_H

#include <stddef.h>

enum { FC_MAX_THREADS = 1024 };

/* The CPUs' worth of time that the process's control groups allow, rounded up; FC_MAX_THREADS if
 * they set no quota. `root` goes before /proc and /sys, and is "" but in tests. */
int fc_cpu_quota(const char *root);

/* The bytes of memory that those groups allow; LLONG_MAX if they set no limit. */
long long fc_memory_quota(const char *root);

/* The bytes that the process could ever hold, swap included. Cheap after the first call. */
size_t fc_machine_memory(void);

/* Lets this thread run on the CPUs of the process, and not only on those of its creator. */
void fc_use_process_cpus(void);

/* fc_platform_threads, worked out afresh. */
int fc_count_threads(void);

#endif
