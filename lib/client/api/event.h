/* What Init needs of events. */
#ifndef CLIENT_API_EVENT_H
#define CLIENT_API_EVENT_H

#include "types/types.h"

/* Raises PMIX_MODEL_DECLARED in this process, if Init's directives name a programming model. */
void declare_model(struct infos directives);

#endif
