/* An allocator that keeps what is released and hands it out again, so that work which repeats stops
 * asking its own allocator for memory. For one thread at a time. */
#ifndef FC_CORE_SPARES_H
#define FC_CORE_SPARES_H

#include "fusecast/context.h"

typedef struct fc_spares {
    fc_allocator source;
    struct fc_spare *idle; /* smallest first */
} fc_spares;

/* `spares` must not move while the allocator is in use. */
fc_allocator fc_spares_allocator(fc_spares *spares);

/* Gives the idle blocks back to the source. */
void fc_spares_free(fc_spares *spares);

#endif
