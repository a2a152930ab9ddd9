// SPDX-License-Identifier: GPL-2.0-or-later
/* Deciding which samples a specification selects. spec.h declares the functions. */
#include <fnmatch.h>
#include <strings.h>

#include "libformat/spec/tags.h"

/* Compare literally too, since names such as "[vdso]" contain glob characters. */
static bool glob_matches(const char *glob, const char *text)
{
	return !strcmp(glob, text) || !fnmatch(glob, text, 0);
}

static bool any_matches(const op_strings *globs, const char *text)
{
	for (size_t i = 0; i < globs->len; i++) {
		if (glob_matches(globs->items[i], text))
			return true;
	}
	return false;
}

/* @text is NULL for a label that was not recorded. */
static bool takes_text(const op_strings *globs, const char *text)
{
	return !globs->len || (text && any_matches(globs, text));
}

/* The first of @globs that matches @path or its base name, or NULL. */
static const char *find_by_path_or_name(const op_strings *globs, const char *path)
{
	for (size_t i = 0; i < globs->len; i++) {
		if (glob_matches(globs->items[i], path) ||
		    glob_matches(globs->items[i], op_base_name(path)))
			return globs->items[i];
	}
	return NULL;
}

static bool takes_program(const op_strings *globs, const char *path)
{
	return !globs->len || (path && find_by_path_or_name(globs, path));
}

/* People type a script's whole name, of which the kernel keeps only the start. */
static bool takes_thread(const op_strings *globs, const char *name)
{
	for (size_t i = 0; name && i < globs->len; i++) {
		if (strlen(name) == OP_THREAD_NAME_MAX && op_skip_prefix(globs->items[i], name))
			return true;
	}
	return takes_text(globs, name);
}

/* Backslashes are not escapes here, because systemd puts them in the names of cgroups. */
static bool takes_subtree(const op_strings *globs, const char *path)
{
	for (size_t i = 0; path && i < globs->len; i++) {
		const char *glob = globs->items[i];

		if (!strcmp(glob, "/") || !strcmp(glob, path) ||
		    !fnmatch(glob, path, FNM_LEADING_DIR | FNM_NOESCAPE))
			return true;
	}
	return !globs->len;
}

/* A glob may match a region at any depth of @path, and then selects the regions inside it too. */
static bool takes_nested(const op_strings *globs, const char *path)
{
	for (size_t i = 0; i < globs->len; i++) {
		const char *glob = globs->items[i];

		for (const char *rest = path; rest;
		     rest = (rest = strchr(rest, '/')) ? rest + 1 : NULL) {
			const char *after = op_skip_prefix(rest, glob);

			if ((after && (!*after || *after == '/')) ||
			    !fnmatch(glob, rest, FNM_LEADING_DIR))
				return true;
		}
	}
	return !globs->len;
}

static bool takes_number(const op_strings *numbers, uint64_t number)
{
	for (size_t i = 0; i < numbers->len; i++) {
		uint64_t wanted;

		if (op_parse_u64(numbers->items[i], 10, &wanted) && wanted == number)
			return true;
	}
	return !numbers->len;
}

bool op_spec_takes_event(const struct op_spec *spec, const struct op_event *event)
{
	bool named = !spec->events.len;

	for (size_t i = 0; !named && i < spec->events.len; i++) {
		const char *name = spec->events.items[i];

		named = !strcasecmp(name, event->name) || !strcasecmp(name, event->key);
	}
	return named && takes_number(&spec->counts, event->count) &&
	       takes_number(&spec->unit_masks, event->unit_mask);
}

static bool takes_label(const struct op_tag *tag, const op_strings *values, const char *key,
			struct op_labels labels)
{
	switch (tag->type) {
	case OP_TAG_SUBTREE:
		return takes_subtree(values, op_labels_cgroup(labels));
	case OP_TAG_NESTED:
		return takes_nested(values, op_labels_get(labels, key));
	case OP_TAG_PROGRAM:
		return takes_program(values, op_labels_get(labels, key));
	case OP_TAG_THREAD:
		return takes_thread(values, op_labels_get(labels, key));
	default:
		return takes_text(values, op_labels_get(labels, key));
	}
}

static bool takes_labels(const struct op_spec *spec, struct op_labels labels, bool of_run)
{
	for (const struct op_tag *tag = op_tags; tag->name; tag++) {
		const char *key = of_run ? tag->run_label : tag->series_label;
		const op_strings *values = op_tag_values(tag, spec);

		if (key && values->len && !takes_label(tag, values, key, labels))
			return false;
	}
	return true;
}

bool op_spec_takes_labels(const struct op_spec *spec, struct op_labels labels)
{
	return takes_labels(spec, labels, false);
}

bool op_spec_takes_run(const struct op_spec *spec, const struct op_run *run)
{
	return takes_labels(spec, run->labels, true);
}

bool op_spec_takes_image(const struct op_spec *spec, const char *app, const char *path)
{
	if (any_matches(&spec->excluded_images, app) || any_matches(&spec->excluded_images, path))
		return false;
	if (!takes_program(&spec->bare_words, app) && !takes_program(&spec->bare_words, path))
		return false;
	return takes_text(&spec->apps, app) && takes_text(&spec->images, path);
}

const char *op_spec_word_for_program(const struct op_spec *spec, const char *app)
{
	if (spec->images.len || spec->excluded_images.len || !op_spec_takes_image(spec, app, app))
		return NULL;
	return find_by_path_or_name(spec->apps.len ? &spec->apps : &spec->bare_words, app);
}

const char *op_charged_app(struct op_labels run_labels, enum op_image_kind kind, const char *app,
			   const char *path)
{
	const char *separate = op_labels_get(run_labels, OP_RUN_SEPARATE);
	bool nests_kernel = separate && !strcmp(separate, "kernel");
	bool nests_libraries = nests_kernel || (separate && !strcmp(separate, "lib"));

	switch (kind) {
	case OP_IMAGE_FILE:
	case OP_IMAGE_COUNTED:
		return nests_libraries ? app : path;
	case OP_IMAGE_KERNEL:
	case OP_IMAGE_MODULE:
	case OP_IMAGE_BPF:
		return nests_kernel ? app : path;
	default:
		return app;
	}
}

static const char *charged_app(const struct op_sample_origin *origin)
{
	return op_charged_app(origin->run_labels, origin->kind, origin->app, origin->path);
}

enum op_image_role op_image_role(const struct op_sample_origin *origin)
{
	if (origin->app_id->len ? op_id_equal(origin->app_id, origin->id) :
				  !strcmp(origin->app, origin->path))
		return OP_ROLE_PROGRAM;
	return !strcmp(charged_app(origin), origin->app) ? OP_ROLE_DEPENDENT : OP_ROLE_STANDALONE;
}

bool op_spec_takes_origin(const struct op_spec *spec, bool exclude_dependent,
			  const struct op_sample_origin *origin)
{
	if (exclude_dependent && op_image_role(origin) == OP_ROLE_DEPENDENT)
		return false;
	return op_spec_takes_image(spec, charged_app(origin), origin->path);
}
