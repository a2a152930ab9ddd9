// SPDX-License-Identifier: GPL-2.0-or-later
/* pprof's profile.proto, compressed with gzip. */
#include "libutil/escape.h"
#include "opexport/formats/formats.h"
#include "opexport/formats/pprof_wire.h"

/* The numbers of each message's fields. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINED,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_LINE };

/* A sample has a value for each measure and event, in that order. */
enum measure { SAMPLES, WEIGHT, ARC_SAMPLES, ARC_CALLS, MEASURES };

struct mapping {
	const struct op_image_ref *image_ref;
	uint64_t start, limit, offset;
	bool has_lines;
};

struct writer {
	struct export_job *job;
	z_stream gzip;
	/* `part` nests in `message`, and that in `profile`. */
	struct op_buffer profile, message, part;
	struct op_buffer labels; /* the encoded labels of the bucket `labelled` */
	const struct op_bucket *labelled;
	struct op_dict strings, mappings, functions;
	bool measured[MEASURES];
};

static void writer_deinit(struct writer *w)
{
	gzip_deinit(&w->gzip);
	op_buffer_deinit(&w->profile);
	op_buffer_deinit(&w->message);
	op_buffer_deinit(&w->part);
	op_buffer_deinit(&w->labels);
	op_dict_deinit(&w->strings);
	op_dict_deinit(&w->mappings);
	op_dict_deinit(&w->functions);
}

static uint64_t as_int64(uint64_t value)
{
	return OP_MIN(value, (uint64_t)INT64_MAX);
}

/*
 * Returns the index of @text in the string table. Protobuf fields may come in any order, so a
 * string is written when first used, escaped to be valid UTF-8.
 */
static uint64_t string_id(struct writer *w, const char *text)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer escaped = { 0 };
	bool added;
	const void *entry = op_dict_add(&w->strings, text ?: "", text ? strlen(text) : 0, &added);

	w->profile.failed |= !entry;
	if (entry && added) {
		op_escape_text(&escaped, op_dict_entry_of(entry)->key);
		proto_nest(&w->profile, PROFILE_STRING, &escaped);
	}
	return entry ? op_dict_entry_of(entry)->index : 0;
}

static uint64_t type_name(struct writer *w, const struct op_profile_event *event,
			  enum measure measure)
{
	static const char *const words[MEASURES] = { "samples", "", "arc_samples", "arc_calls" };
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };

	if (measure == WEIGHT)
		return string_id(w, strcmp(event->about.key, "TIMER") ? event->about.key : "cpu");
	if (w->job->profile->events.len == 1)
		return string_id(w, words[measure]);
	op_buffer_printf(&name, "%s_%s", event->about.key, words[measure]);
	w->profile.failed |= name.failed;
	return string_id(w, op_buffer_text(&name));
}

static void write_type(struct writer *w, unsigned field, const struct op_profile_event *event,
		       enum measure measure)
{
	bool time = measure == WEIGHT && export_has_time_unit(event);

	proto_number(&w->message, TYPE_NAME, type_name(w, event, measure));
	proto_number(&w->message, TYPE_UNIT, string_id(w, time ? "nanoseconds" : "count"));
	proto_nest(&w->profile, field, &w->message);
}

static enum measure measure_of(const struct op_call_arc *arc)
{
	return arc->kind == OP_GRAPH_ARC_CALLS ? ARC_CALLS : ARC_SAMPLES;
}

static void write_header(struct writer *w)
{
	const struct op_profile *profile = w->job->profile;
	const struct op_profile_event *main = w->job->main_event;

	string_id(w, "");
	w->measured[SAMPLES] = w->measured[WEIGHT] = true;
	for (size_t i = 0; i < w->job->tree.arcs.len; i++)
		w->measured[measure_of(&w->job->tree.arcs.items[i])] = true;
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		for (size_t i = 0; w->measured[measure] && i < profile->events.len; i++)
			write_type(w, PROFILE_SAMPLE_TYPE, export_event_at(w->job, i), measure);
	}
	write_type(w, PROFILE_PERIOD_TYPE, main, WEIGHT);
	proto_number(&w->profile, PROFILE_PERIOD, as_int64(op_event_period(main)));
	proto_number(&w->profile, PROFILE_TIME, (uint64_t)profile->start);
	proto_number(&w->profile, PROFILE_DURATION, as_int64(profile->duration_ns));
	proto_number(&w->profile, PROFILE_DEFAULT_TYPE,
		     type_name(w, main, main->total.weight ? WEIGHT : SAMPLES));
}

