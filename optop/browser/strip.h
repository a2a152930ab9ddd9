// SPDX-License-Identifier: GPL-2.0-or-later
/* The timeline as a strip of bars, with a mark under the span that is selected. */
#pragma once

#include "libutil/text.h"
#include "optop/browser/span.h"
#include "optop/pages/selection.h"
#include "optop/screen/canvas.h"

/** Draw the strip from line @y on. Returns how many lines it took, which may be none. */
int draw_strip(struct canvas *canvas, int y, const struct span_choice *span,
	       const struct selection *selection);

/** A local time of day, after its date unless that is today's. */
struct op_short_text format_moment(int64_t time);
