/* Job data of any shape, with any maps, written as test/unit/store_text.h reads it. Text after a
 * '|' is a second registration. What is accepted must agree with itself. */
#include "base/limits.h"
#include "fuzz.h"
#include "store_ask.h"

#include <pmix_server.h>

static void check_placement(const struct segment *job)
{
    uint32_t placed = 0;

    for (uint32_t node = 0; node < job_node_count(job); node++) {
        for (uint32_t i = 0; i < job_node_size(job, node); i++, placed++) {
            pmix_rank_t rank = job_node_rank(job, node, i);

            REQUIRE(job_node_of(job, rank) == node && job_local_rank(job, rank) == i);
            REQUIRE(i == 0 || job_node_rank(job, node, i - 1) < rank);
        }
    }
    REQUIRE(placed == job_header(job)->placed);
}

static struct segment *build(const char *text, const struct segment *previous)
{
    pmix_value_t infos = infos_of_text(text);
    struct job_source source = {"job", "b", 2, value_infos(&infos), .previous = previous};
    struct buf bytes = {0};
    pmix_status_t status = job_build(&source, &bytes);

    PMIx_Value_destruct(&infos);
    if (status != PMIX_SUCCESS)
        return NULL;

    struct segment *job = segment_seal(&bytes);
    REQUIRE(job && job_segment_valid(job) && ask_everything(job));
    if (is_small(job))
        check_placement(job);
    return job;
}

static void check_ppn(const char *list)
{
    char *once = NULL, *twice = NULL;

    if (PMIx_generate_ppn(list, &once) == PMIX_SUCCESS) {
        REQUIRE(PMIx_generate_ppn(once + strlen("raw:"), &twice) == PMIX_SUCCESS);
        REQUIRE(strcmp(once, twice) == 0);
    }
    free(once);
    free(twice);
}

/* A few digits can name millions of ranks or nodes, which is allowed, and slow to check. */
static bool is_large(const char *text)
{
    for (size_t size; *text; text += size ? size : 1) {
        size = strspn(text, "0123456789");
        unsigned long number = size ? strtoul(text, NULL, 10) : 0;

        if (number > 999 && (number <= LIMIT_RANKS || number > UINT32_MAX))
            return true;
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *second = text;

    REQUIRE(text);
    check_ppn(text);
    if (!is_large(text)) {
        struct segment *job = build(strsep(&second, "|"), NULL);

        if (second)
            segment_unref(build(second, job));
        segment_unref(job);
    }
    free(text);
    return 0;
}
