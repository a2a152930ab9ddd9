// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names for generated code, from the perf maps and jitdump files of this machine's processes.
 * Nothing here can fail a recording: trouble with a file, or with memory, only costs names.
 */
#pragma once

#include "libcollect/maps/processes.h"

/** The state of every process that runs generated code. A zeroed one is empty and disabled. */
struct op_jits {
	bool enabled; /* true for a live recording; an import's pids are not this machine's */
	struct op_allowance *allowance; /* or NULL */
	struct op_helpers *helpers; /* borrowed; may be NULL */
	struct op_intmap by_pid;
	bool has_unsaved_names;
};

/** Call this before freeing the images, since @jits holds references to them. */
void op_jits_deinit(struct op_jits *jits);

/** Is the file that @change maps a JIT's code buffer, rather than a program or a library? */
bool op_jits_is_code_buffer(const struct op_jits *jits, const struct op_change *change,
			    struct op_mapped_image mapped);

/** Update the JIT state after @change was applied to @process, which may be NULL. */
void op_jits_follow(struct op_jits *jits, const struct op_process *process,
		    const struct op_change *change, struct op_mapped_image mapped);

/**
 * Return the key under which to count a frame of @sample at @offset in an anonymous image. The key
 * also identifies the function that was there at the time.
 */
uint64_t op_jits_key(struct op_jits *jits, const struct op_process *process,
		     const struct op_sample *sample, struct op_image_path *image_path,
		     uint64_t offset);

/** Has a perf map or a jitdump of @process been found? */
bool op_jits_has_file(const struct op_jits *jits, const struct op_process *process);

/** Read the JITs' files and add names to the images. Returns true if any name is unsaved. */
bool op_jits_find_names(struct op_jits *jits);

/**
 * Forget the functions that no sample has hit. A perf map's are a cache, since it is read again for
 * new hits. A jitdump's go only with OP_MEMORY_NAMES: later samples in them have no names.
 */
void op_jits_shed(struct op_jits *jits, enum op_memory_use use);

/** Free the state of processes that an earlier call found to have ended. */
void op_jits_reap(struct op_jits *jits);

/** Record that a flush has saved the names that were found so far. */
void op_jits_clear(struct op_jits *jits);

/** The session may have lost names, as in a compaction: save each again when it is next needed. */
void op_jits_forget_saved_names(struct op_jits *jits);

/** The earlier samples are in another session: stop looking for their names. */
void op_jits_forget_samples(struct op_jits *jits);
