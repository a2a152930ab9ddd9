// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcount/measure.h"

#include <fcntl.h>
#include <inttypes.h>

#include "libcount/images.h"
#include "libimage/debug_file.h"
#include "libimage/symbols/definitions.h"
#include "libmachine/event_probe.h"
#include "libutil/text.h"

/* No CPU has more watchpoint registers than this. */
enum { MAX_WATCHPOINTS = 16 };

struct search {
	struct op_measure *measure;
	const char *name, *image; /* `image` may be NULL */
	const struct op_notices *notices;
	struct op_error *err;
};

void op_measure_deinit(struct op_measure *measure)
{
	for (size_t i = 0; i < measure->points.len; i++) {
		close(measure->points.items[i].fd);
		free(measure->points.items[i].path);
	}
	op_array_deinit(&measure->points);
	free(OP_TAKE(measure->label));
}

static uint64_t version_at(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return 0;
	return status.st_ino ^ (uint64_t)status.st_mtim.tv_sec << 32 ^
	       (uint64_t)status.st_mtim.tv_nsec;
}

void op_measure_warn_if_low(const struct op_measure *measure, bool probed,
			    const struct op_notices *notices)
{
	for (size_t i = 0; i < measure->points.len; i++) {
		const struct op_probe_point *point = &measure->points.items[i];

		if (version_at(point->path) != point->version) {
			op_notify(
				notices, "Build it before ocount starts.",
				"%s has changed or gone, and %s holds only for the file that was there at the start",
				point->path, measure->label);
			return;
		}
	}
	if (measure->points.len && !probed)
		op_notify(
			notices,
			"Check the path, and run it directly rather than as an argument of the loader.",
			"%s was not counted: no process had %s as its program", measure->label,
			measure->points.items[0].path);
}

static int parse_event(struct op_measure *measure, const char *text, struct op_error *err)
{
	struct op_event_spec *event = &measure->event;
	const int result = op_event_parse_without_count(text, err, event);

	if (result < 0 && strchr(text, ':'))
		return op_hint(err, result,
			       "Here an event has no COUNT: NAME[:MASK[:KERNEL[:USER]]].");
	OP_TRY(result);
	if (!strcmp(event->name, "OFF_CPU"))
		return op_hint(err,
			       op_fail(err, EINVAL, "OFF_CPU can be recorded, but not counted"),
			       "Use operf -e OFF_CPU.");
	if (op_event_is_timer(event) && !(event->kernel && event->user))
		return op_hint(
			err, op_fail(err, EINVAL, "TIMER cannot count kernel and user time apart"),
			"Leave KERNEL and USER out, or sample with operf.");
	return op_event_prepare(event, (struct op_event_use){ .counting = true }, err);
}

int op_measure_init_event(struct op_measure *measure, const char *text, struct op_error *err)
{
	if (!text)
		text = parse_event(measure, "CYCLES", NULL) == 0 ? "CYCLES" : "TIMER";
	OP_TRY(parse_event(measure, text, err));
	/* The label is what was typed, with the name in its usual letter case. */
	const char *name = measure->event.name;
	const size_t name_len = strcspn(name, ".");

	if (asprintf(&measure->label, "%.*s%s", (int)name_len, name, text + name_len) < 0) {
		measure->label = NULL;
		return op_fail_memory(err);
	}
	return 0;
}

static const char *name_of(const struct op_open_image *image)
{
	return op_binary_image(image->binary)->name;
}

