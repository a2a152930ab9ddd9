// SPDX-License-Identifier: GPL-2.0-or-later
/* Where optop's samples come from: a recorder that is running, or stored data. */
#pragma once

#include <poll.h>
#include <sys/signalfd.h>

#include "libprofile/model/profile.h"
#include "libutil/buffer.h"

/** One step of the timeline. It is made of whole windows. */
struct interval {
	int64_t start, end; /* nanoseconds since 1970 */
	double load; /* as op_timeline_load() gives it */
};

typedef OP_ARRAY(struct interval) intervals;

/** The profile that a page needs. */
struct load_request {
	enum op_owner_kind by;
	bool by_state; /* keep blocked and runnable waits apart */
	struct op_span span;
	bool is_whole; /* the timeline is to cover just this span */
};

enum { MAX_SOURCE_WAIT_FDS = 4 };

/**
 * Each kind of source embeds this in its own struct. Only a live one has the last three functions.
 */
struct source {
	struct op_buffer title; /* what is sampled, or read */
	bool is_sampling; /* more samples are to come */
	struct op_profile_options *loaded; /* the options of the last load */
	struct op_buffer
		output; /* the last of what a command wrote, if it is kept off the screen */
	int signals; /* from op_watch_signals() */

	int (*load)(struct source *source, const struct load_request *request, struct op_error *err,
		    struct op_profile **ret);
	/** Append the intervals of the event with the key @event, the earliest first. */
	bool (*list_intervals)(struct source *source, const char *event, intervals *list);
	/**
	 * Wait until one of @fds has `revents`, or there are new samples. Returns 1 if there are.
	 */
	int (*wait)(struct source *source, struct pollfd *fds, size_t count, struct op_error *err);
	void (*close)(struct source *source);

	/** Keep the samples of @span when old ones have to make room. */
	void (*hold)(struct source *source, struct op_span span);
	/** Write every sample that is still in memory to the archive @path. */
	int (*save)(struct source *source, const char *path, struct op_error *err);
	/** Stop sampling, and end a command with @signal. Returns the status to exit with. */
	int (*finish)(struct source *source, const struct signalfd_siginfo *signal,
		      struct op_error *err);
};

/**
 * Set @options to load what @request asks for, apart from its span, with a class for each event.
 */
void source_set_options(const struct load_request *request, struct op_profile_options *options);

/** poll() without a time limit, for a source that has nothing else to wait for. */
int source_poll(struct pollfd *fds, size_t count, struct op_error *err);

void source_close(struct source *source);
OP_DEFINE_CLEANUP(struct source, source_close)
