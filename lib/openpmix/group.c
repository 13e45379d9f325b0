/* Groups, release by release:
 *
 * From           The reply to a construct                  A destruct
 *   4.0          SIZE context id                           STRING name, [INFO]
 *   4.2.4        [PROC] members, SIZE context id           STRING name, [PROC] members, [INFO]
 *   6.0          [PROC], BOOL, and if true the SIZE        The same
 *   6.1          Then SIZE n, and n INFO: members' shares  The same
 *
 * A share is a PMIX_GROUP_INFO whose first info is the member's PMIX_PROCID. */
#include "openpmix/group.h"

#include "base/limits.h"
#include "openpmix/layout.h"

#include <pmix.h>
#include <string.h>

#define WITH_MEMBERS OPENPMIX_RELEASE(4, 2, 4)
#define WITH_FLAG OPENPMIX_RELEASE(6, 0, 0)
#define WITH_SHARES OPENPMIX_RELEASE(6, 1, 0)
#define NO_CONTEXT_ID SIZE_MAX /* before there was a flag */

static void add_share(struct info_array *array, const pmix_proc_t *member, struct infos infos)
{
    struct info_array share = {0};

    info_array_add(&share, PMIX_PROCID, member, PMIX_PROC);
    info_array_copy(&share, infos);
    info_array_nest(array, PMIX_GROUP_INFO, &share);
}

void openpmix_put_construct(struct openpmix_writer *out, const struct group_args *args,
                            const pmix_proc_t *sender)
{
    struct info_array infos = {0};

    for (size_t i = 0; i < args->infos.count; i++) {
        const pmix_info_t *info = &args->infos.items[i];

        if (out->dialect.release >= WITH_SHARES && PMIx_Check_key(info->key, PMIX_GROUP_INFO))
            add_share(&infos, sender, value_infos(&info->value));
        else
            info_array_copy(&infos, (struct infos){info, 1});
    }
    openpmix_writer_fail(out, infos.error);
    openpmix_put_string(out, args->group);
    openpmix_put_list(out, PMIX_PROC, args->procs.items, args->procs.count);
    openpmix_put_infos(out, info_array_view(&infos));
    info_array_free(&infos);
}

/* The member that a share names, or NULL. */
static const pmix_proc_t *member_of(struct infos share)
{
    if (share.count == 0 || !PMIx_Check_key(share.items->key, PMIX_PROCID) ||
        share.items->value.type != PMIX_PROC)
        return NULL;
    return share.items->value.data.proc;
}

void openpmix_tidy_construct(const struct openpmix_reader *in, struct group_args *args)
{
    if (in->dialect.release < WITH_SHARES)
        return;
    /* These are values that the rank has committed. */
    infos_drop(&args->infos, PMIX_PROC_INFO_ARRAY);
    for (size_t i = 0; i < args->infos.count; i++) {
        const pmix_info_t *info = &args->infos.items[i];

        if (!PMIx_Check_key(info->key, PMIX_GROUP_INFO) || !member_of(value_infos(&info->value)))
            continue;

        pmix_data_array_t *share = info->value.data.darray;
        pmix_info_t *first = share->array;
        PMIx_Info_destruct(first);
        memmove(first, first + 1, --share->size * sizeof *first);
    }
}

static void put_shares(struct openpmix_writer *out, struct bytes encoded)
{
    struct reader in = reader_of(encoded.items, encoded.count);
    struct info_array shares = {0};

    /* They may be anything that a rank has sent. */
    in.budget = &(struct budget){.limit = LIMIT_PEER_BYTES};
    while (reader_more(&in)) {
        pmix_proc_t member;
        size_t count;

        get_item(&in, PMIX_PROC, &member);

        pmix_info_t *infos = get_items(&in, PMIX_INFO, &count);
        add_share(&shares, &member, (struct infos){infos, count});
        items_free(PMIX_INFO, infos, count);
    }
    openpmix_writer_fail(out, in.error);
    openpmix_writer_fail(out, shares.error);
    openpmix_put_size(out, shares.count);
    for (size_t i = 0; i < shares.count; i++)
        openpmix_put_one(out, PMIX_INFO, &shares.items[i]);
    info_array_free(&shares);
}

