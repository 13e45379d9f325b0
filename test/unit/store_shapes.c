/* Any placement of ranks, in any shape that a host may give it, answers as a plain table does. */
#include "base/list.h"
#include "store_job.h"

#include <pmix_server.h>

enum {
    MOST_RANKS = 60,
    MOST_NODES = 9,
    MOST_APPS = 3,
    JOBS = 300
};

struct table {
    uint32_t size, nodes, apps, here;
    uint32_t node_of[MOST_RANKS], app_of[MOST_RANKS];
    uint32_t extra[MOST_RANKS]; /* a key that cannot be derived */
    const char *names[MOST_NODES];
};

static uint64_t seed = 1;

static uint32_t below(uint32_t limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % limit;
}

/* Block, cyclic, block-cyclic and random stretches, one after another. Every node gets a rank. */
static void deal(struct table *table)
{
    uint32_t number[MOST_NODES], nodes = 1 + below(MOST_NODES);

    for (uint32_t rank = 0; rank < table->size;) {
        uint32_t count = below(2) ? table->size : 1 + below(20), start = below(nodes);
        uint32_t block = below(6), width = below(2) ? nodes : 1 + below(nodes);

        for (uint32_t i = 0; i < count && rank < table->size; i++)
            table->node_of[rank++] = block ? (start + i / block % width) % nodes : below(nodes);
    }
    for (uint32_t node = 0; node < nodes; node++) {
        bool used = false;

        for (uint32_t rank = 0; rank < table->size; rank++)
            used |= table->node_of[rank] == node;
        number[node] = table->nodes;
        table->nodes += used;
    }
    for (uint32_t rank = 0; rank < table->size; rank++)
        table->node_of[rank] = number[table->node_of[rank]];
}

static struct table random_table(void)
{
    static const char *const names[] = {
        "n10", "n9",        "n009",         "r1-n02-g3",    "7",    "10.0.0.1",
        "n09", "10.0.0.10", "c1.east.test", "c1.west.test", "n1_a",
    };
    struct table table = {.size = 1 + below(MOST_RANKS), .apps = 1};
    uint32_t start = below(COUNT_OF(names)), step = 1 + below(COUNT_OF(names) - 1);

    deal(&table);
    table.here = below(table.nodes);
    for (uint32_t node = 0; node < table.nodes; node++)
        table.names[node] = names[(start + node * step) % COUNT_OF(names)];
    for (uint32_t rank = 1; rank < table.size; rank++) {
        table.apps += table.apps < MOST_APPS && below(20) == 0;
        table.app_of[rank] = table.apps - 1;
        table.extra[rank] = below(4) ? table.extra[rank - 1] - 3 : below(100);
    }
    return table;
}

/* How many ranks below `end` have the same value as `wanted`. */
static uint32_t count_of(const uint32_t *column, uint32_t wanted, uint32_t end)
{
    uint32_t count = 0;

    for (uint32_t rank = 0; rank < end; rank++)
        count += column[rank] == wanted;
    return count;
}

static void write_peers(const struct table *table, uint32_t node, struct buf *text)
{
    for (uint32_t rank = 0, count = 0; rank < table->size; rank++) {
        if (table->node_of[rank] == node)
            buf_printf(text, "%s%u", count++ ? "," : "", rank);
    }
}

static void write_list(const struct table *table, bool names, struct buf *text)
{
    for (uint32_t node = 0; node < table->nodes; node++) {
        buf_printf(text, "%s%s",
                   node == 0 ? ""
                   : names   ? ","
                             : ";",
                   names ? table->names[node] : "");
        if (!names)
            write_peers(table, node, text);
    }
}

enum {
    NODE_MAP = 1,
    PROC_MAP = 2,
    GENERATED = 4,
    RANK_NAMES = 8,
    RANK_IDS = 16,
    WRONG_IDS = 32, /* as Slurm gives them */
    NODE_ARRAYS = 64,
    NODE_PEERS = 128,
    RANKS_IN_NODES = 256,
};

static void write_map(const struct table *table, unsigned shape, bool names, struct buf *text)
{
    struct buf list = {0};
    char *map = NULL;

    write_list(table, names, &list);
    if (shape & GENERATED)
        (names ? PMIx_generate_regex : PMIx_generate_ppn)(list.bytes, &map);
    buf_printf(text, "%cmap=%c:%s ", names ? 'n' : 'p', "sx"[below(2)], map ? map : list.bytes);
    buf_free(&list);
    free(map);
}

