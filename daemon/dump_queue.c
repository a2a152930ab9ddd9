// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/dump_queue.h"

#include <sys/timerfd.h>

#include "libutil/cleanup.h"
#include "libutil/clock.h"

/* The pause after a flush is ten times as long as the flush took, within these bounds. */
#define MIN_PAUSE OP_NS_PER_SECOND
#define MAX_PAUSE (60 * OP_NS_PER_SECOND)
enum { PAUSE_RATIO = 10 };

/* How often to look whether the pause is over, or another flush has done the work. */
#define LOOK_INTERVAL (100 * OP_NS_PER_MS)

int dump_queue_init(struct dump_queue *queue, struct daemon *daemon, struct op_error *err)
{
	*queue = (struct dump_queue){
		.daemon = daemon,
		.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
	};
	return queue->timer < 0 ? op_fail_errno(err, "cannot create a timer") : 0;
}

static void answer(int connection, int result, const struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer reply = { 0 };

	op_reply_send(connection, &reply, result, err);
	close(connection);
}

static void answer_all(struct dump_queue *queue, int result, const struct op_error *err)
{
	while (queue->len)
		answer(queue->connections[--queue->len], result, err);
}

static void flush_and_answer(struct dump_queue *queue)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer unused = { 0 };
	const struct op_request request = { .verb = OP_REQUEST_DUMP };
	const int64_t began = op_now(CLOCK_MONOTONIC);
	struct op_error err = { 0 };
	const int result = daemon_handle(queue->daemon, &request, queue->user, &unused, &err);
	const int64_t ended = op_now(CLOCK_MONOTONIC);
	const int64_t pause = OP_MAX(PAUSE_RATIO * (ended - began), MIN_PAUSE);

	queue->next_flush = ended + OP_MIN(pause, MAX_PAUSE);
	answer_all(queue, result, &err);
}

/* A flush made for any other reason since the requests came has written their samples too. */
static void answer_if_flushed(struct dump_queue *queue)
{
	const uint64_t flushes = op_recorder_status(queue->daemon->recorder).flushes;

	if (flushes != queue->flushes)
		answer_all(queue, 0, NULL);
	queue->flushes = flushes;
}

void dump_queue_deinit(struct dump_queue *queue)
{
	if (queue->len)
		answer_if_flushed(queue);
	if (queue->len)
		flush_and_answer(queue);
	op_close_at(&queue->timer);
}

void dump_queue_evict(struct dump_queue *queue)
{
	struct op_error err;
	const int result = op_hint(&err, op_fail(&err, EAGAIN, "too many dumps are waiting"),
				   "Try again in a few seconds.");

	answer(queue->connections[--queue->len], result, &err);
}

void dump_queue_add(struct dump_queue *queue, int connection, uid_t user)
{
	answer_if_flushed(queue);
	if (queue->len == MAX_WAITING_DUMPS)
		dump_queue_evict(queue);
	queue->connections[queue->len++] = connection;
	queue->user = user;
}

void dump_queue_serve(struct dump_queue *queue)
{
	if (!queue->len && !queue->ticking)
		return;
	answer_if_flushed(queue);
	if (queue->len && op_now(CLOCK_MONOTONIC) >= queue->next_flush)
		flush_and_answer(queue);
	queue->ticking = queue->len > 0;

	/* Setting the timer also clears its last tick. */
	const struct itimerspec tick = { .it_value.tv_nsec = queue->ticking ? LOOK_INTERVAL : 0 };

	timerfd_settime(queue->timer, 0, &tick, NULL);
}