static int add_probe_point(const struct search *search, const struct op_open_image *image,
			   uint64_t offset, uint8_t length)
{
	struct op_measure *measure = search->measure;
	OP_AUTO_FREE char *path = strdup(name_of(image));

	if (!path || !op_array_reserve(&measure->points, measure->points.len + 1))
		return op_fail_memory(search->err);
	const int fd = fcntl(image->fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return op_fail_errno(search->err, "cannot keep %s open", name_of(image));
	measure->points.items[measure->points.len++] = (struct op_probe_point){
		.fd = fd,
		.path = OP_TAKE(path),
		.version = version_at(name_of(image)),
		.device = image->device,
		.inode = image->inode,
		.in_program = op_binary_is_program(image->binary),
		.word_size = op_binary_image(image->binary)->word_size,
		.length = length,
		.offset = offset,
	};
	return 0;
}

static int refuse(const struct search *search, const struct op_open_image *image, const char *what,
		  const char *hint)
{
	return op_hint(
		search->err,
		op_fail(search->err, EINVAL, "%s in %s %s", search->name, name_of(image), what),
		"%s", hint);
}

static int add_function(const struct search *search, const struct op_open_image *image,
			const struct op_definition *function)
{
	uint64_t offset;

	if (function->kind == OP_DEFINES_IFUNC)
		return refuse(search, image,
			      "is an IFUNC: it only chooses the code that calls go to",
			      "Name the implementation that operf and opreport -l show.");
	if (function->kind == OP_DEFINES_THUMB_FUNCTION)
		return refuse(search, image, "is Thumb code, which the kernel cannot probe",
			      "Compile it with -marm.");
	if (function->kind != OP_DEFINES_FUNCTION ||
	    !op_binary_address_key(image->binary, function->address, &offset))
		return refuse(search, image, "is not a function",
			      "For a variable, use --writes or --accesses.");
	return add_probe_point(search, image, offset, 0);
}

/* Cover @variable with watchpoints. Each watches 1, 2, 4 or 8 bytes, aligned to its length. */
static int add_variable(const struct search *search, const struct op_open_image *image,
			const struct op_definition *variable)
{
	const uint64_t entry = op_binary_entry(image->binary);
	uint64_t address = variable->address;
	size_t pieces = 0;

	if (variable->kind == OP_DEFINES_THREAD_LOCAL)
		return refuse(search, image, "is thread-local, so it has no one address",
			      "Watch a global or static variable.");
	if (variable->kind != OP_DEFINES_VARIABLE || !variable->size)
		return refuse(search, image, "is not a variable of known size",
			      "For a function, use --calls.");
	if (!op_binary_is_program(image->binary))
		return refuse(search, image,
			      "is a library's: it has no address when a program starts",
			      "Watch a variable of the program, or link the library statically.");
	for (uint64_t left = variable->size; left; pieces++) {
		uint8_t length = sizeof(long);

		if (pieces == MAX_WATCHPOINTS)
			return refuse(
				search, image, "is too large for the watchpoint registers",
				"Most CPUs have 4, of 8 bytes each. Watch a smaller variable.");
		while (length > left || address % length)
			length /= 2;
		OP_TRY(add_probe_point(search, image, address - entry, length));
		address += length;
		left -= length;
	}
	if (pieces > 1)
		op_notify(search->notices,
			  "An instruction that touches several counts once in each.",
			  "%s has %" PRIu64 " bytes, and takes %zu watchpoints", search->name,
			  variable->size, pieces);
	return 0;
}

static int add_definitions(const struct search *search, const struct op_open_image *image,
			   const op_definitions *found)
{
	const struct op_measure *measure = search->measure;
	const bool calls = measure->kind == OP_MEASURE_CALLS;
	size_t whole = 0;

	/* Several processes may map the same file, which must be probed only once. */
	for (size_t i = 0; i < measure->points.len; i++) {
		if (measure->points.items[i].device == image->device &&
		    measure->points.items[i].inode == image->inode)
			return 0;
	}
	for (size_t i = 0; i < found->len; i++) {
		if (found->items[i].kind == OP_DEFINES_FRAGMENT)
			continue;
		OP_TRY((calls ? add_function : add_variable)(search, image, &found->items[i]));
		whole++;
	}
	if (!whole)
		return refuse(search, image, "has had its start inlined into every caller",
			      "Mark it __attribute__((noinline)).");
	if (whole < found->len)
		op_notify(search->notices, "Mark it __attribute__((noinline)) to count them all.",
			  "%s is partly inlined, and inlined calls are not counted", search->name);
	if (whole > 1)
		op_notify(search->notices, NULL, "%s has %zu %s called %s; their counts are summed",
			  name_of(image), whole, calls ? "functions" : "variables", search->name);
	return 0;
}

static int not_found(const struct search *search, const struct op_open_image *image)
{
	const bool calls = search->measure->kind == OP_MEASURE_CALLS;
	const char *hint = calls ? "Check the name with nm. A function that was inlined everywhere "
				   "has no symbol: mark it __attribute__((noinline))." :
				   "Check the name with nm. Only global and static variables have "
				   "symbols, unless they were optimised away.";

	if (strpbrk(search->name, ":(<"))
		hint = "Give a C++ name in its mangled form, as nm prints it.";
	else if (!op_binary_has_symbols(image->binary) && !op_binary_debug_path(image->binary, ""))
		hint = "It is stripped: install its debug file. For another file, give NAME@PATH.";
	return op_hint(search->err,
		       op_fail(search->err, ENOENT, "there is no %s called %s in %s%s",
			       calls ? "function" : "variable", search->name, name_of(image),
			       search->image ? "" : " or its libraries"),
		       "%s", hint);
}

/** Returns 1 if @image has the name. */
static int search_image(const struct search *search, const struct op_open_image *image,
			bool globals_only)
{
	OP_AUTO(op_array_deinit_at) op_definitions found = { 0 };
	bool wanted = false;

	OP_TRY(op_binary_definitions(image->binary, search->name, search->err, &found));
	for (size_t i = 0; i < found.len; i++)
		wanted |= found.items[i].is_global || !globals_only;
	if (wanted)
		OP_TRY(add_definitions(search, image, &found));
	return wanted;
}

static int search_only(const struct search *search, const struct op_open_image *image)
{
	return search_image(search, image, false) ?: not_found(search, image);
}

/* Search the program first, then the libraries' exported symbols, then their private ones. */
static int search_images(const struct search *search, const op_open_images *images)
{
	for (size_t i = 0; search->image && i < images->len; i++) {
		if (op_open_image_is_called(&images->items[i], search->image))
			return search_only(search, &images->items[i]);
	}
	if (search->image)
		return op_hint(search->err,
			       op_fail(search->err, ENOENT, "cannot find a library called %s",
				       search->image),
			       "Give its soname as ldd shows it, or a path such as ./%s.",
			       search->image);
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = pass; i < images->len; i++) {
			int result = search_image(search, &images->items[i], i && !pass);

			if (result > 0 && i)
				op_notify(search->notices, NULL, "counting %s in %s", search->name,
					  name_of(&images->items[i]));
			if (result)
				return result;
		}
	}
	return not_found(search, &images->items[0]);
}