/* Each load segment is mapped at its link-time address, which is what `pprof -disasm` needs. */
static uint64_t mapping_id(struct writer *w, const struct op_call_address *place)
{
	const struct op_image *image = &place->image_ref->image->about;
	struct mapping fresh = { place->image_ref, image->start, image->end, 0, false };
	uintptr_t key[] = { (uintptr_t)place->image_ref, 0 };
	bool added;

	for (size_t i = 0; i < image->segment_count && !key[1]; i++) {
		const struct op_segment *segment = &image->segments[i];

		if (place->key - segment->offset >= segment->size)
			continue;
		key[1] = i + 1;
		fresh.start = segment->address;
		fresh.limit = segment->address + segment->size;
		fresh.offset = segment->offset;
	}
	struct mapping *mapping = op_dict_add(&w->mappings, key, sizeof(key), &added);

	w->profile.failed |= !mapping;
	if (!mapping)
		return 0;
	if (added)
		*mapping = fresh;
	mapping->limit = OP_MAX(mapping->limit, op_add_saturating(place->address, 1));
	mapping->has_lines |= place->steps[0].source.file != NULL;
	return op_dict_entry_of(mapping)->index + UINT64_C(1);
}

/* Give the busiest program the first mapping, since readers take that one for the main binary. */
static void map_program_first(struct writer *w)
{
	const struct op_image_ref *app = export_busiest_program(w->job->profile);

	for (size_t i = 0; i < w->job->tree.addresses.len && !op_dict_len(&w->mappings); i++) {
		if (w->job->tree.addresses.items[i].image_ref->image == app->image)
			mapping_id(w, &w->job->tree.addresses.items[i]);
	}
}

static void write_mapping(struct writer *w, const struct mapping *mapping)
{
	const struct op_id id = op_id_of_build(&mapping->image_ref->image->about.id);
	struct op_buffer *out = &w->message;

	proto_number(out, MAPPING_ID, op_dict_entry_of(mapping)->index + UINT64_C(1));
	proto_number(out, MAPPING_START, mapping->start);
	proto_number(out, MAPPING_LIMIT, mapping->limit);
	proto_number(out, MAPPING_OFFSET, mapping->offset);
	proto_number(out, MAPPING_FILE, string_id(w, mapping->image_ref->path));
	if (id.kind == OP_ID_BUILD_ID)
		proto_number(out, MAPPING_BUILD_ID, string_id(w, op_id_text(&id).text));
	/*
	 * Claim to have function names even if there are none. Otherwise pprof would read them from
	 * whatever file is now at that path.
	 */
	proto_number(out, MAPPING_HAS_FUNCTIONS, true);
	proto_number(out, MAPPING_HAS_FILES, mapping->has_lines);
	proto_number(out, MAPPING_HAS_LINES, mapping->has_lines);
	proto_number(out, MAPPING_HAS_INLINED, mapping->has_lines);
	proto_nest(&w->profile, PROFILE_MAPPING, out);
}

/*
 * In pprof a line gets its file from its function, so a function has one entry for each source file
 * that its code came from.
 */
