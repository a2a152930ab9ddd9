// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/stack_gaps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "libcollect/user_state.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"

/* The samples that were taken before a gap was filled all ask for it again. */
#define RETRY_INTERVAL (100 * OP_NS_PER_MS)

struct pages {
	uint64_t tid, start, end;
};

/* Unlike process_vm_readv(), a read of this file never waits for a userfaultfd's handler. */
static int touch_pages(void *data, OP_UNUSED int unused_fd)
{
	const struct pages *pages = data;
	const uint64_t page_size = (uint64_t)getpagesize();
	char path[32];
	char byte;

	snprintf(path, sizeof(path), "/proc/%" PRIu64 "/mem", pages->tid);
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	for (uint64_t at = pages->start / page_size * page_size; fd >= 0 && at < pages->end;
	     at += page_size) {
		if (pread(fd, &byte, 1, (off_t)at) != 1)
			break;
	}
	return -1;
}

void op_fill_stack_gap(struct op_stack_gaps *gaps, struct op_helpers *helpers,
		       const struct op_sample *sample, uint64_t needed_up_to)
{
	const struct op_user_state *state = sample->user;
	const uint64_t needed = needed_up_to - state->stack_address;
	const uint64_t start = state->stack_address + state->stack_len;

	if (!needed_up_to || needed <= state->stack_len || needed > state->stack_room ||
	    (gaps->tid == sample->tid && gaps->start == start &&
	     sample->time < gaps->time + RETRY_INTERVAL))
		return;
	*gaps = (struct op_stack_gaps){ sample->tid, start, sample->time };
	struct pages pages = { sample->tid, start, needed_up_to };
	const struct op_helper_call call = { touch_pages, &pages, sizeof(pages), -1 };

	/* A process may put its stack in a mapping of a file whose server does not answer. */
	if (op_needs_helper(helpers, sample->tid))
		op_helpers_call(helpers, op_process_subject(sample->tid), call, NULL);
	else
		touch_pages(&pages, -1);
}
