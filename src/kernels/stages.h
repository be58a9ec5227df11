/* Register stages. */
#ifndef FC_KERNELS_STAGES_H
#define FC_KERNELS_STAGES_H

typedef struct fc_stage_set fc_stage_set;

#endif
