// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/progress_bar.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "libcli/messages.h"
#include "libutil/clock.h"
#include "libutil/text.h"

enum { WIDTH = 20, FIRST_DELAY_MS = 1000, INTERVAL_MS = 100 };

static int64_t started, next_count;
static atomic_bool shows_count;

static void advance(OP_UNUSED struct op_progress *progress, size_t done, size_t total)
{
	const int64_t now = op_now(CLOCK_MONOTONIC);
	char line[128], filled[WIDTH + 1] = { 0 };

	if (done == total) {
		if (atomic_exchange(&shows_count, false))
			op_print_status("");
	} else if (now >= next_count) {
		memset(filled, '#', (size_t)((uint64_t)done * WIDTH / total));
		snprintf(line, sizeof(line), "Reading [%-*s] %s of %s", WIDTH, filled,
			 op_format_count(done).text, op_format_count(total).text);
		shows_count = true;
		op_print_status(line);
		next_count = now + INTERVAL_MS * OP_NS_PER_MS;
	}
}

static void draw_motion(unsigned int step)
{
	static const char block[] = "###";
	enum { ROOM = WIDTH - (sizeof(block) - 1) };
	const int left = abs((int)((step + ROOM) % (2 * ROOM)) - ROOM);
	char line[64];

	snprintf(line, sizeof(line), "Working [%*s%s%*s] %d s", left, "", block, ROOM - left, "",
		 (int)((op_now(CLOCK_MONOTONIC) - started) / OP_NS_PER_SECOND));
	op_print_status(line);
}

/*
 * Animate the bar only while the process uses CPU time. An idle process may be waiting for ssh,
 * whose password prompt must not be drawn over.
 */
static void *animate_bar(OP_UNUSED void *unused)
{
	usleep((FIRST_DELAY_MS - INTERVAL_MS) * 1000);
	for (unsigned int step = 0; op_can_show_status();) {
		const int64_t before = op_now(CLOCK_PROCESS_CPUTIME_ID);

		usleep(INTERVAL_MS * 1000);
		if (!shows_count && op_now(CLOCK_PROCESS_CPUTIME_ID) - before > OP_NS_PER_MS)
			draw_motion(step++);
	}
	return NULL;
}

/*
 * Start the animation thread with all signals blocked, so that they reach the working threads. If
 * it cannot start, only the animation is lost.
 */
static void start_animation(void)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	if (atexit(op_end_status) == 0 && pthread_create(&thread, NULL, animate_bar, NULL) == 0)
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct op_progress *op_progress_bar_start(void)
{
	static struct op_progress progress = { advance };

	if (!op_can_show_status())
		return NULL;
	if (!started) {
		started = op_now(CLOCK_MONOTONIC);
		next_count = started + FIRST_DELAY_MS * OP_NS_PER_MS;
		start_animation();
	}
	return &progress;
}
