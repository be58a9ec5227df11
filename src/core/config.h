/* The build options. A hosted build takes the defaults; firmware overrides them in a header. Code
 * tests them with a plain `if`, and the compiler and linker drop what cannot be reached. */
#ifndef FC_CORE_CONFIG_H
#define FC_CORE_CONFIG_H

#include "fusecast/base.h"

/* Bit n stands for the dtype numbered n. */
#define FC_WITH_BOOL (1 << 1)
#define FC_WITH_INT8 (1 << 2)
#define FC_WITH_UINT8 (1 << 3)
#define FC_WITH_INT16 (1 << 4)
#define FC_WITH_UINT16 (1 << 5)
#define FC_WITH_INT32 (1 << 6)
#define FC_WITH_UINT32 (1 << 7)
#define FC_WITH_INT64 (1 << 8)
#define FC_WITH_UINT64 (1 << 9)
#define FC_WITH_FLOAT16 (1 << 10)
#define FC_WITH_FLOAT32 (1 << 11)
#define FC_WITH_FLOAT64 (1 << 12)
#define FC_WITH_COMPLEX64 (1 << 13)
#define FC_WITH_COMPLEX128 (1 << 14)
#ifndef FC_CONFIG_DTYPES
#define FC_CONFIG_DTYPES 0x7ffe
#endif

/* The groups of functions.def, reductions, and the routines of routines.h. */
#define FC_GROUP_OPERATORS 1
#define FC_GROUP_COMMON 2
#define FC_GROUP_ELEMENTARY 4
#define FC_GROUP_SPECIAL 8
#define FC_GROUP_MISCELLANY 16
#define FC_GROUP_REDUCTIONS 32
#define FC_GROUP_ROUTINES 64 /* needs the others, and the 64-bit dtypes */
#ifndef FC_CONFIG_GROUPS
#define FC_CONFIG_GROUPS 127
#endif

/* Size arrays on the stack by these, not by FC_MAX_RANK. */
#ifndef FC_CONFIG_RANK
#define FC_CONFIG_RANK FC_MAX_RANK
#endif
#ifndef FC_CONFIG_ARITY
#define FC_CONFIG_ARITY 32
#endif

/* Stack bytes for one thread's blocks, and for planning. More than that is allocated. */
#ifndef FC_CONFIG_SCRATCH_BYTES
#define FC_CONFIG_SCRATCH_BYTES 49152
#endif
#ifndef FC_CONFIG_PLAN_BYTES
#define FC_CONFIG_PLAN_BYTES 32768
#endif

/* Whether there is scratch for blocks that suit a cache, as there is not in most firmware. */
#define FC_ROOMY (FC_CONFIG_SCRATCH_BYTES >= 16384)

/* The most threads that share one pass. */
#ifndef FC_CONFIG_THREADS
#define FC_CONFIG_THREADS 256
#endif

/* Whether what NumPy would compute in float64 or float16 is computed in float32, in a build that
 * has neither. Otherwise it is refused. */
#ifndef FC_CONFIG_ONLY_FLOAT32
#define FC_CONFIG_ONLY_FLOAT32 0
#endif

/* Whether a shape error goes on to suggest a view that would fit. */
#ifndef FC_CONFIG_ADVICE
#define FC_CONFIG_ADVICE 1
#endif

/* Whether src/compile/ is part of the build. */
#ifndef FC_HAVE_COMPILER
#define FC_HAVE_COMPILER 0
#endif

#define FC_HAS_DTYPE(dtype) (((FC_CONFIG_DTYPES) >> (dtype)) & 1)
#define FC_HAS_GROUP(GROUP) (((FC_CONFIG_GROUPS)&FC_GROUP_##GROUP) != 0)

#define FC_MAX_NODES 100000

#endif
