#include "tools/slurm/compat.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "common/base/memory.h"

/* Exported, but in no public header. */
void slurm_persist_conn_destroy(void *connection);
int slurm_persist_conn_writeable(void *connection);

#if SINCE(26, 5)
slurm_step_id_t compat_job_argument(uint32_t id)
{
	slurm_step_id_t step = SLURM_STEP_ID_INITIALIZER;

	step.job_id = id;
	return step;
}
#endif

char *compat_node_allocated(const node_info_t *node)
{
#if SINCE(25, 5)
	return must_strdup(node->alloc_tres_fmt_str);
#else
	char *from_slurm = NULL;

	slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_TRES_ALLOC_FMT_STR,
	                          NODE_STATE_ALLOCATED, &from_slurm);

	char *text = must_strdup(from_slurm);

	slurm_xfree_ptr(from_slurm);
	return text;
#endif
}

/* slurmdb_users_add resets the admin level of a user whom somebody else has just added.
 * slurmdb_users_add_cond skips such a user. */
int compat_add_users(void *connection, compat_list names, compat_list records)
{
#if SINCE(23, 11)
	slurmdb_add_assoc_cond_t request = {.user_list = names};
	slurmdb_user_rec_t settings = {.admin_level = SLURMDB_ADMIN_NOTSET};

	(void)records;
	slurmdb_init_assoc_rec(&request.assoc, false);
	errno = 0;

	char *summary = slurmdb_users_add_cond(connection, &request, &settings);
	const int code = errno;

	slurm_xfree_ptr(summary);
	return code == SLURM_NO_CHANGE_IN_DATA ? SLURM_SUCCESS : code;
#else
	(void)names;
	return slurmdb_users_add(connection, records);
#endif
}

/* There is a handle even if connecting failed. If slurmdbd took the greeting and closed without an
 * answer, older releases leave errno at 0, and later ones make it look like an answer. */
bool compat_is_connected(void *connection)
{
	if (errno == SLURM_ERROR)
		errno = 0;
	return connection && !errno && slurm_persist_conn_writeable(connection) > 0;
}

void compat_close_connection(void *connection)
{
	slurmdb_connection_close(&connection);

	/* Older releases leave a dead connection open, and the pointer to it set. */
	if (connection)
		slurm_persist_conn_destroy(connection);
}

/* libslurm hides its socket, so it is found by the port of its peer. */
void compat_set_nodelay(void)
{
	for (int fd = 0; !SINCE(24, 11) && fd < FD_SETSIZE; fd++) {
		struct sockaddr_in6 peer = {0}; /* an IPv4 address has its port in the same place */

		if (getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof(peer)}) == 0 &&
		    (peer.sin6_family == AF_INET || peer.sin6_family == AF_INET6) &&
		    ntohs(peer.sin6_port) == slurm_conf.accounting_storage_port)
			setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	}
}
