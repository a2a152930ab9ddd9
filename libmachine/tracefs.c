// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/tracefs.h"

#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/syscall.h>

#include "libmachine/privileges.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"

#define USUAL_PLACE "/sys/kernel/tracing"

enum { LIST_MOST_BYTES = 16 << 20, ID_MOST_BYTES = 32 };

/* The system calls for a mount that is attached to no directory came with Linux 5.2. */
static int mount_privately(void)
{
#ifdef SYS_fsmount
	/* These values are from linux/mount.h, which conflicts with some C libraries' headers. */
	enum { CLOSE_ON_EXEC = 1, CREATE = 6, READ_ONLY = 1 };
	OP_AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", CLOSE_ON_EXEC);

	if (context >= 0 && syscall(SYS_fsconfig, context, CREATE, NULL, NULL, 0) == 0)
		return (int)syscall(SYS_fsmount, context, CLOSE_ON_EXEC, READ_ONLY);
#endif
	return -1;
}

static int explain_unreadable(struct op_error *err)
{
	return op_hint(err, op_fail(err, EACCES, "this user may not read tracefs"), "%s",
		       op_privileges_read().in_user_namespace ?
			       "Run this as root outside this user namespace." :
			       "Run this as root or with CAP_DAC_READ_SEARCH.");
}

int op_tracefs_open(struct op_error *err)
{
	OP_AUTO_CLOSE int usual = open(USUAL_PLACE, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (usual >= 0 && faccessat(usual, "events", F_OK, AT_EACCESS) == 0)
		return op_take_fd(&usual);
	if (errno == EACCES)
		return explain_unreadable(err);
	const int private = mount_privately();

	if (private >= 0)
		return private;
	/* The kernel makes that directory if it has tracefs, mounted or not. */
	if (usual < 0)
		return op_hint(err, op_fail(err, ENOTSUP, "there is no " USUAL_PLACE),
			       "Tracepoints need sysfs, and a kernel with CONFIG_EVENT_TRACING.");
	return op_hint(err, op_fail(err, EACCES, "tracefs is not mounted"),
		       "Run \"%smount -t tracefs tracefs " USUAL_PLACE "\"%s.",
		       geteuid() ? "sudo " : "", geteuid() ? ", and then this as root" : "");
}

static int read_in(int tracefs, const char *path, size_t limit, struct op_error *err,
		   struct op_buffer *text)
{
	const int result = op_read_file(tracefs, path, limit, err, text);

	if (result == -EACCES)
		return explain_unreadable(err);
	OP_TRY(result);
	op_buffer_add(text, "", 1);
	return text->failed ? op_fail_memory(err) : 0;
}

int op_tracepoints_list(struct op_arena *arena, struct op_error *err, op_strings *names)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	OP_AUTO_CLOSE int tracefs = op_tracefs_open(err);

	OP_TRY(tracefs);
	OP_TRY(read_in(tracefs, "available_events", LIST_MOST_BYTES, err, &text));
	for (char *rest = (char *)text.data, *line; (line = op_next_line(&rest));) {
		const char *name = op_arena_strdup(arena, line);

		if (!name || (*name && !op_array_push(names, name)))
			return op_fail_memory(err);
	}
	op_array_sort(names, op_compare_strings);
	return 0;
}

/* Only a name that is on the kernel's list is used as a path. */
static int respell(struct op_event_spec *event, struct op_error *err)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	OP_AUTO(op_array_deinit_at) op_strings names = { 0 };
	const char *found = NULL;

	OP_TRY(op_tracepoints_list(&arena, err, &names));
	for (size_t i = 0; i < names.len; i++) {
		if (!(found ? strcmp : strcasecmp)(names.items[i], event->name))
			found = names.items[i];
	}
	if (!found)
		return op_hint(err, op_fail(err, ENOENT, "this kernel has none of that name"),
			       "ophelp --tracepoints lists them, and ophelp the other events.");
	snprintf(event->name, sizeof(event->name), "%s", found);
	return 0;
}

static int read_id(struct op_event_spec *event, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	OP_AUTO_CLOSE int tracefs = op_tracefs_open(err);
	char path[OP_EVENT_NAME_MAX + 16];

	OP_TRY(tracefs);
	snprintf(path, sizeof(path), "events/%s/id", event->name);
	path[strcspn(path, ":")] = '/';
	OP_TRY(read_in(tracefs, path, ID_MOST_BYTES, err, &text));
	if (!op_parse_u64(op_trim((char *)text.data), 10, &event->config))
		return op_fail(err, EBADMSG, "%s holds no number", path);
	return 0;
}

int op_tracepoint_find(struct op_event_spec *event, struct op_error *err)
{
	struct op_error why = { 0 };
	const int result = respell(event, &why) ?: read_id(event, &why);

	if (result == 0)
		return 0;
	op_error_set(err, 0, "cannot use the tracepoint %s: %s", event->name, why.message);
	return op_hint(err, result, "%s", why.hint);
}
