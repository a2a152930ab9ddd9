// SPDX-License-Identifier: GPL-2.0-or-later
/* The samples that a page shows: those of one event, and perhaps of one owner, in a profile. */
#pragma once

#include "libprofile/code/source_text.h"
#include "libprofile/views/call_graph.h"

/** A program, process, thread or cgroup, in a form that outlasts a profile. */
struct owner_choice {
	char *name; /* NULL for all */
	uint64_t pid; /* 0 for every process of that name */
};

/** A zeroed one is empty. It points into its profile, and must not be moved. */
struct selection {
	const struct op_profile *whole;
	const struct op_profile_options *loaded;
	const struct op_profile_event *event;
	/* A copy of `whole` that lists only the selected buckets. It owns nothing but that list. */
	struct op_profile part;
	struct op_tally total;
	bool has_stacks, has_arcs;
	bool has_namesakes; /* one process was chosen, but its samples have only its name */

	/* These are filled by selection_find_calls(). */
	bool has_calls;
	struct op_call_tree tree;
	struct op_call_graph graph;
	struct op_table functions;
};

/** Fill the zeroed @selection. @event is NULL in a profile that has none. */
int selection_init(struct selection *selection, const struct op_profile *profile,
		   const struct op_profile_options *loaded, const struct op_profile_event *event,
		   const struct owner_choice *owner, struct op_error *err);
void selection_deinit(struct selection *selection);

/** Build the call tree and the table of functions, unless that was done. */
int selection_find_calls(struct selection *selection, struct op_error *err);

static inline double selection_percent(const struct selection *selection, struct op_tally part)
{
	return op_tally_percent(part, selection->total);
}

/** Is the event's weight in nanoseconds? */
bool selection_measures_time(const struct selection *selection);
bool selection_is_waiting(const struct selection *selection);

/** The sums of a row's cells, which are all of one event. */
struct op_tally cells_self(const struct op_cell *cell);
struct op_tally cells_total(const struct op_cell *cell);

/* A function's key is the same in every profile that has the function. It is never 0. */
uint64_t key_of_row(const struct op_row *row);
/** The key of @function, where the program @app runs it. */
uint64_t key_of_call(const struct op_call_function *function, const struct op_image_ref *app);

/** The row of `functions` that has @key, or NULL. */
const struct op_row *selection_find_function(const struct selection *selection, uint64_t key);

/** Return a key for the combination of @key and @text. */
uint64_t key_with_text(uint64_t key, const char *text);
