// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An OProfile session in memory, and the steps that read it. Only this folder includes this header.
 * The steps are in scan.c, identify.c, stats.c and emit.c, in that order.
 */
#pragma once

#include "libformat/input.h"
#include "libformat/key_counts.h"
#include "libimage/binary.h"
#include "libimage/symbols/names.h"
#include "libread/oprofile/file.h"
#include "libread/oprofile/name.h"
#include "libutil/dict.h"

struct op_legacy_image {
	struct op_image about;
	const struct op_name_list *jit_names; /* of a region's process, by address; or NULL */
};

/** One sample file that holds any samples. */
struct op_legacy_sample_file {
	const char *path; /* below the session */
	struct op_legacy_name name;
	struct op_legacy_file header; /* without its `data` */
	struct op_key_counts counts;
	/* Set by op_legacy_identify(). */
	size_t event; /* an index into the session's `events` */
	const struct op_legacy_image *app, *image, *callee; /* `callee` only with arcs */
	bool app_is_known; /* some file gives the time of the application's binary */
};

struct op_legacy_session {
	struct op_input input;
	const struct op_notices *notices;
	OP_ARRAY(struct op_legacy_sample_file) parts;
	struct op_dict jit_objects; /* from op_legacy_key() to struct op_name_list */
	/* From an id to struct op_legacy_image. An anonymous region comes after its application. */
	struct op_dict images;
	OP_ARRAY(struct op_event) events;
	OP_ARRAY(struct op_counter) counters;
	struct op_run run;
	struct op_window window;
	struct op_buffer key;
	struct op_arena arena;
};

/** Set the session's `key` to stand for an application, one of its processes, and an image. */
const struct op_buffer *op_legacy_key(struct op_legacy_session *session, const char *app,
				      uint64_t tgid, const char *image);

/** Read the sample files and JIT objects below @dir. The window spans the files' times. */
int op_legacy_scan(struct op_legacy_session *session, int dir, struct op_error *err);

/** Make the run, with its events, and the images. There is at least one part. */
int op_legacy_identify(struct op_legacy_session *session, struct op_error *err);

/** Make the window's counters, from the parts and from the files in @dir's stats/. */
int op_legacy_account(struct op_legacy_session *session, int dir, struct op_error *err);

/** Yield the images, names and blocks. It reorders the parts. */
int op_legacy_emit(struct op_legacy_session *session, struct op_sink *sink, struct op_error *err);

/** The processor that a file's header names, or NULL. */
const char *op_legacy_cpu_name(const struct op_legacy_file *file);
