/* The runner defines xc_ram_start, xc_ram_bytes, xc_page_bytes, xc_register_bytes, xc_l1_bytes, xc_stack_bytes and
 * xc_team_stacks_bytes; the last two include their red zones. xc_cluster_l1 is the address of a real L1, which then
 * holds the stacks too. Where it is 0, everything lies in RAM.
 * xc_call_gap_bytes keeps the libraries away from their callers.
 *
 * There is no __global_pointer$: relaxing against it would make a function's instruction count depend on
 * what else is in the program. */
ENTRY(_start)
EXTERN(xc_harness_end)

SECTIONS {
    /* Stacks come first, so that an overflow leaves the memory instead of running over the program. */
    xc_stack_start = xc_cluster_l1 ? xc_cluster_l1 : xc_ram_start;
    xc_stack_end = xc_stack_start + xc_stack_bytes;
    xc_team = xc_stack_end + xc_team_stacks_bytes;
    . = xc_cluster_l1 ? xc_ram_start : xc_team;

    . = ALIGN(xc_page_bytes);
    /* For an RTL core, the runner takes the comment off the next line, so that every function starts at a whole word.
     * Such a core takes a cycle more to jump to an instruction that straddles two words, and a kernel's cycles would
     * otherwise depend on the code that lies before it. */
    .text : /* SUBALIGN(4) */ {
        xc_code_start = .;
        KEEP(*(.text.xc_start))
        . = ALIGN(256);
        *(.text.xc_vectors)
        /* The harness comes first, up to xc_harness_end, and then the stubs and the user's code. */
        EXCLUDE_FILE(*.a) *(.text .text.*)
        . += xc_call_gap_bytes;
        xc_libraries_start = .;
        *(.text .text.*)
        xc_libraries_end = .;
    }
    .rodata : {
        *(.rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(xc_register_bytes);
        __start_xc_stubs = .;
        KEEP(*(xc_stubs))
        __stop_xc_stubs = .;
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        __init_array_end = .;
    }

    /* QEMU steps through a page that holds a breakpoint. */
    .xc_stop ALIGN(xc_page_bytes) : { *(.xc_stop) }

    /* QEMU is slow to write to a page that also holds code. */
    . = ALIGN(xc_page_bytes);
    xc_code_end = .;
    .state : {
        __start_xc_state = .;
        *(xc_state)
        . = ALIGN(16);
        __stop_xc_state = .;
    }
    .harness_stack (NOLOAD) : ALIGN(16) {
        . += 256 * xc_register_bytes;
        xc_harness_stack_end = .;
    }

    /* Sections with names of the user's own land after .data, among the statics. */
    .data : ALIGN(16) {
        xc_statics_start = .;
        *(.data .data.* .sdata .sdata.*)
    }
    .tdata : ALIGN(16) {
        xc_tls_start = .;
        *(.tdata .tdata.*)
    }
    .tbss (NOLOAD) : {
        *(.tbss .tbss.* .tcommon)
    }
    .bss (NOLOAD) : ALIGN(16) {
        xc_bss_start = .;
        /* .tbss takes no room by itself. */
        . += SIZEOF(.tbss) + 16;
        *(.sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(16);
        xc_statics_end = .;
    }

    .xc_mailbox (NOLOAD) : ALIGN(16) { *(.xc_mailbox) }

    . = ALIGN(16);
    xc_l1_start = xc_cluster_l1 ? xc_team + 256 : ABSOLUTE(.);
    xc_l1_end = xc_l1_start + xc_l1_bytes;
    xc_arena_start = xc_cluster_l1 ? ABSOLUTE(.) : xc_l1_end;
    xc_arena_end = xc_ram_start + xc_ram_bytes;
    ASSERT(xc_arena_start + SIZEOF(.data) + SIZEOF(.bss) + 1024 <= xc_arena_end,
           "the program does not fit the platform's RAM")

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
