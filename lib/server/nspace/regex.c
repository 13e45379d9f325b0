/* The node map and process map that a host passes to PMIx_server_register_nspace. Slurm and Open
 * MPI pass each on as a PMIX_STRING, so it is one C string, with no NUL after its prefix. */
#include "base/diag.h"
#include "store/notation.h"

#include <pmix_server.h>
#include <stdio.h>
#include <string.h>

pmix_status_t PMIx_generate_regex(const char *input, char **output)
{
    if (!input || !output)
        return PMIX_ERR_BAD_PARAM;
    if (asprintf(output, NOTATION_RAW "%s", input) >= 0)
        return PMIX_SUCCESS;
    *output = NULL;
    return PMIX_ERR_NOMEM;
}

/* Writes one node's ranks in their order, consecutive ones as a range. */
static bool fold_ranks(struct notation *in, struct buf *out)
{
    uint32_t next_first = 0, next_last = 0;

    for (bool more = next_ranks(in, &next_first, &next_last); more;) {
        uint32_t first = next_first, last = next_last;

        while ((more = next_ranks(in, &next_first, &next_last)) && next_first == last + 1)
            last = next_last;
        if (!write_ranks(out, first, last) || (more && !buf_append(out, ",", 1)))
            return false;
    }
    return true;
}

pmix_status_t PMIx_generate_ppn(const char *input, char **ppn)
{
    if (!input || !ppn)
        return PMIX_ERR_BAD_PARAM;

    struct notation in = {.at = input, .end = input + strlen(input)};
    struct buf out = {0};
    bool written = buf_printf(&out, NOTATION_RAW) && fold_ranks(&in, &out);
    while (written && next_node(&in))
        written = buf_append(&out, ";", 1) && fold_ranks(&in, &out);
    written = written && buf_append(&out, "", 1);
    if (in.cause)
        diag("cannot make a process map: the list %s", in.cause);
    if (!written || in.error != PMIX_SUCCESS)
        buf_free(&out);
    *ppn = out.bytes;
    if (!written)
        return PMIX_ERR_NOMEM;
    return in.error;
}
