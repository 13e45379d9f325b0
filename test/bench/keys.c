/* A rank that puts keys and collects them, so that its host can report the sizes of its blobs.
 *
 *   bench-keys open-mpi-4|open-mpi-5|later-fences
 *
 * Open MPI's keys are those that 4.1 and 5.0 put on a node with one interface for TCP. Those of
 * PMIX_LOCAL scope are left out, since they stay on the node. */
#include "calls.h"

#include <arpa/inet.h>
#include <string.h>

enum {
    FIRST_PORT = 1024,
    EXCHANGES = 10,
};

static void put_bytes(const char *key, void *bytes, size_t size)
{
    pmix_value_t value = {PMIX_BYTE_OBJECT, .data.bo = {bytes, size}};

    check(PMIx_Put(PMIX_GLOBAL, key, &value), key);
}

static void put_text(const char *key, char *text)
{
    pmix_value_t value = {PMIX_STRING, .data.string = text};

    check(PMIx_Put(PMIX_GLOBAL, key, &value), key);
}

/* Ranks race for the ports, so theirs are not in order. */
static void fill_port(unsigned char *field)
{
    uint32_t place = (2 * self.rank * self.rank + self.rank) % RANKS_PER_NODE; /* a permutation */
    uint16_t port = htons((uint16_t)(FIRST_PORT + place));

    memcpy(field, &port, sizeof port);
}

static void exchange(void)
{
    check(PMIx_Commit(), "PMIx_Commit");
    fence(true);
}

static void play_open_mpi_4(void)
{
    unsigned char address[24] = {10, 1, 2, 3, [18] = 3};
    char cpuset[16];

    fill_port(&address[16]);
    put_bytes("btl.tcp.4.1", address, sizeof address);
    snprintf(cpuset, sizeof cpuset, "%u,%u", self.rank, self.rank + RANKS_PER_NODE);
    put_text(PMIX_CPUSET, cpuset);
    put_text(PMIX_HOSTNAME, node_name(0).text);
    if (self.rank == 0)
        put_bytes("pml.base.2.0", "ob1", sizeof "ob1");
    exchange();
}

static void play_open_mpi_5(void)
{
    unsigned char address[32] = {10, 1, 2, 3, [16] = 3, [20] = 24, [24] = 0x10, 0x27};

    fill_port(&address[28]);
    put_bytes("btl.tcp.5.0", address, sizeof address);
    put_bytes("btl.uct.5.0", &(uint32_t){0}, sizeof(uint32_t));
    if (self.rank == 0)
        put_bytes("pml.base.2.0", "ob1", sizeof "ob1");
    exchange();
}

/* Each exchange has a new key, and one more follows that has nothing new. */
static void play_later_fences(void)
{
    char key[32], value[VALUE_SIZE];

    for (uint32_t round = 0; round < EXCHANGES; round++) {
        snprintf(key, sizeof key, JOB_KEY ".%u", round);
        value_fill(value, self.rank * EXCHANGES + round);
        put_bytes(key, value, sizeof value);
        exchange();
    }
    exchange();
}

int main(int argc, char **argv)
{
    if (argc != 2)
        fail("usage: bench-keys open-mpi-4|open-mpi-5|later-fences");
    init();
    if (strcmp(argv[1], "open-mpi-4") == 0)
        play_open_mpi_4();
    else if (strcmp(argv[1], "open-mpi-5") == 0)
        play_open_mpi_5();
    else if (strcmp(argv[1], "later-fences") == 0)
        play_later_fences();
    else
        fail("no keys are named %s", argv[1]);
    finalize();
    report_library();
    return 0;
}
