/* How many threads to use. */
#ifndef FC_PLATFORM_HOSTED_THREADS_H
#define FC_PLATFORM_HOSTED_THREADS_H

/* fc_platform_threads, worked out afresh. */
int fc_count_threads(void);

#endif
