// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/child.h"

#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "libcli/messages.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/program_path.h"
#include "libutil/text.h"

enum { SCRIPT_LINE_MAX = 256 };

static int check_interpreter(const char *path, struct op_error *err)
{
	char line[SCRIPT_LINE_MAX];

	if (!op_read_first_line(path, line, sizeof(line)) || !op_skip_prefix(line, "#!"))
		return 0;
	char *interpreter = line + 2 + strspn(line + 2, " \t");

	interpreter[strcspn(interpreter, " \t")] = '\0';
	errno = *interpreter ? op_why_not_runnable(interpreter) : 0;
	if (!errno)
		return 0;
	return op_hint(err,
		       op_fail_errno(err, "cannot run %s: its interpreter %s", path, interpreter),
		       "%s",
		       op_has_suffix(interpreter, "\r") ?
			       "Save the script with LF line endings." :
			       "Install it, or correct the script's first line.");
}

static const char *search_advice(const char *name)
{
	if (!op_why_not_runnable(name))
		return "Write ./ before the name of a program in this directory.";
	if (strchr(name, ' '))
		return "Give the command and its arguments as separate words, or run it with sh -c.";
	if (strchr(name, '='))
		return "To set a variable, put env before it.";
	return "Check PATH, or give the program's path.";
}

static int find_program(const char *name, struct op_error *err, char path[PATH_MAX])
{
	const bool searched = !strchr(name, '/');
	const int cause = op_find_program(name, path);

	if (!cause)
		return check_interpreter(path, err);
	if (searched && cause == ENOENT)
		return op_hint(err, op_fail(err, ENOENT, "cannot run %s: command not found", name),
			       "%s", search_advice(name));
	errno = cause;
	return op_hint(err, op_fail_errno(err, "cannot run %s", name), "Name an executable file.");
}

static bool is_elf(const char *path)
{
	char head[SELFMAG + 1];

	return op_read_first_line(path, head, sizeof(head)) && !strcmp(head, ELFMAG);
}

/**
 * Runs in the child. The socket @gate closes on exec, so the parent reads either nothing or the
 * errno of a failed exec.
 */
static _Noreturn void wait_and_exec(int gate, const char *path, const char *const *words)
{
	/*
	 * execvp() hands a file that the kernel refuses to the shell, which is right only for
	 * scripts.
	 */
	int (*exec)(const char *, char *const *) = is_elf(path) ? execv : execvp;
	char go;

	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		exec(path, (char *const *)words);
		int cause = errno;

		send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
	}
	_exit(127);
}

struct op_child_setup op_child_setup_save(void)
{
	struct op_child_setup setup = { 0 };

	sigprocmask(SIG_BLOCK, NULL, &setup.blocked);
	sigaction(SIGCHLD, NULL, &setup.on_child);
	sigaction(SIGPIPE, NULL, &setup.on_pipe);
	sigaction(SIGXFSZ, NULL, &setup.on_file_size);
	getrlimit(RLIMIT_NOFILE, &setup.files);
	return setup;
}

static void restore(const struct op_child_setup *setup)
{
	setrlimit(RLIMIT_NOFILE, &setup->files);
	sigaction(SIGCHLD, &setup->on_child, NULL);
	sigaction(SIGPIPE, &setup->on_pipe, NULL);
	sigaction(SIGXFSZ, &setup->on_file_size, NULL);
	sigprocmask(SIG_SETMASK, &setup->blocked, NULL);
}

int op_child_prepare(struct op_child *child, const char *const *words, struct op_error *err)
{
	int ends[2];

	OP_TRY(find_program(words[0], err, child->path));
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return op_fail_errno(err, "cannot create a socket");
	OP_AUTO_CLOSE int childs_end = ends[1];
	pid_t pid = fork();

	child->gate = ends[0];
	if (pid < 0)
		return op_fail_errno(err, "cannot start %s", child->path);
	if (pid == 0) {
		close(child->gate);
		if (child->setup)
			restore(child->setup);
		wait_and_exec(childs_end, child->path, words);
	}
	child->pid = pid;
	return 0;
}

void op_child_let_go(struct op_child *child)
{
	child->released = true;
	send(child->gate, "", 1, MSG_NOSIGNAL);
}

static const char *exec_advice(int cause)
{
	switch (cause) {
	case ENOENT:
		return "Its dynamic loader is missing: readelf -l names it.";
	case ENOEXEC:
		return "It is damaged, or built for another kind of machine.";
	case ETXTBSY:
		return "Wait until it has been written.";
	default:
		return "Check that it runs by itself.";
	}
}

int op_child_await_exec(struct op_child *child, struct op_error *err)
{
	OP_AUTO_CLOSE int gate = op_take_fd(&child->gate);
	int cause = 0;

	if (TEMP_FAILURE_RETRY(read(gate, &cause, sizeof(cause))) <= 0)
		return 0;
	errno = cause;
	return op_hint(err, op_fail_errno(err, "cannot run %s", child->path), "%s",
		       exec_advice(cause));
}

int op_child_release(struct op_child *child, struct op_error *err)
{
	/* Leave Ctrl-\ to the child, which may survive it: a JVM only prints its threads. */
	signal(SIGQUIT, SIG_IGN);
	op_child_let_go(child);
	return op_child_await_exec(child, err);
}

void op_child_set_ended(struct op_child *child, int wait_status)
{
	child->status = WIFSIGNALED(wait_status) ? OP_SIGNAL_STATUS_BASE + WTERMSIG(wait_status) :
						   WEXITSTATUS(wait_status);
	child->pid = 0;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

bool op_child_has_ended(struct op_child *child)
{
	struct rusage usage;
	int status;

	if (child->pid && wait4(child->pid, &status, WNOHANG, &usage) == child->pid) {
		op_child_set_ended(child, status);
		child->cpu_seconds = seconds(usage.ru_utime) + seconds(usage.ru_stime);
	}
	return !child->pid;
}

bool op_child_interrupt(struct op_child *child, const struct signalfd_siginfo *signal)
{
	if (child->interrupted) {
		op_print_note("%s: %s is left running, pid %d", program_invocation_short_name,
			      child->path, (int)child->pid);
		child->status = OP_SIGNAL_STATUS_BASE + (int)signal->ssi_signo;
		return false;
	}
	/* The terminal sends Ctrl-C to the child too. Any other signal came to us alone. */
	if (signal->ssi_code != SI_KERNEL || signal->ssi_signo != SIGINT)
		kill(child->pid, (int)signal->ssi_signo);
	child->interrupted = true;
	return true;
}

void op_child_deinit(struct op_child *child)
{
	op_close_at(&child->gate);
	if (child->pid && !child->released)
		(void)TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
}
