/* One read-only image, which starts with its entry. link.py refuses any writable data. */
ENTRY(import_module)
PHDRS { image PT_LOAD FLAGS(5); }
SECTIONS
{
    . = image_start;
    .image : {
        KEEP(*(.entry))
        *(.text .text.*)
        *(.rodata .rodata.* .data.rel.ro .data.rel.ro.* .got .got.*)
        . = ALIGN(8);
    } :image
    .writable : { *(.data .data.* .bss .bss.* .tdata .tbss COMMON) }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame* .note* .comment) }
}
