#define STAGE_BITS 64
#include "kernels/stages/set.h"
