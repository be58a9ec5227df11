#define BITS 32
#include "compile/exponentials.inc"
