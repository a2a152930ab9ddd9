/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The interface of /dev/opsample. Every structure has fixed-width fields at their natural
 * alignment and no implicit padding, so 32- and 64-bit callers see the same layout. Reserved
 * fields must be zero.
 *
 * Open the device (one opener at a time, with CAP_SYS_ADMIN), CONFIGURE it once, START, map each
 * CPU's ring, and poll. Closing it stops sampling and releases everything.
 */
#ifndef OPSAMPLE_ABI_H
#define OPSAMPLE_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define OPSAMPLE_DEVICE "/dev/opsample"
#define OPSAMPLE_ABI_VERSION 1

#define OPSAMPLE_MAX_EVENTS 8
#define OPSAMPLE_MAX_SAMPLERS 16
#define OPSAMPLE_MAX_DEPTH 256
#define OPSAMPLE_MAX_AREAS 32
#define OPSAMPLE_CPU_WORDS 16
#define OPSAMPLE_LEAST_TIMER_PERIOD 10000
#define OPSAMPLE_LEAST_COUNTER_PERIOD 500
#define OPSAMPLE_LEAST_RING_SIZE (1U << 16)
#define OPSAMPLE_MOST_RING_SIZE (1U << 24)

/* A sampler's `type`; any other value is a hardware type as in struct perf_event_attr. */
#define OPSAMPLE_TYPE_TIMER 0xffffffffU

#define OPSAMPLE_SAMPLE_KERNEL (1U << 0)
#define OPSAMPLE_SAMPLE_USER (1U << 1)

/* The timer, or one counter. An event has several samplers where the CPUs are of several kinds. */
struct opsample_sampler {
	__u32 type;
	__u16 event; /* the number that its records carry */
	__u16 modes; /* OPSAMPLE_SAMPLE_* */
	__u64 period; /* nanoseconds, or events */
	__u64 config[3];
	__u64 cpus[OPSAMPLE_CPU_WORDS]; /* a bit for each CPU; none means all */
};

#define OPSAMPLE_INCLUDE_IDLE (1U << 0) /* keep the timer running on idle CPUs */
/* End each record with an opsample_task. A driver of the first release refuses it, with EINVAL. */
#define OPSAMPLE_DESCRIBE_TASKS (1U << 1)

struct opsample_config {
	__u32 version;
	__u32 flags;
	__u32 ring_size; /* a power of two */
	__u32 wake_at; /* POLLIN once a ring holds this many bytes */
	__u32 stack_depth; /* 0: no stacks */
	__u32 sampler_count;
	struct opsample_sampler samplers[OPSAMPLE_MAX_SAMPLERS];
};

struct opsample_status {
	__u32 rings; /* how many CPUs have had a ring so far; it grows as CPUs come online */
	__u32 cpu_limit; /* every CPU's number is below this */
	__u32 waiting_files; /* for TAKE_FILE; POLLPRI is set while there are any */
	__u32 failed_samplers; /* that could not be started on a CPU */
};

/* Nanoseconds for each event, summed over the CPUs. They differ when counters are shared. */
struct opsample_times {
	__u64 enabled[OPSAMPLE_MAX_EVENTS];
	__u64 running[OPSAMPLE_MAX_EVENTS];
};

#define OPSAMPLE_FILE_CHANGED (1U << 0) /* it has been written since it was sampled */

struct opsample_file {
	__u32 id; /* as in records; never 0 */
	__s32 fd; /* read-only, and now the caller's; or a negative errno */
	__u32 flags;
	__u32 reserved;
};

#define OPSAMPLE_IOC 0xd5
#define OPSAMPLE_GET_VERSION _IOR(OPSAMPLE_IOC, 0, __u32)
#define OPSAMPLE_CONFIGURE _IOW(OPSAMPLE_IOC, 1, struct opsample_config)
#define OPSAMPLE_START _IO(OPSAMPLE_IOC, 2)
#define OPSAMPLE_STOP _IO(OPSAMPLE_IOC, 3)
#define OPSAMPLE_GET_STATUS _IOR(OPSAMPLE_IOC, 4, struct opsample_status)
#define OPSAMPLE_GET_TIMES _IOR(OPSAMPLE_IOC, 5, struct opsample_times)
/* The next file that records refer to, in the order of their ids. ENOENT when none waits. */
#define OPSAMPLE_TAKE_FILE _IOR(OPSAMPLE_IOC, 6, struct opsample_file)
/* Let go of the files that were taken. One that is sampled again gets a new id. */
#define OPSAMPLE_RELEASE_FILES _IO(OPSAMPLE_IOC, 7)

/*
 * A ring is a page with this header, then `ring_size` bytes. Map both at once, at the offset of
 * CPU pages. Positions count bytes and wrap at 2^32. The driver only ever reads `tail`.
 */
struct opsample_ring_header {
	__u32 head; /* load it with acquire */
	__u32 lost[OPSAMPLE_MAX_EVENTS]; /* samples that found no room, ever */
	__u32 reserved[23];
	__u32 tail; /* store it with release */
};

enum {
	OPSAMPLE_RECORD_PAD, /* only its first 8 bytes exist: records do not wrap */
	OPSAMPLE_RECORD_USER,
	OPSAMPLE_RECORD_KERNEL,
};

#define OPSAMPLE_STACK_CUT (1U << 0)
#define OPSAMPLE_MAP_BUSY (1U << 1) /* the process was changing its mappings: no areas follow */
#define OPSAMPLE_THROTTLED (1U << 2) /* the kernel paused the counter after this sample */

/*
 * It is followed by `depth` addresses of 64 bits, innermost first, the first `kernel_depth` of
 * them the kernel's; and then by `area_count` areas, which cover the others. With
 * OPSAMPLE_DESCRIBE_TASKS, an opsample_task comes last.
 */
struct opsample_record {
	__u16 size; /* a multiple of 8 */
	__u8 type;
	__u8 event;
	__u32 flags;
	__u64 time; /* CLOCK_MONOTONIC */
	__u32 pid, tid;
	__u64 instance; /* differs after an exec, and between processes that had one pid */
	__u32 program; /* a file's id; 0 if it has none, or it is not known */
	__u16 depth, kernel_depth;
	__u32 area_count;
	__u32 reserved;
};

enum {
	OPSAMPLE_AREA_FILE,
	OPSAMPLE_AREA_ANONYMOUS,
	OPSAMPLE_AREA_VDSO,
};

/* A mapping, as it was when the sample was taken. */
struct opsample_area {
	__u64 start, end, offset;
	__u32 kind;
	__u32 file; /* its id; 0 if too many files were in use */
};

/* The thread that was sampled. Its names are cut to 15 bytes, and end with a zero. */
struct opsample_task {
	char name[16];
	char process_name[16]; /* the main thread's; empty at the very end of an exit */
	__u64 started; /* when the process did, on CLOCK_BOOTTIME; or 0 */
	__u64 cgroup; /* its id in perf_event's hierarchy; 0 without CONFIG_CGROUP_PERF */
};

#endif
