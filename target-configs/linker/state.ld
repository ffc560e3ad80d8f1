/* The routine of instruction tests, below the area that it moves. */
ENTRY(_start)

SECTIONS {
    .text xc_ram_start : { *(.text) }
}
