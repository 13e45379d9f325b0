/* The tables of exceptions, for types and for fields. */
#include "openpmix/exceptions.h"

#include "base/list.h"

static const struct openpmix_exception exceptions[TYPE_COUNT] = {
    [PMIX_SIZE] = {SINCE_V3, PMIX_UINT64, LABEL_IN_V3},
    [PMIX_PID] = {SINCE_V3, PMIX_UINT32, LABEL_ALWAYS},
    [PMIX_INT] = {SINCE_V3, PMIX_INT32, LABEL_IN_V3},
    [PMIX_UINT] = {SINCE_V3, PMIX_INT32, LABEL_IN_V3},
    [PMIX_TIME] = {SINCE_V3, PMIX_UINT64, LABEL_NEVER},

    [PMIX_COORD] = {.since = SINCE_V41},
    [PMIX_REGATTR] = {.since = SINCE_V41},
    [PMIX_REGEX] = {.since = SINCE_V41},
    [PMIX_JOB_STATE] = {.since = SINCE_V41},
    [PMIX_LINK_STATE] = {.since = SINCE_V41},
    [PMIX_PROC_CPUSET] = {.since = SINCE_V41},
    [PMIX_GEOMETRY] = {.since = SINCE_V41},
    [PMIX_DEVICE_DIST] = {.since = SINCE_V41},
    [PMIX_ENDPOINT] = {.since = SINCE_V41},
    [PMIX_TOPO] = {.since = SINCE_V41},
    [PMIX_DEVTYPE] = {.since = SINCE_V41},
    [PMIX_LOCTYPE] = {.since = SINCE_V41},
    [PMIX_COMPRESSED_BYTE_OBJECT] = {.since = SINCE_V41},
    [PMIX_PROC_NSPACE] = {.since = SINCE_V41},
    [PMIX_DATA_BUFFER] = {.since = SINCE_V41},
    [PMIX_STOR_MEDIUM] = {.since = SINCE_V41},
    [PMIX_STOR_ACCESS] = {.since = SINCE_V41},
    [PMIX_STOR_PERSIST] = {.since = SINCE_V41},
    [PMIX_STOR_ACCESS_TYPE] = {.since = SINCE_V41},

    /* 6.0 dropped the first four, and v41 does not know the rest. */
    [PMIX_PROC_STATS] = {.since = SINCE_NEVER},
    [PMIX_DISK_STATS] = {.since = SINCE_NEVER},
    [PMIX_NET_STATS] = {.since = SINCE_NEVER},
    [PMIX_NODE_STATS] = {.since = SINCE_NEVER},
    [PMIX_DEVICE] = {.since = SINCE_NEVER},
    [PMIX_RESBLOCK_DIRECTIVE] = {.since = SINCE_NEVER},
    [PMIX_RESOURCE_UNIT] = {.since = SINCE_NEVER},
    [PMIX_NODE_PID] = {.since = SINCE_NEVER},
};

/* From when on a type may be a value's, and a data array's. Found by sending each to each release.
 */
static const struct {
    uint8_t as_value, in_array; /* enum openpmix_since */
} takers[TYPE_COUNT] = {
    [PMIX_BOOL] = {SINCE_V3, SINCE_V41},
    [PMIX_PROC_INFO] = {SINCE_V41, SINCE_V3},
    [PMIX_ALLOC_DIRECTIVE] = {SINCE_V41, SINCE_NEVER},

    [PMIX_VALUE] = {.as_value = SINCE_NEVER},
    [PMIX_APP] = {.as_value = SINCE_NEVER},
    [PMIX_INFO] = {.as_value = SINCE_NEVER},
    [PMIX_PDATA] = {.as_value = SINCE_NEVER},
    [PMIX_INFO_DIRECTIVES] = {.as_value = SINCE_NEVER},
    [PMIX_QUERY] = {.as_value = SINCE_NEVER},

    [PMIX_COMMAND] = {SINCE_NEVER, SINCE_NEVER},
    [PMIX_DATA_TYPE] = {SINCE_NEVER, SINCE_NEVER},
    [PMIX_IOF_CHANNEL] = {SINCE_NEVER, SINCE_NEVER},

    [PMIX_PROC_STATE] = {.in_array = SINCE_NEVER},
    [PMIX_DATA_ARRAY] = {.in_array = SINCE_NEVER},
    [PMIX_JOB_STATE] = {.in_array = SINCE_NEVER},
    [PMIX_LINK_STATE] = {.in_array = SINCE_NEVER},
    [PMIX_DEVTYPE] = {.in_array = SINCE_NEVER},
    [PMIX_LOCTYPE] = {.in_array = SINCE_NEVER},
    [PMIX_COMPRESSED_BYTE_OBJECT] = {.in_array = SINCE_NEVER},
    [PMIX_DATA_BUFFER] = {.in_array = SINCE_NEVER},
    [PMIX_STOR_MEDIUM] = {.in_array = SINCE_NEVER},
    [PMIX_STOR_ACCESS] = {.in_array = SINCE_NEVER},
    [PMIX_STOR_PERSIST] = {.in_array = SINCE_NEVER},
    [PMIX_STOR_ACCESS_TYPE] = {.in_array = SINCE_NEVER},
};

static const struct {
    pmix_data_type_t owner;
    uint16_t offset;
    enum openpmix_field_form form;
} field_exceptions[] = {
    {PMIX_TIMEVAL, offsetof(struct timeval, tv_sec), FORM_SIGNED},
    {PMIX_TIMEVAL, offsetof(struct timeval, tv_usec), FORM_SIGNED},
    {PMIX_APP, offsetof(pmix_app_t, argv), FORM_INT_COUNT},
    {PMIX_PROC_INFO, offsetof(pmix_proc_info_t, exit_code), FORM_OMITTED},
};

static bool has_reached(enum openpmix_encoding encoding, enum openpmix_since since)
{
    return since == SINCE_V3 || (since == SINCE_V41 && encoding == OPENPMIX_V41);
}

const struct type *openpmix_type_of(enum openpmix_encoding encoding, pmix_data_type_t id,
                                    pmix_status_t *error)
{
    const struct type *type = type_of(id);

    if (type && has_reached(encoding, exceptions[id].since))
        return type;
    if (*error == PMIX_SUCCESS)
        *error = type ? PMIX_ERR_NOT_SUPPORTED : PMIX_ERR_UNKNOWN_DATA_TYPE;
    return NULL;
}

const struct type *openpmix_sent_as(const struct type *type)
{
    pmix_data_type_t id = exceptions[type_id(type)].sent_as;

    return id == PMIX_UNDEF ? type : &type_table[id];
}

bool openpmix_is_labelled(enum openpmix_encoding encoding, const struct type *type)
{
    enum openpmix_label label = exceptions[type_id(type)].label;

    return label == LABEL_ALWAYS || (label == LABEL_IN_V3 && encoding == OPENPMIX_V3);
}

bool openpmix_takes_value(enum openpmix_encoding encoding, const struct type *type)
{
    return has_reached(encoding, takers[type_id(type)].as_value);
}

bool openpmix_takes_array(enum openpmix_encoding encoding, const struct type *type)
{
    return has_reached(encoding, takers[type_id(type)].in_array);
}

enum openpmix_field_form openpmix_field_form(const struct type *owner, const struct field *field)
{
    pmix_data_type_t id = type_id(owner);

    for (size_t i = 0; i < COUNT_OF(field_exceptions); i++) {
        if (field_exceptions[i].owner == id && field_exceptions[i].offset == field->offset)
            return field_exceptions[i].form;
    }
    return FORM_USUAL;
}
