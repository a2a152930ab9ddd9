// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes the ids that OProfile's data lacks: the run's from its samples, and an image's from its
 * path and modification time. session.h declares the functions.
 */
#include <stdio.h>

#include "libformat/limits.h"
#include "libread/oprofile/legacy.h"
#include "libread/oprofile/session.h"
#include "libutil/cursor.h"
#include "libutil/hash.h"
#include "libutil/text.h"

const struct op_buffer *op_legacy_key(struct op_legacy_session *session, const char *app,
				      uint64_t tgid, const char *image)
{
	struct op_buffer *key = &session->key;

	key->len = 0;
	op_buffer_add_string(key, app);
	op_buffer_add_le(key, tgid, sizeof(tgid));
	op_buffer_add_string(key, image);
	return key;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct op_legacy_sample_file *)a)->path,
		      ((const struct op_legacy_sample_file *)b)->path);
}

/*
 * Hash only what survives copying, so that a session in another ABI or with new file times is still
 * the same run.
 */
static void hash_run(struct op_legacy_session *session)
{
	struct op_digest digest;

	op_digest_init(&digest);
	for (size_t i = 0; i < session->parts.len; i++) {
		const struct op_legacy_sample_file *part = &session->parts.items[i];

		op_digest_add(&digest, part->path, strlen(part->path) + 1);
		op_digest_add_u64(&digest, part->header.mtime);
		op_digest_add_u64(&digest, part->counts.entries.len);
		for (size_t j = 0; j < part->counts.entries.len; j++) {
			op_digest_add_u64(&digest, part->counts.entries.items[j].key);
			op_digest_add_u64(&digest, part->counts.entries.items[j].count);
		}
	}
	op_digest_finish(&digest, session->run.id.bytes);
	session->window.range.run = session->run.id;
}

static int find_event(struct op_legacy_session *session, struct op_legacy_sample_file *part,
		      struct op_error *err)
{
	const struct op_legacy_name *name = &part->name;
	size_t same_name_count = 0;

	for (part->event = 0; part->event < session->events.len; part->event++) {
		const struct op_event *event = &session->events.items[part->event];

		if (strcmp(event->name, name->event) != 0)
			continue;
		if (event->count == name->count && event->unit_mask == name->unit_mask)
			return 0;
		same_name_count++;
	}
	if (session->events.len == OP_LIMIT_EVENTS)
		return op_fail(err, E2BIG, "%s has more than %d events", session->input.name,
			       OP_LIMIT_EVENTS);
	session->key.len = 0;
	op_buffer_printf(&session->key, "%s", name->event);
	if (same_name_count)
		op_buffer_printf(&session->key, ":%zu", same_name_count + 1);
	struct op_event event = {
		.key = op_arena_strdup(&session->arena, op_buffer_text(&session->key)),
		.name = name->event,
		.description = "recorded by OProfile",
		.unit = "events",
		.count = name->count,
		.unit_mask = name->unit_mask,
		.kernel = true,
		.user = true,
	};

	if (!event.key || session->key.failed || !op_array_push(&session->events, event))
		return op_fail_memory(err);
	return 0;
}

static bool label_run(struct op_legacy_session *session)
{
	const struct op_legacy_file *header = &session->parts.items[0].header;
	const char *cpu = op_legacy_cpu_name(header);
	char speed[32];

	snprintf(speed, sizeof(speed), "%g", header->cpu_mhz);
	/*
	 * OProfile's paths already name the application to charge. The label separate=kernel makes
	 * reports keep every image under that application.
	 */
	struct op_label labels[4] = { { OP_RUN_BACKEND, OP_BACKEND_OPROFILE },
				      { OP_RUN_SEPARATE, "kernel" } };
	size_t len = 2;

	if (cpu)
		labels[len++] = (struct op_label){ OP_RUN_CPU_NAME, cpu };
	if (header->cpu_mhz > 0)
		labels[len++] = (struct op_label){ OP_RUN_CPU_MHZ,
						   op_arena_strdup(&session->arena, speed) };
	if (!labels[len - 1].value)
		return false;
	op_labels_sort(labels, len);
	session->run.labels =
		(struct op_labels){ op_arena_copy(&session->arena, labels, sizeof(labels)), len };
	return session->run.labels.items;
}

static const struct op_legacy_image *add_image(struct op_legacy_session *session,
					       struct op_legacy_image image)
{
	struct op_legacy_image *kept =
		op_dict_add(&session->images, &image.about.id, sizeof(image.about.id), NULL);

	if (kept)
		*kept = image;
	return kept;
}

