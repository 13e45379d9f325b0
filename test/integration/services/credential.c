/* Credentials, from the host and from the kernel's identity. */
#include "support/cluster.h"
#include "support/outcome.h"
#include "support/peers.h"

#include <string.h>
#include <unistd.h>

static void on_credential(pmix_status_t status, pmix_byte_object_t *credential, pmix_info_t info[],
                          size_t count, void *outcome)
{
    ((struct outcome *)outcome)->text =
        textf("%s %s", credential->bytes, find_info(info, count, PMIX_CRED_TYPE)->data.string);
    outcome_op(status, outcome);
}

static void on_verdict(pmix_status_t status, pmix_info_t info[], size_t count, void *outcome)
{
    outcome_infos(status, info, count, outcome, NULL, NULL);
}

static pmix_byte_object_t bytes_of(const char *text)
{
    return (pmix_byte_object_t){textf("%s", text), strlen(text) + 1};
}

static const char *own_credential(void)
{
    pmix_byte_object_t credential;

    CHECK_OK(PMIx_Get_credential(NULL, 0, &credential));
    CHECK_EQ(credential.size, strlen(credential.bytes) + 1);
    return keep(credential.bytes);
}

/* The uid that a credential stands for, or a status. */
static long owner_of(const char *text)
{
    pmix_byte_object_t credential = bytes_of(text);
    pmix_info_t *results;
    size_t count;
    long owner = PMIx_Validate_credential(&credential, NULL, 0, &results, &count);

    if (owner == PMIX_SUCCESS)
        owner = find_info(results, count, PMIX_USERID)->data.uint32;
    PMIx_Info_free(results, count);
    return owner;
}

/* Ranks 0 and 1 share a node. */
RANK_SCENARIO(trade_credentials)
{
    struct outcome got = {0}, checked = {0};
    pmix_byte_object_t credential;
    char *altered = textf("%s", own_credential());

    put_string("credential", own_credential());
    exchange();
    CHECK_EQ(owner_of(get_string(peer(0), "credential")),
             this_node == 0 ? (long)getuid() : PMIX_ERR_INVALID_CRED);
    altered[strlen(altered) - 1] ^= 1;
    CHECK_EQ(owner_of(altered), PMIX_ERR_INVALID_CRED);
    CHECK_EQ(owner_of(""), PMIX_ERR_INVALID_CRED);
    CHECK_STATUS(PMIx_Get_credential(INFOS(TEXT_INFO(PMIX_CRED_TYPE, "munge")), &credential),
                 PMIX_ERR_NOT_SUPPORTED);
    CHECK_STATUS(PMIx_Validate_credential(NULL, NULL, 0, NULL, NULL), PMIX_ERR_BAD_PARAM);

    CHECK_OK(PMIx_Get_credential_nb(INFOS(TEXT_INFO(PMIX_CRED_TYPE, "munge,native")), on_credential,
                                    &got));
    CHECK_OK(outcome_await(&got));
    CHECK_STR(got.text, textf("%s uvpmix", own_credential()));
    credential = bytes_of(own_credential());
    CHECK_OK(PMIx_Validate_credential_nb(&credential, NULL, 0, on_verdict, &checked));
    CHECK_OK(outcome_await(&checked));
    CHECK_STR(checked.text, "uvpmix");
}

Test(credential, the_servers_own_holds_on_its_node)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = trade_credentials}});
}

RANK_SCENARIO(claim_to_be_root)
{
    pmix_byte_object_t claimed;
    char *relabelled = textf("%s", own_credential());

    if (getuid() == 0) {
        mark("root has one");
        return;
    }
    await_mark("root has one");
    CHECK_OK(PMIx_Get_credential(INFOS(INFO(PMIX_USERID, PMIX_UINT32, uint32, 0)), &claimed));
    CHECK_EQ(owner_of(keep(claimed.bytes)), getuid());
    memcpy(relabelled, "uvpmix:1:00000000:00000000", 26);
    CHECK_EQ(owner_of(relabelled), PMIX_ERR_INVALID_CRED);
}

Test(credential, names_the_kernels_user_and_no_other)
{
    need_root();
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = claim_to_be_root},
                         {.ranks = 1, .scenario = claim_to_be_root, .uid = 65534}});
}

static pmix_status_t issue(const pmix_proc_t *who, const pmix_info_t info[], size_t count,
                           pmix_credential_cbfunc_t done, void *context)
{
    pmix_byte_object_t credential = bytes_of(textf("ticket%u", who->rank));

    if (find_info(info, count, PMIX_CRED_TYPE))
        return PMIX_ERR_NOT_SUPPORTED;
    done(PMIX_SUCCESS, &credential, INFOS(TEXT_INFO(PMIX_CRED_TYPE, "paper")), context);
    return PMIX_SUCCESS;
}

static pmix_status_t validate(const pmix_proc_t *who, const pmix_byte_object_t *credential,
                              const pmix_info_t info[], size_t count, pmix_validation_cbfunc_t done,
                              void *context)
{
    CHECK(who && find_info(info, count, PMIX_USERID));
    if (strcmp(credential->bytes, "ticket0") != 0)
        return PMIX_ERR_NO_PERMISSIONS;
    done(PMIX_SUCCESS, INFOS(INFO(PMIX_USERID, PMIX_UINT32, uint32, 42)), context);
    return PMIX_SUCCESS;
}

static void use_tickets(pmix_server_module_t *module)
{
    module->get_credential = issue;
    module->validate_credential = validate;
}

RANK_SCENARIO(use_the_hosts)
{
    struct outcome got = {0};
    pmix_byte_object_t ours;

    CHECK_OK(PMIx_Get_credential_nb(NULL, 0, on_credential, &got));
    CHECK_OK(outcome_await(&got));
    CHECK_STR(got.text, textf("ticket%u paper", me.rank));
    CHECK_EQ(owner_of("ticket0"), 42);
    CHECK_EQ(owner_of("scrap"), PMIX_ERR_NO_PERMISSIONS);
    CHECK_OK(PMIx_Get_credential(INFOS(TEXT_INFO(PMIX_CRED_TYPE, "uvpmix")), &ours));
    CHECK_EQ(owner_of(keep(ours.bytes)), getuid());
}

Test(credential, the_hosts_come_first)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = use_the_hosts}},
                .edit_module = use_tickets);
}
