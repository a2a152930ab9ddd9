// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a profile is made of, whatever holds it. All pointers are borrowed for the length of the
 * call that passes the record. Strings hold any byte but NUL, and are never NULL.
 */
#pragma once

#include <stdbool.h>

#include "libutil/macros.h"

/* ---- Labels ---- */

struct op_label {
	const char *key, *value;
};

/** An open set, sorted by key with strcmp(), each key once. */
struct op_labels {
	const struct op_label *items;
	size_t len;
};

/* Of a series. The first three are always there; numbers are decimal. */
#define OP_LABEL_EVENT "event" /* the `key` of one of the run's events */
#define OP_LABEL_APP "app" /* the path of the program that ran; "vmlinux" for kernel threads */
#define OP_LABEL_PATH "path" /* where the block's image was mapped from */
#define OP_LABEL_APP_ID "app-id" /* the program's identity, from op_id_text() */
#define OP_LABEL_VARIABLE "variable" /* the symbol that covers the data address, if one does */
/* What holds the data address: a path, or a name in brackets. */
#define OP_LABEL_MAPPING "mapping"
#define OP_LABEL_CPU "cpu"
#define OP_LABEL_TGID "tgid"
#define OP_LABEL_TID "tid"
#define OP_LABEL_REGION \
	"region" /* the names of nested regions, outermost first, with "/" between */
#define OP_LABEL_STATE "state" /* of OFF_CPU: "blocked" or "runnable" */
#define OP_LABEL_CGROUP "cgroup" /* as in /proc/PID/cgroup, or "[unknown]" */
#define OP_LABEL_STACK "stack" /* "cut" when the stacks stop short of the outermost frame */

/* Values of OP_LABEL_MAPPING. The last is never stored: reports use it where the label is absent.
 */
#define OP_MAPPING_HEAP "[heap]"
#define OP_MAPPING_STACK "[stack]"
#define OP_MAPPING_ANONYMOUS "[anonymous heap]"
#define OP_MAPPING_UNKNOWN "[unknown]"
#define OP_MAPPING_NOT_RECORDED "[not recorded]"

/* Of a run. Each may be absent. */
#define OP_RUN_HOST "host"
#define OP_RUN_ARCH "arch" /* as `uname -m` */
#define OP_RUN_KERNEL "kernel" /* as `uname -r` */
#define OP_RUN_HYPERVISOR "hypervisor" /* such as "KVM" */
#define OP_RUN_CPU_NAME "cpu-name"
#define OP_RUN_CPU_MHZ "cpu-mhz"
#define OP_RUN_CPU_COUNT "cpu-count"
#define OP_RUN_BACKEND "backend" /* "perf", "driver", or one of the two below */
#define OP_BACKEND_OPROFILE "oprofile" /* its images are known by their paths alone */
#define OP_BACKEND_FIRMWARE "import" /* a gmon.out, or a list of addresses */
#define OP_RUN_BACKEND_REASON "backend-reason" /* why that one, in words */
#define OP_RUN_SCOPE "scope" /* "system" or "process" */
#define OP_RUN_CGROUPS "cgroups" /* those that --cgroup limited it to */
#define OP_RUN_SEPARATE "separate" /* how reports nest: "none" (the default), "lib" or "kernel" */
#define OP_RUN_VMLINUX "vmlinux" /* the path that --vmlinux gave */

/** The value for @key, or NULL. */
const char *op_labels_get(struct op_labels labels, const char *key);
void op_labels_sort(struct op_label *items, size_t len);

/* ---- Images ---- */

enum { OP_ID_MAX = 32 };

enum op_id_kind {
	OP_ID_BUILD_ID = 1, /* a longer one keeps its first OP_ID_MAX bytes */
	OP_ID_CONTENT = 2, /* a digest of the file's size and code */
	OP_ID_SYNTHETIC = 3, /* a digest of whatever else is known; it matches no file */
	OP_ID_MOVED = 4, /* a mark, then the build-id of a file whose code was moved in it */
};

/** Unused bytes are zero and there is no padding, so it can be compared and hashed whole. */
struct op_id {
	uint8_t kind, len;
	uint8_t bytes[OP_ID_MAX];
};

struct op_id_text {
	char text[2 * OP_ID_MAX + 3];
};

