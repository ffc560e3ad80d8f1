// What the core finds at each address: RAM with the program in it, the boot ROM, and the registers of the services.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <elf.h>

#include "services.h"
#include "testbench.h"

namespace {

uint8_t *ram;
uint32_t boot_rom[2];
uint32_t service_arguments[XC_SERVICE_ARGUMENTS], service_result;

void read_at(FILE *file, long offset, void *to, size_t bytes)
{
    if (fseek(file, offset, SEEK_SET) || fread(to, 1, bytes, file) != bytes)
        give_up("read program.elf");
}

// The ROM holds `lui t0, upper` and `jalr zero, lower(t0)`.
void make_boot_rom(uint32_t entry)
{
    uint32_t upper = (entry + 0x800) & ~0xfffu;
    boot_rom[0] = upper | 0x2b7;
    boot_rom[1] = (entry - upper) << 20 | 0x28067;
}

bool is_read_only(uint32_t address)
{
    return address >= options.xc_code_start && address < options.xc_code_end;
}

// Only the harness reaches the services. For a kernel, their addresses are as bad as any others.
bool is_service_register(uint32_t address, uint32_t pc)
{
    bool is_harness = pc >= options.ram_start && pc < options.xc_harness_end;
    return is_harness && address - uint32_t(XC_SERVICE) <= 4 * XC_SERVICE_ARGUMENTS;
}

void store(uint32_t *to, unsigned byte_enables, uint32_t word)
{
    uint32_t mask = 0;
    for (unsigned byte = 0; byte < 4; byte++)
        if (byte_enables >> byte & 1)
            mask |= 0xffu << 8 * byte;
    *to = (*to & ~mask) | (word & mask);
}

} // namespace

void load_program()
{
    ram = static_cast<uint8_t *>(calloc(1, options.ram_bytes));
    FILE *file = fopen("program.elf", "rb");
    if (!ram || !file)
        give_up("load program.elf");
    Elf32_Ehdr header;
    read_at(file, 0, &header, sizeof header);
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf32_Phdr segment;
        read_at(file, header.e_phoff + i * header.e_phentsize, &segment, sizeof segment);
        if (segment.p_type != PT_LOAD || segment.p_filesz == 0)
            continue;
        if (!is_in_ram(segment.p_paddr, segment.p_filesz)) {
            errno = EFAULT;
            give_up("fit the program into `ram`");
        }
        read_at(file, segment.p_offset, in_ram(segment.p_paddr, segment.p_filesz), segment.p_filesz);
    }
    fclose(file);
    make_boot_rom(header.e_entry);
}

bool is_in_ram(uint32_t address, uint64_t bytes)
{
    return address >= options.ram_start && address - options.ram_start + bytes <= options.ram_bytes;
}

uint32_t *in_ram(uint32_t address, uint64_t bytes)
{
    if (bytes == 0)
        return reinterpret_cast<uint32_t *>(ram);
    if (!is_in_ram(address, bytes))
        throw BusFault{BusFault::Store, address};
    return reinterpret_cast<uint32_t *>(ram + (address - options.ram_start));
}

// A core fetches ahead, so a bad address is a fault only once its instruction is issued.
Answer fetch(uint32_t address)
{
    address &= ~3u;
    if (is_in_ram(address, 4))
        return {*in_ram(address, 4), false};
    if (address - XC_RESET_PC < sizeof boot_rom)
        return {boot_rom[(address - XC_RESET_PC) / 4], false};
    return {0, true};
}

Answer access(uint32_t address, bool is_store, unsigned byte_enables, uint32_t word, uint32_t pc)
{
    address &= ~3u;
    if (is_in_ram(address, 4) && !(is_store && is_read_only(address))) {
        uint32_t *place = in_ram(address, 4);
        if (is_store)
            store(place, byte_enables, word);
        return {*place, false};
    }
    if (is_service_register(address, pc)) {
        if (address == uint32_t(XC_SERVICE)) {
            if (is_store)
                service_result = serve(word, service_arguments);
            return {service_result, false};
        }
        uint32_t &argument = service_arguments[(address - uint32_t(XC_SERVICE_ARGUMENT(0))) / 4];
        if (is_store)
            argument = word;
        return {argument, false};
    }
    if (options.runs_instruction_tests())
        return {0, true};
    uint32_t first_byte = byte_enables ? __builtin_ctz(byte_enables) : 0;
    throw BusFault{is_store ? BusFault::Store : BusFault::Load, address + first_byte};
}

void boot_into_handler(BusFault fault, uint32_t pc, uint32_t caller)
{
    make_boot_rom(bus_fault_handler);
    // A fault within the handler would never end.
    bus_fault_handler = 0;
    service_arguments[0] = fault.cause;
    service_arguments[1] = pc;
    service_arguments[2] = fault.address;
    service_arguments[3] = caller;
}
