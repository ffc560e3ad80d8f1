/* How a team divides a range of work. */
#ifndef DSP_SHARE_H
#define DSP_SHARE_H

#include <crosscheck.h>
#include <stdint.h>

typedef struct {
    uint32_t first;
    uint32_t end;
} share;

static inline share whole(uint32_t count) { return (share){0, count}; }

/* The calling core's part of `count` items. Parts differ by one item at most. */
static inline share own_share(uint32_t count) {
    uint32_t core = xc_core_id();
    uint32_t cores = xc_team_size();
    uint32_t each = count / cores;
    uint32_t extra = count % cores;
    uint32_t first = core * each + (core < extra ? core : extra);
    return (share){first, first + each + (core < extra)};
}

#endif
