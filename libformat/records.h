// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The records that make up a profile, whether it is in a session, an archive or memory. A record's
 * pointers are valid only during the call that passes it. Strings hold any byte but NUL, and are
 * never NULL.
 */
#pragma once

#include <stdbool.h>

#include "libutil/macros.h"

/* ---- Labels ---- */

struct op_label {
	const char *key, *value;
};

/** A set of labels, sorted by key with strcmp(). Any key is allowed, but only once. */
struct op_labels {
	const struct op_label *items;
	size_t len;
};

/* The labels of a series. Every series of code has the first three. Numbers are in decimal. */
#define OP_LABEL_EVENT "event" /* the `key` of one of the run's events */
#define OP_LABEL_APP "app" /* the path of the program that ran; "vmlinux" for kernel threads */
#define OP_LABEL_PATH "path" /* where the block's image was mapped from */
#define OP_LABEL_APP_ID "app-id" /* the program's identity, from op_id_text() */
#define OP_LABEL_VARIABLE "variable" /* the symbol that covers the data address, if one does */
/* The mapping that holds the sampled data address: a path, or a name in brackets. */
#define OP_LABEL_MAPPING "mapping"
/* In time by data, a series has one of these two: OP_DIRECTION_*, or why it has no address. */
#define OP_LABEL_DIRECTION "direction"
#define OP_LABEL_REASON "no-address"
#define OP_LABEL_CPU "cpu"
#define OP_LABEL_TGID "tgid"
#define OP_LABEL_TID "tid"
/* The names of nested regions, outermost first, with "/" between. */
#define OP_LABEL_REGION "region"
#define OP_LABEL_STATE "state" /* of OFF_CPU: "blocked" or "runnable" */
#define OP_LABEL_CGROUP "cgroup" /* as in /proc/PID/cgroup, or "[unknown]" */
/* The same without --separate=cgroup. Its key differs, since it gives a report no columns. */
#define OP_LABEL_IN_CGROUP "in-cgroup"
#define OP_LABEL_THREAD "thread" /* its name, as the kernel has it */
#define OP_LABEL_PROCESS "process" /* the main thread's name, where that is not `thread` */
/*
 * "cut" when the stacks stop short of the outermost frame. "none" when no stacks were taken, and
 * the tree only pairs each sampled address with the function that a runtime was running.
 */
#define OP_LABEL_STACK "stack"
/* Only in totals by process (process_totals.h): milliseconds on the boot clock, or 0 if unknown. */
#define OP_LABEL_STARTED "started"

/* The kernel cuts the name of a thread to this many bytes. */
enum { OP_THREAD_NAME_MAX = 15 };

/*
 * Values of OP_LABEL_MAPPING. The last is never stored: reports show it for a series without that
 * label.
 */
#define OP_MAPPING_HEAP "[heap]"
#define OP_MAPPING_STACK "[stack]"
#define OP_MAPPING_ANONYMOUS "[anonymous heap]"
#define OP_MAPPING_UNKNOWN "[unknown]"
#define OP_MAPPING_NO_ADDRESS "[no address]"
#define OP_MAPPING_NOT_RECORDED "[not recorded]"

#define OP_DIRECTION_READ "read"
#define OP_DIRECTION_WRITE "write"
#define OP_DIRECTION_READ_WRITE "read-write" /* one instruction does both */

/* Values of OP_LABEL_REASON. "It" is the instruction before the sampled one. */
#define OP_REASON_KERNEL "kernel" /* the sample is the kernel's */
#define OP_REASON_NO_MEMORY "no-memory" /* it touches no memory */
#define OP_REASON_JOIN "join" /* a jump, a call or a return may have run in its place */
#define OP_REASON_OVERWRITTEN "overwritten" /* it changed a register of its own address */
#define OP_REASON_THREAD_LOCAL "thread-local" /* its address is relative to fs or gs */
#define OP_REASON_MANY_ADDRESSES "many-addresses" /* it has no single address */
#define OP_REASON_COMPUTED_JUMP "computed-jump" /* its function's joins cannot be listed */
#define OP_REASON_GENERATED_CODE "generated-code" /* it is in no file */
#define OP_REASON_UNKNOWN_CODE "unknown-code" /* it cannot be read, found or decoded */

