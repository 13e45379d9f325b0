/* A preload for MPICH 5 on UCX. It makes rank 1 of a spawned job late in reaching its parents, as a
 * busy machine does now and then. Its first two endpoints are for its own job. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int create_fn(void *worker, const void *parameters, void *endpoint);
create_fn ucp_ep_create;

int ucp_ep_create(void *worker, const void *parameters, void *endpoint)
{
    static int count;
    create_fn *create = (create_fn *)dlsym(RTLD_NEXT, "ucp_ep_create");

    if (getenv("PMI_SPAWNED") && strcmp(getenv("PMI_RANK"), "1") == 0 && ++count == 3) {
        puts("late");
        usleep(200000);
    }
    return create(worker, parameters, endpoint);
}
