// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Notifies a service manager through $NOTIFY_SOCKET, as sd_notify(3) describes. The function is
 * declared in daemon.h.
 */
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "daemon/daemon.h"
#include "libutil/cleanup.h"

void daemon_notify_manager(struct daemon *daemon, const char *state)
{
	const char *path = secure_getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t len = path ? strlen(path) : 0;

	if (len < 2 || len > sizeof(address.sun_path) || (*path != '/' && *path != '@'))
		return;
	memcpy(address.sun_path, path, len);
	if (*path == '@') /* the abstract namespace */
		address.sun_path[0] = '\0';
	OP_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || sendto(fd, state, strlen(state), MSG_NOSIGNAL, (struct sockaddr *)&address,
			     (socklen_t)(offsetof(struct sockaddr_un, sun_path) + len)) < 0)
		op_log_printf(&daemon->log, "cannot send %s to %s: %s", state, path,
			      strerror(errno));
}
