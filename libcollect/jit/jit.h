// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names for generated code, from the perf maps and jitdump files of this machine's processes.
 * Nothing here can fail a recording: trouble with a file, or with memory, only costs names.
 */
#pragma once

#include "libcollect/maps/processes.h"

/** Zeroed, it is empty and does nothing. */
struct op_jits {
	bool enabled; /* the pids are this machine's, now: never so in an import or a replay */
	struct op_intmap by_pid;
	bool has_unsaved_names;
};

/** Call it before the images go. */
void op_jits_deinit(struct op_jits *jits);

/** Is the file that @change maps, which was resolved to @backing, only memory for a JIT? */
bool op_jits_is_code_buffer(const struct op_jits *jits, const struct op_change *change,
			    struct op_mapped_image backing);

/** Take note of a change that has just been applied. @process may be NULL. */
void op_jits_follow(struct op_jits *jits, const struct op_process *process,
		    const struct op_change *change, struct op_mapped_image backing);

/** The key for a frame of @sample at @offset in the anonymous @site. */
uint64_t op_jits_key(struct op_jits *jits, const struct op_process *process,
		     const struct op_sample *sample, struct op_image_path *site, uint64_t offset);

/** Read what has been published, and give the images their names. True if any await a flush. */
bool op_jits_find_names(struct op_jits *jits);

/** Let go of the processes that had ended at the last call. */
void op_jits_reap(struct op_jits *jits);

/** Record that a flush has saved the names that were found so far. */
void op_jits_clear(struct op_jits *jits);

/** The session may have lost names, as in a compaction: save each again when it is next needed. */
void op_jits_forget_saved_names(struct op_jits *jits);

/** The earlier samples are in another session: stop looking for their names. */
void op_jits_forget_samples(struct op_jits *jits);
