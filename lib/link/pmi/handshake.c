/* Nobody else has the link yet, so each request simply waits for its reply. PMI does not name the
 * nodes, and tells a rank only its own application. So the first rank of each node puts its host's
 * name, each rank beyond the first application puts its number, and all meet. */
#include "link/pmi/handshake.h"

#include "base/diag.h"
#include "base/limits.h"
#include "link/pmi/placement.h"
#include "link/pmi/values.h"

#include <pmix.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOST_KEY "kvsname=%s key=uvpmix-host-%u"
#define APP_KEY "kvsname=%s key=uvpmix-app-%u"

/* It remembers its first error, and asks nothing after it. */
struct pmi_handshake {
    struct pmi_link *pmi;
    struct pmi_job_facts facts;
    struct pmi_line reply;
    pmix_status_t error;
};

static pmix_status_t await_line(struct pmi_link *pmi, struct pmi_line *line)
{
    pmix_status_t status;

    while ((status = pmi_line_take(&pmi->input, line)) == PMIX_ERR_WOULD_BLOCK) {
        poll(&(struct pollfd){pmi->link.fd, POLLIN, 0}, 1, -1);
        status = link_receive(&pmi->link, &pmi->input);
        if (status != PMIX_SUCCESS && status != PMIX_ERR_WOULD_BLOCK)
            break;
    }
    return status;
}

/* Whether the launcher has said yes. The reply is in the handshake. */
__attribute__((format(printf, 3, 4))) static bool ask(struct pmi_handshake *handshake,
                                                      const char *reply, const char *format, ...)
{
    char request[PMI_LINE_BYTES];
    va_list args;

    if (handshake->error != PMIX_SUCCESS)
        return false;
    va_start(args, format);
    int length = vsnprintf(request, sizeof request, format, args);
    va_end(args);

    pmix_status_t status = link_write(&handshake->pmi->link, request, (size_t)length, 0);
    if (status == PMIX_SUCCESS)
        status = await_line(handshake->pmi, &handshake->reply);
    if (status == PMIX_SUCCESS && !pmi_line_is(&handshake->reply, reply))
        status = PMIX_ERR_UNPACK_FAILURE;
    handshake->error = status;
    return status == PMIX_SUCCESS && pmi_line_succeeded(&handshake->reply);
}

static void require(struct pmi_handshake *handshake, bool holds, pmix_status_t otherwise)
{
    if (!holds && handshake->error == PMIX_SUCCESS)
        handshake->error = otherwise;
}

static const char *field(const struct pmi_handshake *handshake, const char *name)
{
    return pmi_line_field(&handshake->reply, name);
}

static void learn_job(struct pmi_handshake *handshake)
{
    struct pmi_job_facts *facts = &handshake->facts;
    const char *mapping = "";

    require(handshake,
            ask(handshake, "response_to_init", "cmd=init pmi_version=1 pmi_subversion=1\n"),
            PMIX_ERR_NOT_SUPPORTED);
    if (ask(handshake, "my_kvsname", "cmd=get_my_kvsname\n") &&
        nspace_valid(field(handshake, "kvsname")))
        PMIx_Load_nspace(facts->name.nspace, field(handshake, "kvsname"));
    require(handshake, facts->name.nspace[0], PMIX_ERR_UNPACK_FAILURE);
    if (ask(handshake, "universe_size", "cmd=get_universe_size\n"))
        facts->universe = strtol(field(handshake, "size"), NULL, 10);
    if (ask(handshake, "appnum", "cmd=get_appnum\n"))
        facts->app = strtol(field(handshake, "appnum"), NULL, 10);
    if (ask(handshake, "get_result", "cmd=get kvsname=%s key=PMI_process_mapping\n",
            facts->name.nspace))
        mapping = field(handshake, "value");
    pmi_placement_read(facts, mapping);
}

static void offer_host(struct pmi_handshake *handshake, uint32_t node)
{
    const struct pmi_job_facts *facts = &handshake->facts;
    struct buf text = {0};
    uint32_t first = 0;

    while (facts->node_of[first] != node)
        first++;
    if (first != facts->name.rank)
        return;
    require(handshake, pmi_text_encode(&text, facts->hosts[node], strlen(facts->hosts[node]) + 1),
            PMIX_ERR_NOMEM);
    require(handshake,
            ask(handshake, "put_result", "cmd=put " HOST_KEY " value=%.*s\n", facts->name.nspace,
                node, (int)text.size, text.bytes),
            PMIX_ERR_OUT_OF_RESOURCE);
    buf_free(&text);
}

static void fetch_host(struct pmi_handshake *handshake, uint32_t node)
{
    struct pmi_job_facts *facts = &handshake->facts;
    struct buf name = {0};
    bool found = ask(handshake, "get_result", "cmd=get " HOST_KEY "\n", facts->name.nspace, node) &&
                 pmi_text_decode(&name, field(handshake, "value"));

    require(handshake, found && name.size > 1 && name.bytes[name.size - 1] == '\0',
            PMIX_ERR_UNPACK_FAILURE);
    facts->hosts[node] = name.bytes;
}

