// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Notifies a service manager through $NOTIFY_SOCKET, as sd_notify(3) describes. The functions
 * are declared in daemon.h.
 */
#include <stddef.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>

#include "daemon/daemon.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

static void send_state(struct daemon *daemon, const char *state, int flags)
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

	if (fd < 0 ||
	    sendto(fd, state, strlen(state), MSG_NOSIGNAL | flags, (struct sockaddr *)&address,
		   (socklen_t)(offsetof(struct sockaddr_un, sun_path) + len)) < 0)
		op_log_printf(&daemon->log, "cannot send %s to %s: %s", state, path,
			      strerror(errno));
}

void daemon_notify_manager(struct daemon *daemon, const char *state)
{
	send_state(daemon, state, 0);
}

static bool read_variable(const char *name, uint64_t *ret)
{
	const char *text = secure_getenv(name);

	return text && op_parse_u64(text, 10, ret);
}

/* sd_watchdog_enabled(3) has the rules: a ping is due after half of the timeout. */
int daemon_start_watchdog(struct op_error *err, int *ret)
{
	enum { PER_SECOND = 1000000, NS_EACH = 1000 };
	uint64_t microseconds, pid;

	if (!read_variable("WATCHDOG_USEC", &microseconds) ||
	    (read_variable("WATCHDOG_PID", &pid) && pid != (uint64_t)getpid()))
		return 0;
	const struct timespec half = { (time_t)OP_MIN(microseconds / 2 / PER_SECOND, INT32_MAX),
				       (long)(microseconds / 2 % PER_SECOND * NS_EACH) };
	OP_AUTO_CLOSE int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

	if (timer < 0 || timerfd_settime(timer, 0, &(struct itimerspec){ half, half }, NULL) < 0)
		return op_fail_errno(err, "cannot start the timer for the watchdog");
	*ret = op_take_fd(&timer);
	return 0;
}

void daemon_ping_watchdog(struct daemon *daemon, int timer)
{
	uint64_t expirations;

	if (read(timer, &expirations, sizeof(expirations)) > 0)
		send_state(daemon, "WATCHDOG=1", MSG_DONTWAIT);
}
