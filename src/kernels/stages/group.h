/* What the stages of both dtypes share with the loop that runs them. */
#ifndef FC_KERNELS_STAGES_GROUP_H
#define FC_KERNELS_STAGES_GROUP_H

#include "kernels/chunks.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif
#ifdef __aarch64__
#include <arm_neon.h>
#endif

/* Without vectors, a group is eight elements in eight registers. */
#define FC_GROUP_VECTORS 8
#define FC_GROUP(size) (FC_GROUP_VECTORS * (FC_CHUNK_BYTES ? FC_CHUNK_BYTES / (size) : 1))

/* A stage that starts a running value, for the group that begins at element `index`. */
/* Windows' own convention would pass a stage's vectors through memory. */
#ifdef _WIN64
#define FC_STAGE_CONVENTION __attribute__((sysv_abi))
#else
#define FC_STAGE_CONVENTION
#endif

typedef FC_STAGE_CONVENTION void fc_loading_stage(const fc_stage *stage, char *const *places,
                                                  ptrdiff_t index);

void FC_ISA_NAME(fc_run_chain)(const fc_chain *chain, ptrdiff_t count, char **places);

extern const fc_stage_set FC_ISA_NAME(fc_float32_stages), FC_ISA_NAME(fc_float64_stages);

#endif
