/* Finding out whether a fence waits for a node on OpenPMIx. */
#ifndef SERVER_HOSTS_SLURM_PROBE_H
#define SERVER_HOSTS_SLURM_PROBE_H

/* Unless it is cancelled soon, asks the step's next node, and ends the step if that is one. */
void slurm_probe_schedule(const char *nspace);
void slurm_probe_cancel(void);

#endif
