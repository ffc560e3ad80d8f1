/* Notes, each once a case. */
#include "sanitize.h"

enum { MOST = 64, TEXT_BYTES = 160 };

static XC_STATE uint32_t seen[MOST], seen_count;

void xc_sanitize_reset(void)
{
    seen_count = 0;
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
    uint32_t key = (note.pc * 8 + note.kind) ^ (by_value ? (note.values[0] + 64 * note.values[1]) << 12 : 0);
    for (unsigned i = 0; i < seen_count; i++)
        if (seen[i] == key)
            return;
    if (seen_count == MOST || xc_console_muted)
        return;
    seen[seen_count++] = key;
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
