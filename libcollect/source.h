// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a source of samples yields. Everything after a source takes these plain records, never
 * descriptors, so tests and benchmarks can replay them. Times are nanoseconds on op_record_clock().
 */
#pragma once

#include <poll.h>

#include "libformat/records.h"
#include "libutil/array.h"
#include "libutil/error.h"

/** The pid of a task that is so far through its exit that it has none. */
#define OP_NO_PID UINT32_MAX

enum op_sample_kind {
	OP_SAMPLE_USER,
	OP_SAMPLE_KERNEL,
	OP_SAMPLE_GUEST, /* in a virtual machine or the hypervisor */
	OP_SAMPLE_LOST, /* stands for `weight` records that the kernel had no room for */
	OP_SAMPLE_THROTTLED,
	/* Of OFF_CPU. A stop has the kernel's address and stack, if the kernel may be sampled. */
	OP_SAMPLE_STOPPED,
	OP_SAMPLE_PREEMPTED, /* follows the stop of a thread that could have run on */
	OP_SAMPLE_WOKEN, /* only `tid` and `time` are known */
	OP_SAMPLE_RESUMED,
	/* As OP_SAMPLE_LOST, from `time` to `lost_until`. `tid` had only just stopped, or is 0. */
	OP_SAMPLE_LOST_SWITCHES,
	OP_SAMPLE_LOST_WAKEUPS,
};

/** What a sample says of its own process, where the source resolves addresses as it samples. */
struct op_placement {
	uint64_t
		instance; /* about when the process started; new at each exec. 0 if there is none */
	struct op_image_path *app; /* or NULL */
	const struct op_mapping *mappings; /* of the sample's user addresses */
	size_t count;
	bool busy; /* the mappings were changing, and could not be read */
};

struct op_sample {
	enum op_sample_kind kind;
	uint32_t event; /* an index into the run's events */
	uint32_t pid, tid, cpu;
	uint64_t time;
	union {
		uint64_t address, lost_until;
	};
	uint64_t weight;
	uint64_t data_address, stack_pointer; /* 0 unless data addresses are recorded */
	uint64_t cgroup; /* the kernel's id for it; 0 if the source does not say */
	/*
	 * The stack, innermost first, if one was taken. The first `kernel_depth` frames are the
	 * kernel's. The first frame of each part is a program counter; the rest are return
	 * addresses.
	 */
	const uint64_t *frames;
	uint32_t depth, kernel_depth;
	bool stack_cut;
	bool preempted; /* for a stop that nothing follows */
	const struct op_user_state *user; /* to find the user frames from, instead; or NULL */
	const struct op_placement *placement; /* or NULL */
};

enum op_change_kind {
	OP_CHANGE_MAP, /* replaces whatever it overlaps */
	OP_CHANGE_FORK, /* a new process, or a new thread if `parent_pid` is `pid` */
	OP_CHANGE_EXEC,
	OP_CHANGE_EXIT, /* of the thread `tid` */
	OP_CHANGE_LOST, /* changes went missing, so no address space can be trusted */
	OP_CHANGE_KERNEL_MAP,
	OP_CHANGE_KERNEL_UNMAP,
	OP_CHANGE_DATA_MAP, /* memory that is not executable; reported only on request */
	OP_CHANGE_CGROUP, /* a new one: `map.inode` is its id, and `map.path` its name */
};

/** Mapped memory, as the kernel describes it. */
struct op_map {
	uint64_t start, end, offset;
	const char *path; /* or a name such as "[vdso]"; "" or "//anon" if there is none */
	uint64_t device, inode;
	const int *fd; /* the file, if the source has it open; else NULL */
	struct op_id id; /* if the source knows it; else zero, and the file is asked */
	enum op_image_kind kernel_kind; /* in a change to the kernel: what the code is */
};

/** A change to the address spaces. */
struct op_change {
	enum op_change_kind kind;
	uint64_t time;
	uint32_t pid, tid, parent_pid, parent_tid;
	struct op_map map;
};

/** Takes changes in any order. Embed it in the receiver. */
struct op_change_sink {
	int (*put)(struct op_change_sink *sink, const struct op_change *change,
		   struct op_error *err);
	bool wants_data_maps; /* from /proc */
};

struct op_collector;

/** Samples in time order, usually one CPU's. Embed it in the reader. */
struct op_stream {
	/**
	 * Yield the next sample if it is earlier than @until; it is valid until the next call.
	 * Otherwise set `next_time` to its time, or to UINT64_MAX if there is none.
	 */
	bool (*next)(struct op_stream *stream, uint64_t until, struct op_sample *ret);
	/** Optional: count the next samples at once, as long as they are ones that are cheap to. */
	void (*count_usual)(struct op_stream *stream, uint64_t until,
			    struct op_collector *collector);
	uint64_t next_time;
};

typedef OP_ARRAY(struct pollfd) op_pollfds;

/** Nanoseconds. An event runs for less than it is enabled while it shares a counter. */
struct op_event_times {
	uint64_t enabled, running;
};

/** Embed it in the source. */
struct op_source {
	const char *name;
	char reason[128]; /* why this source, and not the other */
	bool places_samples; /* so it reports no changes, and /proc need not be read */
	struct op_collector *collector; /* set by its owner; such a source resolves files there */
	OP_ARRAY(struct op_stream *) streams;
	/** Samples only: changes are reported from creation on, paused or not. */
	int (*enable)(struct op_source *source, bool on, struct op_error *err);
	/** Append what to wait on for @wait: filling rings, and with @changes any new change. */
	bool (*watch)(struct op_source *source, bool changes, int64_t wait, op_pollfds *fds);
	/** See what poll() said of those descriptors. */
	void (*woken)(struct op_source *source, const struct pollfd *fds, size_t count);
	int (*read_changes)(struct op_source *source, struct op_change_sink *sink,
			    struct op_error *err);
	/** Since creation, summed over the CPUs. */
	struct op_event_times (*read_times)(struct op_source *source, uint32_t event);
	void (*destroy)(struct op_source *source);
	bool finished; /* every process that it follows has ended */
};
