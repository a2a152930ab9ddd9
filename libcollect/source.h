// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a source of samples yields. A source knows nothing of the collector, and everything after it
 * takes these plain records, so tests and benchmarks can replay them. Times are nanoseconds on
 * op_record_clock().
 */
#pragma once

#include <poll.h>

#include "libcollect/access.h"
#include "libformat/records.h"
#include "libutil/array.h"
#include "libutil/cleanup.h"
#include "libutil/error.h"

/** The pid of a task that is so far through its exit that it has none. */
#define OP_NO_PID UINT32_MAX

/** False for the idle task and for tasks in another pid namespace, which have pid 0. */
static inline bool op_is_real_pid(uint32_t pid)
{
	return pid != 0 && pid != OP_NO_PID;
}

enum op_sample_kind {
	OP_SAMPLE_USER,
	OP_SAMPLE_KERNEL,
	OP_SAMPLE_GUEST, /* taken in a virtual machine or the hypervisor */
	OP_SAMPLE_LOST, /* stands for `weight` records that the kernel had no room for */
	OP_SAMPLE_THROTTLED, /* the kernel paused the event because it fired too often */
	OP_SAMPLE_SKIPPED, /* `weight` samples that it dropped rather than run the BPF program */

	/* The kinds below are context switches, from which OFF_CPU works out the waiting time. */

	OP_SAMPLE_STOPPED, /* has the kernel's address and stack, if the kernel may be sampled */
	OP_SAMPLE_PREEMPTED, /* follows the stop of a thread that could have kept running */
	OP_SAMPLE_WOKEN, /* only `tid` and `time` are known */
	OP_SAMPLE_RESUMED,
	/*
	 * These two stand for `weight` records that were lost from `time` to `lost_until`. `tid` is
	 * the thread that stopped in the last record before the loss, or 0.
	 */
	OP_SAMPLE_LOST_SWITCHES,
	OP_SAMPLE_LOST_WAKEUPS,
};

enum op_area_kind { OP_AREA_ANONYMOUS, OP_AREA_FILE, OP_AREA_VDSO };

/** One mapping of a process, as it was when a sample was taken. */
struct op_area {
	uint64_t start, end, offset;
	enum op_area_kind kind;
	uint32_t file; /* the number that an OP_CHANGE_FILE gave it */
};

struct op_thread_name {
	char text[OP_THREAD_NAME_MAX + 1]; /* "" if it is not known */
};

/** Who a sample was taken in. */
struct op_task_names {
	struct op_thread_name thread, process;
	uint64_t started; /* of the process, in nanoseconds on the boot clock; 0 if unknown */
};

/** The driver looks addresses up as it samples, so each of its samples describes its process. */
struct op_sample_mappings {
	uint64_t instance; /* roughly the time of the last fork or exec; 0 for a kernel thread */
	uint32_t program; /* the file number of the executable */
	const struct op_area *areas; /* the mappings that hold the sample's user addresses */
	size_t count;
	bool busy; /* the mappings were being changed, and could not be read */
	const struct op_task_names *task; /* NULL from a driver of the first release */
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
	enum op_access access; /* the next two mean something only if it is set */
	uint8_t data_leeway; /* the first byte touched may be this far above `data_address` */
	const struct op_registers *registers; /* NULL unless the task is x86-64 */
	uint64_t cgroup; /* the kernel's id for the cgroup; 0 if the source does not say */
	/*
	 * The stack, innermost first, if one was taken. The first `kernel_depth` frames are the
	 * kernel's. The first frame of each part is a program counter; the rest are return
	 * addresses.
	 */
	const uint64_t *frames;
	uint32_t depth, kernel_depth;
	bool stack_cut;
	bool preempted; /* set in a stop that no OP_SAMPLE_PREEMPTED will follow */
	const struct op_user_state *user; /* if set, the user frames are unwound from it */
	const struct op_sample_mappings *mappings; /* NULL unless the source is the driver */
	const struct op_bpf_record *copied; /* what the BPF program copied at the sample; or NULL */
};

enum { OP_BATCH_SIZE = 64 };

/** Samples of one event on one CPU that have only an address. Most samples are like this. */
struct op_sample_batch {
	uint32_t event, cpu;
	uint64_t weight; /* of each */
	size_t len;
	struct op_plain_sample {
		uint64_t address;
		uint32_t pid, tid;
		uint64_t time;
		enum op_sample_kind kind; /* user, kernel or guest */
		uint32_t cgroup; /* the low bits of the id, which are enough to name it */
	} items[OP_BATCH_SIZE];
};

enum op_change_kind {
	OP_CHANGE_MAP, /* a mapping of code, which replaces whatever it overlaps */
	OP_CHANGE_FORK, /* a new process, or a new thread if `parent_pid` is `pid` */
	OP_CHANGE_EXEC,
	OP_CHANGE_EXIT, /* of the thread `tid` */
	OP_CHANGE_NAME, /* the thread `tid` has been renamed */
	OP_CHANGE_LOST, /* changes went missing, so no address space can be trusted */
	OP_CHANGE_KERNEL_MAP,
	OP_CHANGE_KERNEL_UNMAP,
	OP_CHANGE_DATA_MAP, /* memory that is not executable; reported only on request */
	OP_CHANGE_CGROUP, /* a new cgroup: `map.inode` is its id, and `map.path` its name */

