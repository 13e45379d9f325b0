/* Values lent through PMIX_GET_POINTER_VALUES. They stay until the last Finalize. */
#ifndef CLIENT_DATA_LOAN_H
#define CLIENT_DATA_LOAN_H

#include <pmix_common.h>

/* Consumes what the value holds. NULL if memory is short. */
pmix_value_t *loan_value(pmix_value_t *value);

#endif
