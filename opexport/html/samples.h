// SPDX-License-Identifier: GPL-2.0-or-later
/* The page's samples: for each event, a table by stack and one by source line. */
#pragma once

#include "opexport/html/columns.h"
#include "opexport/html/frames.h"

struct html_event_samples {
	/* A row's group is an origin, and its item a frame. */
	struct html_columns stacks;
	/* A row's group is a sum of HTML_LINE_ flags, and its item a line. */
	struct html_columns lines;
};

enum {
	HTML_LINE_RUNNABLE = 1,
	HTML_LINE_OWN = 2, /* the samples were taken at the line, and not in what it called */
};

/** A zeroed one is empty. */
struct html_samples {
	struct html_event_samples *events; /* in the order of the profile's */
	size_t event_count;
	struct op_dict origins; /* who ran, in which state, and with what kind of stack */
	struct op_time_slices slices; /* the columns; none in a comparison */
};

void html_samples_deinit(struct html_samples *samples);

/* These return false when memory runs out. The first needs @frames to have been written. */
bool html_samples_count(struct html_samples *samples, struct html_names *names,
			const struct html_frames *frames);

/** Join slices of time until at most @most are left. */
bool html_samples_join(struct html_samples *samples, size_t most);

/** Write the origins, as a member of the JSON object that is open. */
void html_put_origins(const struct html_samples *samples, struct op_json *json);

/** Likewise for the tables and the slices. No slice's until: is later than @until_ns. */
bool html_put_samples(struct html_samples *samples, int64_t until_ns, struct op_json *json);
