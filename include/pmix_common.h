#ifndef PMIX_COMMON_H
#define PMIX_COMMON_H

#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#define PMIX_EXPORT __attribute__((visibility("default")))

#include <pmix_version.h>

#include <uvpmix/attributes.h>

#include <uvpmix/constants.h>
#include <uvpmix/statuses.h>

#include <uvpmix/structs.h>

#include <uvpmix/helpers.h>

#include <uvpmix/macros.h>

#endif
