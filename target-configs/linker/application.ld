/* Joins the harness and the tests into one object for the PULP SDK to link. It keeps their statics together, so
 * that the harness can reset them and leave the SDK's alone. */
SECTIONS {
    /* The table of traps keeps a section of its own, or the SDK's link would move it as it shortens earlier calls. */
    .text.xc_vectors : { *(.text.xc_vectors) }
    .text : { *(.text .text.*) }
    .rodata : {
        *(.rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(4);
        __start_xc_stubs = .;
        KEEP(*(xc_stubs))
        __stop_xc_stubs = .;
    }
    .data : ALIGN(16) {
        __start_xc_state = .;
        *(xc_state)
        . = ALIGN(16);
        __stop_xc_state = .;
        xc_statics_start = .;
        *(.data .data.* .sdata .sdata.* .sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(16);
        xc_statics_end = .;
    }
}
