// Clocks the core, answers its two buses, and follows its pc.
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <unistd.h>

#include "Vxc_testbench.h"
#include "testbench.h"
#include "verilated.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

Options options;

namespace {

constexpr unsigned RESET_CYCLES = 8;
// The boot ROM has two instructions, so this is ample with any number of wait states.
constexpr uint64_t MOST_CYCLES_IN_BOOT_ROM = 100000;
constexpr uint64_t CYCLES_IN_WAVES_OF_BOOT = 5000;

volatile sig_atomic_t is_asked_to_stop;
uint64_t cycle, first_cycle_of_case;
// The instruction that has been issued last, and the last one in the user's own code.
uint32_t pc, users_pc;
bool has_booted, is_in_case, is_in_call;

// One bus of the memory. It takes a request in one cycle, and answers after the wait states and one more cycle. It
// takes the next request in the cycle of that answer at the earliest.
struct Port {
    uint32_t wait_states;
    // The cycles up to the answer, and that answer's own.
    uint32_t cycles_left = 0;
    Answer answer = {};

    bool is_ready() const { return cycles_left <= 1; }
    bool is_answering() const { return cycles_left == 1; }

    // Ends a cycle, and gives whether the port takes the request in it.
    bool takes(bool is_requested)
    {
        bool is_taken = is_requested && is_ready();
        if (is_taken)
            cycles_left = wait_states + 2;
        if (cycles_left)
            cycles_left--;
        return is_taken;
    }
};

#if VM_TRACE
// A cycle takes some kilobytes, so a hang would soon fill the disk. xtask/src/cli/debug.rs has the same number.
constexpr uint64_t MOST_CYCLES_IN_WAVES = 200000;

VerilatedVcdC waves;
uint64_t edges_dumped;

void start_waves(Vxc_testbench &core)
{
    Verilated::traceEverOn(true);
    core.trace(&waves, 99);
    waves.set_time_unit("1ns");
    waves.set_time_resolution("1ns");
}

// The clock has 100 MHz.
void dump_waves(uint64_t edge)
{
    bool is_wanted = options.waves_of_boot ? cycle < CYCLES_IN_WAVES_OF_BOOT : is_in_call;
    if (!is_wanted || edges_dumped == 2 * MOST_CYCLES_IN_WAVES)
        return;
    if (edges_dumped++ == 0)
        waves.open("waves.vcd");
    waves.dump(5 * edge);
    if (options.waves_of_boot)
        waves.flush();
}

void flush_waves()
{
    waves.flush();
}
#else
void start_waves(Vxc_testbench &) {}
void dump_waves(uint64_t) {}
void flush_waves() {}
#endif

bool is_users(uint32_t address)
{
    bool is_in_library = address >= options.xc_libraries_start && address < options.xc_libraries_end;
    return address >= options.xc_harness_end && address < options.xc_code_end && !is_in_library;
}

// The runner looks for a call in the byte before a return address.
uint32_t caller()
{
    return users_pc + 1;
}

bool is_call_under_way()
{
    if (options.runs_instruction_tests())
        return has_booted && (pc < options.ram_start || pc >= options.xc_harness_end);
    if (!is_in_case || pc == options.xc_call_has_ended || pc == options.xc_meter_stop)
        return false;
    return is_in_call || pc == options.xc_call_starts || pc == options.xc_meter_start;
}

void issue(uint32_t address)
{
    pc = address;
    if (is_in_ram(pc, 2))
        has_booted = true;
    else if (has_booted && !options.runs_instruction_tests())
        throw BusFault{BusFault::Fetch, pc};
    if (is_users(pc))
        users_pc = pc;
    if (pc == options.xc_stacks_paint) {
        is_in_case = true;
        first_cycle_of_case = cycle;
    } else if (pc == options.xc_console_finish) {
        is_in_case = false;
    }
    if (options.path)
        path_issue(pc);
    if (options.waves) {
        bool was_in_call = is_in_call;
        is_in_call = is_call_under_way();
        if (was_in_call && !is_in_call)
            flush_waves();
    }
}

void clock(Vxc_testbench &core)
{
    dump_waves(2 * cycle + 1);
    cycle++;
    core.clk = 1;
    core.eval();
    dump_waves(2 * cycle);
    core.clk = 0;
    core.eval();
}

void reset(Vxc_testbench &core)
{
    // An asynchronous reset acts only on a falling edge while the core's own clock is gated.
    core.rst_n = 1;
    core.eval();
    core.rst_n = 0;
    core.next_fetch_ready = core.next_data_ready = 1;
    for (unsigned i = 0; i < RESET_CYCLES; i++)
        clock(core);
    core.rst_n = 1;
    core.eval();
}

[[noreturn]] void give_up_on_core(const char *why)
{
    fprintf(stderr, "%s\n", why);
    _exit(1);
}

// A bad address before the harness is ready for one is hardly the program's fault.
[[noreturn]] void give_up_on_early(BusFault fault)
{
    if (!has_booted)
        give_up_on_core("the core accesses data before it has issued an instruction in RAM; check issued and issued_pc");
    fprintf(stderr, "the core has accessed the bad address %#x at pc %#x\n", fault.address, pc);
    give_up_on_core("if the core is your own, check its data ports; `debug --waves` shows the boot");
}

// The file `hang` tells the runner where the core is, and how many cycles the case has had.
[[noreturn]] void report_hang()
{
    flush_waves();
    uint64_t cycles = cycle - first_cycle_of_case;
    uint32_t words[] = {pc, caller(), uint32_t(cycles), uint32_t(cycles >> 32)};
    FILE *file = fopen("hang", "wb");
    if (!file || fwrite(words, sizeof words, 1, file) != 1 || fclose(file))
        give_up("say where the core is");
    _exit(1);
}

// This returns only if the RTL calls $finish.
void run(Vxc_testbench &core)
{
    Port fetches{options.fetch_wait_states}, data{options.data_wait_states};
    uint64_t last_cycle_in_boot_rom = cycle + MOST_CYCLES_IN_BOOT_ROM;
    while (!Verilated::gotFinish()) {
        if (is_asked_to_stop)
            report_hang();
        if (!has_booted && cycle > last_cycle_in_boot_rom)
            give_up_on_core("the core has issued no instruction in RAM; check rst_n, RESET_PC, the fetch ports and issued_pc");
        if (core.issued)
            issue(core.issued_pc);
        if (options.path)
            path_count_cycle(!core.issued && data.cycles_left);

        if (fetches.takes(core.fetch_req))
            fetches.answer = fetch(core.fetch_addr);
        core.next_fetch_ready = fetches.is_ready();
        core.next_fetch_rvalid = fetches.is_answering();
        core.next_fetch_err = fetches.is_answering() && fetches.answer.is_error;
        core.next_fetch_rdata = fetches.answer.word;

        if (data.takes(core.data_req)) {
            data.answer = access(core.data_addr, core.data_we, core.data_be, core.data_wdata, pc);
            path_note_access();
        }
        core.next_data_ready = data.is_ready();
        core.next_data_rvalid = data.is_answering();
        core.next_data_err = data.is_answering() && data.answer.is_error;
        core.next_data_rdata = data.answer.word;

        clock(core);
    }
}

bool read_option(const char *option)
{
#define XC_READ(name)                                                                                                  \
    if (sscanf(option, #name "=%u", &options.name) == 1)                                                               \
        return true;
    XC_OPTIONS(XC_READ)
    return false;
}

} // namespace

void give_up(const char *what)
{
    fprintf(stderr, "the test bench cannot %s: %s\n", what, strerror(errno));
    _exit(1);
}

int main(int count, char **arguments)
{
    signal(SIGUSR1, [](int) { is_asked_to_stop = 1; });
    for (int i = 1; i < count; i++)
        if (!read_option(arguments[i])) {
            fprintf(stderr, "the test bench has no option %s\n", arguments[i]);
            return 1;
        }
    // What the RTL prints must not wait in a buffer, since the runner ends this process by force.
    setvbuf(stdout, nullptr, _IOLBF, 0);
    load_program();
    open_pipes();

    // Verilator would otherwise start an idle thread for each processor.
    Verilated::defaultContextp()->threads(1);
    Verilated::commandArgs(count, arguments);
    static Vxc_testbench core;
    if (options.waves || options.waves_of_boot)
        start_waves(core);
    while (!Verilated::gotFinish()) {
        try {
            reset(core);
            run(core);
        } catch (BusFault fault) {
            if (!bus_fault_handler)
                give_up_on_early(fault);
            boot_into_handler(fault, pc, caller());
            has_booted = is_in_case = is_in_call = false;
            path_abandon();
            flush_waves();
        }
    }
    core.final();
    flush_waves();
    _exit(1);
}
