/* libslurm's error codes, as sentences. */
#include "tools/slurm/failure.h"

#include "tools/slurm/compat.h"

bool failure_is_standby(int code)
{
	return code == ESLURM_IN_STANDBY_MODE || code == ESLURM_IN_STANDBY_USE_BACKUP;
}

bool failure_is_refusal(int code)
{
	const bool from_transport = code >= SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT &&
	                            code <= SLURM_PROTOCOL_SOCKET_ZERO_BYTES_SENT;

	return code >= SLURM_NO_CHANGE_IN_DATA && !from_transport && code != ESLURM_DB_CONNECTION;
}

static bool describe(struct error *err, const char *daemon, int code, const char *action)
{
	if (failure_is_refusal(code))
		return error_set(err, "%s refused to %s: %s", daemon, action, slurm_strerror(code));
	return error_set(err, "%s is not reachable: %s", daemon,
	                 code > 0 ? slurm_strerror(code) : "the connection was lost");
}

bool failure_of_controller(struct error *err, int code, const char *action)
{
	if (failure_is_standby(code))
		return error_set(err, "slurmctld is standing by");
	return describe(err, "slurmctld", code, action);
}

bool failure_of_database(struct error *err, int code, const char *action)
{
	/* An answer that carries no code of its own. */
	if (code == SLURM_ERROR)
		return error_set(err, "slurmdbd failed to %s: its log has the cause", action);
	return describe(err, "slurmdbd", code, action);
}
