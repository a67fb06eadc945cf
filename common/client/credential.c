#include "common/client/credential.h"

#include <munge.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

/* AuthInfo is a list with socket=PATH in it or, in its old form, the path alone. */
struct span credential_socket_in(const char *auth_info)
{
	static const char key[] = "socket=";
	const char *found = auth_info ? strstr(auth_info, key) : NULL;

	if (found)
		return (struct span){found + strlen(key), strcspn(found + strlen(key), ",")};
	return span_of(auth_info && *auth_info == '/' && !strchr(auth_info, '=') ? auth_info
	                                                                         : NULL);
}

static munge_err_t open_context(const char *socket, munge_ctx_t *context)
{
	*context = munge_ctx_create();
	if (!*context)
		return EMUNGE_NO_MEMORY;
	return socket ? munge_ctx_set(*context, MUNGE_OPT_SOCKET, socket) : EMUNGE_SUCCESS;
}

/* Puts the result of a call in the frame, or its error in err. */
static bool conclude(munge_ctx_t context, munge_err_t outcome, struct frame result,
                     struct frame *frame, struct error *err)
{
	const char *detail = context ? munge_ctx_strerror(context) : NULL;

	if (outcome == EMUNGE_SUCCESS) {
		free(frame->payload);
		*frame = result;
	} else {
		free(result.payload);
		error_set(err, "munge: %s", detail ? detail : munge_strerror(outcome));
	}
	if (context)
		munge_ctx_destroy(context);
	return outcome == EMUNGE_SUCCESS;
}

bool credential_encode(const char *socket, struct frame *frame, uid_t reader, struct error *err)
{
	munge_ctx_t context;
	char *credential = NULL;
	munge_err_t outcome = open_context(socket, &context);

	if (outcome == EMUNGE_SUCCESS)
		outcome = munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, reader);
	if (outcome == EMUNGE_SUCCESS)
		outcome = munge_encode(&credential, context, frame->payload, (int)frame->size);
	return conclude(context, outcome,
	                (struct frame){frame->type, credential, span_of(credential).length}, frame,
	                err);
}

bool credential_decode(const char *socket, struct frame *frame, uid_t *writer, struct error *err)
{
	munge_ctx_t context;
	void *message = NULL;
	int size = 0;
	munge_err_t outcome = open_context(socket, &context);

	if (outcome == EMUNGE_SUCCESS)
		outcome = munge_decode(frame->payload, context, &message, &size, writer, NULL);
	return conclude(context, outcome, (struct frame){frame->type, message, (size_t)size}, frame,
	                err);
}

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
