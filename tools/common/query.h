/* Asking the server in use, and reading its answers. */
#ifndef COMMON_QUERY_H
#define COMMON_QUERY_H

#include <pmix.h>

/* Asks one key, with at most one qualifier. The caller destructs the answer. */
pmix_status_t ask(const char *key, const pmix_info_t *qualifier, pmix_value_t *answer);
/* The same about one job, or about all for NULL. */
pmix_status_t ask_about(const char *key, const char *nspace, pmix_value_t *answer);

/* A borrowed array of infos. */
struct attributes {
    const pmix_info_t *items;
    size_t count;
};

/* Empty for NULL, and for a value that is no array of infos. */
struct attributes attributes_of(const pmix_value_t *value);
/* Those of one item of a list, such as one job among all. */
struct attributes attributes_at(struct attributes list, size_t index);

/* NULL, "" and -1 stand for an attribute that is missing. */
const pmix_value_t *attribute_find(struct attributes attributes, const char *key);
const char *attribute_text(struct attributes attributes, const char *key);
long long attribute_number(struct attributes attributes, const char *key);

#endif
