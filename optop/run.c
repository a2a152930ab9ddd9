// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/run.h"

#include <signal.h>

#include "libcli/messages.h"
#include "libcli/signals.h"
#include "optop/browser/browser.h"
#include "optop/samples/stored.h"
#include "optop/screen/terminal.h"

struct run {
	struct top_options *options;
	struct message_log log;
	struct source *source;
	struct terminal terminal;
	struct canvas canvas;
	struct browser browser;
	uint64_t iterations;
	struct signalfd_siginfo ending; /* the signal that a command is to end with */
};

/* Messages that nobody has had a chance to read are printed at the end. */
static void leave_screen(struct run *run)
{
	const bool was_shown = run->terminal.screen;

	terminal_close(&run->terminal);
	message_log_end(&run->log, !was_shown);
}

static void run_deinit(struct run *run)
{
	leave_screen(run);
	browser_deinit(&run->browser);
	source_close(run->source);
	canvas_deinit(&run->canvas);
}

static int suggest_command(const struct top_options *options, int result, struct op_error *err)
{
	const op_strings *words = &options->line.words;

	if (result < 0 && words->len && !options->stored_option && !strchr(words->items[0], ':'))
		op_error_set_hint(err, "%s%sTo run %s as a command, put -- before it.", err->hint,
				  err->hint[0] ? " " : "", words->items[0]);
	return result;
}

/* All that can be refused comes before the terminal is touched. */
static int start(struct run *run, struct op_error *err)
{
	struct top_options *options = run->options;

	if (!options->batch) {
		OP_TRY(terminal_check(err));
		message_log_start(&run->log);
	}
	OP_TRY(options->is_live ? live_source_open(&options->job, &options->report.profile, err,
						   &run->source) :
				  stored_source_open(&options->report, &options->line.words, err,
						     &run->source));
	run->browser.source = run->source;
	run->browser.places = &options->places;
	run->browser.canvas = &run->canvas;
	run->browser.log = options->batch ? NULL : &run->log;
	OP_TRY(canvas_clear(&run->canvas, options->width, options->height, err));
	OP_TRY(browser_start(&run->browser, options->report.profile.by, options->view, err));
	OP_TRY(suggest_command(options, browser_refresh(&run->browser, err), err));
	return options->batch ? 0 : terminal_open(&run->terminal, err);
}

static int take_signal(struct run *run, struct op_error *err)
{
	struct signalfd_siginfo signal;

	OP_TRY(op_next_signal(run->source->signals, err, &signal));
	if (signal.ssi_signo != SIGCHLD) {
		run->ending = signal;
		run->browser.has_quit = true;
	}
	return 0;
}

static void count_iteration(struct run *run)
{
	run->browser.has_quit |= ++run->iterations == run->options->iterations;
}

/* ---- Plain screens ---- */

static int print_screen(struct run *run, struct op_error *err)
{
	struct browser *browser = &run->browser;

	OP_TRY(canvas_clear(&run->canvas, run->options->width, run->options->height, err));
	OP_TRY(browser_refresh(browser, err));
	/* A live screen may have nothing to show yet, but a stored one never will. */
	if (!run->options->is_live && browser_page(browser)->problem.message[0]) {
		*err = browser_page(browser)->problem;
		return -ENODATA;
	}
	browser_draw(browser);
	if (run->iterations)
		putchar('\n');
	canvas_print(&run->canvas, stdout);
	browser->has_quit |= fflush(stdout) != 0;
	count_iteration(run);
	return 0;
}

static int print_screens(struct run *run, struct op_error *err)
{
	if (!run->options->is_live) {
		op_end_status();
		op_report_print_caveats(run->browser.profile);
		return print_screen(run, err);
	}
	while (!run->browser.has_quit && run->source->is_sampling) {
		struct pollfd signals = { .fd = run->source->signals, .events = POLLIN };
		const int has_news = run->source->wait(run->source, &signals, 1, err);

		OP_TRY(has_news);
		if (has_news)
			OP_TRY(print_screen(run, err));
		if (signals.revents)
			OP_TRY(take_signal(run, err));
	}
	return 0;
}

/* ---- The terminal ---- */

static int show_screen(struct run *run, struct op_error *err)
{
	if (browser_will_be_slow(&run->browser)) {
		browser_draw_status(&run->browser, "Working...");
		terminal_show(&run->terminal, &run->canvas);
	}
	OP_TRY(terminal_clear_canvas(&run->terminal, &run->canvas, err));
	OP_TRY(browser_refresh(&run->browser, err));
	browser_draw(&run->browser);
	terminal_show(&run->terminal, &run->canvas);
	return 0;
}

static int take_keys(struct run *run, short events, struct op_error *err)
{
	/* Without this, a terminal that has gone would be readable for ever under nohup. */
	if (events & (POLLHUP | POLLERR | POLLNVAL)) {
		run->ending.ssi_signo = SIGHUP;
		run->browser.has_quit = true;
	}
	for (int key; !run->browser.has_quit && (key = terminal_next_key()) != PRESS_NONE;)
		OP_TRY(browser_take_key(&run->browser, key, err));
	return 0;
}

/* Once there will be no more samples, the newest interval is of no more interest than the rest. */
static void take_news(struct run *run)
{
	if (!run->source->is_sampling && run->browser.span.follows)
		run->browser.span.count = ALL_INTERVALS;
	count_iteration(run);
}

static int browse(struct run *run, struct op_error *err)
{
	enum { KEYS, SIGNALS, TERMINAL_SIGNALS };

	OP_TRY(show_screen(run, err));
	while (!run->browser.has_quit) {
		struct pollfd fds[] = {
			[KEYS] = { .fd = STDIN_FILENO, .events = POLLIN },
			[SIGNALS] = { .fd = run->source->signals, .events = POLLIN },
			[TERMINAL_SIGNALS] = { .fd = run->terminal.signals, .events = POLLIN },
		};
		const int has_news = run->source->wait(run->source, fds, OP_COUNT_OF(fds), err);

		OP_TRY(has_news);
		if (has_news)
			take_news(run);
		if (fds[SIGNALS].revents)
			OP_TRY(take_signal(run, err));
		if (fds[TERMINAL_SIGNALS].revents)
			OP_TRY(terminal_take_signal(&run->terminal, err));
		if (fds[KEYS].revents)
			OP_TRY(take_keys(run, fds[KEYS].revents, err));
		if (!run->browser.has_quit &&
		    (has_news || fds[KEYS].revents || fds[TERMINAL_SIGNALS].revents))
			OP_TRY(show_screen(run, err));
	}
	return 0;
}

/* ---- The end ---- */

static int finish(struct run *run, struct op_error *err)
{
	struct source *source = run->source;

	leave_screen(run);
	if (!source->finish)
		return 0;
	const int status = source->finish(source, &run->ending, err);

	if (source->output.len)
		fwrite(source->output.data, 1, source->output.len, stderr);
	if (status >= 0 && run->options->save_path)
		OP_TRY(source->save(source, run->options->save_path, err));
	return status;
}

int run_top(struct top_options *options, struct op_error *err)
{
	OP_AUTO(run_deinit) struct run run = { .options = options,
					       .terminal = NO_TERMINAL,
					       .ending.ssi_signo = SIGTERM };

	canvas_init(&run.canvas);
	OP_TRY(start(&run, err));
	OP_TRY(options->batch ? print_screens(&run, err) : browse(&run, err));
	return finish(&run, err);
}
