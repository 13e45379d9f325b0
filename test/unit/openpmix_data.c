/* Job data and ranks' values, to OpenPMIx's KVALs and back. */
#include "openpmix.h"
#include "openpmix/job.h"
#include "openpmix/values.h"
#include "store/qualified.h"
#include "store_job.h"
#include "support/allocation.h"

/* Two applications on three nodes, of which "b" is ours. */
#define TWO_APPS                                                                                   \
    "nmap=s:a,b,c pmap=s:0-1;2-3;4 univ.size=u:9 session.id=u:7 custom=s:job ltopo=s:<topology "   \
    "alias=s:b.lan app.arr{ appnum=u:0 app.size=u:3 app.argv=s:one own=s:first } "                 \
    "app.arr{ appnum=u:5 app.size=u:2 app.argv=s:two } pdata{ rank=r:3 locstr=s:SK0 }"
#define ONE_APP "nmap=s:a,b pmap=s:0;1 wdir=s:/work app.argv=s:one pmem=u:64"

struct spelled {
    pmix_info_t *items;
    size_t count;
    struct infos infos;
};

static struct spelled spell(struct openpmix_dialect dialect, const char *text,
                            struct openpmix_job_view view)
{
    struct segment *job = job_of((struct registration){.text = text, .hostname = "b"});
    struct openpmix_writer out = openpmix_writer_of(dialect);
    struct spelled spelled;

    openpmix_put_job(&out, job, &view);

    struct openpmix_reader in = reader_over(&out);
    spelled.items = openpmix_get_job(&in, &spelled.count);
    spelled.infos = (struct infos){spelled.items, spelled.count};
    assert_all_read(&in);
    buf_free(&out.buf);
    segment_unref(job);
    return spelled;
}

/* The nth array with that key, from 0. None if there are fewer. */
static struct infos nth_array(struct infos infos, const char *key, int nth)
{
    for (size_t i = 0; i < infos.count; i++) {
        if (strcmp(infos.items[i].key, key) == 0 && nth-- == 0)
            return value_infos(&infos.items[i].value);
    }
    return (struct infos){0};
}

Test(openpmix_job, each_key_goes_at_its_level)
{
    struct spelled job =
        spell(V41, TWO_APPS, (struct openpmix_job_view){"b", OPENPMIX_LOCAL_RANKS, false});
    struct infos node = nth_array(job.infos, PMIX_NODE_INFO_ARRAY, 0);
    struct infos app = nth_array(job.infos, PMIX_APP_INFO_ARRAY, 1);
    struct infos rank = nth_array(job.infos, PMIX_PROC_INFO_ARRAY, 1);

    cr_assert_str_eq(job.items[0].key, PMIX_SESSION_ID);
    cr_assert_eq(infos_integer(job.infos, PMIX_UNIV_SIZE, 0), 9);
    cr_assert_eq(infos_integer(job.infos, PMIX_MAX_PROCS, 0), 5);
    cr_assert_str_eq(infos_string(job.infos, PMIX_NODE_LIST), "a,b,c");
    cr_assert_str_eq(infos_string(job.infos, "pmix.custom"), "job");
    cr_assert_str_eq(infos_string(job.infos, PMIX_LOCAL_TOPO), "<topology");
    cr_assert_null(infos_find(job.infos, PMIX_LOCAL_PEERS));
    cr_assert_null(infos_find(job.infos, PMIX_NODE_MAP));
    cr_assert_null(infos_find(job.infos, "pmix.own"));

    cr_assert_str_eq(infos_string(node, PMIX_HOSTNAME), "b");
    cr_assert_str_eq(infos_string(node, PMIX_LOCAL_PEERS), "2,3");
    cr_assert_eq(infos_integer(node, PMIX_NODEID, 0), 1);
    cr_assert_eq(infos_integer(app, PMIX_APPNUM, 0), 5);
    cr_assert_eq(infos_integer(app, PMIX_APPLDR, 0), 3);
    cr_assert_str_eq(infos_string(app, PMIX_APP_ARGV), "two");
    cr_assert_eq(infos_integer(rank, PMIX_RANK, 0), 3);
    cr_assert_eq(infos_integer(rank, PMIX_NODE_RANK, 0), 1);
    cr_assert_str_eq(infos_string(rank, PMIX_LOCALITY_STRING), "SK0");

    cr_assert_eq(nth_array(job.infos, PMIX_NODE_INFO_ARRAY, 1).count, 0);
    cr_assert_eq(nth_array(job.infos, PMIX_PROC_INFO_ARRAY, 2).count, 0);
    items_free(PMIX_INFO, job.items, job.count);
}

