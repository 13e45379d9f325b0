/* Attributes are found by a map, and kept in a list as well, so that a segment has them in the
 * order in which they came. */
#include "store/builder/attributes.h"

#include <stdlib.h>

/* The same bytes as the end of a builder_attribute, by which the map knows it. */
struct attribute_name {
    uint32_t realm, subject;
    char key[PMIX_MAX_KEYLEN];
};

enum {
    NAME_HEAD = offsetof(struct attribute_name, key)
};

struct builder_attribute *attribute_find(const struct job_builder *builder, uint32_t realm,
                                         uint32_t subject, const char *key)
{
    size_t key_size = strnlen(key, PMIX_MAX_KEYLEN);
    struct attribute_name name;

    name.realm = realm;
    name.subject = subject;
    memcpy(name.key, key, key_size);
    return map_get(&builder->attribute_index, &name, NAME_HEAD + key_size);
}

uint32_t attribute_number(const struct job_builder *builder, uint32_t realm, uint32_t subject,
                          const char *key, uint32_t otherwise)
{
    const struct builder_attribute *attribute = attribute_find(builder, realm, subject, key);
    int64_t number = -1;

    if (!attribute || !value_integer(&attribute->value, &number))
        return otherwise;
    if (number < 0 || number > UINT32_MAX)
        return otherwise;
    return (uint32_t)number;
}

static struct builder_attribute *attribute_add(struct job_builder *builder, uint32_t realm,
                                               uint32_t subject, const char *key)
{
    size_t key_size = strnlen(key, PMIX_MAX_KEYLEN);

    if (builder->error != PMIX_SUCCESS)
        return NULL;

    struct builder_attribute *attribute = malloc(sizeof *attribute + key_size + 1);
    if (!attribute) {
        builder_fail(builder, PMIX_ERR_NOMEM, NULL, NULL);
        return NULL;
    }
    *attribute = (struct builder_attribute){
        .key_size = (uint32_t)key_size,
        .realm = realm,
        .subject = subject,
    };
    memcpy(attribute->key, key, key_size);
    attribute->key[key_size] = '\0';
    if (!map_put(&builder->attribute_index, &attribute->realm, NAME_HEAD + key_size, attribute)) {
        builder_fail(builder, PMIX_ERR_NOMEM, NULL, NULL);
        free(attribute);
        return NULL;
    }
    list_append(&builder->attributes, &attribute->link);
    return attribute;
}

void attribute_set(struct job_builder *builder, uint32_t realm, uint32_t subject, const char *key,
                   const pmix_value_t *value, enum attribute_origin origin)
{
    struct builder_attribute *attribute = attribute_find(builder, realm, subject, key);

    if (!attribute)
        attribute = attribute_add(builder, realm, subject, key);
    if (!attribute || origin < attribute->origin)
        return;
    attribute->origin = origin;
    attribute->value = *value;
    if (realm < REALM_COLUMN) {
        struct job_key name = job_key_of(attribute->key, attribute->key_size);
        uint32_t number = 0;
        pmix_data_type_t type = attribute_as_number(job_rule_of(&name), value, &number);

        if (type != PMIX_UNDEF)
            attribute->value = job_number(type, number);
    }
}

void attribute_default(struct job_builder *builder, uint32_t realm, uint32_t subject,
                       const char *key, uint32_t number)
{
    pmix_value_t value = job_number(PMIX_UINT32, number);

    if (number != JOB_NONE && !attribute_find(builder, realm, subject, key))
        attribute_set(builder, realm, subject, key, &value, FROM_US);
}

static void attribute_free(struct job_builder *builder, struct builder_attribute *attribute)
{
    map_remove(&builder->attribute_index, &attribute->realm, NAME_HEAD + attribute->key_size);
    list_remove(&attribute->link);
    free(attribute);
}

void attribute_drop(struct job_builder *builder, uint32_t realm, uint32_t subject, const char *key)
{
    struct builder_attribute *attribute = attribute_find(builder, realm, subject, key);

    if (attribute)
        attribute_free(builder, attribute);
}

void attributes_settle(struct job_builder *builder, uint32_t realm, uint32_t subject)
{
    if (subject == JOB_NONE)
        return;

    struct list_walk walk = attributes_walk(builder);
    for (struct builder_attribute *attribute; (attribute = list_walk_next(&walk));) {
        if (attribute->realm == realm && attribute->subject == JOB_NONE) {
            attribute_set(builder, realm, subject, attribute->key, &attribute->value,
                          attribute->origin);
            attribute_free(builder, attribute);
        }
    }
}

void attributes_free(struct job_builder *builder)
{
    struct list_walk walk = attributes_walk(builder);

    for (struct builder_attribute *attribute; (attribute = list_walk_next(&walk));)
        free(attribute);
    builder->attributes = (struct list){0};
    map_free(&builder->attribute_index, NULL);
}
