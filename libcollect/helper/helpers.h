// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Helper processes, which make the calls that might never return: those on remote files, and those
 * on the parts of /proc that need a lock of a process that is stuck on one. A thread would not do,
 * since one that waits for a FUSE server keeps its whole process from exiting.
 *
 * A helper is forked when it is needed, and ended soon after its last job. The recorder waits a
 * moment for each answer, and then goes on without it.
 */
#pragma once

#include "libcollect/allowance.h"
#include "libcollect/helper/message.h"
#include "libcollect/source.h"

struct op_helpers;
struct op_job;

/** What a job touches. */
struct op_job_subject {
	/* Only two jobs of a group run at once, so a stalled mount cannot take every helper. */
	uint64_t group;
	uint64_t key; /* only one job for a key runs at once */
	const char *path; /* for the notice that it does not answer; NULL for a process's /proc */
	/* The job only reads a local file, but for long, so that nobody should wait for it. */
	bool is_lengthy;
};

struct op_job_subject op_process_subject(uint32_t tid);
struct op_job_subject op_file_subject(uint64_t device, uint64_t inode, const char *path);

/** Runs in a helper. It must close any remote file that it opens. */
typedef void op_job_work(struct op_message *request, struct op_message *answer);

/** @notices must outlive the result. NULL when memory runs out. */
struct op_helpers *op_helpers_create(const struct op_notices *notices);
/** Destroy every job first. This kills the helpers, but does not wait for them. */
void op_helpers_destroy(struct op_helpers *helpers);

/* ---- Whether a helper is needed. With NULL @helpers, as in an import, it never is. ---- */

/** For reading the /proc of the task @tid, or following paths in its root or in ours? */
bool op_needs_helper(struct op_helpers *helpers, uint32_t tid);
/** For opening the file that @change maps? */
bool op_mapping_needs_helper(struct op_helpers *helpers, const struct op_change *change);
/** The subject of a job that opens that file. */
struct op_job_subject op_mapping_subject(struct op_helpers *helpers,
					 const struct op_change *change);

/* ---- Jobs whose answer may come later ---- */

/** Have a helper run @work, and wait a moment. @request is left empty. NULL without memory. */
struct op_job *op_job_start(struct op_helpers *helpers, struct op_job_subject subject,
			    op_job_work *work, struct op_message *request);
/** NULL until @job is done, or if @job is NULL. The answer is empty if the helper died. */
struct op_message *op_job_answer(struct op_job *job);
/** Free the job at *@pointer, done or not, and set it to NULL. */
void op_job_end(struct op_job **pointer);

/* ---- Questions that are answered in a moment, or not at all ---- */

/** Run a job, and fill the empty @answer. @request is left empty. */
bool op_helpers_ask(struct op_helpers *helpers, struct op_job_subject subject, op_job_work *work,
		    struct op_message *request, struct op_message *answer);

/** Runs in a helper, on a copy of the data and of a descriptor. Returns a descriptor, or -1. */
typedef int op_helper_function(void *data, int fd);

struct op_helper_call {
	op_helper_function *function;
	void *data; /* is copied back, with the function's changes */
	size_t len;
	int fd; /* borrowed; or -1 */
};

/** Make @call. *@ret_fd gets the function's result, or -1 without an answer. It may be NULL. */
bool op_helpers_call(struct op_helpers *helpers, struct op_job_subject subject,
		     struct op_helper_call call, int *ret_fd);

/* ---- Memory for the copies that helpers make, which no process has resident ---- */

/** From now on op_helpers_reserve() asks @allowance. */
void op_helpers_limit_memory(struct op_helpers *helpers, struct op_allowance *allowance);
/** Change *@reserved, the room of one copy, to @bytes. False if it may not grow that far. */
bool op_helpers_reserve(struct op_helpers *helpers, size_t *reserved, size_t bytes);
/** The room of all copies, which includes those that are still being made. */
size_t op_helpers_reserved_bytes(const struct op_helpers *helpers);

/* ---- For the recorder's loop ---- */

/** Append the descriptors that announce answers, and shorten *@wait. False without memory. */
bool op_helpers_watch(const struct op_helpers *helpers, op_pollfds *fds, int64_t *wait);
/** Take answers, start jobs that had to wait, and end idle helpers. True if a late job is done. */
bool op_helpers_collect(struct op_helpers *helpers);
/** Sleep briefly for an answer. Returns false at once if every unfinished job has stalled. */
bool op_helpers_await(struct op_helpers *helpers);
/** Has there ever been a job? */
bool op_helpers_were_used(const struct op_helpers *helpers);
/** Let go of other processes' mount namespaces. Call it every few seconds. */
void op_helpers_trim(struct op_helpers *helpers);
