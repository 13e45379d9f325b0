/* Keys, namespaces, ranks and process identifiers: loading them and matching them. */
#include "types/table.h"

void PMIx_Load_key(pmix_key_t key, const char *text)
{
    name_load(key, sizeof(pmix_key_t), text);
}

bool PMIx_Check_key(const char *key, const char *other)
{
    return key && other && strncmp(key, other, PMIX_MAX_KEYLEN) == 0;
}

bool PMIx_Check_reserved_key(const char *key)
{
    return key && strncmp(key, "pmix", strlen("pmix")) == 0;
}

void PMIx_Load_nspace(pmix_nspace_t nspace, const char *text)
{
    name_load(nspace, sizeof(pmix_nspace_t), text);
}

bool PMIx_Nspace_invalid(const char *nspace)
{
    return !nspace || !*nspace;
}

bool nspace_valid(const char *name)
{
    return !PMIx_Nspace_invalid(name) && strnlen(name, PMIX_MAX_NSLEN + 1) <= PMIX_MAX_NSLEN;
}

bool PMIx_Check_nspace(const char *nspace, const char *other)
{
    return PMIx_Nspace_invalid(nspace) || PMIx_Nspace_invalid(other) ||
           strncmp(nspace, other, PMIX_MAX_NSLEN) == 0;
}

bool PMIx_Rank_valid(pmix_rank_t rank)
{
    return PMIX_RANK_IS_VALID(rank);
}

bool PMIx_Check_rank(pmix_rank_t rank, pmix_rank_t other)
{
    return rank == other || rank == PMIX_RANK_WILDCARD || other == PMIX_RANK_WILDCARD;
}

void PMIx_Load_procid(pmix_proc_t *proc, const char *nspace, pmix_rank_t rank)
{
    PMIx_Load_nspace(proc->nspace, nspace);
    proc->rank = rank;
}

void PMIx_Proc_load(pmix_proc_t *proc, const char *nspace, pmix_rank_t rank)
{
    PMIx_Load_procid(proc, nspace, rank);
}

void PMIx_Xfer_procid(pmix_proc_t *dest, const pmix_proc_t *src)
{
    PMIx_Load_procid(dest, src->nspace, src->rank);
}

bool PMIx_Check_procid(const pmix_proc_t *proc, const pmix_proc_t *other)
{
    return PMIx_Check_nspace(proc->nspace, other->nspace) &&
           PMIx_Check_rank(proc->rank, other->rank);
}

bool PMIx_Procid_invalid(const pmix_proc_t *proc)
{
    return PMIx_Nspace_invalid(proc->nspace) || proc->rank == PMIX_RANK_INVALID;
}

void PMIx_Multicluster_nspace_construct(pmix_nspace_t target, pmix_nspace_t cluster,
                                        pmix_nspace_t nspace)
{
    pmix_nspace_t joined;
    int length = snprintf(joined, sizeof joined, "%s:%s", cluster, nspace);

    if (length < 0 || length > PMIX_MAX_NSLEN) /* cut short, it would be another name */
        joined[0] = '\0';
    PMIx_Load_nspace(target, joined);
}

void PMIx_Multicluster_nspace_parse(pmix_nspace_t target, pmix_nspace_t cluster,
                                    pmix_nspace_t nspace)
{
    pmix_nspace_t whole;
    const char *rest = "";

    PMIx_Load_nspace(whole, target);
    char *colon = strchr(whole, ':');
    if (colon) {
        *colon = '\0';
        rest = colon + 1;
    }
    PMIx_Load_nspace(cluster, whole);
    PMIx_Load_nspace(nspace, rest);
}
