/* The futex barrier is the native transport's: see native/futex_barrier.h. */
#include "server/transport/native/futex_barrier.h"
