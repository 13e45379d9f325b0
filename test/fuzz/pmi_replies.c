/* Any bytes as all that a PMI-1 launcher ever says to rank 0 of four. The client makes a fixed row
 * of calls, and looks at what it has learnt. */
#include "client/data/cache.h"
#include "fuzz.h"
#include "link/pmi/handshake.h"
#include "runtime/life.h"
#include "runtime/self.h"

#include <pmix.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    RANKS = 4,
    MOST_BYTES = 32768, /* the socket takes this without a reader */
};

static int launcher_socket;
static struct link_admission admission;

static pmix_status_t start_client(struct init_call *call)
{
    struct hello_results *hello = &admission.hello.results.hello;
    pmix_status_t status = pmi_link_open(launcher_socket, 0, RANKS, &admission);

    (void)call;
    if (status == PMIX_SUCCESS)
        status = cache_update(hello->jobs);
    if (status == PMIX_SUCCESS)
        self_become_rank(&hello->name, link_ref(admission.link));
    return status;
}

static pmix_status_t stop_client(struct infos directives)
{
    (void)directives;
    return PMIX_SUCCESS;
}

static const struct part client = {PART_CLIENT, .start = start_client, .stop = stop_client};

static void look_at(const pmix_value_t *value)
{
    char *text = PMIx_Value_string(value);

    REQUIRE(text);
    free(text);
}

static void get(pmix_rank_t rank, const char *key)
{
    pmix_proc_t proc = admission.hello.results.hello.name;
    pmix_value_t *value;

    proc.rank = rank;
    if (PMIx_Get(&proc, key, NULL, 0, &value) == PMIX_SUCCESS) {
        look_at(value);
        PMIx_Value_free(value, 1);
    }
}

static void make_calls(void)
{
    pmix_info_t name = {.key = "door", .value = {PMIX_STRING, .data.string = "open"}};
    pmix_pdata_t found = {.key = "door"};

    get(1, "word");
    get(RANKS - 1, PMIX_HOSTNAME);
    PMIx_Put(PMIX_GLOBAL, "word", &name.value);
    PMIx_Commit();
    PMIx_Fence(NULL, 0, NULL, 0);
    PMIx_Publish(&name, 1);
    if (PMIx_Lookup(&found, 1, NULL, 0) == PMIX_SUCCESS)
        look_at(&found.value);
    PMIx_Value_destruct(&found.value);
    PMIx_Unpublish(NULL, NULL, 0);
    get(PMIX_RANK_UNDEF, "other");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];

    if (size > MOST_BYTES)
        return 0;
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(write(ends[0], data, size) == (ssize_t)size);
    close(ends[0]);
    launcher_socket = ends[1];
    if (life_init(&client, &(struct init_call){0}) == PMIX_SUCCESS) {
        make_calls();
        life_finalize(&client, (struct infos){0});
    }
    link_admission_free(&admission);
    return 0;
}
