#define BITS 64
#include "compile/exponentials.inc"
