/* The attributes of a builder: one value for each realm, subject and key. */
#ifndef STORE_BUILDER_ATTRIBUTES_H
#define STORE_BUILDER_ATTRIBUTES_H

#include "store/builder/builder.h"

/* A subject of JOB_NONE means this node, the only application or the job's session. */
struct builder_attribute {
    struct list link;
    pmix_value_t value;
    enum attribute_origin origin;
    uint32_t key_size;
    uint32_t realm, subject; /* these and the key are its name in the map */
    char key[];
};

struct builder_attribute *attribute_find(const struct job_builder *builder, uint32_t realm,
                                         uint32_t subject, const char *key);
/* `otherwise` unless the attribute is there, and an integer from 0 to UINT32_MAX. */
uint32_t attribute_number(const struct job_builder *builder, uint32_t realm, uint32_t subject,
                          const char *key, uint32_t otherwise);
/* An integer is converted to the type that the Standard gives its key. */
void attribute_set(struct job_builder *builder, uint32_t realm, uint32_t subject, const char *key,
                   const pmix_value_t *value, enum attribute_origin origin);
/* Only if there is no such attribute yet, and the number is not JOB_NONE. */
void attribute_default(struct job_builder *builder, uint32_t realm, uint32_t subject,
                       const char *key, uint32_t number);
void attribute_drop(struct job_builder *builder, uint32_t realm, uint32_t subject, const char *key);
/* Gives the realm's attributes of JOB_NONE their subject. */
void attributes_settle(struct job_builder *builder, uint32_t realm, uint32_t subject);
void attributes_free(struct job_builder *builder);

static inline struct list_walk attributes_walk(const struct job_builder *builder)
{
    return LIST_WALK(&builder->attributes, struct builder_attribute, link);
}

/* Returns the type in which the value is kept as a number, or PMIX_UNDEF. That is the Standard's
 * type for its key if it fits, since Open MPI takes a value of any other for a missing one. */
static inline pmix_data_type_t attribute_as_number(const struct job_rule *rule,
                                                   const pmix_value_t *value, uint32_t *number)
{
    pmix_data_type_t own = PMIX_UNDEF;
    pmix_data_type_t standard = PMIX_UNDEF;
    int64_t wide = -1;

    if (job_is_number(value->type))
        own = value->type;
    if (rule)
        standard = rule->type;

    if (own == PMIX_INT || own == PMIX_PID)
        wide = value->data.integer;
    else if (own == PMIX_UINT16)
        wide = value->data.uint16;
    else if (own != PMIX_UNDEF)
        wide = value->data.uint32;
    else if (standard != PMIX_UNDEF && !value_integer(value, &wide))
        return PMIX_UNDEF;
    *number = (uint32_t)wide;

    if (standard == PMIX_UNDEF || wide < 0 || wide > UINT32_MAX)
        return own;
    if (standard == PMIX_UINT16 && wide > UINT16_MAX)
        return own;
    return standard;
}

#endif