static int search_processes(const struct search *search, const op_ids *pids)
{
	for (size_t i = 0; i < pids->len; i++) {
		OP_AUTO(op_open_images_deinit) op_open_images images = { 0 };

		OP_TRY(op_open_images_of_process(&images, pids->items[i], search->err));
		int result = search_images(search, &images);

		if (result != -ENOENT)
			OP_TRY(result);
	}
	return search->measure->points.len ? 0 : -ENOENT;
}

static int find_probe_points(const struct search *search, const struct op_name_scope *scope)
{
	OP_AUTO(op_open_images_deinit) op_open_images images = { 0 };
	struct op_error *err = search->err;

	if (search->image && strchr(search->image, '/')) {
		OP_TRY(op_open_images_add(&images, search->image, search->image, err));
		return search_only(search, &images.items[0]);
	}
	if (scope->pids->len)
		return search_processes(search, scope->pids);
	int result = op_open_images_of_program(&images, scope->program, search->image, err);

	if (result == -ENOEXEC)
		return op_hint(err, result, "Name the program that the script runs: %s@PATH.",
			       search->name);
	return result < 0 ? result : search_images(search, &images);
}

int op_measure_init_symbol(struct op_measure *measure, enum op_measure_kind kind, const char *text,
			   const struct op_name_scope *scope, struct op_error *err)
{
	static const char *const words[] = { [OP_MEASURE_CALLS] = "calls",
					     [OP_MEASURE_WRITES] = "writes",
					     [OP_MEASURE_ACCESSES] = "accesses" };
	const char *at = strchr(text, '@');
	OP_AUTO_FREE char *name = strndup(text, strcspn(text, "@"));
	const struct search search = { measure, name, at ? at + 1 : NULL, scope->notices, err };

	measure->kind = kind;
	if (!name || asprintf(&measure->label, "%s(%s)", words[kind], text) < 0) {
		measure->label = NULL;
		return op_fail_memory(err);
	}
	if (!*name || (at && !at[1]))
		return op_hint(err,
			       op_fail(err, EINVAL, "--%s cannot be \"%s\"", words[kind], text),
			       "Give NAME, or NAME@IMAGE.");
	OP_TRY(find_probe_points(&search, scope));
	return 0;
}
