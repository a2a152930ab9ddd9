// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/settings/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "libcollect/recorder/recorder.h"
#include "libcontrol/settings/syntax.h"
#include "libcontrol/settings/types.h"
#include "libutil/cleanup.h"
#include "libutil/dict.h"
#include "libutil/file.h"

/* As in OProfile, each event has a numbered key, and each word of --separate has its own key. */
#define EVENT_KEY_PREFIX "CHOSEN_EVENTS_"
#define OLD_EVENT_KEY_PREFIX "CHOSEN_EVENTS[" /* early releases wrote a shell array */
#define EVENT_COUNT_KEY "NR_CHOSEN"

/* ---- Reading ---- */

struct reader {
	struct op_settings *settings;
	op_setting_set replaced;
	const struct op_setting *event_setting;
	/* A key may be repeated and its last value wins, so the events are applied at the end. */
	const struct op_rc_line *events[OP_MAX_EVENTS], *event_count;
	const struct op_rc_line *at; /* the line that an error message will cite */
};

static int set_from(struct reader *reader, const struct op_setting *setting,
		    const struct op_rc_line *line, unsigned int flags, struct op_error *err)
{
	const char *value = *line->value ? line->value : setting->initial;

	reader->at = line;
	if (!value)
		return 0;
	int result = op_settings_set(reader->settings, setting, line->key, value,
				     flags | OP_SETTING_STORED, err);

	return reader->replaced & op_setting_bit(setting) ? 0 : result;
}

static int read_separation(struct reader *reader, unsigned int flag, struct op_error *err)
{
	const struct op_rc_line *line = reader->at;
	bool on = false;

	if (*line->value && !(reader->replaced & op_setting_bit(op_setting_find("separate"))))
		OP_TRY(op_parse_switch(line->key, line->value, err, &on));
	reader->settings->separate &= ~(uint64_t)flag;
	reader->settings->separate |= on ? flag : 0;
	return 0;
}

static bool is_event_key(const char *key, uint64_t *index)
{
	const char *number = op_skip_prefix(key, EVENT_KEY_PREFIX);
	const char *subscript = op_skip_prefix(key, OLD_EVENT_KEY_PREFIX);

	if (subscript && *subscript && !strcmp(subscript + 1, "]"))
		return op_parse_u64((const char[]){ *subscript, '\0' }, 10, index);
	return number && op_parse_u64(number, 10, index);
}

static int read_line(struct reader *reader, const struct op_rc_line *line, struct op_error *err)
{
	uint64_t index;

	reader->at = line;
	if (is_event_key(line->key, &index)) {
		if (index >= OP_MAX_EVENTS)
			return op_fail(err, E2BIG, "events are numbered from 0 to %d",
				       OP_MAX_EVENTS - 1);
		reader->events[index] = *line->value ? line : NULL;
		return 0;
	}
	if (!strcmp(line->key, EVENT_COUNT_KEY)) {
		reader->event_count = *line->value ? line : NULL;
		return 0;
	}
	for (const struct op_separation *way = op_separations; way->word; way++)
		if (!strcmp(line->key, way->key))
			return read_separation(reader, way->flag, err);
	for (size_t i = 0; i < op_setting_count; i++)
		if (!strcmp(line->key, op_setting_table[i].key))
			return set_from(reader, &op_setting_table[i], line, 0, err);
	return op_hint(err, op_fail(err, EINVAL, "there is no setting \"%.80s\"", line->key),
		       "Correct or remove that line; opcontrol(1) lists the keys.");
}

static int read_events(struct reader *reader, struct op_error *err)
{
	uint64_t found = 0;
	uint64_t stated;

	if (reader->replaced & op_setting_bit(reader->event_setting))
		return 0;
	/* A file that lists events, or says that there are none, replaces an earlier file's. */
	if (reader->event_count)
		reader->settings->events.len = 0;
	for (size_t i = 0; i < OP_MAX_EVENTS; i++) {
		if (!reader->events[i])
			continue;
		OP_TRY(set_from(reader, reader->event_setting, reader->events[i],
				found ? OP_SETTING_ADD : 0, err));
		found++;
	}
	reader->at = reader->event_count;
	if (reader->at && (!op_parse_u64(reader->at->value, 10, &stated) || stated != found))
		return op_fail(err, EINVAL,
			       EVENT_COUNT_KEY
			       " is \"%.80s\", but the number of events listed is %d",
			       reader->at->value, (int)found);
	return 0;
}

static int read_lines(struct reader *reader, const struct op_rc *rc, struct op_error *err)
{
	for (size_t i = 0; i < rc->lines.len; i++)
		if (rc->lines.items[i].key)
			OP_TRY(read_line(reader, &rc->lines.items[i], err));
	if (reader->settings->separate & OP_SEPARATE_KERNEL)
		reader->settings->separate |= OP_SEPARATE_LIB;
	return read_events(reader, err);
}

