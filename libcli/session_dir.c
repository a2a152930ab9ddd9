// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/session_dir.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "libcli/messages.h"
#include "libcontrol/settings/places.h"
#include "libcontrol/settings/syntax.h"
#include "libformat/session/session.h"
#include "libutil/cleanup.h"
#include "libutil/directory.h"
#include "libutil/file.h"

enum { MAX_PROC_FILE = 128 * 1024 };

static bool has_session(const char *session_dir, const char *name)
{
	OP_AUTO_FREE char *path = *session_dir ? op_session_path(session_dir, name) : NULL;

	/* A session that this user may not read is the right one, and opening it says why not. */
	return path && (access(path, F_OK) == 0 || errno == EACCES);
}

/* ---- The stored settings ---- */

/* Only one key is read, so that reports neither link the recorder nor fail on another key. */
static void read_stored_path(const char *daemonrc, const char *key, char path[PATH_MAX])
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };
	OP_AUTO(op_rc_deinit) struct op_rc rc = { 0 };
	const char *home = getenv("HOME");

	if (op_read_file(AT_FDCWD, daemonrc, OP_DAEMONRC_MAX, NULL, &content) < 0 ||
	    op_rc_parse(content.data, content.len, NULL, &rc) < 0)
		return;
	for (size_t i = 0; i < rc.lines.len; i++) {
		const struct op_rc_line *line = &rc.lines.items[i];

		if (!line->key || strcmp(line->key, key) != 0)
			continue;
		if (home && op_skip_prefix(line->value, "~/"))
			snprintf(path, PATH_MAX, "%s%s", home, line->value + 1);
		else
			snprintf(path, PATH_MAX, "%s", *line->value == '/' ? line->value : "");
	}
}

static bool find_stored(const char *name, char found[PATH_MAX])
{
	struct op_daemonrc_places places;
	char earlier[PATH_MAX] = "";

	*found = '\0';
	op_daemonrc_locate(&places);
	for (size_t i = 0; i < places.count; i++) {
		read_stored_path(places.paths[i], "SESSION_DIR", found);
		read_stored_path(places.paths[i], "RUNNING_SESSION_DIR", earlier);
	}
	/* A daemon stays in the earlier directory until it is restarted. */
	if (!has_session(found, name))
		memcpy(found, earlier, PATH_MAX);
	return has_session(found, name);
}

/* ---- Daemons that are running ---- */

static bool is_process(const struct dirent *entry)
{
	return isdigit((unsigned char)entry->d_name[0]);
}

static const char *read_proc(const char *pid, const char *name, struct op_buffer *content)
{
	char path[NAME_MAX + 32];

	snprintf(path, sizeof(path), "/proc/%s/%s", pid, name);
	if (op_read_file(AT_FDCWD, path, MAX_PROC_FILE, NULL, content) < 0)
		content->len = 0;
	return content->len ? op_buffer_text(content) : "";
}

/* Anyone can start a program of that name, so only root's and this user's own are believed. */
static bool is_trusted_daemon(const char *pid)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };
	const char *status = read_proc(pid, "status", &content);
	const char *line = strstr(status, "\nUid:");

	if (!line || !op_skip_prefix(status, "Name:\toprofiled\n"))
		return false;
	const unsigned long user = strtoul(line + strlen("\nUid:"), NULL, 10);

	return user == 0 || user == getuid();
}

/* The daemon's --session-dir, in @arguments; or "" if it has none, or only a relative one. */
static const char *session_dir_of(const char *pid, struct op_buffer *arguments)
{
	const char *first = read_proc(pid, "cmdline", arguments);
	const char *previous = "";
	const char *directory = "";

	for (const char *word = first; word < first + arguments->len; word += strlen(word) + 1) {
		if (!strcmp(previous, "--session-dir"))
			directory = word;
		directory = op_skip_prefix(word, "--session-dir=") ?: directory;
		previous = word;
	}
	return *directory == '/' ? directory : "";
}

static bool find_running(const char *name, char found[PATH_MAX])
{
	OP_AUTO(op_file_names_deinit) struct op_file_names processes = { 0 };

	*found = '\0';
	if (op_list_directory(AT_FDCWD, "/proc", is_process, &processes) < 0)
		return false;
	for (size_t i = 0; i < processes.names.len; i++) {
		OP_AUTO(op_buffer_deinit) struct op_buffer arguments = { 0 };
		const char *pid = processes.names.items[i];
		const char *directory =
			is_trusted_daemon(pid) ? session_dir_of(pid, &arguments) : "";

		if (!has_session(directory, name) || !strcmp(directory, found))
			continue;
		if (*found) {
			op_notify(&op_stderr_notices, "Choose one with --session-dir.",
				  "several daemons are running, such as those in %s and %s", found,
				  directory);
			return false;
		}
		snprintf(found, PATH_MAX, "%s", directory);
	}
	return *found;
}

const char *op_choose_session_dir(const struct op_spec *spec, char found[PATH_MAX])
{
	const char *usual = op_default_session_dir();
	const char *name = spec->sessions.len ? spec->sessions.items[0] : OP_CURRENT_SESSION;

	op_mention_hidden_session(usual, &op_stderr_notices);
	if (strcmp(usual, OP_SYSTEM_SESSION_DIR) != 0 || op_session_is_path(name) ||
	    has_session(usual, name))
		return usual;
	return find_stored(name, found) || find_running(name, found) ? found : usual;
}
