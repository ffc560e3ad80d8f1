// Notes each instruction of a case with its cycles, and sends them for a profile in the messages of the observer.
//
// A cycle counts for the instruction that has been issued last. While the core waits for data, it counts for the load
// or the store instead. Two runs of the same instructions are one block only if they have taken the same cycles.
#include <algorithm>
#include <fcntl.h>
#include <map>
#include <utility>
#include <vector>

#include "../observer/messages.h"
#include "testbench.h"

namespace {

// The address of an instruction, and the cycles that it has taken.
using Issue = std::pair<uint32_t, uint32_t>;
using Block = std::vector<Issue>;

bool is_recording;
std::vector<Issue> issues;
// These are the indices of the last load or store, and of the meter's last call of a kernel.
size_t last_access, call;
// The harness starts with some empty calls, by which it calibrates its meter.
int64_t cycles_in_call, cycles_of_empty_call = INT64_MAX;

uint32_t first_half_at(uint32_t pc)
{
    return *in_ram(pc & ~3u, 4) >> 8 * (pc & 2) & 0xffff;
}

uint32_t end_of(uint32_t pc)
{
    return pc + ((first_half_at(pc) & 3) == 3 ? 4 : 2);
}

// As on QEMU, a block ends with a jump and with an access to a CSR, even if the next instruction in memory follows.
bool ends_block(uint32_t pc)
{
    enum { JALR = 0x67, JAL = 0x6f, SYSTEM = 0x73 };
    uint32_t half = first_half_at(pc), opcode = half & 0x7f;
    bool is_short_jump = (half & 0x6003) == 0x2001 || (half & 0xe07f) == 0x8002;
    return opcode == JALR || opcode == JAL || opcode == SYSTEM || is_short_jump;
}

// The meter takes an empty call off each count, apart from one cycle for the return. The last instructions do the same.
void take_off_empty_call()
{
    int64_t excess = cycles_of_empty_call - 1 - issues[call].second;
    for (size_t i = issues.size() - 1; i > call && excess != 0; i--) {
        int64_t taken = std::min(excess, int64_t(issues[i].second) - 1);
        issues[i].second -= taken;
        excess -= taken;
    }
}

void send(xc_message kind, const std::vector<uint32_t> &words)
{
    static int messages = open("observations", O_WRONLY);
    uint32_t header[] = {kind, *in_ram(options.xc_tag, 4), uint32_t(4 * words.size())};
    write_all(messages, header, sizeof header);
    write_all(messages, words.data(), 4 * words.size());
}

void send_case()
{
    // The message of the blocks starts with the last block's index and the steps, which a profile does not need.
    enum { HEAD_WORDS = 3, BLOCK_WORDS = 6, RUNS_AT = 2 };
    std::vector<uint32_t> path, blocks(HEAD_WORDS), cycles;
    std::map<Block, uint32_t> indices;
    Block block;
    for (size_t i = 0; i < issues.size(); i++) {
        uint32_t pc = issues[i].first;
        block.push_back(issues[i]);
        if (i + 1 < issues.size() && issues[i + 1].first == end_of(pc) && !ends_block(pc))
            continue;
        auto entry = indices.emplace(block, uint32_t(indices.size()));
        if (entry.second) {
            blocks.insert(blocks.end(), {block[0].first, end_of(pc), 0, 0, 0, 0});
            cycles.push_back(uint32_t(block.size()));
            for (const Issue &issue : block)
                cycles.push_back(issue.second);
        }
        uint32_t index = entry.first->second;
        blocks[HEAD_WORDS + BLOCK_WORDS * index + RUNS_AT]++;
        path.push_back(index);
        block.clear();
    }
    send(XC_MESSAGE_PATH, path);
    send(XC_MESSAGE_CYCLES, cycles);
    send(XC_MESSAGE_BLOCKS, blocks);
}

} // namespace

void path_issue(uint32_t pc)
{
    if (pc == options.xc_stacks_paint) {
        is_recording = true;
        issues.clear();
        last_access = 0;
    } else if (pc == options.xc_console_finish && is_recording) {
        is_recording = false;
        send_case();
    } else if (pc == options.xc_call_starts) {
        cycles_in_call = 0;
        call = issues.size();
    } else if (pc == options.xc_call_has_ended && is_recording) {
        take_off_empty_call();
    } else if (pc == options.xc_call_has_ended) {
        cycles_of_empty_call = std::min(cycles_of_empty_call, cycles_in_call);
    }
    if (is_recording)
        issues.emplace_back(pc, 0);
}

void path_abandon()
{
    is_recording = false;
}

void path_note_access()
{
    if (is_recording)
        last_access = issues.size() - 1;
}

void path_count_cycle(bool waits_for_data)
{
    cycles_in_call++;
    if (is_recording)
        issues[waits_for_data ? last_access : issues.size() - 1].second++;
}
