// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/html/names.h"

#include "opexport/html/pack.h"
#include "opexport/job/sides.h"

enum role { FUNCTION, INLINED, PROGRAM, OWNER, IMAGE, CUT };

static const char *const role_names[] = {
	[FUNCTION] = "function", [INLINED] = "function", [PROGRAM] = "program",
	[OWNER] = "owner",	 [IMAGE] = "image",	 [CUT] = "cut",
};

struct entry {
	enum role role;
	const struct op_image_ref *image_ref; /* NULL for OWNER and CUT */
	const char *name;
};

void html_names_deinit(struct html_names *names)
{
	op_dict_deinit(&names->entries);
	op_dict_deinit(&names->lines);
	op_dict_deinit(&names->labels);
	op_array_deinit(&names->programs);
}

/* Entries are the same if they agree in role, image and @identity. */
static uint32_t add_entry(struct html_names *names, struct entry entry, const void *identity)
{
	const uintptr_t key[] = { entry.role, (uintptr_t)entry.image_ref, (uintptr_t)identity };
	bool added;

	names->entries.value_size = sizeof(entry);
	struct entry *known = op_dict_add(&names->entries, key, sizeof(key), &added);

	if (!known || !entry.name ||
	    (added && entry.role == PROGRAM && !op_array_push(&names->programs, entry.image_ref))) {
		names->failed = true;
		return 0;
	}
	*known = entry;
	return op_dict_entry_of(known)->index;
}

uint32_t html_name_function(struct html_names *names, const struct op_call_function *function)
{
	const struct export_job *job = names->job;
	const struct entry entry = { function->inlined ? INLINED : FUNCTION,
				     export_shared_image(job, function->image_ref),
				     export_shared_label(job, function, &names->labels) };

	return add_entry(names, entry, job->old ? (const void *)entry.name : function);
}

static uint32_t add_file(struct html_names *names, enum role role,
			 const struct op_image_ref *image_ref)
{
	image_ref = export_shared_image(names->job, image_ref);
	return add_entry(names, (struct entry){ role, image_ref, op_base_name(image_ref->path) },
			 NULL);
}

uint32_t html_name_program(struct html_names *names, const struct op_image_ref *app)
{
	return add_file(names, PROGRAM, app);
}

uint32_t html_name_image(struct html_names *names, const struct op_image_ref *image_ref)
{
	return add_file(names, IMAGE, image_ref);
}

uint32_t html_name_owner(struct html_names *names, const struct op_owner *owner)
{
	const char *name = op_dict_intern(&names->labels, export_shared_owner(names->job, owner));

	return add_entry(names, (struct entry){ OWNER, .name = name }, name);
}

uint32_t html_name_cut(struct html_names *names)
{
	return add_entry(names, (struct entry){ CUT, .name = "[cut short]" }, NULL);
}

uint32_t html_name_line(struct html_names *names, const struct op_call_step *step)
{
	const struct html_line line = { html_name_function(names, step->function), step->source,
					step->function->image_ref->image };
	const uint64_t key[] = { line.function, (uintptr_t)line.source.file, line.source.line };

	names->lines.value_size = sizeof(line);
	struct html_line *known = op_dict_add(&names->lines, key, sizeof(key), NULL);

	if (!known) {
		names->failed = true;
		return 0;
	}
	*known = line;
	return op_dict_entry_of(known)->index;
}

static bool is_program(const struct html_names *names, const struct op_image_ref *image_ref)
{
	for (size_t i = 0; i < names->programs.len; i++) {
		const struct op_image_ref *app = names->programs.items[i];

		if (app->image == image_ref->image || !strcmp(app->path, image_ref->path))
			return true;
	}
	return false;
}

/* Classify @entry. The page draws each kind in its own colour. */
static const char *kind_of(const struct html_names *names, const struct entry *entry)
{
	if (entry->role == PROGRAM || !entry->image_ref)
		return "group";
	switch (entry->image_ref->image->about.kind) {
	case OP_IMAGE_KERNEL:
	case OP_IMAGE_MODULE:
	case OP_IMAGE_BPF:
		return "kernel";
	case OP_IMAGE_ANON:
	case OP_IMAGE_RUNTIME:
		return "jit";
	default:
		return is_program(names, entry->image_ref) ? "program" : "library";
	}
}

/* Write a "place": the role, kind and image that many entries share, and refer to by index. */
static void put_place(const struct html_names *names, const struct entry *entry,
		      struct op_json *json)
{
	const struct op_image_ref *image_ref = entry->image_ref;

	op_json_begin_object(json, NULL);
	op_json_string(json, "role", role_names[entry->role]);
	op_json_bool(json, "inlined", entry->role == INLINED);
	op_json_string(json, "kind", kind_of(names, entry));
	op_json_string(json, "path", image_ref ? image_ref->path : "");
	op_json_string(json, "build",
		       image_ref && image_ref->id.len ? op_image_ref_tag(image_ref).text : "");
	op_json_end_object(json);
}

static bool put_functions(const struct html_names *names, struct op_json *json)
{
	OP_AUTO(op_dict_deinit) struct op_dict places = { .value_size = sizeof(struct entry) };

	op_json_begin_array(json, "functions");
	for (size_t i = 0; i < op_dict_len(&names->entries); i++) {
		const struct entry *entry = op_dict_at(&names->entries, i);
		const uintptr_t key[] = { entry->role, (uintptr_t)entry->image_ref };
		struct entry *place = op_dict_add(&places, key, sizeof(key), NULL);

		if (!place)
			return false;
		*place = *entry;
		op_json_begin_array(json, NULL);
		op_json_string(json, NULL, entry->name);
		op_json_uint(json, NULL, op_dict_entry_of(place)->index);
		op_json_end_array(json);
	}
	op_json_end_array(json);
	op_json_begin_array(json, "places");
	for (size_t i = 0; i < op_dict_len(&places); i++)
		put_place(names, op_dict_at(&places, i), json);
	op_json_end_array(json);
	return true;
}

static bool put_lines(const struct html_names *names, struct op_json *json)
{
	OP_AUTO(op_dict_deinit) struct op_dict files = { 0 };

	op_json_begin_array(json, "lines");
	for (size_t i = 0; i < op_dict_len(&names->lines); i++) {
		const struct html_line *line = op_dict_at(&names->lines, i);
		const void *file =
			op_dict_add(&files, line->source.file, strlen(line->source.file), NULL);

		if (!file)
			return false;
		op_json_begin_array(json, NULL);
		op_json_uint(json, NULL, line->function);
		op_json_uint(json, NULL, op_dict_entry_of(file)->index);
		op_json_uint(json, NULL, line->source.line);
		op_json_end_array(json);
	}
	op_json_end_array(json);
	op_json_begin_array(json, "files");
	for (size_t i = 0; i < op_dict_len(&files); i++)
		op_json_string(json, NULL, files.entries.items[i]->key);
	op_json_end_array(json);
	return true;
}

void html_put_names(const struct html_names *names, struct op_json *json)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	struct op_json inner = { .out = &text, .compact = true };

	op_json_begin_object(&inner, NULL);
	if (names->failed || !put_functions(names, &inner) || !put_lines(names, &inner))
		text.failed = true;
	op_json_end_object(&inner);
	html_put_packed(json, "names", &text);
}