/* The labels of a run. Each may be absent. */
#define OP_RUN_HOST "host"
#define OP_RUN_ARCH "arch" /* as `uname -m` */
#define OP_RUN_KERNEL "kernel" /* as `uname -r` */
#define OP_RUN_HYPERVISOR "hypervisor" /* such as "KVM" */
#define OP_RUN_CPU_NAME "cpu-name"
#define OP_RUN_CPU_MHZ "cpu-mhz"
#define OP_RUN_CPU_COUNT "cpu-count"
#define OP_RUN_BACKEND "backend" /* "perf", "driver", or one of the three below */
#define OP_BACKEND_OPROFILE "oprofile" /* its images are known by their paths alone */
#define OP_BACKEND_FIRMWARE "import" /* a gmon.out, or a list of addresses */
#define OP_BACKEND_CALLGRIND "callgrind" /* a file in Callgrind's or Cachegrind's format */
#define OP_RUN_EXACT "exact" /* "yes" if every event was counted, and none sampled */
/* Why that backend was chosen, in words for the user. */
#define OP_RUN_BACKEND_REASON "backend-reason"
#define OP_RUN_SCOPE "scope" /* "system" or "process" */
#define OP_RUN_ATTACHED "attached" /* "yes" if the processes ran before the recording began */
/* The cgroups that --cgroup limited the run to. */
#define OP_RUN_CGROUPS "cgroups"
#define OP_RUN_SEPARATE "separate" /* how reports nest: "none" (the default), "lib" or "kernel" */
#define OP_RUN_VMLINUX "vmlinux" /* the path that --vmlinux gave */

/** The value for @key, or NULL. */
const char *op_labels_get(struct op_labels labels, const char *key);
/** The cgroup of a series, under either of its keys, or NULL. */
const char *op_labels_cgroup(struct op_labels labels);
/** The name of a series' process, or NULL. */
const char *op_labels_process(struct op_labels labels);
void op_labels_sort(struct op_label *items, size_t len);
/** Order two struct op_labels for qsort(). */
int op_compare_labels(const void *left, const void *right);

/* ---- Images ---- */

enum { OP_BUILD_ID_MAX = 32, OP_MARK_SIZE = 8, OP_ID_MAX = OP_BUILD_ID_MAX + OP_MARK_SIZE };

enum op_id_kind {
	OP_ID_BUILD_ID = 1, /* a longer one keeps its first OP_BUILD_ID_MAX bytes */
	OP_ID_CONTENT =
		2, /* a digest of a file that has no build-id, with a mark after it or not */
	OP_ID_SYNTHETIC = 3, /* a digest of whatever else is known; it matches no file */
	/*
	 * A 4-byte checksum and a build-id, for a file whose code is at other offsets than in the
	 * original build, and which has no mark.
	 */
	OP_ID_MOVED = 4,
	OP_ID_MARKED = 5, /* a build-id and a mark */
};

/**
 * What a file's code is and where it lies. A build-id cannot be trusted for that: some build
 * systems give every program the same one, and tools that rewrite a program keep it.
 */
struct op_mark {
	uint32_t content;
	uint16_t addresses, offsets;
};

/**
 * An image's identity. Unused bytes are zero and there is no padding, so the struct can be compared
 * and hashed as bytes.
 */
struct op_id {
	uint8_t kind, len;
	uint8_t bytes[OP_ID_MAX];
};

struct op_id_text {
	char text[2 * OP_ID_MAX + 3];
};

struct op_id op_id_make(enum op_id_kind kind, const void *bytes, size_t len);
/** Make an identity for code that has none, from its name and any @numbers that distinguish it. */
struct op_id op_synthetic_id(const char *name, const uint64_t *numbers, size_t count);
bool op_id_equal(const struct op_id *a, const struct op_id *b);
/**
 * The identity of a file of the build @id whose code was moved, so that the code's address minus
 * its file offset is @distance.
 */
struct op_id op_id_moved(const struct op_id *id, uint64_t distance);
/** Add @mark to @build, which is a build-id or a digest of content. */
struct op_id op_id_marked(const struct op_id *build, struct op_mark mark);
/** Does @id have a mark? *@ret is set only if so. */
bool op_id_mark(const struct op_id *id, struct op_mark *ret);
/** The build-id or digest inside @id if it is moved or has a mark, and otherwise @id itself. */
struct op_id op_id_of_build(const struct op_id *id);
bool op_id_same_build(const struct op_id *a, const struct op_id *b);
/**
 * Format @id in hex. A build-id's mark follows it after a dash. The kinds that do not start with a
 * build-id get the prefix "c:", "s:" or "m:".
 */
