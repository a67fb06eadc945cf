/* Spares each request to an older slurmdbd two waits of 40 ms. */
#ifndef STEWARD_SLURM_HASTEN_H
#define STEWARD_SLURM_HASTEN_H

/* Around a run of requests. Several threads may be inside at once. */
void hasten_begin(void);
void hasten_end(void);

#endif
