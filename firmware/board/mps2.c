/* Start-up for the MPS2 boards under QEMU, with output and exit status by semihosting. */
#include <stdbool.h>

#include "board/board.h"

extern uint32_t board_data[], board_data_end[], board_data_in_flash[], board_bss_end[];
extern uint32_t board_stack_limit[], board_stack_top[];

int main(void);
void board_reset(void);

#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xe000ed88)
#define SYSTICK_CONTROL (*(volatile uint32_t *)0xe000e010)
#define SYSTICK_RELOAD (*(volatile uint32_t *)0xe000e014)
#define SYSTICK_VALUE (*(volatile uint32_t *)0xe000e018)

enum {
    FULL_FPU_ACCESS = 0xf << 20,
    SYSTICK_ON_CPU_CLOCK = 5,
    SYSTICK_MASK = 0xffffff,
    /* With -icount shift=0 an instruction takes 1 ns, and the clock runs at 25 MHz. */
    INSTRUCTIONS_PER_TICK = 40,
    STACK_PAINT = 0x5ca1ab1e
};

enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };

static void semihost(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void stop(bool success) { semihost(SYS_EXIT, success ? APPLICATION_EXIT : RUN_TIME_ERROR); }

void board_print(const char *text) { semihost(SYS_WRITE0, (uintptr_t)text); }

void board_report(const char *subject, const char *quantity, uint32_t value) {
    char digits[] = " 4294967295\n", *first = &digits[sizeof digits - 2];
    do *--first = (char)('0' + value % 10);
    while (value /= 10);
    *--first = ' ';
    board_print(subject);
    board_print(" ");
    board_print(quantity);
    board_print(first);
}

uint32_t board_lap(void) {
    static uint32_t previous;
    uint32_t now = SYSTICK_VALUE, ticks = (previous - now) & SYSTICK_MASK;
    previous = now;
    return ticks * INSTRUCTIONS_PER_TICK;
}

static void paint_stack(void) {
    volatile uint32_t *in_use, *word = board_stack_limit;
    __asm__ volatile("mov %0, sp" : "=r"(in_use));
    while (word < in_use) *word++ = STACK_PAINT;
}

static uint32_t deepest_stack(void) {
    const uint32_t *word = board_stack_limit;
    while (*word == STACK_PAINT) word++;
    return (uintptr_t)board_stack_top - (uintptr_t)word;
}

void board_reset(void) {
    COPROCESSOR_ACCESS |= FULL_FPU_ACCESS;
    __asm__ volatile("dsb; isb" : : : "memory");
    SYSTICK_RELOAD = SYSTICK_MASK;
    SYSTICK_CONTROL = SYSTICK_ON_CPU_CLOCK;

    const uint32_t *initial = board_data_in_flash;
    volatile uint32_t *word = board_data;
    while (word < board_data_end) *word++ = *initial++;
    while (word < board_bss_end) *word++ = 0;
    paint_stack();

    int status = main();
    board_report("stack", "bytes", deepest_stack());
    stop(status == 0);
}

static void fault(void) {
    board_print("processor fault\n");
    stop(false);
}

/* The other faults are disabled at reset, and arrive as the hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void), (*non_maskable_interrupt)(void), (*hard_fault)(void);
} vectors = {board_stack_top, board_reset, fault, fault};