struct op_id_text op_id_text(const struct op_id *id);
bool op_id_parse(const char *text, struct op_id *ret);

/*
 * A key is a position in an image's code. Each kind of image defines its keys as noted here. A
 * later release may write any kind up to 255: pass it on, and treat it as code without a file.
 */
enum op_image_kind {
	OP_IMAGE_FILE = 1, /* the offset in the file */
	OP_IMAGE_KERNEL = 2, /* the offset from _stext; the image is called "vmlinux" */
	OP_IMAGE_MODULE = 3, /* the offset from the start of its text */
	OP_IMAGE_VDSO = 4, /* the offset in the mapping; called "[vdso]" */
	OP_IMAGE_BPF = 5, /* the offset in the compiled program */
	/*
	 * The offset from `start`. The bits from OP_ANON_OFFSET_BITS up number the JIT load, or are
	 * 0.
	 */
	OP_IMAGE_ANON = 6,
	OP_IMAGE_RUNTIME = 7, /* a function and a line; see runtime_frames.h */
	OP_IMAGE_COUNTED = 8, /* a function, a file and a line; see counted_code.h */
};

/** Can an ELF file hold the code of an image of this kind? */
static inline bool op_image_kind_has_file(enum op_image_kind kind)
{
	return kind >= OP_IMAGE_FILE && kind <= OP_IMAGE_VDSO;
}

enum { OP_ANON_OFFSET_BITS = 40 };

/** Keys from `offset` to `offset + size` are at `address` in the image's own address space. */
struct op_segment {
	uint64_t offset, size, address;
};

struct op_image {
	struct op_id id;
	/* The file's identity in version 1, unless that is its build-id or is not known. */
	struct op_id former;
	enum op_image_kind kind;
	/* The file's path when first seen, a module's name, or "anon (tgid:N range:0xA-0xB)". */
	const char *name;
	uint16_t machine; /* ELF e_machine, or 0 */
	uint8_t word_size; /* 4, 8, or 0 */
	bool big_endian;
	/*
	 * The file's modification time in seconds, for imported data that has no build-id.
	 * Otherwise 0.
	 */
	uint64_t mtime;
	const struct op_segment *segments; /* the load segments; none if they are not known */
	size_t segment_count;
	/*
	 * For anonymous images only: the address range, and the application in whose sample file
	 * the image is stored.
	 */
	uint64_t start, end;
	struct op_id owner;
};

/** The identity that @image's file has where marks are not used. */
struct op_id op_image_unmarked_id(const struct op_image *image);

/**
 * Are @a and @b the same code at the same keys, as far as their records show? Their identities may
 * differ if only one has a mark, as when the other was recorded by an earlier release.
 */
bool op_images_are_same(const struct op_image *a, const struct op_image *b);

/**
 * The link-time address of @key, or its run-time address in anonymous code. Returns @key itself if
 * no segment holds it, and 0 for a runtime's frame or a site of counts, which have no address.
 */
uint64_t op_image_address(const struct op_image *image, uint64_t key);

/**
 * A function that covers the keys from `start` up to `start + size`. The name is mangled, and is ""
 * if only the function's range is known.
 */
struct op_name {
	uint64_t start, size;
	const char *name;
};

static inline bool op_is_unnamed(const struct op_name *function)
{
	return !function->name[0];
}

/** Order names for qsort(): by start, and the larger first among those that start together. */
int op_compare_names(const void *left, const void *right);

/**
 * Functions of one image, sorted by start. An image's lists add up to one set. Where functions
 * nest, a key belongs to the innermost. An unnamed function has only the keys that no named one
 * covers.
 */
struct op_names {
	struct op_id image;
	const struct op_name *items;
	size_t len;
};

/* ---- Time ---- */

struct op_run_id {
	uint8_t bytes[16];
};

struct op_event {
	const char *key; /* unique in its run: the name, with ":2" and so on after a repeat */
	const char *name, *description;
	const char *unit; /* of weights: "nanoseconds" or "events" */
	uint64_t count; /* events between samples, as asked for; 0 for OProfile's timer */
	uint64_t unit_mask;
	bool kernel, user;
};