int op_daemonrc_parse(const void *data, size_t len, const char *name, op_setting_set replaced,
		      struct op_error *err, struct op_settings *settings)
{
	OP_AUTO(op_rc_deinit) struct op_rc rc = { 0 };
	struct reader reader = { .settings = settings,
				 .replaced = replaced,
				 .event_setting = op_setting_find("event") };
	struct op_error cause = { 0 };
	int result = op_rc_parse(data, len, &cause, &rc);

	if (result == 0)
		result = read_lines(&reader, &rc, &cause);
	if (result == 0)
		return 0;
	size_t index = reader.at ? (size_t)(reader.at - rc.lines.items) : rc.lines.len;

	op_error_set(err, 0, "%s, line %zu: %s", name, index + 1, cause.message);
	return op_hint(err, result, "%s",
		       *cause.hint ? cause.hint : "Correct or remove that line.");
}

/* ---- Writing ---- */

/** The value to write for one key, and whether it has been written yet. */
struct wanted {
	const char *value;
	bool written;
};

static bool want(struct op_dict *keys, const char *key, const char *value)
{
	struct wanted *wanted = op_dict_add(keys, key, strlen(key), NULL);

	return wanted && (wanted->value = op_arena_strdup(&keys->arena, value));
}

static bool want_events(struct op_dict *keys, const op_strings *events, bool overrides)
{
	char key[48];

	for (size_t i = 0; i < events->len; i++) {
		snprintf(key, sizeof(key), EVENT_KEY_PREFIX "%zu", i);
		if (!want(keys, key, events->items[i]))
			return false;
	}
	return (!events->len && !overrides) ||
	       want(keys, EVENT_COUNT_KEY, op_format_count(events->len).text);
}

/* If the setting @overrides another file's, it is written even if it has no value. */
static bool want_setting(struct op_dict *keys, const struct op_settings *settings,
			 const struct op_setting *setting, bool overrides)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer value = { 0 };

	if (setting->type == &op_events_setting)
		return want_events(keys, &settings->events, overrides);
	if (setting->type == &op_separation_setting) {
		for (const struct op_separation *way = op_separations; way->word; way++)
			if (!want(keys, way->key, settings->separate & way->flag ? "1" : "0"))
				return false;
		return true;
	}
	op_settings_format(settings, setting, &value);
	const char *text = op_buffer_text(&value);

	if (!*text && setting->reset_option)
		text = setting->initial;
	return !value.failed && ((!*text && !overrides) || want(keys, setting->key, text));
}

static bool is_same_value(const struct op_settings *a, const struct op_settings *b,
			  const struct op_setting *setting)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer first = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer second = { 0 };

	op_settings_format(a, setting, &first);
	op_settings_format(b, setting, &second);
	return !strcmp(op_buffer_text(&first), op_buffer_text(&second)) && !first.failed &&
	       !second.failed;
}

static void rewrite_line(struct op_dict *keys, const struct op_rc_line *line, struct op_buffer *out)
{
	struct wanted *wanted = line->key ? op_dict_find(keys, line->key, strlen(line->key)) : NULL;

	if (!line->key || (wanted && !strcmp(wanted->value, line->value))) {
		op_buffer_printf(out, "%s\n", line->text);
	} else if (wanted) {
		op_rc_format(line->key, wanted->value, out);
		op_buffer_printf(out, "%s%s\n", *line->comment ? " " : "", line->comment);
	} else if (*line->comment) {
		op_buffer_printf(out, "%s\n", line->comment);
	}
	if (wanted)
		wanted->written = true;
}

int op_daemonrc_format(const struct op_settings *settings, const struct op_settings *inherited,
		       const void *old, size_t old_len, struct op_error *err, struct op_buffer *out)
{
	OP_AUTO(op_dict_deinit) struct op_dict keys = { .value_size = sizeof(struct wanted) };
	OP_AUTO(op_rc_deinit) struct op_rc rc = { 0 };

	OP_TRY(op_rc_parse(old, old_len, err, &rc));
	for (size_t i = 0; i < op_setting_count; i++) {
		const struct op_setting *setting = &op_setting_table[i];

		if (inherited && is_same_value(settings, inherited, setting))
			continue;
		if (!want_setting(&keys, settings, setting, inherited != NULL))
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < rc.lines.len; i++)
		rewrite_line(&keys, &rc.lines.items[i], out);
	for (size_t i = 0; i < op_dict_len(&keys); i++) {
		const struct wanted *wanted = op_dict_at(&keys, i);

		if (wanted->written)
			continue;
		op_rc_format(op_dict_entry_of(wanted)->key, wanted->value, out);
		op_buffer_printf(out, "\n");
	}
	return out->failed ? op_fail_memory(err) : 0;
}

/* ---- The files ---- */

