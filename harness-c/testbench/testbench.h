// The test bench runs on the host, around a core that Verilator has translated. These are its parts, as they see each
// other. The other side is xtask/src/platform/testbench.rs.
#ifndef XC_TESTBENCH_H
#define XC_TESTBENCH_H

#include <cstddef>
#include <cstdint>

// Each option comes as `name=number`, and is 0 if it is not given.
#define XC_OPTIONS(each)                                                                                               \
    each(ram_start) each(ram_bytes) each(fetch_wait_states) each(data_wait_states)                                     \
    each(path)  /* 1 to send the order of each case's blocks, and their cycles */                                      \
    each(waves) /* 1 to write the calls to waves.vcd; the model must be built with tracing */                          \
    each(waves_of_boot) /* 1 to write the first cycles after the reset there instead */                                \
    /* The others are the values of the program's symbols. The routine of instruction tests has only the first. */     \
    each(xc_harness_end) each(xc_libraries_start) each(xc_libraries_end) each(xc_code_start) each(xc_code_end)         \
    each(xc_tag) each(xc_stacks_paint) each(xc_console_finish)                                                         \
    each(xc_call_starts) each(xc_call_has_ended) each(xc_meter_start) each(xc_meter_stop)

struct Options {
#define XC_FIELD(name) uint32_t name;
    XC_OPTIONS(XC_FIELD)

    // An instruction test leaves a bad address to the core, which gets a bus error.
    bool runs_instruction_tests() const { return xc_code_end == 0; }
};

// A bad address is thrown as this exception. Each cause has its value of mcause.
struct BusFault {
    enum Cause : uint32_t { Fetch = 1, Load = 5, Store = 7 } cause;
    uint32_t address;
};

// main.cpp
extern Options options;
[[noreturn]] void give_up(const char *what);

// memory.cpp
struct Answer {
    uint32_t word;
    bool is_error;
};
void load_program();
bool is_in_ram(uint32_t address, uint64_t bytes);
uint32_t *in_ram(uint32_t address, uint64_t bytes); // throws unless all the bytes lie in RAM
Answer fetch(uint32_t address);
Answer access(uint32_t address, bool is_store, unsigned byte_enables, uint32_t word, uint32_t pc);
void boot_into_handler(BusFault fault, uint32_t pc, uint32_t caller);

// services.cpp
extern uint32_t bus_fault_handler;
void open_pipes();
uint32_t serve(uint32_t service, const uint32_t *arguments);
void write_all(int file, const void *bytes, size_t count);

// path.cpp
void path_issue(uint32_t pc);
void path_abandon();
void path_note_access();
void path_count_cycle(bool waits_for_data);

#endif
