/* A lock-free list. The other thread inserts at every step, so the loop ends only once that thread rests. */
#include <stdbool.h>
#include <stddef.h>

typedef struct node {
    struct node *next;
} node;

static node *head, own, pool[1000];
static int used;

static void push(node *fresh)
{
    fresh->next = __atomic_load_n(&head, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&head, &fresh->next, fresh, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
}

static int length(void)
{
    int count = 0;
    for (const node *at = head; at; at = at->next)
        count++;
    return count;
}

void insert(void) { push(&own); }

void other_threads(void)
{
    if (used < 1000)
        push(&pool[used++]);
}

int step_verify(void) { return length() < used; }
int final_verify(void) { return length() != used + 1; }
