/* A rank that exports a libuv of its own, as Julia does. The system's libuv calls these functions
 * of itself, and must not reach this copy. Link it with -rdynamic. */
#include <pmix.h>
#include <pmix_server.h>
#include <stdio.h>
#include <stdlib.h>

#define FOREIGN(name)                                                                              \
    void name(void);                                                                               \
    void name(void)                                                                                \
    {                                                                                              \
        fputs("the program's " #name " was called\n", stderr);                                     \
        abort();                                                                                   \
    }

FOREIGN(uv_async_init)
FOREIGN(uv_close)
FOREIGN(uv_loop_init)
FOREIGN(uv_mutex_init)
FOREIGN(uv_run)
FOREIGN(uv_signal_init)

static void on_fence(pmix_status_t status, void *unused)
{
    (void)unused;
    printf("the thread called back with %d\n", status);
}

int main(void)
{
    if (PMIx_Init(NULL, NULL, 0) != PMIX_SUCCESS)
        return 1;
    /* A rank alone would not load libuv. */
    if (PMIx_server_init(NULL, NULL, 0) != PMIX_SUCCESS || PMIx_server_finalize() != PMIX_SUCCESS)
        return 1;
    if (PMIx_Fence_nb(NULL, 0, NULL, 0, on_fence, NULL) != PMIX_SUCCESS)
        return 1;
    if (PMIx_Fence(NULL, 0, NULL, 0) != PMIX_SUCCESS)
        return 1;
    return PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
