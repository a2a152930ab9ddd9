// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Limits how often users who do not control the daemon can make it flush. Their dumps wait here,
 * while the daemon goes on, and one flush answers them all.
 */
#pragma once

#include "daemon/daemon.h"

enum { MAX_WAITING_DUMPS = 256 };

struct dump_queue {
	struct daemon *daemon;
	int timer; /* becomes readable when the queue needs attention */
	bool ticking;
	int connections[MAX_WAITING_DUMPS];
	size_t len;
	uid_t user; /* who asked last */
	uint64_t flushes; /* how many the recorder had made when that request came */
	int64_t next_flush; /* the earliest time for one, on CLOCK_MONOTONIC */
};

/** Release @queue with dump_queue_deinit(), even after a failure. */
int dump_queue_init(struct dump_queue *queue, struct daemon *daemon, struct op_error *err);

/** Answer the dumps that still wait, at once, and release the queue. */
void dump_queue_deinit(struct dump_queue *queue);

/** Take over @connection, on which @user has asked for a dump. */
void dump_queue_add(struct dump_queue *queue, int connection, uid_t user);

/** Answer the waiting dumps if it is time, and otherwise set the timer. */
void dump_queue_serve(struct dump_queue *queue);

/** Free a descriptor, by turning the newest dump away. The queue must not be empty. */
void dump_queue_evict(struct dump_queue *queue);