static void write_rank(const struct table *table, unsigned shape, uint32_t rank, bool with_app,
                       struct buf *text)
{
    uint32_t node = table->node_of[rank];

    buf_printf(text, "pdata{ rank=r:%u extra=u:%u word=s:%u ", rank, table->extra[rank],
               table->extra[rank] / 16);
    if (with_app)
        buf_printf(text, "appnum=i:%u ", table->app_of[rank]);
    if (node == table->here)
        buf_printf(text, "lrank=h:%u ", count_of(table->node_of, node, rank));
    if (shape & RANK_NAMES)
        buf_printf(text, "hname=s:%s ", table->names[node]);
    if (shape & (RANK_IDS | WRONG_IDS))
        buf_printf(text, "nodeid=u:%u ", shape & RANK_IDS ? node : table->here);
    buf_printf(text, "} ");
}

static void write_shape(const struct table *table, unsigned shape, struct buf *text)
{
    bool app_arrays = below(2), backwards = below(2);

    buf_printf(text, "%s", below(2) ? "ssn.arr{ job.arr{ " : "");
    for (uint32_t i = 0; !(shape & RANKS_IN_NODES) && i < table->size; i++)
        write_rank(table, shape, backwards ? table->size - 1 - i : i, !app_arrays, text);
    for (uint32_t node = table->nodes; shape & NODE_ARRAYS && node-- > 0;) {
        buf_printf(text, "node.arr{ nodeid=u:%u hname=s:%s ", node, table->names[node]);
        for (uint32_t rank = 0; shape & RANKS_IN_NODES && rank < table->size; rank++) {
            if (table->node_of[rank] == node)
                write_rank(table, shape, rank, !app_arrays, text);
        }
        if (shape & NODE_PEERS) {
            buf_printf(text,
                       "local.size=u:%u lpeers=s:", count_of(table->node_of, node, table->size));
            write_peers(table, node, text);
        }
        buf_printf(text, " } ");
    }
    for (uint32_t app = table->apps; app_arrays && app-- > 0;) {
        buf_printf(text, "app.arr{ appnum=u:%u app.size=u:%u } ", app,
                   count_of(table->app_of, app, table->size));
    }
    if (shape & NODE_MAP)
        write_map(table, shape, true, text);
    if (shape & PROC_MAP)
        write_map(table, shape, false, text);
    if (below(2))
        buf_printf(text, "job.size=u:%u ", table->size);
}

static const char *number(char letter, uint32_t value)
{
    static char text[16];

    snprintf(text, sizeof text, "%c:%u", letter, value);
    return text;
}

static void check_rank(const struct table *table, const struct segment *job, uint32_t rank)
{
    uint32_t node = table->node_of[rank], local = count_of(table->node_of, node, rank);
    uint32_t app = table->app_of[rank], app_rank = count_of(table->app_of, app, rank);
    char name[32];

    if (job_node_of(job, rank) != node || job_node_rank(job, node, local) != rank)
        cr_assert_fail("rank %u is misplaced", rank);
    snprintf(name, sizeof name, "s:%s", table->names[node]);
    EXPECT(job, rank, PMIX_HOSTNAME, name);
    EXPECT(job, rank, PMIX_NODEID, number('u', node));
    EXPECT(job, rank, PMIX_NODE_SIZE, number('u', count_of(table->node_of, node, table->size)));
    EXPECT(job, rank, PMIX_LOCAL_RANK, number('h', local));
    EXPECT(job, rank, PMIX_NODE_RANK, number('h', local));
    EXPECT(job, rank, PMIX_APPNUM, number('u', app));
    EXPECT(job, rank, PMIX_APP_RANK, number('r', app_rank));
    EXPECT(job, rank, PMIX_APPLDR, number('r', rank - app_rank));
    EXPECT(job, rank, PMIX_APP_SIZE, number('u', count_of(table->app_of, app, table->size)));
    EXPECT(job, rank, PMIX_GLOBAL_RANK, number('r', rank));
    EXPECT(job, rank, "pmix.extra", number('u', table->extra[rank]));
    EXPECT(job, rank, "pmix.word", number('s', table->extra[rank] / 16));
}

