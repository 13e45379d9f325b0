/* What a job that has run out of time is waiting for. */
#include "host.h"

void report_waiting(void (*done)(void))
{
    done();
}
