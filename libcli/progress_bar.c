// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/progress_bar.h"

#include <stdio.h>
#include <unistd.h>

#include "libcli/messages.h"
#include "libutil/clock.h"
#include "libutil/text.h"

enum { WIDTH = 20, FIRST_DELAY_MS = 1000, INTERVAL_MS = 100 };

static void advance(struct op_progress *progress, size_t done, size_t total)
{
	struct op_progress_bar *bar = OP_CONTAINER_OF(progress, struct op_progress_bar, progress);
	int64_t now = op_now(CLOCK_MONOTONIC);
	char line[128], filled[WIDTH + 1] = { 0 };

	if (done == total) {
		if (bar->visible)
			op_print_status("");
		bar->visible = false;
	} else if (now >= bar->next_drawing) {
		memset(filled, '#', (size_t)((uint64_t)done * WIDTH / total));
		snprintf(line, sizeof(line), "Reading [%-*s] %s of %s", WIDTH, filled,
			 op_format_count(done).text, op_format_count(total).text);
		op_print_status(line);
		bar->visible = true;
		bar->next_drawing = now + INTERVAL_MS * OP_NS_PER_MS;
	}
}

struct op_progress *op_progress_bar_start(struct op_progress_bar *bar)
{
	*bar = (struct op_progress_bar){
		.progress.advance = advance,
		.next_drawing = op_now(CLOCK_MONOTONIC) + FIRST_DELAY_MS * OP_NS_PER_MS,
	};
	return isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "", "dumb") != 0 ? &bar->progress :
										    NULL;
}
