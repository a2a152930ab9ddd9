// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The daemon's main loop, declared in daemon.h. It records until a client or a signal needs
 * attention, and never blocks on a client.
 */
#include <fcntl.h>
#include <sys/socket.h>

#include "daemon/daemon.h"
#include "daemon/dump_queue.h"
#include "libcli/signals.h"
#include "libutil/cleanup.h"

enum { MAX_CLIENTS = 24 };
enum { SIGNALS, LISTENER, DUMP_TIMER, WATCHDOG, FIRST_CLIENT };

struct client {
	int connection;
	uid_t user;
};

struct server {
	struct daemon *daemon;
	/* connected clients with no request yet, oldest first */
	struct client clients[MAX_CLIENTS];
	size_t client_count;
	struct dump_queue dumps;
	int watchdog; /* a timer; -1 unless the service manager expects pings */
	int spare; /* closed to make room when descriptors run out */
};

static void drop_client(struct server *server, size_t index)
{
	op_close_at(&server->clients[index].connection);
	memmove(&server->clients[index], &server->clients[index + 1],
		(--server->client_count - index) * sizeof(server->clients[0]));
}

static void close_server(struct server *server)
{
	while (server->client_count)
		drop_client(server, 0);
	dump_queue_deinit(&server->dumps);
	op_close_at(&server->spare);
	op_close_at(&server->watchdog);
}

/** Disconnect the oldest untrusted client, or the oldest of all if every client is trusted. */
static void evict_client(struct server *server)
{
	size_t index = 0;

	while (index < server->client_count &&
	       daemon_trusts(server->daemon, server->clients[index].user))
		index++;
	drop_client(server, index < server->client_count ? index : 0);
}

/** Returns true if there is a new client, which is then the last. */
static bool accept_client(struct server *server)
{
	/*
	 * Free a descriptor for accept(). Without one, the listener would stay ready for ever and
	 * no shutdown request could get in.
	 */
	op_close_at(&server->spare);
	if (server->client_count == MAX_CLIENTS)
		evict_client(server);
	OP_AUTO_CLOSE int connection =
		accept4(server->daemon->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (connection < 0 && (errno == EMFILE || errno == ENFILE)) {
		if (server->dumps.len)
			dump_queue_evict(&server->dumps);
		else if (server->client_count)
			evict_client(server);
	}
	if (connection < 0 || getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return false;
	server->clients[server->client_count++] =
		(struct client){ op_take_fd(&connection), peer.uid };
	return true;
}

/** Serve @client's request, if it has arrived. Returns true if the client can be dropped. */
static bool serve_client(struct server *server, struct client *client)
{
	struct daemon *daemon = server->daemon;
	OP_AUTO(op_buffer_deinit) struct op_buffer reply = { 0 };
	struct op_request request;
	struct op_error err = { 0 };
	int result = op_request_receive(client->connection, &request);

	if (result < 0)
		return result != -EAGAIN;
	if (!strcmp(request.verb, OP_REQUEST_DUMP) && !daemon_trusts(daemon, client->user)) {
		dump_queue_add(&server->dumps, op_take_fd(&client->connection), client->user);
		return true;
	}
	result = daemon_handle(daemon, &request, client->user, &reply, &err);
	if (daemon->ending) /* a shutdown is answered once the lock is released */
		daemon->waiting = op_take_fd(&client->connection);
	else
		op_reply_send(client->connection, &reply, result, &err);
	return true;
}

static int end_on_signal(struct daemon *daemon, struct op_error *err)
{
	struct signalfd_siginfo signal;

	OP_TRY(op_next_signal(daemon->signals, err, &signal));
	op_log_printf(&daemon->log, "signal %u from pid %u", signal.ssi_signo, signal.ssi_pid);
	daemon->ending = true;
	return op_recorder_pause(daemon->recorder, err);
}

static int serve_once(struct server *server, struct op_error *err)
{
	struct daemon *daemon = server->daemon;
	struct pollfd fds[FIRST_CLIENT + MAX_CLIENTS] = {
		[SIGNALS] = { .fd = daemon->signals, .events = POLLIN },
		[LISTENER] = { .fd = daemon->listener, .events = POLLIN },
		[DUMP_TIMER] = { .fd = server->dumps.timer, .events = POLLIN },
		[WATCHDOG] = { .fd = server->watchdog, .events = POLLIN },
	};

	if (server->spare < 0)
		server->spare = fcntl(daemon->signals, F_DUPFD_CLOEXEC, 0);
	for (size_t i = 0; i < server->client_count; i++)
		fds[FIRST_CLIENT + i] =
			(struct pollfd){ .fd = server->clients[i].connection, .events = POLLIN };
	int result =
		op_recorder_run(daemon->recorder, fds, FIRST_CLIENT + server->client_count, err);

	if (result < 0) {
		op_recorder_flush(daemon->recorder, NULL);
		return result;
	}
	if (fds[WATCHDOG].revents)
		daemon_ping_watchdog(daemon, server->watchdog);
	if (fds[SIGNALS].revents)
		return end_on_signal(daemon, err);
	for (size_t i = server->client_count; i-- && !daemon->ending;)
		if (fds[FIRST_CLIENT + i].revents && serve_client(server, &server->clients[i]))
			drop_client(server, i);
	/* If the daemon was busy, a new client's request is there already. */
	if (fds[LISTENER].revents && !daemon->ending && accept_client(server) &&
	    serve_client(server, &server->clients[server->client_count - 1]))
		drop_client(server, server->client_count - 1);
	dump_queue_serve(&server->dumps);
	return 0;
}

int daemon_serve(struct daemon *daemon, struct op_error *err)
{
	OP_AUTO(close_server) struct server server = { .daemon = daemon,
						       .watchdog = -1,
						       .spare = -1 };

	OP_TRY(dump_queue_init(&server.dumps, daemon, err));
	OP_TRY(daemon_start_watchdog(err, &server.watchdog));
	while (!daemon->ending)
		OP_TRY(serve_once(&server, err));
	return 0;
}
