// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/uevent.h"

#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>

#include "libutil/cleanup.h"

enum { KERNEL_GROUP = 1 };

int op_uevent_open(void)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP };
	OP_AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
				      NETLINK_KOBJECT_UEVENT);

	if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return op_take_fd(&fd);
}

bool op_uevent_next(int fd, struct op_uevent *ret)
{
	for (;;) {
		struct sockaddr_nl sender = { 0 };
		socklen_t sender_len = sizeof(sender);
		ssize_t len = recvfrom(fd, ret->text, sizeof(ret->text) - 1, 0,
				       (struct sockaddr *)&sender, &sender_len);

		if (len < 0 && errno == ENOBUFS)
			continue;
		if (len < 0)
			return false;
		ret->text[len] = '\0';
		/* A message starts with ACTION@PATH. Only the kernel can send from port 0. */
		char *at = strchr(ret->text, '@');

		if (at && sender.nl_pid == 0) {
			*at = '\0';
			ret->action = ret->text;
			ret->path = at + 1;
			return true;
		}
	}
}