struct op_run {
	struct op_run_id id;
	struct op_labels labels;
	const struct op_event *events;
	size_t event_count;
};

/**
 * The flushes `first` to `last` of a run, inclusive and numbered from 0. Two ranges of a run either
 * nest or are disjoint.
 */
struct op_range {
	struct op_run_id run;
	uint64_t first, last;
};

/**
 * A named number in a window. Merging windows adds their counters, and an absent counter is zero.
 */
struct op_counter {
	const char *event; /* an event's key, or "" for the machine */
	const char *name;
	uint64_t value;
};

/* Counters of each event: taken = stored + idle + every dropped.REASON. */
#define OP_COUNTER_TAKEN "taken"
#define OP_COUNTER_STORED "stored"
#define OP_COUNTER_IDLE "idle"
#define OP_COUNTER_DROPPED_PREFIX "dropped."
#define OP_COUNTER_LOST "lost" /* records that the kernel had no room for */
#define OP_COUNTER_THROTTLED "throttled"
#define OP_COUNTER_SKIPPED "skipped" /* samples that the kernel dropped because of BPF */
#define OP_COUNTER_EXPIRED "expired" /* stored once, and since removed to save space */
/*
 * How long a hardware event was enabled and how long it ran, summed over the CPUs. It runs for less
 * time when it shares a counter with other events.
 */
#define OP_COUNTER_ENABLED_NS "enabled-ns"
#define OP_COUNTER_RUNNING_NS "running-ns"
/* Counters of the machine: CPU time from the kernel's own statistics, summed over the CPUs. */
#define OP_COUNTER_BUSY_NS "busy-ns"
#define OP_COUNTER_IDLE_NS "idle-ns"
#define OP_COUNTER_STEAL_NS "steal-ns"
/*
 * A counter of the machine. If it is not 0, a compaction discarded damaged bytes that may have held
 * this window's samples.
 */
#define OP_COUNTER_DAMAGE "damage"

struct op_window {
	struct op_range range;
	int64_t start, end; /* nanoseconds on the boot clock */
	int64_t utc_offset; /* added to those, gives nanoseconds since 1970 */
	const struct op_counter *counters;
	size_t counter_count;
};

/* ---- Counts ---- */

struct op_entry {
	uint64_t key, count, weight;
};

struct op_series {
	struct op_labels labels;
	const struct op_entry *entries; /* sorted by key, each key once, no count of zero */
	size_t len;
};

enum op_block_kind {
	OP_BLOCK_FLAT, /* keys are the image's own */
	OP_BLOCK_STACKS, /* a key is the index of the leaf's node; the image is the application */
	/*
	 * In arc blocks a key is the index of a callee's node, whose parent is the caller. Arcs are
	 * not included in any sample total.
	 */
	OP_BLOCK_ARC_SAMPLES,
	OP_BLOCK_ARC_CALLS,
	/* The window's samples again, by process and not by code; see process_totals.h. */
	OP_BLOCK_PROCESSES,
};

static inline bool op_block_kind_has_tree(enum op_block_kind kind)
{
	return kind != OP_BLOCK_FLAT && kind != OP_BLOCK_PROCESSES;
}

struct op_frame_image {
	struct op_id id;
	const char *path;
};

#define OP_NO_PARENT UINT32_MAX

/** One frame of a prefix tree. A caller's key is inside its call instruction, not after it. */
struct op_node {
	uint32_t parent; /* a smaller index, or OP_NO_PARENT for an outermost frame */
	uint32_t image; /* an index into the block's `images` */
	uint64_t key;
};

/**
 * One image's counts of one kind in one window, or a part of them. No two series have the same
 * labels.
 */
struct op_block {
	enum op_block_kind kind;
	struct op_range range;
	struct op_id image;
	const struct op_series *series;
	size_t series_count;
	/* Empty unless the kind has a tree. */
	const struct op_frame_image *images;
	size_t image_count;
	const struct op_node *nodes;
	size_t node_count;
};

/** Is @name one of the image names that OProfile gave to kernel samples when it had no vmlinux? */
bool op_is_unnamed_oprofile_kernel(const char *name);
