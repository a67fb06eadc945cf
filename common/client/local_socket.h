/* The agent's local socket, from both sides. Its name is abstract, so it needs no folder that users
 * can enter, and works when the state folder does not. The kernel says who is at each end. */
#ifndef STEWARD_LOCAL_SOCKET_H
#define STEWARD_LOCAL_SOCKET_H

#include <sys/socket.h>
#include <sys/un.h>

/* Gives the size of the address. */
socklen_t local_socket_address(const char *cluster, struct sockaddr_un *address);

/* (uid_t)-1 if the kernel does not say. */
uid_t local_socket_peer(int fd);

#endif