void openpmix_put_group(struct openpmix_writer *out, const struct group_args *args,
                        const struct group_results *results)
{
    uint32_t release = out->dialect.release;
    const pmix_value_t *id = infos_find(results->results, PMIX_GROUP_CONTEXT_ID);
    size_t context_id = NO_CONTEXT_ID;
    bool has_id = PMIx_Value_get_number(id, &context_id, PMIX_SIZE) == PMIX_SUCCESS;
    struct procs members;

    members.items =
        value_procs(infos_find(results->results, PMIX_GROUP_MEMBERSHIP), &members.count);
    if (members.count == 0)
        members = args->procs;
    if (release >= WITH_MEMBERS)
        openpmix_put_list(out, PMIX_PROC, members.items, members.count);
    if (release >= WITH_FLAG)
        openpmix_put_one(out, PMIX_BOOL, &has_id);
    if (release < WITH_FLAG || has_id)
        openpmix_put_size(out, context_id);
    if (release >= WITH_SHARES)
        put_shares(out, results->shares);
}

static void encode_share(struct writer *encoded, const pmix_info_t *info)
{
    struct infos share = value_infos(&info->value);
    const pmix_proc_t *member = member_of(share);

    if (!PMIx_Check_key(info->key, PMIX_GROUP_INFO) || !member)
        return;
    put_item(encoded, PMIX_PROC, member);
    put_items(encoded, PMIX_INFO, share.items + 1, share.count - 1);
}

static struct bytes get_shares(struct openpmix_reader *in, struct arena *arena)
{
    struct writer encoded = {0};
    size_t count = openpmix_get_size(in);

    for (size_t i = 0; i < count && in->error == PMIX_SUCCESS; i++) {
        pmix_info_t info;

        openpmix_get_one(in, PMIX_INFO, &info);
        encode_share(&encoded, &info);
        if (PMIx_Check_key(info.key, PMIX_GROUP_INFO_ARRAY)) {
            struct infos shares = value_infos(&info.value);

            for (size_t k = 0; k < shares.count; k++)
                encode_share(&encoded, &shares.items[k]);
        }
        PMIx_Info_destruct(&info);
    }
    arena_fail(arena, encoded.error);

    const char *bytes = arena_own(arena, PMIX_BYTE, encoded.buf.bytes, encoded.buf.size);
    return (struct bytes){bytes, bytes ? encoded.buf.size : 0};
}

void openpmix_get_group(struct openpmix_reader *in, struct arena *arena,
                        const struct group_args *args, struct group_results *results)
{
    uint32_t release = in->dialect.release;
    pmix_data_array_t members = {.type = PMIX_PROC};
    struct info_array infos = {0};
    size_t context_id = NO_CONTEXT_ID;
    bool has_id = true;

    if (release >= WITH_MEMBERS && openpmix_more(in))
        members.array = arena_get_list(in, arena, PMIX_PROC, &members.size);
    if (release >= WITH_FLAG && openpmix_more(in))
        openpmix_get_one(in, PMIX_BOOL, &has_id);
    if (has_id && openpmix_more(in))
        context_id = openpmix_get_size(in);
    if (release >= WITH_SHARES && openpmix_more(in))
        results->shares = get_shares(in, arena);

    if (members.size == 0)
        members = (pmix_data_array_t){PMIX_PROC, args->procs.count, (void *)args->procs.items};
    info_array_add(&infos, PMIX_GROUP_ID, args->group, PMIX_STRING);
    info_array_add(&infos, PMIX_GROUP_MEMBERSHIP, &members, PMIX_DATA_ARRAY);
    if (context_id != NO_CONTEXT_ID)
        info_array_add(&infos, PMIX_GROUP_CONTEXT_ID, &context_id, PMIX_SIZE);
    results->results = arena_take_infos(arena, &infos);
}

void openpmix_put_destruct(struct openpmix_writer *out, const struct group_args *args)
{
    openpmix_put_string(out, args->group);
    if (out->dialect.release >= WITH_MEMBERS)
        openpmix_put_list(out, PMIX_PROC, args->procs.items, args->procs.count);
    openpmix_put_infos(out, args->infos);
}

void openpmix_get_destruct(struct openpmix_reader *in, struct arena *arena, struct group_args *args)
{
    args->group = openpmix_get_name(in, PMIX_MAX_NSLEN);
    if (in->dialect.release >= WITH_MEMBERS)
        args->procs.items = arena_get_list(in, arena, PMIX_PROC, &args->procs.count);
    args->infos.items = arena_get_list(in, arena, PMIX_INFO, &args->infos.count);
}
