// SPDX-License-Identifier: GPL-2.0-or-later
/* A measure is one thing to count: an event, a function's calls, or accesses to a variable. */
#pragma once

#include <limits.h>

#include "libmachine/event.h"
#include "libmachine/proc.h"

enum op_measure_kind { OP_MEASURE_EVENT, OP_MEASURE_CALLS, OP_MEASURE_WRITES, OP_MEASURE_ACCESSES };

/** A place in a file that takes one uprobe or one watchpoint. */
struct op_probe_point {
	int fd; /* of the file */
	char *path; /* owned */
	uint64_t version; /* identifies the file's state, so that a rebuild is noticed */
	dev_t device;
	ino_t inode;
	bool in_program; /* only processes that run this file as their program are probed */
	uint8_t word_size;
	uint8_t length; /* of the watched bytes */
	/*
	 * For code, the offset in the file. For data, the distance from the program's entry point.
	 */
	uint64_t offset;
};

struct op_measure {
	enum op_measure_kind kind;
	char *label; /* such as TIMER or calls(parse) */
	struct op_event_spec event;
	OP_ARRAY(struct op_probe_point) points; /* the measure's count is the sum over these */
};

/** Where names are looked up: in the running @pids if there are any, else in @program. */
struct op_name_scope {
	const char *program;
	const op_ids *pids;
	const struct op_notices *notices;
};

/*
 * Both init functions fill a zeroed measure, which needs op_measure_deinit() even if they fail.
 * Here @text is NAME[:MASK[:KERNEL[:USER]]], or NULL for CYCLES if there is a PMU and else TIMER.
 */
int op_measure_init_event(struct op_measure *measure, const char *text, struct op_error *err);
/** @text is NAME[@IMAGE]. */
int op_measure_init_symbol(struct op_measure *measure, enum op_measure_kind kind, const char *text,
			   const struct op_name_scope *scope, struct op_error *err);
void op_measure_deinit(struct op_measure *measure);

/**
 * After counting, warn that the count may be too low if a probed file has changed, or if no task
 * was @probed.
 */
void op_measure_warn_if_low(const struct op_measure *measure, bool probed,
			    const struct op_notices *notices);
