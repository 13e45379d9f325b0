/* PMIX_KEEPALIVE_PIPE, which a debugger gives the launcher that it starts. */
#ifndef PMIXRUN_JOB_KEEPALIVE_H
#define PMIXRUN_JOB_KEEPALIVE_H

/* Takes the variable out of the environment, so call it before that is copied or there is a second
 * thread. */
void keepalive_take(void);
/* When the pipe closes, the jobs end as after SIGHUP. */
void keepalive_watch(void);

#endif
