/* Notes, each once a case. */
#include "sanitize.h"

enum { TEXT_BYTES = 160 };

/* A hash table of the sites that this case has reported. It only spares sending a note again. */
typedef struct {
    uint32_t pc, detail;
} site;

static XC_STATE site seen[XC_NOTE_SLOTS];
static XC_STATE uint32_t seen_count;

static void forget_sites(void)
{
    if (seen_count)
        xc_fill((uint32_t *)seen, (uint32_t *)(seen + XC_NOTE_SLOTS), 0);
    seen_count = 0;
}

/* A table that fills up starts afresh, so no number of other findings can hide a new one. */
static bool is_new(uint32_t pc, uint32_t detail)
{
    if (seen_count > XC_NOTE_SLOTS / 4 * 3)
        forget_sites();
    uint32_t slot = (pc + detail) * 0x9e3779b1u >> 16;
    for (;; slot++) {
        site *known = &seen[slot % XC_NOTE_SLOTS];
        if (known->pc == pc && known->detail == detail)
            return false;
        if (!known->detail) {
            known->pc = pc;
            known->detail = detail;
            seen_count++;
            return true;
        }
    }
}

void xc_sanitize_reset(void)
{
    forget_sites();
#if XC_ACCESS || XC_RACE
    xc_chunk_count = 0;
    xc_check_reset();
#endif
}

void xc_report(xc_note note, const char *text)
{
    static XC_STATE struct {
        xc_note note;
        char text[TEXT_BYTES];
    } record;
    /* Operations share calls, and registers a pc, so those notes differ in their values. */
    bool by_value = note.kind == XC_NOTE_OPERATION || note.kind == XC_NOTE_ABI;
    uint32_t detail = note.kind | (by_value ? (note.values[0] & 63) << 3 | note.values[1] << 9 : 0);
    if (xc_console_muted || !is_new(note.pc, detail))
        return;
    size_t length = 0;
    while (text && text[length])
        length++;
    size_t kept = length < TEXT_BYTES ? length : TEXT_BYTES;
    for (size_t i = 0; i < kept; i++)
        record.text[i] = text[length - kept + i];
    xc_copy((uint32_t *)&record.note, (const uint32_t *)&note, sizeof note / 4);
    xc_record(XC_RECORD_NOTE, &record, sizeof note + kept);
    xc_flush();
}