struct op_id op_id_make(enum op_id_kind kind, const void *bytes, size_t len);
/** An identity for code that has none, from a name and any numbers that tell it apart. */
struct op_id op_synthetic_id(const char *name, const uint64_t *numbers, size_t count);
bool op_id_equal(const struct op_id *a, const struct op_id *b);
/** For a file of the build @id whose code is at its address less @distance. */
struct op_id op_id_moved(const struct op_id *id, uint64_t distance);
/** The plain build-id for OP_ID_MOVED, and else @id itself. */
struct op_id op_id_of_build(const struct op_id *id);
bool op_id_same_build(const struct op_id *a, const struct op_id *b);
/** Hex; the kinds other than a build-id have "c:", "s:" or "m:" before it. */
struct op_id_text op_id_text(const struct op_id *id);
bool op_id_parse(const char *text, struct op_id *ret);

/* The kind says what a key means. */
enum op_image_kind {
	OP_IMAGE_FILE = 1, /* the offset in the file */
	OP_IMAGE_KERNEL = 2, /* the offset from _stext; the image is called "vmlinux" */
	OP_IMAGE_MODULE = 3, /* the offset from the start of its text */
	OP_IMAGE_VDSO = 4, /* the offset in the mapping; called "[vdso]" */
	OP_IMAGE_BPF = 5, /* the offset in the compiled program */
	OP_IMAGE_ANON = 6, /* the offset from `start`, with the JIT load's number (or 0) above it */
};

enum { OP_ANON_OFFSET_BITS = 40 };

/** Keys from `offset` to `offset + size` are at `address` in the image's own address space. */
struct op_segment {
	uint64_t offset, size, address;
};

struct op_image {
	struct op_id id;
	enum op_image_kind kind;
	/* Its path when first seen, a module's name, or "anon (tgid:N range:0xA-0xB)". */
	const char *name;
	uint16_t machine; /* ELF e_machine, or 0 */
	uint8_t word_size; /* 4, 8, or 0 */
	bool big_endian;
	uint64_t mtime; /* seconds; only for foreign data, which has no better identity. Else 0 */
	const struct op_segment *segments; /* the load segments; none if they are not known */
	size_t segment_count;
	/* Anonymous images only: the range, and the application whose file holds them. */
	uint64_t start, end;
	struct op_id owner;
};

/** The link-time address of @key (the run-time one in anonymous code), else @key itself. */
uint64_t op_image_address(const struct op_image *image, uint64_t key);

/** A function that covers the keys from `start` up to `start + size`. The name is mangled. */
struct op_name {
	uint64_t start, size;
	const char *name;
};

/** For qsort(): by start, with the outermost first. */
int op_compare_names(const void *left, const void *right);

/** Sorted by start. Lists merge by union; where ranges nest, the innermost names a key. */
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

/** Flushes `first` to `last` of a run, which counts them from 0. Ranges nest or are disjoint. */
struct op_range {
	struct op_run_id run;
	uint64_t first, last;
};

/** Counters add up when windows merge. An absent one is zero. */
struct op_counter {
	const char *event; /* an event's key, or "" for the machine */
	const char *name;
	uint64_t value;
};

/* Of an event: taken = stored + idle + every dropped.REASON. */
#define OP_COUNTER_TAKEN "taken"
#define OP_COUNTER_STORED "stored"
#define OP_COUNTER_IDLE "idle"
#define OP_COUNTER_DROPPED_PREFIX "dropped."
#define OP_COUNTER_LOST "lost" /* records that the kernel had no room for */
#define OP_COUNTER_THROTTLED "throttled"
#define OP_COUNTER_EXPIRED "expired" /* stored once, and since removed to save space */
/* Of a hardware event, summed over the CPUs: it runs for less while it shares a counter. */
#define OP_COUNTER_ENABLED_NS "enabled-ns"
#define OP_COUNTER_RUNNING_NS "running-ns"
/* Of the machine, summed over its CPUs, from the kernel's own counters. */
#define OP_COUNTER_BUSY_NS "busy-ns"
#define OP_COUNTER_IDLE_NS "idle-ns"
#define OP_COUNTER_STEAL_NS "steal-ns"
/* Of the machine too. Not 0: a compaction left out damaged bytes, which may have been of it. */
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
	/* A key is a callee's node, whose parent is the caller. These add to no total. */
	OP_BLOCK_ARC_SAMPLES,
	OP_BLOCK_ARC_CALLS,
};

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

/** One image's counts of one kind in one window. No two series have the same labels. */
struct op_block {
	enum op_block_kind kind;
	struct op_range range;
	struct op_id image;
	const struct op_series *series;
	size_t series_count;
	/* Empty in a flat block. */
	const struct op_frame_image *images;
	size_t image_count;
	const struct op_node *nodes;
	size_t node_count;
};

/** Is @name one of those under which OProfile put kernel samples, when it had no vmlinux? */
bool op_is_unnamed_oprofile_kernel(const char *name);