	/* These two take effect when they arrive, whatever their time. */

	OP_CHANGE_FILE, /* samples' areas will refer to the file in `map` as `file_number` */
	OP_CHANGE_FILE_GONE, /* no further sample will refer to `file_number` */
};

/** Mapped memory, as the kernel describes it. */
struct op_map {
	uint64_t start, end, offset;
	const char *path; /* or a name such as "[vdso]"; "" or "//anon" if there is none */
	uint64_t device, inode;
	const int *fd; /* the file, if the source has it open; else NULL */
	struct op_id id; /* the identity if the source knows it; if zero, the file is read for it */
	/* These two are for OP_CHANGE_KERNEL_MAP. */
	enum op_image_kind kernel_kind;
	struct op_kernel_symbols *symbols; /* or NULL; the receiver may take what it holds */
};

/** A change to the address spaces. */
struct op_change {
	enum op_change_kind kind;
	uint64_t time;
	uint32_t pid, tid, parent_pid, parent_tid;
	struct op_map map;
	uint32_t file_number;
	/* The thread's name from now on. A fork without one gives it the parent's. */
	struct op_thread_name name;
};

/** Does @change map code or data in a process? */
static inline bool op_change_is_map(const struct op_change *change)
{
	return change->kind == OP_CHANGE_MAP || change->kind == OP_CHANGE_DATA_MAP;
}

/** Takes changes in any order. Embed it in the receiver. */
struct op_change_sink {
	int (*put)(struct op_change_sink *sink, const struct op_change *change,
		   struct op_error *err);
	bool wants_data_maps; /* asks a scan of /proc for OP_CHANGE_DATA_MAP too */
	/*
	 * Each change takes memory, so a scan of /proc may leave out most of a huge number of
	 * anonymous mappings. They are looked up when one is sampled.
	 */
	bool queues_changes;
};

/** Samples in time order, usually one CPU's. Embed it in the reader. */
struct op_stream {
	/**
	 * Yield the next sample if it is earlier than @until; it is valid until the next call.
	 * Otherwise set `next_time` to its time, or to UINT64_MAX if there is none.
	 */
	bool (*next)(struct op_stream *stream, uint64_t until, struct op_sample *ret);
	/**
	 * Optional, and called only after `next` has yielded a sample. Yield the samples that
	 * follow, as long as they are plain and earlier than @until. The batch may be left empty.
	 */
	void (*next_batch)(struct op_stream *stream, uint64_t until, struct op_sample_batch *ret);
	uint64_t next_time;
};

typedef OP_ARRAY(struct pollfd) op_pollfds;

/** Nanoseconds. An event runs for less than it is enabled while it shares a counter. */
struct op_event_times {
	uint64_t enabled, running;
};

/** The descriptors of the loaded program of runtimes/bpf/, and of its maps. */
struct op_bpf_program {
	int fd, outputs, executables;
};

#define OP_NO_BPF_PROGRAM ((struct op_bpf_program){ -1, -1, -1 })

static inline void op_bpf_program_close(struct op_bpf_program *program)
{
	op_close_at(&program->fd);
	op_close_at(&program->outputs);
	op_close_at(&program->executables);
}

/** perf_event or the driver. Embed it in the implementation. */
struct op_source {
	const char *name;
	char reason[128]; /* why this source was chosen over the other */
	bool samples_have_mappings; /* so it reports no forks or maps, and /proc need not be read */
	/* It has room for all the changes that starting processes make in a quarter of a second. */
	bool holds_many_changes;
	/* The memory of all its rings, and what that would be without the options' `ring_limit`. */
	uint64_t ring_bytes, wanted_ring_bytes;
	OP_ARRAY(struct op_stream *) streams;
	/** Start or pause the samples. Changes are reported from creation on, paused or not. */
	int (*enable)(struct op_source *source, bool on, struct op_error *err);
	/**
	 * Append the descriptors to poll during a sleep of @wait nanoseconds: the rings that might
	 * fill, and with @changes those that report a change. False when memory runs out.
	 */
	bool (*watch)(struct op_source *source, bool changes, int64_t wait, op_pollfds *fds);
	/** Take note of what poll() returned for the descriptors from `watch`. */
	void (*woken)(struct op_source *source, const struct pollfd *fds, size_t count);
	/**
	 * Put the new changes in @sink. Call it before each reading of the streams, which may put
	 * an OP_CHANGE_FILE in the same sink.
	 */
	int (*read_changes)(struct op_source *source, struct op_change_sink *sink,
			    struct op_error *err);
	/** The times of @event since creation, summed over the CPUs. */
	struct op_event_times (*read_times)(struct op_source *source, uint32_t event);
	/**
	 * Optional. Run @program, whose descriptors the source takes, at each sample. Of the tasks
	 * that inherit their events, only those that start later get it.
	 */
	int (*attach_program)(struct op_source *source, struct op_bpf_program *program,
			      struct op_error *err);
	const struct op_bpf_program *program; /* NULL until it is attached */
	void (*destroy)(struct op_source *source);
	bool finished; /* every process that it follows has ended */
};
