// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/screen/terminal.h"

#include <curses.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>

#include "libcli/messages.h"
#include "libcli/signals.h"
#include "libutil/cleanup.h"

enum { DEFAULT_COLOUR = -1, ESCAPE_DELAY_MS = 50 };

struct look {
	attr_t plain; /* without colours */
	attr_t coloured;
	short text, ground; /* of the 8 colours */
	short rich_ground; /* of the 256, in place of `ground`; or 0 */
};

static const struct look looks[STYLE_COUNT] = {
	[STYLE_PLAIN] = { A_NORMAL, A_NORMAL, DEFAULT_COLOUR, DEFAULT_COLOUR, 0 },
	[STYLE_FAINT] = { A_DIM, A_DIM, DEFAULT_COLOUR, DEFAULT_COLOUR, 0 },
	[STYLE_STRONG] = { A_BOLD, A_BOLD, DEFAULT_COLOUR, DEFAULT_COLOUR, 0 },
	[STYLE_TITLE] = { A_REVERSE, A_BOLD, COLOR_WHITE, COLOR_BLUE, 24 },
	[STYLE_HEADING] = { A_UNDERLINE, A_UNDERLINE, DEFAULT_COLOUR, DEFAULT_COLOUR, 0 },
	[STYLE_CURSOR] = { A_REVERSE, A_NORMAL, COLOR_BLACK, COLOR_CYAN, 116 },
	[STYLE_CURSOR_BAR] = { A_NORMAL, A_NORMAL, COLOR_BLUE, COLOR_CYAN, 116 },
	[STYLE_KEY] = { A_BOLD, A_BOLD, COLOR_CYAN, DEFAULT_COLOUR, 0 },
	[STYLE_WARM] = { A_NORMAL, A_NORMAL, COLOR_YELLOW, DEFAULT_COLOUR, 0 },
	[STYLE_HOT] = { A_BOLD, A_BOLD, COLOR_RED, DEFAULT_COLOUR, 0 },
	[STYLE_BAR] = { A_NORMAL, A_NORMAL, COLOR_GREEN, DEFAULT_COLOUR, 0 },
	[STYLE_KERNEL] = { A_NORMAL, A_NORMAL, COLOR_MAGENTA, DEFAULT_COLOUR, 0 },
	[STYLE_RUNTIME] = { A_NORMAL, A_NORMAL, COLOR_GREEN, DEFAULT_COLOUR, 0 },
	[STYLE_WARNING] = { A_BOLD, A_BOLD, COLOR_YELLOW, DEFAULT_COLOUR, 0 },
	[STYLE_MATCH] = { A_BOLD | A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_YELLOW, 0 },
	[STYLE_BOX] = { A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_YELLOW, 215 },
	[STYLE_BOX_2] = { A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_YELLOW, 222 },
	[STYLE_BOX_3] = { A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_YELLOW, 209 },
	[STYLE_BOX_KERNEL] = { A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_MAGENTA, 182 },
	[STYLE_BOX_RUNTIME] = { A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_GREEN, 150 },
	[STYLE_BOX_GROUP] = { A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_WHITE, 250 },
	[STYLE_BOX_MATCH] = { A_BOLD | A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_CYAN, 87 },
	[STYLE_BOX_CURSOR] = { A_REVERSE, A_BOLD, COLOR_WHITE, COLOR_BLUE, 25 },
};

/* These end a process without its usual clean-up. */
static const int fatal_signals[] = { SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,	 SIGFPE,
				     SIGILL,  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };

/* What a signal handler needs to give the terminal back, since it cannot call ncurses. */
static struct {
	pid_t owner; /* the recorder's helpers are forked, and inherit the handler */
	struct termios modes;
	char sequences[256];
	struct sigaction before[OP_COUNT_OF(fatal_signals)];
} rescue;

static void restore_handlers(void)
{
	for (size_t i = 0; i < OP_COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &rescue.before[i], NULL);
}

static void rescue_terminal(int number)
{
	if (getpid() == rescue.owner &&
	    write(STDOUT_FILENO, rescue.sequences, strlen(rescue.sequences)) >= 0)
		tcsetattr(STDIN_FILENO, TCSANOW, &rescue.modes);
	restore_handlers();
	raise(number);
}

static int add_rescue_byte(int byte)
{
	const size_t len = strlen(rescue.sequences);

	if (len + 1 < sizeof(rescue.sequences))
		rescue.sequences[len] = (char)byte;
	return byte;
}

