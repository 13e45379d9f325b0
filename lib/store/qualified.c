/* A qualified value is an ordinary one under a key of its own: a hash of the qualifiers, whatever
 * their order, and then the key. */
#include "store/qualified.h"

#include "base/hash.h"
#include "base/list.h"
#include "types/info_array.h"

#include <inttypes.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HASH_DIGITS = 32
};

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

bool key_is_qualified(const char *key)
{
    return key[0] == '#' && strspn(key + 1, "0123456789abcdef") == HASH_DIGITS &&
           key[1 + HASH_DIGITS] == ':';
}

void put_qualified(struct writer *out, pmix_key_t key, const pmix_value_t *array)
{
    struct infos infos = value_infos(array);

    key[0] = '\0';
    if (infos.count < 2 || !infos.items[0].key[0]) {
        writer_fail(out, PMIX_ERR_BAD_PARAM);
        return;
    }

    const pmix_info_t *first = &infos.items[0];
    struct infos qualifiers = {first + 1, infos.count - 1};
    writer_fail(out, qualified_key(key, first->key, qualifiers, false));
    put_value(out, &first->value);
    put_str(out, first->key);
    put_items(out, PMIX_INFO, qualifiers.items, qualifiers.count);
}

void get_qualifiers(struct reader *in, pmix_value_t *value)
{
    pmix_info_t first = {.value = *value};
    struct info_array all = {0};
    size_t count;

    PMIx_Load_key(first.key, get_name(in, PMIX_MAX_KEYLEN));

    pmix_info_t *qualifiers = get_items(in, PMIX_INFO, &count);
    for (size_t i = 0; i < count; i++)
        qualifiers[i].flags |= PMIX_INFO_QUALIFIER;
    info_array_copy(&all, (struct infos){&first, 1});
    info_array_copy(&all, (struct infos){qualifiers, count});
    items_free(PMIX_INFO, qualifiers, count);
    reader_fail(in, all.error);

    pmix_data_array_t *array = reader_alloc(in, 1, sizeof *array);
    if (!array) {
        info_array_free(&all);
        return;
    }
    *array = (pmix_data_array_t){PMIX_INFO, all.count, all.items};
    PMIx_Value_destruct(value);
    *value = (pmix_value_t){.type = PMIX_DATA_ARRAY, .data.darray = array};
}
