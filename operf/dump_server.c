// SPDX-License-Identifier: GPL-2.0-or-later
#include "operf/dump_server.h"

#include <sys/socket.h>

#include "libutil/cleanup.h"

void dump_server_open(struct dump_server *server, const char *session_dir,
		      const struct op_session_lock *lock)
{
	const int listener = op_control_listen(session_dir, lock, NULL);

	server->lock = lock;
	server->listener = OP_MAX(listener, -1);
}

void dump_server_close(struct dump_server *server)
{
	op_control_unlisten(server->lock, &server->listener);
	op_close_at(&server->client);
}

enum { CLIENT, LISTENER };

/* A new client waits behind a trusted one, and takes the place of any other. */
void dump_server_watch(const struct dump_server *server, struct pollfd fds[DUMP_SERVER_FDS])
{
	const bool is_busy = server->client >= 0 && server->trusts_client;

	fds[CLIENT] = (struct pollfd){ .fd = server->client, .events = POLLIN };
	fds[LISTENER] = (struct pollfd){ .fd = is_busy ? -1 : server->listener, .events = POLLIN };
}

static void accept_client(struct dump_server *server)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	op_close_at(&server->client);
	server->client = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	/* Without a free descriptor, the listener would stay ready for ever. */
	if (server->client < 0 && (errno == EMFILE || errno == ENFILE))
		dump_server_close(server);
	server->trusts_client =
		getsockopt(server->client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
		(peer.uid == 0 || peer.uid == geteuid() || peer.uid == server->lock->owner);
}

static int carry_out(const struct dump_server *server, const struct op_request *request,
		     struct op_recorder *recorder, struct op_error *err)
{
	if (strcmp(request->verb, OP_REQUEST_DUMP) != 0)
		return op_hint(err,
			       op_fail(err, ENOTCONN,
				       "no daemon is running: operf, pid %d, records there",
				       (int)getpid()),
			       "End that operf first, or choose another --session-dir.");
	if (!server->trusts_client)
		return op_hint(err,
			       op_fail(err, EPERM,
				       "operf writes on request only for its own user and root"),
			       "Run as one of them, or wait for its next flush.");
	return op_recorder_flush(recorder, err);
}

static void serve_client(struct dump_server *server, struct op_recorder *recorder)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer reply = { 0 };
	struct op_request request;
	struct op_error err = { 0 };
	const int received = op_request_receive(server->client, &request);

	if (received == 0)
		op_reply_send(server->client, &reply, carry_out(server, &request, recorder, &err),
			      &err);
	if (received != -EAGAIN)
		op_close_at(&server->client);
}

void dump_server_serve(struct dump_server *server, const struct pollfd fds[DUMP_SERVER_FDS],
		       struct op_recorder *recorder)
{
	if (fds[CLIENT].revents)
		serve_client(server, recorder);
	if (fds[LISTENER].revents)
		accept_client(server);
}
