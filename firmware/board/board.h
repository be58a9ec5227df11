/* What the programs need from a board: mps2.c has it for QEMU, and host.c for this machine. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

/* For frames and other arrays, which the RAM figure leaves out. */
#define BOARD_ARRAY __attribute__((section(".bss.arrays")))

void board_print(const char *text);

/* Prints "subject quantity value" on a line. */
void board_report(const char *subject, const char *quantity, uint32_t value);

/* The instructions executed since the last call, to the nearest 40. */
uint32_t board_lap(void);

#endif
