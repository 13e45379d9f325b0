/* Spells a job's segment out for OpenPMIx's clients. A client tells a key's level from the key
 * alone, so the keys of nodes and applications go in arrays whatever the host did, and all others
 * go flat, wherever the host put them. */
#include "openpmix/job.h"

#include "base/list.h"
#include "openpmix/keys.h"
#include "types/info_array.h"

#include <pmix.h>
#include <string.h>

enum {
    ALSO_FLAT_IN_V3 = 1, /* 3.2 takes it for a key of the job */
    OWN_NODE_ONLY = 2,
};

static const struct level {
    char key[24];
    enum job_realm realm;
    unsigned flags;
} levels[] = {
    {PMIX_HOSTNAME, REALM_NODE, 0},
    {PMIX_NODEID, REALM_NODE, 0},
    {PMIX_LOCAL_PEERS, REALM_NODE, 0},
    {PMIX_LOCAL_SIZE, REALM_NODE, 0},
    {PMIX_LOCALLDR, REALM_NODE, 0},
    {PMIX_NODE_SIZE, REALM_NODE, 0},
    {PMIX_HOSTNAME_ALIASES, REALM_NODE, ALSO_FLAT_IN_V3},
    {PMIX_AVAIL_PHYS_MEMORY, REALM_NODE, ALSO_FLAT_IN_V3},
    {PMIX_NODE_OVERSUBSCRIBED, REALM_NODE, ALSO_FLAT_IN_V3},
    {PMIX_FABRIC_DEVICES, REALM_NODE, ALSO_FLAT_IN_V3},
    {PMIX_LOCAL_PROCS, REALM_NODE, ALSO_FLAT_IN_V3 | OWN_NODE_ONLY},
    {PMIX_LOCAL_CPUSETS, REALM_NODE, ALSO_FLAT_IN_V3 | OWN_NODE_ONLY},

    {PMIX_APPNUM, REALM_APP, 0},
    {PMIX_APP_SIZE, REALM_APP, 0},
    {PMIX_APPLDR, REALM_APP, 0},
    {PMIX_WDIR, REALM_APP, 0},
    {PMIX_APP_ARGV, REALM_APP, ALSO_FLAT_IN_V3},
    {PMIX_PSET_NAME, REALM_APP, ALSO_FLAT_IN_V3},
    {PMIX_PSET_MEMBERS, REALM_APP, ALSO_FLAT_IN_V3},
    {PMIX_APP_MAP_TYPE, REALM_APP, ALSO_FLAT_IN_V3},
    {PMIX_APP_MAP_REGEX, REALM_APP, ALSO_FLAT_IN_V3},
};

/* A job's keys while they are written. */
struct spelling {
    struct openpmix_writer *out;
    const struct segment *job;
    const struct openpmix_job_view *view;
    bool one_app;
};

static const struct level *level_of(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (strcmp(levels[i].key, key) == 0)
            return &levels[i];
    }
    return NULL;
}

static struct job_query query_in(enum job_realm realm)
{
    struct job_query query = job_query_of(NULL, PMIX_RANK_WILDCARD, PMIX_RANK_UNDEF);

    query.realm = realm;
    return query;
}

static void add_unless_known(struct info_array *array, const pmix_info_t *info)
{
    if (!infos_find(info_array_view(array), info->key))
        info_array_copy(array, (struct infos){info, 1});
}

/* Adds the key's value or, for NULL, all that the query lists. What the array has already stays. */
static void gather(struct info_array *array, const struct segment *job, struct job_query query,
                   const char *key)
{
    pmix_info_t found = {0};

    query.key = key;

    pmix_status_t status = job_get(job, &query, &found.value);
    if (status != PMIX_SUCCESS) {
        if (status != PMIX_ERR_NOT_FOUND)
            info_array_fail(array, status);
        return;
    }
    if (key) {
        PMIx_Load_key(found.key, key);
        add_unless_known(array, &found);
    } else {
        struct infos all = value_infos(&found.value);

        for (size_t i = 0; i < all.count; i++)
            add_unless_known(array, &all.items[i]);
    }
    PMIx_Value_destruct(&found.value);
}

