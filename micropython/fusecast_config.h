/* The library's build options for MicroPython. FUSECAST_SMALL leaves out formulas, reductions and
 * the widest integers, which only sums need. */
#ifndef FUSECAST_CONFIG_H
#define FUSECAST_CONFIG_H

#ifndef FUSECAST_SMALL
#define FUSECAST_SMALL 0
#endif

#define FC_CONFIG_DTYPES                                                                           \
    (FC_WITH_BOOL | FC_WITH_INT8 | FC_WITH_UINT8 | FC_WITH_INT16 | FC_WITH_UINT16 |                \
     FC_WITH_INT32 | FC_WITH_FLOAT32 |                                                             \
     (FUSECAST_SMALL ? 0 : FC_WITH_UINT32 | FC_WITH_INT64 | FC_WITH_UINT64))
#define FC_CONFIG_GROUPS                                                                           \
    (FC_GROUP_OPERATORS | FC_GROUP_COMMON | (FUSECAST_SMALL ? 0 : FC_GROUP_REDUCTIONS))
#define FC_CONFIG_ONLY_FLOAT32 1

#define FC_CONFIG_RANK 4
#define FC_CONFIG_ARITY 4
#define FC_CONFIG_THREADS 1
#define FC_CONFIG_ADVICE 0

/* A board's whole stack may be 8 KB, so plans start on the heap. */
#define FC_CONFIG_SCRATCH_BYTES 2048
#define FC_CONFIG_PLAN_BYTES 512

#endif