static void prepare_rescue(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	const struct sigaction action = { .sa_handler = rescue_terminal };

	rescue.owner = getpid();
	for (size_t i = 0; i < OP_COUNT_OF(capabilities); i++)
		tputs(tigetstr(capabilities[i]) ?: "", 1, add_rescue_byte);
	for (size_t i = 0; i < OP_COUNT_OF(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &rescue.before[i]);
		if (rescue.before[i].sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	}
}

int terminal_check(struct op_error *err)
{
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return op_hint(err,
			       op_fail(err, ENOTTY, "standard %s is not a terminal",
				       isatty(STDOUT_FILENO) ? "input" : "output"),
			       "Give --batch for plain screens, or run ssh with -t.");
	const bool is_known = setupterm(NULL, STDOUT_FILENO, &status) == OK;
	const bool can_move = is_known && tigetstr("cup");

	if (is_known)
		del_curterm(cur_term);
	if (can_move)
		return 0;
	return op_hint(err,
		       op_fail(err, ENOTTY, "the terminal TERM=%s %s", getenv("TERM") ?: "",
			       is_known ? "cannot move its cursor" : "is not known here"),
		       "Set TERM to a type such as xterm-256color or vt100, or give --batch.");
}

static bool start_colours(void)
{
	if (*(getenv("NO_COLOR") ?: "") || !has_colors() || start_color() == ERR ||
	    COLOR_PAIRS <= STYLE_COUNT || use_default_colors() == ERR)
		return false;
	for (int style = 0; style < STYLE_COUNT; style++) {
		const struct look *look = &looks[style];

		init_pair((short)(style + 1), look->text,
			  COLORS >= 256 && look->rich_ground ? look->rich_ground : look->ground);
	}
	return true;
}

int terminal_open(struct terminal *terminal, struct op_error *err)
{
	sigset_t watched;

	sigemptyset(&watched);
	sigaddset(&watched, SIGWINCH);
	sigaddset(&watched, SIGTSTP);
	sigprocmask(SIG_BLOCK, &watched, NULL);
	terminal->signals = signalfd(-1, &watched, SFD_CLOEXEC);
	if (terminal->signals < 0 || tcgetattr(STDIN_FILENO, &rescue.modes) < 0)
		return op_fail_errno(err, "cannot set up the terminal");
	op_end_status();
	terminal->screen = newterm(NULL, stdout, stdin);
	if (!terminal->screen)
		return op_fail(err, ENOTTY, "ncurses cannot use the terminal");
	prepare_rescue();
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	curs_set(0);
	/* The default of a second makes Esc seem broken. */
	if (!getenv("ESCDELAY"))
		set_escdelay(ESCAPE_DELAY_MS);
	terminal->has_colours = start_colours();
	return 0;
}

void terminal_close(struct terminal *terminal)
{
	op_close_at(&terminal->signals);
	if (!terminal->screen)
		return;
	endwin();
	restore_handlers();
	delscreen(OP_TAKE(terminal->screen));
}

int terminal_clear_canvas(const struct terminal *terminal, struct canvas *canvas,
			  struct op_error *err)
{
	canvas->has_colours = terminal->has_colours;
	return canvas_clear(canvas, COLS, LINES, err);
}

void terminal_show(const struct terminal *terminal, const struct canvas *canvas)
{
	for (int y = 0; y < canvas->height; y++) {
		move(y, 0);
		for (int x = 0; x < canvas->width; x++) {
			const struct canvas_cell *cell = &canvas_line(canvas, y)[x];
			const struct look *look = &looks[cell->style];

			attrset(terminal->has_colours ?
					look->coloured | COLOR_PAIR(cell->style + 1) :
					look->plain);
			addstr(cell->text);
		}
	}
	refresh();
}

int terminal_next_key(void)
{
	static const int named[][2] = {
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_ENTER, PRESS_ENTER },
		{ '\r', PRESS_ENTER },
		{ '\n', PRESS_ENTER },
		{ '\033', PRESS_ESCAPE },
		{ KEY_BACKSPACE, PRESS_BACKSPACE },
		{ '\b', PRESS_BACKSPACE },
		{ '\177', PRESS_BACKSPACE },
		{ KEY_BTAB, PRESS_BACK_TAB },
		{ KEY_F(1), PRESS_HELP },
	};

	for (int key; (key = getch()) != ERR;) {
		for (size_t i = 0; i < OP_COUNT_OF(named); i++) {
			if (named[i][0] == key)
				return named[i][1];
		}
		if (key == PRESS_CONTROL('L'))
			clearok(curscr, true);
		else if (key <= UINT8_MAX)
			return key;
	}
	return PRESS_NONE;
}

/* The handler of ncurses gives the terminal back, stops the process, and then takes it again. */
static void suspend(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
}

int terminal_take_signal(struct terminal *terminal, struct op_error *err)
{
	struct signalfd_siginfo signal;
	struct winsize size;

	OP_TRY(op_next_signal(terminal->signals, err, &signal));
	if (signal.ssi_signo == SIGTSTP)
		suspend();
	/* A stopped process is not told of a change of size. A serial line has no size. */
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
	clearok(curscr, true);
	return 0;
}