/* Adds the keys that a client looks for in the query's realm, but for those with an unwanted flag.
 */
static void gather_level(struct info_array *array, const struct segment *job,
                         struct job_query query, unsigned unwanted)
{
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (levels[i].realm == query.realm && !(levels[i].flags & unwanted))
            gather(array, job, query, levels[i].key);
    }
}

static bool goes_flat(const struct spelling *spelling, const char *key)
{
    const struct level *level = level_of(key);

    if (!level)
        return true;
    if (level->realm == REALM_APP && !spelling->one_app)
        return false;
    return level->flags & ALSO_FLAT_IN_V3 && spelling->out->dialect.encoding == OPENPMIX_V3;
}

/* All clients get the same, so an application's own keys go flat only if there is no other. */
static void put_flat_keys(const struct spelling *spelling)
{
    const struct segment *job = spelling->job;
    struct info_array keys = {0};

    /* It must precede the session's other keys. */
    gather(&keys, job, query_in(REALM_SESSION), PMIX_SESSION_ID);
    gather(&keys, job, query_in(REALM_JOB), NULL);
    if (spelling->one_app)
        gather(&keys, job, query_in(REALM_APP), NULL);
    gather(&keys, job, query_in(REALM_NODE), NULL);
    gather(&keys, job, query_in(REALM_SESSION), NULL);
    /* Without it, 5.0 and later discover the machine in every Init. */
    gather(&keys, job, query_in(REALM_NODE), PMIX_HWLOC_XML_V2);
    if (spelling->out->dialect.encoding == OPENPMIX_V3) {
        gather_level(&keys, job, query_in(REALM_NODE), 0);
        gather_level(&keys, job, query_in(REALM_APP), 0);
    }

    openpmix_writer_fail(spelling->out, keys.error);
    for (size_t i = 0; i < keys.count; i++) {
        if (goes_flat(spelling, keys.items[i].key))
            openpmix_offer_kval(spelling->out, keys.items[i].key, &keys.items[i].value);
    }
    info_array_free(&keys);
}

/* Frees the array. */
static void put_array(struct openpmix_writer *out, const char *key, struct info_array *array)
{
    for (size_t i = array->count; i-- > 0;) {
        if (!openpmix_can_store_key(out->dialect.release, array->items[i].key))
            info_array_remove(array, i);
    }
    openpmix_writer_fail(out, array->error);
    openpmix_put_kval_infos(out, key, info_array_view(array));
    info_array_free(array);
}

/* The client finds its node under the name that it was told. If the job has another name for it,
 * which ranks' keys and the list of nodes use, that becomes an alias. */
static void name_own_node(const struct spelling *spelling, struct info_array *node)
{
    const char *told = spelling->view->hostname;
    const char *listed = job_node_name(spelling->job, job_this_node(spelling->job));
    struct info_array given = {0};
    struct buf aliases = {0};

    info_array_add(node, PMIX_HOSTNAME, told, PMIX_STRING);
    if (!listed || strcmp(listed, told) == 0)
        return;
    gather(&given, spelling->job, query_in(REALM_NODE), PMIX_HOSTNAME_ALIASES);
    info_array_fail(node, given.error);

    const char *others = infos_string(info_array_view(&given), PMIX_HOSTNAME_ALIASES);
    if (!buf_printf(&aliases, "%s", listed) || (others && !buf_printf(&aliases, ",%s", others)))
        info_array_fail(node, PMIX_ERR_NOMEM);
    info_array_add(node, PMIX_HOSTNAME_ALIASES, aliases.bytes, PMIX_STRING);
    info_array_free(&given);
    buf_free(&aliases);
}

static void put_own_node(const struct spelling *spelling)
{
    struct info_array keys = {0};

    name_own_node(spelling, &keys);
    gather_level(&keys, spelling->job, query_in(REALM_NODE), 0);
    put_array(spelling->out, PMIX_NODE_INFO_ARRAY, &keys);
}

