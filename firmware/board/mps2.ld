/* Arm's MPS2 boards. The arrays have a section of their own, to be left out of the RAM figure. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 4M
}

ENTRY(board_reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) *(.ARM.exidx*) . = ALIGN(4); } > FLASH
    .data : { board_data = .; *(.data*) . = ALIGN(4); board_data_end = .; } > RAM AT > FLASH
    board_data_in_flash = LOADADDR(.data);
    .arrays (NOLOAD) : { *(.bss.arrays) } > RAM
    .bss (NOLOAD) : { *(.bss*) *(COMMON) . = ALIGN(4); board_bss_end = .; } > RAM
    end = ALIGN(8); /* newlib's heap, for its strtof */
    board_stack_top = ORIGIN(RAM) + LENGTH(RAM);
    board_stack_limit = board_stack_top - 64K;
}