Test(openpmix_job, release_3_gets_the_later_keys_flat_too)
{
    struct openpmix_job_view view = {"b", OPENPMIX_NO_RANKS, false};
    struct spelled old = spell(V3, ONE_APP, view);
    struct spelled new = spell(V41, ONE_APP, view);
    struct spelled several = spell(V3, TWO_APPS, view);

    cr_assert_str_eq(infos_string(old.infos, PMIX_APP_ARGV), "one");
    cr_assert_eq(infos_integer(old.infos, PMIX_AVAIL_PHYS_MEMORY, 0), 64);
    cr_assert_null(infos_find(old.infos, PMIX_WDIR));
    cr_assert_null(infos_find(old.infos, PMIX_PROC_INFO_ARRAY));
    cr_assert_null(infos_find(new.infos, PMIX_APP_ARGV));
    cr_assert_null(infos_find(several.infos, PMIX_APP_ARGV));
    cr_assert_str_eq(infos_string(nth_array(new.infos, PMIX_APP_INFO_ARRAY, 0), PMIX_WDIR),
                     "/work");
    items_free(PMIX_INFO, old.items, old.count);
    items_free(PMIX_INFO, new.items, new.count);
    items_free(PMIX_INFO, several.items, several.count);
}

Test(openpmix_job, release_4_gets_no_reserved_key_that_it_does_not_know)
{
    struct openpmix_dialect release_4 = {OPENPMIX_RELEASE(4, 2, 2), OPENPMIX_V41, false};
    struct spelled job = spell(release_4,
                               ONE_APP " custom=s:x gpu.support=u:1 tmpdir=s:/tmp "
                                       "pdata{ rank=r:0 custom=s:y locstr=s:SK0 }",
                               (struct openpmix_job_view){"b", OPENPMIX_ALL_RANKS, true});
    struct infos rank = nth_array(job.infos, PMIX_PROC_INFO_ARRAY, 0);

    cr_assert_null(infos_find(job.infos, "pmix.custom"));
    cr_assert_null(infos_find(job.infos, PMIX_GPU_SUPPORT));
    cr_assert_null(infos_find(rank, "pmix.custom"));
    cr_assert_str_eq(infos_string(job.infos, PMIX_TMPDIR), "/tmp");
    cr_assert_str_eq(infos_string(rank, PMIX_LOCALITY_STRING), "SK0");
    items_free(PMIX_INFO, job.items, job.count);
}

Test(openpmix_job, our_node_has_the_name_that_the_client_was_told)
{
    struct spelled job =
        spell(V41, TWO_APPS, (struct openpmix_job_view){"b.example", OPENPMIX_NO_RANKS, false});
    struct infos node = nth_array(job.infos, PMIX_NODE_INFO_ARRAY, 0);

    cr_assert_str_eq(infos_string(node, PMIX_HOSTNAME), "b.example");
    cr_assert_str_eq(infos_string(node, PMIX_HOSTNAME_ALIASES), "b,b.lan");
    items_free(PMIX_INFO, job.items, job.count);
}

static void assert_same_answer(const struct segment *found, const struct segment *wanted,
                               const char *key, pmix_rank_t rank)
{
    struct job_query query = job_query_of(key, rank, 3);
    pmix_value_t values[2] = {0};

    cr_assert_eq(job_get(found, &query, &values[0]), job_get(wanted, &query, &values[1]), "%s",
                 key);
    assert_same_value(&values[0], &values[1]);
    PMIx_Value_destruct(&values[0]);
    PMIx_Value_destruct(&values[1]);
}

Test(openpmix_job, all_ranks_build_the_same_job_again)
{
    static const char *const keys[] = {
        PMIX_JOB_SIZE,   PMIX_PROC_MAP,  PMIX_NODE_MAP,    PMIX_HOSTNAME,        PMIX_NODEID,
        PMIX_LOCAL_RANK, PMIX_APPNUM,    PMIX_APP_RANK,    PMIX_LOCALITY_STRING, PMIX_APP_ARGV,
        PMIX_SESSION_ID, PMIX_NODE_SIZE, PMIX_LOCAL_PEERS,
    };
    struct segment *original = job_of((struct registration){.text = TWO_APPS, .hostname = "b"});

    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        struct openpmix_job_view view = {"b", OPENPMIX_ALL_RANKS, .in_get = i % 2};
        struct spelled spelled = spell(dialects[i], TWO_APPS, view);
        struct job_source source = {.nspace = "job", .hostname = "b", .infos = spelled.infos};
        struct buf bytes = {0};

        cr_assert_eq(job_build(&source, &bytes), PMIX_SUCCESS);

        struct segment *again = segment_seal(&bytes);
        for (size_t k = 0; k < COUNT_OF(keys); k++) {
            assert_same_answer(again, original, keys[k], ALL);
            for (pmix_rank_t rank = 0; rank < 5; rank++)
                assert_same_answer(again, original, keys[k], rank);
        }
        segment_unref(again);
        items_free(PMIX_INFO, spelled.items, spelled.count);
    }
    segment_unref(original);
}

