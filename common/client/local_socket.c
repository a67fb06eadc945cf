#include "common/client/local_socket.h"

#include <string.h>

#include "common/base/text.h"

socklen_t local_socket_address(const char *cluster, struct sockaddr_un *address)
{
	char *name = address->sun_path + 1;

	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	text_append(name, sizeof(address->sun_path) - 1, "steward/%s", cluster);
	text_lower(name);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
}

uid_t local_socket_peer(int fd)
{
	struct ucred peer = {.uid = (uid_t)-1};

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
	return peer.uid;
}