struct op_daemonrc {
	struct op_daemonrc_places places;
	struct op_buffer contents[OP_MAX_DAEMONRC_PLACES];
	char directory[PATH_MAX]; /* of the file that is updated */
	int locked_directory;
	int lock_result;
	struct op_error lock_error;
};

/*
 * If daemonrc is the user's own symbolic link, update its target so that the link survives. Another
 * user's link is not followed, since it could make root write anywhere.
 */
static void follow_own_link(char path[PATH_MAX])
{
	char target[PATH_MAX];
	struct stat status;

	if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid == geteuid() &&
	    realpath(path, target) && stat(target, &status) == 0 && S_ISREG(status.st_mode))
		snprintf(path, PATH_MAX, "%s", target);
}

static int lock_directory(struct op_daemonrc *file, struct op_error *err)
{
	char *path = file->places.paths[file->places.count - 1];

	if (!file->places.last_is_own)
		return op_fail(err, ENOENT, "there is no home directory to store settings in");
	follow_own_link(path);
	const int len = (int)(op_base_name(path) - path);

	snprintf(file->directory, PATH_MAX, "%.*s", OP_MAX(len - 1, 1), path);
	OP_TRY(op_make_directories(file->directory, 0700, err));
	file->locked_directory = open(file->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (file->locked_directory < 0 ||
	    faccessat(file->locked_directory, ".", W_OK, AT_EACCESS) < 0 ||
	    TEMP_FAILURE_RETRY(flock(file->locked_directory, LOCK_EX)) < 0)
		return op_fail_errno(err, "cannot store settings in %s", file->directory);
	return 0;
}

int op_daemonrc_open(bool for_update, struct op_error *err, struct op_daemonrc **ret)
{
	OP_AUTO(op_daemonrc_close_at) struct op_daemonrc *file = calloc(1, sizeof(*file));

	if (!file)
		return op_fail_memory(err);
	file->locked_directory = -1;
	op_daemonrc_locate(&file->places);
	if (for_update)
		file->lock_result = lock_directory(file, &file->lock_error);
	for (size_t i = 0; i < file->places.count; i++) {
		const int result = op_read_file(AT_FDCWD, file->places.paths[i], OP_DAEMONRC_MAX,
						err, &file->contents[i]);

		if (result < 0 && result != -ENOENT && result != -ENOTDIR)
			return op_hint(err, result, "Repair or remove it, %sor give --no-daemonrc.",
				       i ? "set HOME to your own directory, " : "");
	}
	*ret = OP_TAKE(file);
	return 0;
}

void op_daemonrc_close(struct op_daemonrc *file)
{
	if (!file)
		return;
	op_close_at(&file->locked_directory);
	for (size_t i = 0; i < file->places.count; i++)
		op_buffer_deinit(&file->contents[i]);
	free(file);
}

static bool are_empty(const struct op_daemonrc *file, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (file->contents[i].len)
			return false;
	return true;
}

bool op_daemonrc_is_empty(const struct op_daemonrc *file)
{
	return !file || are_empty(file, file->places.count);
}

static int load_first(const struct op_daemonrc *file, size_t count, op_setting_set replaced,
		      struct op_error *err, struct op_settings *settings)
{
	for (size_t i = 0; i < count; i++)
		OP_TRY(op_daemonrc_parse(file->contents[i].data, file->contents[i].len,
					 file->places.paths[i], replaced, err, settings));
	return 0;
}

int op_daemonrc_load(const struct op_daemonrc *file, op_setting_set replaced, struct op_error *err,
		     struct op_settings *settings)
{
	return load_first(file, file->places.count, replaced, err, settings);
}

int op_daemonrc_store(struct op_daemonrc *file, const struct op_settings *settings,
		      struct op_error *err)
{
	OP_AUTO(op_settings_deinit) struct op_settings inherited = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	const size_t own = file->places.count - 1;
	const char *path = file->places.paths[own];

	if (file->lock_result < 0)
		return op_hint(err,
			       op_fail(err, -file->lock_result, "%s", file->lock_error.message),
			       "Set HOME to a directory that you can write.");
	OP_TRY(op_settings_init(&inherited, err));
	/* An earlier file may have a bad value, which the command line has replaced. */
	const bool inherits =
		!are_empty(file, own) && load_first(file, own, 0, NULL, &inherited) == 0;

	OP_TRY(op_daemonrc_format(settings, inherits ? &inherited : NULL, file->contents[own].data,
				  file->contents[own].len, err, &text));
	if (text.len > OP_DAEMONRC_MAX)
		return op_hint(
			err, op_fail(err, EFBIG, "%s would exceed %d bytes", path, OP_DAEMONRC_MAX),
			"Name fewer images.");
	int result = op_replace_file(file->locked_directory, op_base_name(path), text.data,
				     text.len, 0644, err);

	if (result < 0 && err)
		op_error_set(err, 0, "%s: %s", file->directory, err->message);
	return result;
}