Test(openpmix_job, an_unknown_session_has_no_id)
{
    pmix_info_t session[] = {
        {PMIX_SESSION_ID, 0, {PMIX_UINT32, .data.uint32 = UINT32_MAX}},
        {PMIX_UNIV_SIZE, 0, {PMIX_UINT32, .data.uint32 = 2}},
    };
    struct openpmix_writer out = openpmix_writer_of(V41);
    size_t count;

    openpmix_put_kval_infos(&out, PMIX_SESSION_INFO_ARRAY, (struct infos){session, 2});

    struct openpmix_reader in = reader_over(&out);
    pmix_info_t *infos = openpmix_get_job(&in, &count);
    cr_assert_eq(value_infos(&infos->value).count, 1);
    cr_assert_str_eq(value_infos(&infos->value).items->key, PMIX_UNIV_SIZE);
    items_free(PMIX_INFO, infos, count);
    buf_free(&out.buf);
}

Test(openpmix_job, any_allocation_may_fail)
{
    struct segment *job = job_of((struct registration){.text = ONE_APP, .hostname = "b"});

    for (long n = 1;; n++) {
        struct openpmix_writer out = openpmix_writer_of(V41);
        size_t count;

        fail_allocation(n);
        openpmix_put_job(&out, job, &(struct openpmix_job_view){"x", OPENPMIX_ALL_RANKS, false});

        struct openpmix_reader in = openpmix_reader_of(V41, out.buf.bytes, out.buf.size);
        in.error = out.error;

        pmix_info_t *infos = openpmix_get_job(&in, &count);
        bool failed = allocation_failed();
        items_free(PMIX_INFO, infos, count);
        buf_free(&out.buf);
        cr_assert_eq(in.error, failed ? PMIX_ERR_NOMEM : PMIX_SUCCESS, "allocation %ld", n);
        if (!failed)
            break;
    }
    segment_unref(job);
}

/* Ranks' values. */

static void commit_one(struct openpmix_writer *out, pmix_scope_t scope, const char *key,
                       pmix_value_t value)
{
    struct openpmix_writer buffer = openpmix_writer_of(out->dialect);

    openpmix_put_kval(&buffer, key, &value);
    openpmix_put_one(out, PMIX_SCOPE, &scope);
    openpmix_put_buffer(out, &buffer);
}

static pmix_value_t number(uint32_t it)
{
    return (pmix_value_t){PMIX_UINT32, .data.uint32 = it};
}

/* Frees the commit, and returns how many entries it had. They point into the record. */
static size_t entries_of(struct openpmix_writer *commit, struct writer *record,
                         struct kv_entry entries[4])
{
    struct openpmix_reader in = reader_over(commit);
    size_t count = 0;

    openpmix_get_commit(&in, record);
    assert_all_read(&in);
    buf_free(&commit->buf);

    struct reader kept = reader_of(record->buf.bytes, record->buf.size);
    while (count < 4 && get_entry(&kept, &entries[count]))
        count++;
    return count;
}

Test(openpmix_values, two_values_of_one_key_stay_two_entries)
{
    struct openpmix_writer out = openpmix_writer_of(V41);
    struct writer record = {0};
    struct kv_entry entries[4];

    commit_one(&out, PMIX_LOCAL, "address", number(1));
    commit_one(&out, PMIX_REMOTE, "address", number(2));
    cr_assert_eq(entries_of(&out, &record, entries), 2);
    cr_assert_eq(entries[0].scope, PMIX_REMOTE);
    cr_assert_eq(entries[0].value[1], 2);
    cr_assert_eq(entries[1].scope, PMIX_LOCAL);
    cr_assert_eq(entries[1].value[1], 1);
    buf_free(&record.buf);
}

Test(openpmix_values, our_commit_keeps_each_scope)
{
    static const struct kv_entry sent[] = {
        {PMIX_LOCAL, "1", "\x0e\x01", 2},
        {PMIX_REMOTE, "2", "\x0e\x02", 2},
        {PMIX_GLOBAL, "3", "\x0e\x03", 2},
    };

    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        struct openpmix_writer out = openpmix_writer_of(dialects[i]);
        struct writer record = {0};
        struct kv_entry entries[4];

        openpmix_put_commit(&out, sent, 0);
        cr_assert_eq(out.buf.size, 0);
        openpmix_put_commit(&out, sent, 3);
        cr_assert_eq(entries_of(&out, &record, entries), 3);
        for (size_t k = 0; k < 3; k++) {
            cr_assert_str_eq(entries[k].key, sent[entries[k].scope - 1].key);
            cr_assert_eq(entries[k].value[1], entries[k].scope);
        }
        buf_free(&record.buf);
    }
}

