/* Gives every function of some objects an address, so that its lines and branches can be read. This never runs. */
SECTIONS {
    . = 0x1000;
    .text : { *(.text .text.*) }
    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
