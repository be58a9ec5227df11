#include <inttypes.h>
#include <stdio.h>

#include "board/board.h"

void board_print(const char *text) { fputs(text, stdout); }

void board_report(const char *subject, const char *quantity, uint32_t value) {
    printf("%s %s %" PRIu32 "\n", subject, quantity, value);
}

uint32_t board_lap(void) { return 0; }
