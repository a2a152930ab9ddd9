// SPDX-License-Identifier: GPL-2.0-or-later
/* The terminal: the only code that uses ncurses. A process has one at a time. */
#pragma once

#include "optop/screen/canvas.h"
#include "optop/screen/keys.h"

struct terminal {
	struct screen *screen; /* ncurses' own; NULL while the terminal is not in use */
	int signals; /* when this is readable, call terminal_take_signal() */
	bool has_colours;
};

#define NO_TERMINAL ((struct terminal){ .signals = -1 })

/** Fail unless standard input and output are a terminal that can show a screen. */
int terminal_check(struct op_error *err);

/** Take over the terminal. It is given back by terminal_close(), or before a signal kills us. */
int terminal_open(struct terminal *terminal, struct op_error *err);
void terminal_close(struct terminal *terminal);

/** Make @canvas blank, and as large as the terminal. */
int terminal_clear_canvas(const struct terminal *terminal, struct canvas *canvas,
			  struct op_error *err);
void terminal_show(const struct terminal *terminal, const struct canvas *canvas);

/** The next key, or PRESS_NONE if none is waiting. */
int terminal_next_key(void);

/** Follow a change of size, or stop for Ctrl-Z. Show a new screen afterwards. */
int terminal_take_signal(struct terminal *terminal, struct op_error *err);
