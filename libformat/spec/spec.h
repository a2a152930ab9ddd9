// SPDX-License-Identifier: GPL-2.0-or-later
/* The profile specification: the words that say which samples a tool reads. */
#pragma once

#include "libformat/select/select.h"
#include "libutil/text.h"

/** A parsed specification. A list that is empty selects everything. */
struct op_spec {
	op_strings archives, fleets;
	op_strings sessions; /* never empty; the default and session-exclude: have been applied */
	op_strings apps, images, excluded_images, bare_words; /* globs */
	op_strings events, counts, unit_masks;
	op_strings cpus, tgids, tids;
	op_strings programs, threads; /* globs */
	op_strings hosts, cgroups, regions, states; /* globs */
	op_strings excluded_sessions, since, until; /* as typed, for messages */
	struct op_span span;
	struct op_arena arena;
};

/** One specification, or the old and the new side of `{ old } { new }`. */
struct op_specs {
	struct op_spec sides[2];
	size_t count;
};

/** Release *@ret with op_specs_deinit(), which also accepts a zeroed one. */
int op_specs_parse(const char *const *words, size_t count, struct op_error *err,
		   struct op_specs *ret);
void op_specs_deinit(struct op_specs *specs);

/** Where reports look without --session-dir: ./oprofile_data if it exists, else the system's. */
const char *op_default_session_dir(void);

/** Warn if @default_dir, from op_default_session_dir(), hides a newer session of the system's. */
void op_mention_hidden_session(const char *default_dir, const struct op_notices *notices);

/**
 * Fail if @spec would read from the --session-dir @path and that is clearly not a session
 * directory, as when it is an archive.
 */
int op_spec_check_session_dir(const struct op_spec *spec, const char *path, struct op_error *err);

/** Find the windows of @spec's hosts that began before its span and reach into it. */
int op_spec_find_straddling(const struct op_spec *spec, struct op_input *const *inputs,
			    size_t count, struct op_error *err, struct op_extent *ret);

/** Does the specification take this run, going by its labels (host)? */
bool op_spec_takes_run(const struct op_spec *spec, const struct op_run *run);

/** Does @spec select this event, or a series with these labels (such as cpu and cgroup)? */
bool op_spec_takes_event(const struct op_spec *spec, const struct op_event *event);
bool op_spec_takes_labels(const struct op_spec *spec, struct op_labels labels);

/** Does @spec select the samples in the image at @path that are charged to @app? */
bool op_spec_takes_image(const struct op_spec *spec, const char *app, const char *path);

/**
 * If @spec asks for the program at @app by a bare word or image:, and leaves out no image by name,
 * return that word. Such a word misses the samples that are charged to libraries and the kernel.
 */
const char *op_spec_word_for_program(const struct op_spec *spec, const char *app);

/**
 * Return the path that reports list samples under, when @app took them in an image of @kind at
 * @path. That is @app if the run's `separate` label nests such images under programs, else @path.
 */
const char *op_charged_app(struct op_labels run_labels, enum op_image_kind kind, const char *app,
			   const char *path);

/** The program that some samples were taken in, and the image that they hit. */
struct op_sample_origin {
	struct op_labels run_labels; /* only OP_RUN_SEPARATE is read */
	const char *app;
	const struct op_id *app_id; /* its `len` is 0 if the program's build is not known */
	const char *path;
	const struct op_id *id;
	enum op_image_kind kind;
};

enum op_image_role {
	OP_ROLE_PROGRAM, /* the image is the program's own executable */
	OP_ROLE_DEPENDENT, /* the image is charged to the program, as a library may be */
	OP_ROLE_STANDALONE, /* the image is charged to itself */
};

enum op_image_role op_image_role(const struct op_sample_origin *origin);

/**
 * Do @spec and --exclude-dependent keep the samples from @origin? Reports and archives both decide
 * here, so that a cut archive holds just what a report with the same words shows.
 */
bool op_spec_takes_origin(const struct op_spec *spec, bool exclude_dependent,
			  const struct op_sample_origin *origin);