/* Reads the map as MPICH does: its triples over and over, until every rank has a node. */
static void check_anl_map(const struct table *table, const char *map)
{
    const char *start = map + strlen("s:(vector"), *at = start;

    for (uint32_t rank = 0; rank < table->size;) {
        unsigned node, nodes, block;
        int length = 0;

        if (sscanf(at, ",(%u,%u,%u)%n", &node, &nodes, &block, &length) != 3)
            cr_assert_fail("%s is malformed", map);
        for (unsigned i = 0; i < nodes * block && rank < table->size; i++) {
            if (table->node_of[rank++] != node + i / block)
                cr_assert_fail("%s misplaces rank %u", map, rank - 1);
        }
        at = at[length] == ')' ? start : at + length;
    }
}

static void check_job(const struct table *table, const struct segment *job)
{
    struct buf text = {0};

    cr_assert_eq(job_this_node(job), table->here);
    EXPECT(job, ALL, PMIX_JOB_SIZE, number('u', table->size));
    EXPECT(job, ALL, PMIX_UNIV_SIZE, number('u', table->size));
    EXPECT(job, ALL, PMIX_NUM_NODES, number('u', table->nodes));
    EXPECT(job, ALL, PMIX_JOB_NUM_APPS, number('u', table->apps));
    check_anl_map(table, answer(job, query_of(ALL, PMIX_ANL_MAP)));
    for (int names = 0; names < 2; names++, text.size = 0) {
        buf_printf(&text, "s:");
        write_list(table, names, &text);
        EXPECT(job, ALL, names ? PMIX_NODE_LIST : PMIX_PROC_MAP_RAW, text.bytes);
    }
    for (uint32_t node = 0; node < table->nodes; node++, text.size = 0) {
        buf_printf(&text, "s:");
        write_peers(table, node, &text);
        EXPECT_WITH(job, ALL, PMIX_LOCAL_PEERS, text.bytes, .hostname = table->names[node]);
        EXPECT_WITH(job, ALL, PMIX_LOCAL_PEERS, text.bytes, .nodeid = &node);
    }
    for (uint32_t rank = 0; rank < table->size; rank++)
        check_rank(table, job, rank);
    buf_free(&text);
}

Test(store_shapes, every_shape_answers_as_a_table)
{
    static const unsigned shapes[] = {
        NODE_MAP | PROC_MAP,
        NODE_MAP | PROC_MAP | GENERATED | RANK_NAMES | WRONG_IDS,
        NODE_MAP | PROC_MAP | GENERATED | RANK_NAMES | RANK_IDS | NODE_ARRAYS | NODE_PEERS,
        NODE_MAP | RANK_NAMES,
        NODE_MAP | RANK_IDS,
        PROC_MAP | RANK_NAMES,
        PROC_MAP | NODE_ARRAYS,
        RANK_NAMES | RANK_IDS,
        NODE_ARRAYS | RANK_IDS,
        NODE_ARRAYS | NODE_PEERS,
        NODE_ARRAYS | RANKS_IN_NODES,
    };

    for (int i = 0; i < JOBS; i++) {
        struct table table = random_table();
        const char *here = table.names[table.here];
        uint32_t local_count = count_of(table.node_of, table.here, table.size);

        for (size_t k = 0; k < COUNT_OF(shapes); k++) {
            struct buf text = {0};

            write_shape(&table, shapes[k], &text);
            struct segment *job = JOB(text.bytes, here, local_count);
            struct segment *again = JOB("", here, local_count, NULL, job);
            check_job(&table, job);
            check_job(&table, again);
            segment_unref(job);
            segment_unref(again);
            buf_free(&text);
        }
    }
}

static size_t segment_size(uint32_t ranks, uint32_t block)
{
    enum {
        NODES = 8
    };
    struct buf text = {0};

    for (uint32_t rank = 0; rank < ranks; rank++) {
        buf_printf(
            &text, "pdata{ rank=r:%u appnum=i:0 grank=u:%u lrank=h:%u hname=s:n%u pdir=s:/ } ",
            rank, rank + 7, rank / block / NODES * block + rank % block, rank / block % NODES);
    }

    struct segment *job = JOB(text.bytes, "n0");
    size_t size = job->size;
    segment_unref(job);
    buf_free(&text);
    return size;
}

Test(store_shapes, a_regular_job_takes_no_room_for_each_rank)
{
    cr_assert_leq(segment_size(4096, 1), segment_size(64, 1) + 32);
    cr_assert_leq(segment_size(4096, 4), segment_size(64, 4) + 32);
    cr_assert_leq(segment_size(4096, 512), segment_size(64, 8) + 32);
}
