/* The calls of -fsanitize-coverage=trace-cmp. A job that asks for them gets the operands of its comparisons. */
#include "harness.h"

enum { SITES = 256, MOST_OF_A_SITE = 16, MOST_OF_A_CASE = 512 };

/* The counts are those of the case with this tag. Calls whose addresses share a slot share a count. */
static XC_STATE uint32_t counted_tag, sent_of_case;
static XC_STATE union {
    uint8_t counts[SITES];
    uint32_t words[SITES / 4];
} sent_of_site;

static bool has_room_for(uintptr_t pc)
{
    if (counted_tag != xc_tag) {
        xc_fill(sent_of_site.words, sent_of_site.words + SITES / 4, 0);
        sent_of_case = 0;
        counted_tag = xc_tag;
    }
    uint8_t *count = &sent_of_site.counts[(uint32_t)pc * 0x9e3779b1u >> 24];
    if (*count == MOST_OF_A_SITE || sent_of_case == MOST_OF_A_CASE || xc_console_muted)
        return false;
    ++*count;
    sent_of_case++;
    return true;
}

static __attribute__((noinline)) void send(uintptr_t pc, uint32_t bytes, bool are_floats, uint64_t left, uint64_t right)
{
    if (!has_room_for(pc))
        return;
    uint32_t words[] = {(uint32_t)pc,   bytes, are_floats, (uint32_t)left, (uint32_t)(left >> 32), (uint32_t)right,
                        (uint32_t)(right >> 32)};
    xc_record(XC_RECORD_COMPARISON, words, sizeof words);
}

#define DEFINE_HOOK(name, type, member, bits, are_floats)                                                              \
    void __sanitizer_cov_trace_##name(type left, type right)                                                           \
    {                                                                                                                  \
        if (xc_case.flags & XC_JOB_SENDS_COMPARISONS)                                                                  \
            send(XC_CALLER(), sizeof left, are_floats, (xc_value){.member = left}.bits,                                \
                 (xc_value){.member = right}.bits);                                                                    \
    }

DEFINE_HOOK(cmp1, uint8_t, u8, u8, false)
DEFINE_HOOK(cmp2, uint16_t, u16, u16, false)
DEFINE_HOOK(cmp4, uint32_t, u32, u32, false)
DEFINE_HOOK(cmp8, uint64_t, u64, u64, false)
DEFINE_HOOK(const_cmp1, uint8_t, u8, u8, false)
DEFINE_HOOK(const_cmp2, uint16_t, u16, u16, false)
DEFINE_HOOK(const_cmp4, uint32_t, u32, u32, false)
DEFINE_HOOK(const_cmp8, uint64_t, u64, u64, false)
DEFINE_HOOK(cmpf, float, f32, u32, true)
DEFINE_HOOK(cmpd, double, f64, u64, true)

/* `table` holds the number of labels, the bits of the value's type, and then the labels. */
void __sanitizer_cov_trace_switch(uint64_t value, void *table)
{
    const uint64_t *labels = table;
    if (xc_case.flags & XC_JOB_SENDS_COMPARISONS)
        for (uint32_t i = 0; i < labels[0]; i++)
            send(XC_CALLER() + i, (uint32_t)labels[1] / 8, false, labels[2 + i], value);
}

/* clang traces no comparisons without this call at the start of each function. */
void __sanitizer_cov_trace_pc(void) {}