Test(openpmix_values, a_qualified_value_is_found_by_us_and_goes_back_whole)
{
    pmix_info_t infos[] = {
        {PMIX_GROUP_LOCAL_CID, 0, {PMIX_SIZE, .data.size = 3}},
        {PMIX_GROUP_CONTEXT_ID, PMIX_INFO_QUALIFIER, {PMIX_SIZE, .data.size = 99}},
    };
    pmix_value_t array = {PMIX_DATA_ARRAY,
                          .data.darray = &(pmix_data_array_t){PMIX_INFO, 2, infos}};
    struct openpmix_writer out = openpmix_writer_of(V41);
    struct writer record = {0};
    struct kv_entry entries[4];
    pmix_key_t key;
    pmix_value_t value;

    commit_one(&out, PMIX_GLOBAL, PMIX_QUALIFIED_VALUE, array);
    cr_assert_eq(entries_of(&out, &record, entries), 1);
    cr_assert_eq(qualified_key(key, infos[0].key, (struct infos){infos + 1, 1}, true),
                 PMIX_SUCCESS);
    cr_assert_str_eq(entries[0].key, key);
    cr_assert(key_is_qualified(key));
    cr_assert_not(key_is_qualified("#1:key"));

    struct reader ours = reader_of(entries[0].value, entries[0].size);
    get_value(&ours, &value);
    assert_same_value(&value, &infos[0].value);

    openpmix_put_record(&out, record.buf.bytes, record.buf.size);

    struct openpmix_reader theirs = reader_over(&out);
    cr_assert_str_eq(openpmix_get_kval(&theirs, &value), PMIX_QUALIFIED_VALUE);
    assert_same_value(&value, &array);
    cr_assert_eq(value_infos(&value).items[1].flags, PMIX_INFO_QUALIFIER);
    PMIx_Value_destruct(&value);
    buf_free(&out.buf);
    buf_free(&record.buf);
}

Test(openpmix_values, a_value_that_cannot_go_fails_a_commit_but_not_a_reply)
{
    static const struct kv_entry entries[] = {
        {PMIX_GLOBAL, "later type", "\x33\x01", 2},
        {PMIX_GLOBAL, "malformed", "\x03", 1},
        {PMIX_REMOTE, "hidden", NULL, 0},
        {PMIX_GLOBAL, "good", "\x0e\x01", 2},
    };
    struct openpmix_writer out = openpmix_writer_of(V3);
    struct writer record = {0};
    pmix_value_t value;

    for (size_t i = 0; i < COUNT_OF(entries); i++)
        put_entry(&record, &entries[i]);
    openpmix_put_record(&out, record.buf.bytes, record.buf.size);

    struct openpmix_reader in = reader_over(&out);
    cr_assert_str_eq(openpmix_get_kval(&in, &value), "good");
    assert_all_read(&in);

    openpmix_put_commit(&out, entries, 1);
    cr_assert_eq(out.error, PMIX_ERR_NOT_SUPPORTED);
    buf_free(&out.buf);
    buf_free(&record.buf);
}

static pmix_status_t commit_outcome(pmix_scope_t scope, const char *key, size_t room)
{
    struct openpmix_writer out = openpmix_writer_of(V41);
    struct writer record = {0};

    commit_one(&out, scope, key, number(1));

    struct openpmix_reader in = reader_over(&out);
    in.budget = &(struct budget){.limit = room};
    openpmix_get_commit(&in, &record);
    buf_free(&out.buf);
    buf_free(&record.buf);
    return in.error;
}

Test(openpmix_values, a_bad_commit_gets_a_fitting_status)
{
    cr_assert_eq(commit_outcome(PMIX_LOCAL, "key", 4096), PMIX_SUCCESS);
    cr_assert_eq(commit_outcome(PMIX_LOCAL, "key", 16), PMIX_ERR_OUT_OF_RESOURCE);
    cr_assert_eq(commit_outcome(PMIX_INTERNAL, "key", 4096), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(commit_outcome(PMIX_LOCAL, "", 4096), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(commit_outcome(PMIX_LOCAL, PMIX_QUALIFIED_VALUE, 4096), PMIX_ERR_BAD_PARAM);
}