static void put_other_node(const struct spelling *spelling, uint32_t node)
{
    struct job_query query = query_in(REALM_NODE);
    struct info_array keys = {0};

    if (job_node_size(spelling->job, node) > 0)
        query.rank = job_node_rank(spelling->job, node, 0);
    else if (job_node_name(spelling->job, node))
        query.hostname = job_node_name(spelling->job, node);
    else
        return;
    gather_level(&keys, spelling->job, query, OWN_NODE_ONLY);
    put_array(spelling->out, PMIX_NODE_INFO_ARRAY, &keys);
}

static void put_apps(const struct spelling *spelling)
{
    struct job_query query = query_in(REALM_APP);

    for (uint32_t cursor = 0; job_next_app(spelling->job, &cursor, &query.app);) {
        struct info_array keys = {0};

        gather_level(&keys, spelling->job, query, 0);
        gather(&keys, spelling->job, query, NULL);
        put_array(spelling->out, PMIX_APP_INFO_ARRAY, &keys);
    }
}

/* A client knows these of any rank that it can name. */
static bool is_part_of_name(const char *key)
{
    return strcmp(key, PMIX_RANK) == 0 || strcmp(key, PMIX_NSPACE) == 0;
}

void openpmix_put_rank_keys(struct openpmix_writer *out, const struct segment *job,
                            pmix_rank_t rank)
{
    struct job_query query = job_query_of(NULL, rank, PMIX_RANK_UNDEF);
    pmix_value_t all;
    pmix_status_t status = job_get(job, &query, &all);

    if (status != PMIX_SUCCESS) {
        if (status != PMIX_ERR_NOT_FOUND)
            openpmix_writer_fail(out, status);
        return;
    }

    struct infos keys = value_infos(&all);
    for (size_t i = 0; i < keys.count; i++) {
        if (!is_part_of_name(keys.items[i].key))
            openpmix_offer_kval(out, keys.items[i].key, &keys.items[i].value);
    }
    PMIx_Value_destruct(&all);
}

static void put_rank_as_array(const struct spelling *spelling, pmix_rank_t rank)
{
    struct info_array keys = {0};

    info_array_add(&keys, PMIX_RANK, &rank, PMIX_PROC_RANK);
    gather(&keys, spelling->job, job_query_of(NULL, rank, PMIX_RANK_UNDEF), NULL);
    put_array(spelling->out, PMIX_PROC_INFO_ARRAY, &keys);
}

static void put_rank_as_blob(const struct spelling *spelling, pmix_rank_t rank)
{
    struct openpmix_writer blob = openpmix_writer_of(spelling->out->dialect);

    openpmix_put_rank(&blob, rank);
    openpmix_put_rank_keys(&blob, spelling->job, rank);
    openpmix_put_kval_blob(spelling->out, PMIX_PROC_BLOB, &blob);
}

static void put_rank(const struct spelling *spelling, pmix_rank_t rank)
{
    if (spelling->out->error != PMIX_SUCCESS)
        return;
    if (spelling->view->in_get)
        put_rank_as_array(spelling, rank);
    else
        put_rank_as_blob(spelling, rank);
}

static bool has_one_app(const struct segment *job)
{
    uint32_t cursor = 0;
    uint32_t count = 0;
    uint32_t app;

    while (count < 2 && job_next_app(job, &cursor, &app))
        count++;
    return count < 2;
}

void openpmix_put_job(struct openpmix_writer *out, const struct segment *job,
                      const struct openpmix_job_view *view)
{
    struct spelling spelling = {out, job, view, has_one_app(job)};
    uint32_t here = job_this_node(job);

    put_flat_keys(&spelling);
    put_own_node(&spelling);
    put_apps(&spelling);
    if (view->ranks == OPENPMIX_LOCAL_RANKS) {
        for (uint32_t i = 0; i < job_node_size(job, here); i++)
            put_rank(&spelling, job_node_rank(job, here, i));
    }
    if (view->ranks == OPENPMIX_ALL_RANKS) {
        for (uint32_t node = 0; node < job_node_count(job); node++) {
            if (node != here)
                put_other_node(&spelling, node);
        }
        for (pmix_rank_t rank = 0; rank < job_size(job); rank++)
            put_rank(&spelling, rank);
    }
}
