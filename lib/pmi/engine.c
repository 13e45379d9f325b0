/* A connection's input: buffering it, cutting it into messages, and following `init` and
 * `finalize`, which say what protocol those are in. */
#include "base/limits.h"
#include "pmi/dialect.h"
#include "pmi/request.h"

static void drop_spent_input(struct pmi_engine *engine)
{
    budget_refund(engine->budget, engine->start);
    buf_consume(&engine->input, engine->start);
    engine->start = 0;
    if (engine->input.size == 0 && engine->input.capacity > LIMIT_PMI_MESSAGE_BYTES)
        buf_free(&engine->input);
}

void pmi_feed(struct pmi_engine *engine, const char *bytes, size_t size)
{
    if (engine->problem[0])
        return;
    if (engine->input.size - engine->start + size > LIMIT_PMI_INPUT_BYTES) {
        pmi_complain(engine->problem, "too many requests wait for their turn");
    } else if (!budget_charge(engine->budget, size)) {
        pmi_complain(engine->problem, PMI_NO_ROOM);
    } else if (!buf_append(&engine->input, bytes, size)) {
        budget_refund(engine->budget, size);
        pmi_complain(engine->problem, "out of memory");
    }
}

static const struct pmi_dialect *choose_dialect(const struct pmi_engine *engine, char first_byte)
{
    /* Another `init` line may come at any time, and no PMI-2 frame starts with a letter. */
    if (engine->version == 2 && first_byte != 'c')
        return &pmi2_dialect;
    return &pmi1_dialect;
}

struct pmi_request *pmi_next(struct pmi_engine *engine)
{
    if (engine->problem[0] || engine->start == engine->input.size)
        return NULL;

    const char *bytes = engine->input.bytes + engine->start;
    const struct pmi_dialect *dialect = choose_dialect(engine, bytes[0]);
    size_t size = dialect->frame(engine, bytes, engine->input.size - engine->start);
    if (size == 0)
        return NULL;
    engine->start += size;

    struct pmi_request *request =
        pmi_request_parse(engine, dialect, bytes + dialect->header, size - dialect->header);
    /* Only once half is spent, so that moving the rest costs no more than reading it did. */
    if (engine->start >= engine->input.size / 2)
        drop_spent_input(engine);
    if (!request || request->problem[0])
        return request;

    if (request->op == PMI_INIT)
        engine->version = request->number;
    else if (request->op == PMI_FINALIZE)
        engine->version = 0;
    return request;
}

void pmi_engine_free(struct pmi_engine *engine)
{
    budget_refund(engine->budget, engine->input.size);
    buf_free(&engine->input);
    *engine = (struct pmi_engine){0};
}