static const struct op_legacy_image *add_binary(struct op_legacy_session *session,
						const struct op_legacy_place *place, bool is_kernel,
						uint64_t mtime)
{
	struct op_image about = { .kind = OP_IMAGE_FILE, .name = place->name, .mtime = mtime };

	if (op_is_unnamed_oprofile_kernel(place->name))
		about.kind = OP_IMAGE_KERNEL;
	else if (place->kind == OP_LEGACY_KERNEL_WORD)
		about.kind = OP_IMAGE_MODULE;
	else if (is_kernel)
		about.kind = op_has_suffix(place->name, ".ko") ? OP_IMAGE_MODULE : OP_IMAGE_KERNEL;
	about.id = op_synthetic_id(place->name, (const uint64_t[]){ about.kind, mtime }, 2);
	return add_image(session, (struct op_legacy_image){ .about = about });
}

static const struct op_legacy_image *add_region(struct op_legacy_session *session,
						const struct op_legacy_sample_file *part,
						const struct op_legacy_place *place)
{
	const struct op_id *owner = &part->app->about.id;
	const struct op_buffer *key = op_legacy_key(session, part->name.app.name, place->tgid, "");
	/*
	 * Other runs reuse process ids and addresses for other code, so the region's id includes
	 * the run's.
	 */
	const uint64_t salt[] = { op_load_le64(session->run.id.bytes), op_load_le64(owner->bytes) };
	struct op_image about = {
		.id = op_synthetic_id(place->name, salt, OP_COUNT_OF(salt)),
		.kind = OP_IMAGE_ANON,
		.name = place->name,
		.start = place->start,
		.end = place->end,
		.owner = *owner,
	};

	return add_image(session,
			 (struct op_legacy_image){
				 about, op_dict_find(&session->jit_objects, key->data, key->len) });
}

/*
 * A sample file's path names up to three binaries, but its header has the modification time of only
 * one. The others' times come from another sample file: one of the same process if possible, else
 * any.
 */
enum { SAME_PROCESS, ANY_PROCESS, SCOPES };

static const struct op_buffer *known_binary_key(struct op_legacy_session *session,
						const struct op_legacy_sample_file *part, int scope,
						const struct op_legacy_place *place)
{
	return scope == ANY_PROCESS ?
		       op_legacy_key(session, "", 0, place->name) :
		       op_legacy_key(session, part->name.app.name, part->name.tgid, place->name);
}

static bool add_own_binary(struct op_legacy_session *session, struct op_dict *known_binaries,
			   struct op_legacy_sample_file *part)
{
	if (part->name.image.kind == OP_LEGACY_REGION)
		return true;
	part->image =
		add_binary(session, &part->name.image, part->header.is_kernel, part->header.mtime);
	for (int scope = 0; scope < SCOPES; scope++) {
		const struct op_buffer *key =
			known_binary_key(session, part, scope, &part->name.image);
		const struct op_legacy_image **seen =
			op_dict_add(known_binaries, key->data, key->len, NULL);

		if (!seen)
			return false;
		*seen = *seen ?: part->image;
	}
	return part->image;
}

static const struct op_legacy_image *find_known_binary(struct op_legacy_session *session,
						       const struct op_dict *known_binaries,
						       const struct op_legacy_sample_file *part,
						       const struct op_legacy_place *place)
{
	if (part->image && !strcmp(place->name, part->name.image.name))
		return part->image;
	for (int scope = 0; scope < SCOPES; scope++) {
		const struct op_buffer *key = known_binary_key(session, part, scope, place);
		const struct op_legacy_image **seen =
			op_dict_find(known_binaries, key->data, key->len);

		if (seen)
			return *seen;
	}
	return NULL;
}

static bool add_other_images(struct op_legacy_session *session,
			     const struct op_dict *known_binaries,
			     struct op_legacy_sample_file *part)
{
	const struct op_legacy_name *name = &part->name;

	part->app = find_known_binary(session, known_binaries, part, &name->app);
	part->app_is_known = part->app;
	part->app = part->app ?: add_binary(session, &name->app, false, 0);
	if (!part->app)
		return false;
	part->image = part->image ?: add_region(session, part, &name->image);
	if (name->callee.kind == OP_LEGACY_NOWHERE)
		return part->image;
	if (name->callee.kind == OP_LEGACY_REGION)
		part->callee = add_region(session, part, &name->callee);
	else
		part->callee = find_known_binary(session, known_binaries, part, &name->callee) ?:
				       add_binary(session, &name->callee,
						  part->header.callee_is_kernel, 0);
	return part->image && part->callee;
}

int op_legacy_identify(struct op_legacy_session *session, struct op_error *err)
{
	OP_AUTO(op_dict_deinit) struct op_dict known_binaries = { .value_size = sizeof(void *) };

	op_array_sort(&session->parts, compare_paths);
	hash_run(session);
	for (size_t i = 0; i < session->parts.len; i++) {
		OP_TRY(find_event(session, &session->parts.items[i], err));
		if (!add_own_binary(session, &known_binaries, &session->parts.items[i]))
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < session->parts.len; i++) {
		if (!add_other_images(session, &known_binaries, &session->parts.items[i]))
			return op_fail_memory(err);
	}
	session->run.events = session->events.items;
	session->run.event_count = session->events.len;
	return label_run(session) && !session->key.failed ? 0 : op_fail_memory(err);
}
