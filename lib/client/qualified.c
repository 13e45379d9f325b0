/* A qualified value is an ordinary one under a key of its own: a hash of the qualifiers, whatever
 * their order, and then the key. */
#include "base/hash.h"
#include "base/list.h"
#include "client/group.h"

#include <inttypes.h>
#include <pmix.h>
#include <stdio.h>

/* These choose among the host's data, and programs mark them as qualifiers too. */
static const char *const realm_keys[] = {PMIX_HOSTNAME,   PMIX_NODEID,       PMIX_APPNUM,
                                         PMIX_SESSION_ID, PMIX_SESSION_INFO, PMIX_JOB_INFO,
                                         PMIX_APP_INFO,   PMIX_NODE_INFO};

static bool qualifies(const pmix_info_t *directive, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(realm_keys) && PMIx_Check_reserved_key(key); i++) {
        if (PMIx_Check_key(directive->key, realm_keys[i]))
            return false;
    }
    return directive->flags & PMIX_INFO_QUALIFIER ||
           PMIx_Check_key(directive->key, PMIX_GROUP_CONTEXT_ID);
}

pmix_status_t qualified_key(pmix_key_t out, const char *key, struct infos qualifiers,
                            bool marked_only)
{
    uint64_t hashes[2] = {0};
    pmix_status_t status = PMIX_ERR_NOT_FOUND;

    for (size_t i = 0; i < qualifiers.count; i++) {
        const pmix_info_t *qualifier = &qualifiers.items[i];
        struct writer text = {0};
        int64_t number;

        if (marked_only && !qualifies(qualifier, key))
            continue;
        put_str(&text, key);
        put_str(&text, qualifier->key);
        if (value_integer(&qualifier->value, &number))
            put_int(&text, number);
        else
            put_value(&text, &qualifier->value);
        for (size_t seed = 0; seed < COUNT_OF(hashes); seed++)
            hashes[seed] += hash_bytes(text.buf.bytes, text.buf.size, seed);
        buf_free(&text.buf);
        if (text.error != PMIX_SUCCESS)
            return text.error;
        status = PMIX_SUCCESS;
    }
    if (status == PMIX_SUCCESS)
        snprintf(out, sizeof(pmix_key_t), "#%016" PRIx64 "%016" PRIx64 ":%.470s", hashes[0],
                 hashes[1], key);
    return status;
}
