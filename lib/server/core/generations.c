#include "server/core/generations.h"

#include "wire/generation_page.h"

#include <assert.h>

static struct segment *page;
static size_t readers;

struct segment *generations_join(void)
{
    if (!page)
        page = segment_broadcast(GENERATION_PAGE_SIZE);
    if (page)
        readers++;
    return page;
}

void generations_leave(void)
{
    assert(readers > 0);
    if (--readers > 0)
        return;
    segment_unref(page);
    page = NULL;
}

void generations_advance(const char *nspace)
{
    if (page)
        atomic_fetch_add(generation_of(page, nspace), 1);
}