static uint64_t function_id(struct writer *w, const struct op_call_step *step)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer out = { 0 };
	const struct op_call_function *function = step->function;
	const char *file = step->source.file ?: function->source.file;
	const void *key[] = { function, file };
	bool added;
	const void *entry = op_dict_add(&w->functions, key, sizeof(key), &added);
	uint64_t id = entry ? op_dict_entry_of(entry)->index + UINT64_C(1) : 0;

	w->profile.failed |= !entry;
	if (!entry || !added)
		return id;
	proto_number(&out, FUNCTION_ID, id);
	proto_number(&out, FUNCTION_NAME, string_id(w, function->label));
	/*
	 * Leave out a symbol that equals the display name: pprof would then strip whatever looks
	 * like C++ arguments from the name.
	 */
	if (function->symbol && strcmp(function->symbol, function->label) != 0)
		proto_number(&out, FUNCTION_SYMBOL, string_id(w, function->symbol));
	proto_number(&out, FUNCTION_FILE, string_id(w, file));
	if (file == function->source.file)
		proto_number(&out, FUNCTION_LINE, function->source.line);
	proto_nest(&w->profile, PROFILE_FUNCTION, &out);
	return id;
}

static uint64_t location_id(const struct op_call_address *place)
{
	return place->index + UINT64_C(1);
}

static void write_location(struct writer *w, const struct op_call_address *place)
{
	proto_number(&w->message, LOCATION_ID, location_id(place));
	proto_number(&w->message, LOCATION_MAPPING, mapping_id(w, place));
	proto_number(&w->message, LOCATION_ADDRESS, place->address);
	for (uint32_t i = place->step_count; i--;) {
		proto_number(&w->part, LINE_FUNCTION, function_id(w, &place->steps[i]));
		proto_number(&w->part, LINE_NUMBER, place->steps[i].source.line);
		proto_nest(&w->message, LOCATION_LINE, &w->part);
	}
	proto_nest(&w->profile, PROFILE_LOCATION, &w->message);
}

/* An owner is a root frame, whose location and function are numbered after all the others. */
static uint64_t owner_id(const struct writer *w, const struct op_owner *owner)
{
	return (uint64_t)w->job->tree.addresses.len + op_dict_entry_of(owner)->index + 1;
}

static void write_owner(struct writer *w, const struct op_owner *owner)
{
	const uint64_t function =
		op_dict_len(&w->functions) + op_dict_entry_of(owner)->index + UINT64_C(1);

	proto_number(&w->message, FUNCTION_ID, function);
	proto_number(&w->message, FUNCTION_NAME, string_id(w, owner->label));
	proto_nest(&w->profile, PROFILE_FUNCTION, &w->message);
	proto_number(&w->message, LOCATION_ID, owner_id(w, owner));
	proto_number(&w->part, LINE_FUNCTION, function);
	proto_nest(&w->message, LOCATION_LINE, &w->part);
	proto_nest(&w->profile, PROFILE_LOCATION, &w->message);
}

/*
 * Labels are always written as text, because pprof drops a numeric label of zero, such as that of
 * CPU 0.
 */
static void add_label(struct writer *w, const char *key, const char *value)
{
	if (!value)
		return;
	proto_number(&w->part, LABEL_KEY, string_id(w, key));
	proto_number(&w->part, LABEL_TEXT, string_id(w, value));
	proto_nest(&w->labels, SAMPLE_LABEL, &w->part);
}

static void add_labels(struct writer *w, const struct op_bucket *bucket)
{
	if (bucket != w->labelled) {
		w->labelled = bucket;
		w->labels.len = 0;
		add_label(w, OP_LABEL_APP, bucket->key.app->path);
		for (int axis = 0; axis < OP_AXIS_COUNT; axis++)
			add_label(w, op_axes[axis].label, bucket->key.labels[axis]);
		if (bucket->key.owner && (w->job->profile->owners.kind != OP_OWNER_CGROUP ||
					  !bucket->key.labels[OP_AXIS_CGROUP]))
			add_label(w, op_owner_word(w->job->profile->owners.kind),
				  bucket->key.owner->name);
		add_label(w, OP_LABEL_REGION, bucket->key.region);
		add_label(w, OP_LABEL_STACK,
			  bucket->key.stack_state == OP_STACK_CUT ? "cut" : NULL);
	}
	op_buffer_add(&w->message, w->labels.data, w->labels.len);
	w->message.failed |= w->labels.failed;
}

