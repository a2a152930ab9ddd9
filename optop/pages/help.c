// SPDX-License-Identifier: GPL-2.0-or-later
/* The keys, and what the columns mean. docs/commands/optop.md has the same at more length. */
#include "optop/pages/types.h"

/* A line that starts with a capital is a heading. */
static const char *const lines[] = {
	"Moving",
	"  Up Down PgUp PgDn Home End   move the cursor; so do j k g G",
	"  Enter Right   go deeper: functions, callers, source, instructions",
	"  Esc Left      go back",
	"  1 2 3 4 5     programs, processes, threads, cgroups, functions; or Tab",
	"Views of the row under the cursor",
	"  c  callers and callees      s  source           t  top-down tree",
	"  f  flame graph              i  instructions     w  waits, of OFF_CPU",
	"Time",
	"  Space  pause, or follow the newest samples again; sampling goes on",
	"  [ ]    move the span        { }  move its start",
	"  + -    double or halve it   a    all of the time   z  zoom in on it",
	"Other keys",
	"  /  search                   n N  next or previous match, or hot line",
	"  o  sort by the next column  r    reverse        e  next event",
	"  m  full name and messages   S    save           q  quit",
	"Columns",
	"  Share  of the span's samples            CPUs   kept busy, on average",
	"  Self   in the function itself           Total  with its callees; needs -g",
};

static int build(struct page *page, struct op_error *err)
{
	for (size_t i = 0; i < OP_COUNT_OF(lines); i++) {
		if (!page_add_wrapped(page, lines[i][0] == ' ' ? STYLE_PLAIN : STYLE_KEY, lines[i]))
			return op_fail_memory(err);
	}
	return 0;
}

const struct page_type help_page = {
	.name = "help",
	.hints = "Up,Down=scroll",
	.is_text = true,
	.build = build,
};
