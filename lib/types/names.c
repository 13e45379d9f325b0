/* The names of constants and attributes, and of the library. A constant is shown as the headers
 * spell it, so that what a log says can be searched for. Where two names share a value, the first
 * in the header wins. */
#include "base/list.h"
#include "types/table.h"

#include "name_tables.h"
#include "types/support.h"

#include <pmix/src/include/pmix_frameworks.h>

struct constant {
    int64_t value;
    char text[48];
};

static const struct constant statuses[] = {STATUS_NAMES};
static const struct constant data_types[] = {DATA_TYPE_NAMES};
static const struct constant ranks[] = {RANK_NAMES};
static const struct constant proc_states[] = {PROC_STATE_NAMES};
static const struct constant job_states[] = {JOB_STATE_NAMES};
static const struct constant scopes[] = {SCOPE_NAMES};
static const struct constant ranges[] = {DATA_RANGE_NAMES};
static const struct constant persistences[] = {PERSISTENCE_NAMES};
static const struct constant allocations[] = {ALLOC_DIRECTIVE_NAMES};
static const struct constant resource_blocks[] = {RESOURCE_BLOCK_DIRECTIVE_NAMES};
static const struct constant link_states[] = {LINK_STATE_NAMES};
static const struct constant device_types[] = {DEVICE_TYPE_NAMES};
static const struct constant info_directives[] = {INFO_DIRECTIVES_NAMES};

static const struct constant comparisons[] = {
    {PMIX_EQUAL, "PMIX_EQUAL"},
    {PMIX_VALUE1_GREATER, "PMIX_VALUE1_GREATER"},
    {PMIX_VALUE2_GREATER, "PMIX_VALUE2_GREATER"},
    {PMIX_VALUE_TYPE_DIFFERENT, "PMIX_VALUE_TYPE_DIFFERENT"},
    {PMIX_VALUE_INCOMPATIBLE_OBJECTS, "PMIX_VALUE_INCOMPATIBLE_OBJECTS"},
    {PMIX_VALUE_COMPARISON_NOT_AVAIL, "PMIX_VALUE_COMPARISON_NOT_AVAIL"},
};

static const struct constant group_operations[] = {
    {PMIX_GROUP_CONSTRUCT, "PMIX_GROUP_CONSTRUCT"},
    {PMIX_GROUP_DESTRUCT, "PMIX_GROUP_DESTRUCT"},
    {PMIX_GROUP_NONE, "PMIX_GROUP_NONE"},
};

/* Each attribute's name and then its key, end to end with their NULs. */
static const char attributes[] = ATTRIBUTE_NAMES;

/* Open MPI 5 binds this at load. There are no plugins to list. */
char *pmix_framework_names[] = {NULL};

const char *PMIx_Get_version(void)
{
    return "uvpmix " UVPMIX_VERSION " (PMIx Standard 5.0, ABI of PMIx " UVPMIX_LEVEL ")";
}

static const char *find(const struct constant *names, size_t count, int64_t value)
{
    for (size_t i = 0; i < count; i++) {
        if (names[i].value == value)
            return names[i].text;
    }
    return NULL;
}

#define FIND(names, value) find(names, COUNT_OF(names), value)

const char *constant_name(pmix_data_type_t id, int64_t value)
{
    switch (id) {
    case PMIX_STATUS:
        return FIND(statuses, value);
    case PMIX_DATA_TYPE:
        return FIND(data_types, value);
    case PMIX_PROC_RANK:
        return FIND(ranks, value);
    case PMIX_PROC_STATE:
        return FIND(proc_states, value);
    case PMIX_JOB_STATE:
        return FIND(job_states, value);
    case PMIX_SCOPE:
        return FIND(scopes, value);
    case PMIX_DATA_RANGE:
        return FIND(ranges, value);
    case PMIX_PERSIST:
        return FIND(persistences, value);
    case PMIX_ALLOC_DIRECTIVE:
        return FIND(allocations, value);
    case PMIX_RESBLOCK_DIRECTIVE:
        return FIND(resource_blocks, value);
    case PMIX_LINK_STATE:
        return FIND(link_states, value);
    case PMIX_DEVTYPE:
        return FIND(device_types, value);
    default:
        return NULL;
    }
}

static const char *or_unknown(const char *name)
{
    if (!name)
        return "UNKNOWN";
    return name;
}

#define NAMER(Name, name, names)                                                                   \
    const char *PMIx_##Name##_string(pmix_##name##_t value)                                        \
    {                                                                                              \
        return or_unknown(FIND(names, (int64_t)value));                                            \
    }

NAMER(Error, status, statuses)
NAMER(Data_type, data_type, data_types)
NAMER(Proc_state, proc_state, proc_states)
NAMER(Job_state, job_state, job_states)
NAMER(Scope, scope, scopes)
NAMER(Data_range, data_range, ranges)
NAMER(Persistence, persistence, persistences)
NAMER(Alloc_directive, alloc_directive, allocations)
NAMER(Resource_block_directive, resource_block_directive, resource_blocks)
NAMER(Link_state, link_state, link_states)
NAMER(Device_type, device_type, device_types)
NAMER(Value_comparison, value_cmp, comparisons)
NAMER(Group_operation, group_operation, group_operations)

pmix_status_t PMIx_Error_code(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(statuses); i++) {
        if (strcasecmp(statuses[i].text, name) == 0)
            return (pmix_status_t)statuses[i].value;
    }
    return INT32_MIN;
}

/* Every mix is spelled out, because the result must last and may not be shared scratch space. */
const char *PMIx_IOF_channel_string(pmix_iof_channel_t channels)
{
    static const char mixes[][28] = {
        "NONE",
        "STDIN",
        "STDOUT",
        "STDIN|STDOUT",
        "STDERR",
        "STDIN|STDERR",
        "STDOUT|STDERR",
        "STDIN|STDOUT|STDERR",
        "STDDIAG",
        "STDIN|STDDIAG",
        "STDOUT|STDDIAG",
        "STDIN|STDOUT|STDDIAG",
        "STDERR|STDDIAG",
        "STDIN|STDERR|STDDIAG",
        "STDOUT|STDERR|STDDIAG",
        "STDIN|STDOUT|STDERR|STDDIAG",
    };

    return mixes[channels % COUNT_OF(mixes)];
}

char *PMIx_Info_directives_string(pmix_info_directives_t directives)
{
    struct buf text = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < COUNT_OF(info_directives); i++) {
        if (directives & info_directives[i].value)
            ok = buf_printf(&text, "%s%s", text.size ? "|" : "", info_directives[i].text);
    }
    if (!ok || (!text.size && !buf_printf(&text, "NONE")))
        buf_free(&text);
    return text.bytes;
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

const char *PMIx_Get_attribute_string(const char *name)
{
    for (const char *at = attributes; name && *at; at = after(after(at))) {
        if (strcasecmp(at, name) == 0)
            return after(at);
    }
    return name;
}

const char *PMIx_Get_attribute_name(const char *key)
{
    for (const char *at = attributes; key && *at; at = after(after(at))) {
        if (strcmp(after(at), key) == 0)
            return at;
    }
    return key;
}

pmix_data_type_t attribute_type(const char *key)
{
    static const unsigned char types[] = {ATTRIBUTE_TYPES};
    size_t index = 0;

    for (const char *at = attributes; *at; at = after(after(at)), index++) {
        if (strcmp(after(at), key) == 0)
            return types[index];
    }
    return PMIX_UNDEF;
}