/* Write one sample. The caller has put the ids of its locations in `w->part`. */
static void finish_sample(struct writer *w, const struct op_bucket *bucket,
			  const uint64_t values[MEASURES])
{
	proto_nest(&w->message, SAMPLE_LOCATIONS, &w->part);
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		for (size_t i = 0; w->measured[measure] && i < w->job->profile->events.len; i++) {
			bool its_own = export_event_at(w->job, i) == bucket->key.event;

			op_buffer_add_varint(&w->part, its_own ? as_int64(values[measure]) : 0);
		}
	}
	proto_nest(&w->message, SAMPLE_VALUES, &w->part);
	add_labels(w, bucket);
	proto_nest(&w->profile, PROFILE_SAMPLE, &w->message);
}

static void write_stack(struct writer *w, const struct op_call_stack *stack)
{
	const struct op_call_tree *tree = &w->job->tree;
	uint64_t values[MEASURES] = {
		[SAMPLES] = stack->tally.count, [WEIGHT] = stack->tally.weight
	};

	for (uint32_t at = stack->frame; at != OP_CALL_NONE; at = tree->frames.items[at].parent)
		op_buffer_add_varint(&w->part, location_id(op_call_frame_address(tree, at)));
	if (stack->bucket->key.owner)
		op_buffer_add_varint(&w->part, owner_id(w, stack->bucket->key.owner));
	finish_sample(w, stack->bucket, values);
}

static void write_arc(struct writer *w, const struct op_call_arc *arc)
{
	uint64_t values[MEASURES] = { 0 };

	values[measure_of(arc)] = arc->tally.count;
	op_buffer_add_varint(&w->part, location_id(arc->callee));
	op_buffer_add_varint(&w->part, location_id(arc->caller));
	finish_sample(w, arc->bucket, values);
}

/*
 * Compress the encoded data once enough has gathered. Returns false after a failure, when the
 * export should stop.
 */
static bool compress_pending(struct writer *w)
{
	enum { WORTH_COMPRESSING = 32 * 1024 };

	if (w->profile.len >= WORTH_COMPRESSING &&
	    !gzip_drain(&w->gzip, &w->profile, false, &w->job->out.text))
		w->profile.failed = true;
	return !w->profile.failed && op_output_continue(&w->job->out);
}

static int write_pprof(struct export_job *job, struct op_error *err)
{
	OP_AUTO(writer_deinit)
	struct writer w = { .job = job, .mappings.value_size = sizeof(struct mapping) };
	const struct op_call_tree *tree = &job->tree;

	if (!gzip_init(&w.gzip))
		return op_fail_memory(err);
	write_header(&w);
	map_program_first(&w);
	for (size_t i = 0; i < tree->addresses.len && compress_pending(&w); i++)
		write_location(&w, &tree->addresses.items[i]);
	for (size_t i = 0; i < op_dict_len(&job->profile->owners.all) && compress_pending(&w); i++)
		write_owner(&w, op_dict_at(&job->profile->owners.all, i));
	for (size_t i = 0; i < op_dict_len(&w.mappings) && compress_pending(&w); i++)
		write_mapping(&w, op_dict_at(&w.mappings, i));
	for (size_t i = 0; i < tree->stacks.len && compress_pending(&w); i++)
		write_stack(&w, &tree->stacks.items[i]);
	for (size_t i = 0; i < tree->arcs.len && compress_pending(&w); i++)
		write_arc(&w, &tree->arcs.items[i]);
	return gzip_drain(&w.gzip, &w.profile, true, &job->out.text) ? 0 : op_fail_memory(err);
}

/* formats.h declares this. */
const struct format pprof_format = { .name = "pprof",
				     .suffixes = (const char *const[]){ ".pb.gz", ".pprof", NULL },
				     .lines = true,
				     .binary = true,
				     .labels = true,
				     .write = write_pprof };