static void name_own_host(struct pmi_handshake *handshake)
{
    struct pmi_job_facts *facts = &handshake->facts;
    uint32_t own = facts->node_of[facts->name.rank];
    char hostname[LIMIT_NODE_NAME + 1] = "";

    gethostname(hostname, sizeof hostname - 1);
    facts->hosts = calloc(facts->node_count, sizeof *facts->hosts);
    if (facts->hosts)
        facts->hosts[own] = strdup(hostname);
    require(handshake, facts->hosts && facts->hosts[own], PMIX_ERR_NOMEM);
}

static void meet(struct pmi_handshake *handshake)
{
    const struct pmi_job_facts *facts = &handshake->facts;

    if (handshake->error != PMIX_SUCCESS || (facts->node_count == 1 && facts->app < 0))
        return;
    if (facts->node_count > 1)
        offer_host(handshake, facts->node_of[facts->name.rank]);
    if (facts->app > 0)
        require(handshake,
                ask(handshake, "put_result", "cmd=put " APP_KEY " value=%ld\n", facts->name.nspace,
                    facts->name.rank, facts->app),
                PMIX_ERR_OUT_OF_RESOURCE);
    require(handshake, ask(handshake, "barrier_out", "cmd=barrier_in\n"), PMIX_ERR_COMM_FAILURE);
}

static void learn_hosts(struct pmi_handshake *handshake)
{
    const struct pmi_job_facts *facts = &handshake->facts;

    for (uint32_t rank = 0; rank < facts->size && handshake->error == PMIX_SUCCESS; rank++) {
        if (!facts->hosts[facts->node_of[rank]])
            fetch_host(handshake, facts->node_of[rank]);
    }
}

static uint32_t app_of(struct pmi_handshake *handshake, pmix_rank_t rank)
{
    if (!ask(handshake, "get_result", "cmd=get " APP_KEY "\n", handshake->facts.name.nspace, rank))
        return 0;
    return (uint32_t)strtoul(field(handshake, "value"), NULL, 10);
}

/* An application's ranks are a run, so its end is found by halving. */
static pmix_rank_t end_of_app(struct pmi_handshake *handshake, uint32_t app, pmix_rank_t inside)
{
    pmix_rank_t end = handshake->facts.size;

    while (end - inside > 1) {
        pmix_rank_t middle = inside + (end - inside) / 2;

        if (app_of(handshake, middle) == app)
            inside = middle;
        else
            end = middle;
    }
    return end;
}

static void learn_apps(struct pmi_handshake *handshake)
{
    struct pmi_job_facts *facts = &handshake->facts;

    if (facts->app < 0 || app_of(handshake, facts->size - 1) == 0)
        return;
    for (pmix_rank_t first = 0; first < facts->size && handshake->error == PMIX_SUCCESS;) {
        uint32_t app = app_of(handshake, first);
        uint32_t size = end_of_app(handshake, app, first) - first;
        struct info_array keys = {0};

        info_array_add(&keys, PMIX_APPNUM, &app, PMIX_UINT32);
        info_array_add(&keys, PMIX_APP_SIZE, &size, PMIX_UINT32);
        info_array_add(&keys, PMIX_APPLDR, &first, PMIX_PROC_RANK);
        info_array_nest(&facts->apps, PMIX_APP_INFO_ARRAY, &keys);
        first += size;
    }
}

static pmix_status_t shake_hands(struct pmi_link *pmi, pmix_rank_t rank, uint32_t size)
{
    struct pmi_handshake handshake = {pmi, .facts = {.name.rank = rank, .size = size, .app = -1}};
    struct pmi_job_facts *facts = &handshake.facts;

    facts->node_of = calloc(size, sizeof *facts->node_of);
    if (!facts->node_of)
        return PMIX_ERR_NOMEM;
    learn_job(&handshake);
    name_own_host(&handshake);
    meet(&handshake);
    learn_hosts(&handshake);
    learn_apps(&handshake);
    if (handshake.error == PMIX_SUCCESS)
        handshake.error = pmi_placement_build(facts, &pmi->data);
    pmi->name = facts->name;
    pmi->size = size;
    for (uint32_t node = 0; facts->hosts && node < facts->node_count; node++)
        free(facts->hosts[node]);
    free(facts->hosts);
    free(facts->node_of);
    info_array_free(&facts->apps);
    return handshake.error;
}

pmix_status_t pmi_link_open(int fd, pmix_rank_t rank, uint32_t size,
                            struct link_admission *admission)
{
    struct pmi_link *pmi = pmi_link_create(fd);
    struct hello_results *hello = &admission->hello.results.hello;

    if (!pmi)
        return PMIX_ERR_NOMEM;
    admission->link = &pmi->link;

    pmix_status_t status = shake_hands(pmi, rank, size);
    if (status == PMIX_SUCCESS) {
        hello->name = pmi->name;
        hello->jobs = pmi_link_job_refs(pmi, &admission->hello);
        PMIx_Load_procid(&hello->server, "launcher", 0);
        pmi->link.server = hello->server;
        status = admission->hello.arena.error;
    }
    if (status != PMIX_SUCCESS) {
        diag("cannot join the job over PMI-1, on descriptor %d: %s", fd, PMIx_Error_string(status));
        link_admission_free(admission);
    }
    return status;
}
