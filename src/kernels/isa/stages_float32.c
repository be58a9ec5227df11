#define STAGE_BITS 32
#include "kernels/stages/set.h"
