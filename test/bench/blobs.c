/* Writes the fence blobs of more nodes than could be played by real servers, with the library's own
 * writer. So it serves uvpmix alone.
 *
 *   bench-blobs RANKS NODES FILE
 *
 * RANKS and NODES are the bench host's -l and -N. FILE holds the real blob of node 1, which names
 * the fence; those of the further nodes are appended. */
#include "job.h"

#include "server/modex/batch.h"
#include "server/modex/blob.h"
#include "types/types.h"

static pmix_status_t keep_header(void *kept, const struct blob_header *header)
{
    *(struct blob_header *)kept = *header;
    return PMIX_ERR_EXISTS; /* ends the reading */
}

static struct blob_header read_header(FILE *file)
{
    char start[256];
    size_t size = fread(start, 1, sizeof start, file);
    struct blob_header header;
    struct blob_visitor visitor = {.header = keep_header};

    if (blobs_read(start, size, &visitor, &header) != PMIX_ERR_EXISTS)
        fail("the file does not start with a blob");
    return header;
}

static void add_rank(struct batch *batch, pmix_rank_t rank)
{
    char bytes[VALUE_SIZE];
    struct writer value = {0};

    value_fill(bytes, rank);
    put_value(&value, &(pmix_value_t){PMIX_BYTE_OBJECT, .data.bo = {bytes, sizeof bytes}});
    check(value.error, "put_value");
    batch_add_entry(batch,
                    &(struct kv_entry){PMIX_GLOBAL, JOB_KEY, value.buf.bytes, value.buf.size});
    batch_add_record(batch, rank, 1, 0);
    buf_free(&value.buf);
}

static void write_node(FILE *file, struct blob_header header, struct job job, uint32_t node)
{
    struct writer blob = {0};
    struct writer sections = {0};
    struct batch batch = {0};

    header.node += node;
    blob_put_nspace(&sections, JOB_NAME);
    for (uint32_t i = 0; i < RANKS_PER_NODE; i++)
        add_rank(&batch, job_first_rank(job, node) + i);
    batch_end(&batch, &sections);
    check(sections.error, "writing a batch");
    blob_begin(&blob, header);
    blob_put_terms(&blob, (struct blob_terms){.collects = true}, sections.buf.size);
    put_raw(&blob, sections.buf.bytes, sections.buf.size);
    blob_end(&blob);
    buf_free(&sections.buf);
    check(blob.error, "writing a blob");
    require(fwrite(blob.buf.bytes, 1, blob.buf.size, file) == blob.buf.size, "writing a blob");
    buf_free(&blob.buf);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        fail("usage: bench-blobs RANKS NODES FILE");

    struct job job = {parse_count(argv[1]), parse_count(argv[2])};
    FILE *file = fopen(argv[3], "r+e");

    require(file, argv[3]);

    struct blob_header header = read_header(file);

    require(fseek(file, 0, SEEK_END) == 0, argv[3]);
    for (uint32_t node = 2; node < job.nodes; node++)
        write_node(file, header, job, node);
    require(fclose(file) == 0, argv[3]);
    return 0;
}
