/* Before 24.11, libslurm writes a request in two parts, and Nagle's algorithm holds the second back
 * for 40 ms. A first job needs ten requests, and would then miss its first retry. */
#ifndef STEWARD_NODELAY_H
#define STEWARD_NODELAY_H

/* After connecting. */
void nodelay_set_on_slurmdbd(void);

#endif
