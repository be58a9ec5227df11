/* Build options for a microcontroller. Copy this file, edit it, and name the copy in
 * FUSECAST_CONFIG. docs/embedded.md gives the flash that each choice costs. */
#ifndef FUSECAST_CONFIG_H
#define FUSECAST_CONFIG_H

/* FC_WITH_ and the name of any dtype. */
#define FC_CONFIG_DTYPES                                                                           \
    (FC_WITH_BOOL | FC_WITH_INT8 | FC_WITH_UINT8 | FC_WITH_INT16 | FC_WITH_UINT16 | FC_WITH_FLOAT32)

/* The others are ELEMENTARY, SPECIAL, MISCELLANY, REDUCTIONS and ROUTINES. */
#define FC_CONFIG_GROUPS (FC_GROUP_OPERATORS | FC_GROUP_COMMON)

/* The most axes of an array, operands of a user function, and threads of your own executor. */
#define FC_CONFIG_RANK 4
#define FC_CONFIG_ARITY 4
#define FC_CONFIG_THREADS 1

/* With 1, a shape error also suggests the view that would fit. */
#define FC_CONFIG_ADVICE 0

/* Stack for blocks of intermediate values, and for planning. A tree that needs more takes it from
 * the context's allocator. */
#define FC_CONFIG_SCRATCH_BYTES 2560
#define FC_CONFIG_PLAN_BYTES 2048

#endif
