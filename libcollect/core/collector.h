// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns changes and samples, in time order, into merged counts. It is the same behind every source,
 * and has two halves: what is mapped (maps/maps.h), and this window's counts
 * (counts/window_counts.h).
 */
#pragma once

#include "libcollect/counts/fates.h"
#include "libcollect/counts/stack_tree.h"
#include "libcollect/maps/maps.h"
#include "libcollect/runtimes/runtimes.h"

/**
 * Is asked about an address that no change explains, at most a few times a second for each process.
 * It may call op_collector_change() with what it finds.
 */
struct op_lookup {
	void (*process)(struct op_lookup *lookup, const struct op_sample *sample);
	void (*kernel)(struct op_lookup *lookup, const struct op_sample *sample);
};

struct op_collector_options {
	bool by_cpu, by_thread, by_cgroup;
	bool names_threads; /* label samples with their thread's name, and total them by process */
	bool names_cgroups; /* label them with their cgroup, if this machine has cgroups */
	const char *command_cgroup; /* as for op_cgroup_names_create() */
	bool include_idle;
	bool data_addresses;
	bool jit_names; /* read perf maps and jitdumps: only for this machine's running processes */
	uint32_t stack_depth; /* the most frames to unwind */
	const char *const *image_filter;
	size_t image_filter_count;
	bool from_first_exec; /* ignore earlier samples, which are of the recorder's own child */
	uint64_t salt; /* as in op_maps */
	struct op_runtimes_options runtimes;
	/* Each of these may be NULL. */
	const struct op_notices *notices;
	struct op_helpers *helpers;
	struct op_regions *regions;
	struct op_access_finder *access_finder;
	struct op_lookup *lookup;
	struct op_resolver *resolver;
};

struct op_collector;

/** What @options points to must outlive the collector. */
int op_collector_create(const struct op_collector_options *options, struct op_error *err,
			struct op_collector **ret);
void op_collector_destroy(struct op_collector *collector);

const struct op_maps *op_collector_maps(const struct op_collector *collector);
bool op_collector_wants_data_maps(const struct op_collector *collector);

/* ---- Changes ---- */

/** Identify what @change maps, before its turn and while its file is there. *@ret is held. */
int op_collector_resolve(struct op_collector *collector, const struct op_change *change,
			 struct op_error *err, struct op_mapped_image *ret);
/** Apply a resolved change when its turn has come. The pointers in `map` are no longer needed. */
int op_collector_apply(struct op_collector *collector, const struct op_change *change,
		       struct op_mapped_image mapped, struct op_error *err);
/** Resolve and apply a change that is in order already. */
int op_collector_change(struct op_collector *collector, const struct op_change *change,
			struct op_error *err);

/* ---- Samples ---- */

/** Call it before reading the streams. The samples that follow must be earlier than @now. */
void op_collector_begin_round(struct op_collector *collector, uint64_t now);
/** As op_runtimes_urgent_samples(). */
uint64_t op_collector_urgent_samples(const struct op_collector *collector);

/** Take the samples of @stream that are earlier than @until. Each is stored, or counted as not. */
void op_collector_read(struct op_collector *collector, struct op_stream *stream, uint64_t until);
/** The same for a single sample. */
void op_collector_sample(struct op_collector *collector, const struct op_sample *sample);

/** For OFF_CPU: count the waits that have ended. Every stream must be read up to one moment. */
void op_collector_count_ended_waits(struct op_collector *collector);
/** Count the waiting so far of the threads that still wait at @time. */
void op_collector_count_open_waits(struct op_collector *collector, uint64_t time);
/** Call it when sampling pauses, since threads will then resume unseen. */
void op_collector_forget_waits(struct op_collector *collector);

/** What became of the samples since the last clearing. */
const struct op_fates *op_collector_fates(const struct op_collector *collector);
/** Add the figures that come with no sample: times, and losses that only the source knows of. */
void op_collector_add_fates(struct op_collector *collector, const struct op_fates *fates);

/** The memory that the counts take, and that op_collector_clear() gives back. */
size_t op_collector_pending_bytes(const struct op_collector *collector);
/** While it is sealed, the counts take no more memory: samples in new places are dropped. */
void op_collector_seal(struct op_collector *collector, bool sealed);

/* ---- Memory ---- */

/** From now on the tables ask @allowance, which must outlive the collector, before they grow. */
void op_collector_limit_memory(struct op_collector *collector, struct op_allowance *allowance);

/** What a measurement of the process does not show, in bytes. */
struct op_collector_memory {
	size_t counts; /* as op_collector_pending_bytes() */
	size_t flush_work; /* what a flush of those counts would need besides */
	size_t in_kernel; /* for open files and their copies, which are not resident */
};

struct op_collector_memory op_collector_memory(const struct op_collector *collector);

/** Free what is held for @use, which is caches or names. No sample gets a wrong name from that. */
void op_collector_shed(struct op_collector *collector, enum op_memory_use use);

/* ---- Upkeep ---- */

/** Forget the processes that ended well before @time, and name the files that may now change. */
void op_collector_reap(struct op_collector *collector, uint64_t time);

/** Take the names from files that have been unmapped for several calls, and close those files. */
int op_collector_release_files(struct op_collector *collector, struct op_error *err);

/** Take the identities and names that helpers have found late. */
void op_collector_take_answers(struct op_collector *collector);

/* ---- Flushing ---- */

/** Has a helper found names for samples that may be in an earlier window? */
bool op_collector_has_late_names(const struct op_collector *collector);

/** Read the JITs' files. True if they name code that was hit, even in an earlier window. */
bool op_collector_read_jit_names(struct op_collector *collector);

/** Look up the functions that were hit. op_collector_emit() does this for any that are left. */
int op_collector_find_names(struct op_collector *collector, struct op_error *err);

/** Put the images, names and blocks since the last clearing. It can be repeated after a failure. */
int op_collector_emit(struct op_collector *collector, const struct op_run *run,
		      struct op_range range, struct op_sink *sink, struct op_error *err);

/** Begin a new window, once what was emitted is safe. */
void op_collector_clear(struct op_collector *collector);

/** The output has lost names that were emitted, so emit them again when their code is next hit. */
void op_collector_forget_saved_names(struct op_collector *collector);

/** Drop the window and all memory of earlier ones, for a new run in an empty session. */
void op_collector_restart(struct op_collector *collector);
