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

/* Unlike process_vm_readv(), a read of this file never waits for a userfaultfd's handler. */
static void touch_pages(uint32_t tid, uint64_t start, uint64_t end)
{
	const uint64_t page_size = (uint64_t)getpagesize();
	char path[32];
	char byte;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mem", tid);
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	for (uint64_t at = start - start % page_size; fd >= 0 && at < end; at += page_size) {
		if (pread(fd, &byte, 1, (off_t)at) != 1)
			return;
	}
}

void op_fill_stack_gap(struct op_stack_gaps *gaps, const struct op_sample *sample,
		       uint64_t needed_up_to)
{
	const struct op_user_state *state = sample->user;
	const uint64_t needed = needed_up_to - state->stack_address;
	const uint64_t start = state->stack_address + state->stack_len;

	if (!needed_up_to || needed <= state->stack_len || needed > state->stack_room ||
	    (gaps->tid == sample->tid && gaps->start == start &&
	     sample->time < gaps->time + RETRY_INTERVAL))
		return;
	*gaps = (struct op_stack_gaps){ sample->tid, start, sample->time };
	touch_pages(sample->tid, start, needed_up_to);
}
