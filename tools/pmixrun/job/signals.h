/* Signals to pmixrun. */
#ifndef PMIXRUN_JOB_SIGNALS_H
#define PMIXRUN_JOB_SIGNALS_H

/* Call it before there is a second thread. */
void signals_start(void);
/* Safe between vfork and exec. */
void signals_restore(void);
/* If SIGINT ended the job, dies of it, so that a shell loop around pmixrun stops too. */
void signals_finish(void);

#endif
