// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The records are read twice. The first pass, the survey, gathers what must be known beforehand: a
 * piped recording has its header among the records, and one path may stand for several files. The
 * second pass, the replay, feeds the collector.
 */
#include "libcollect/perfdata/perf_data.h"

#include "libcollect/perfdata/binaries.h"
#include "libcollect/perfdata/decode.h"
#include "libcollect/perfdata/kernel.h"
#include "libcollect/perfdata/queue.h"
#include "libcollect/perfdata/run.h"
#include "libcollect/perfdata/simpleperf.h"
#include "libutil/text.h"

enum { MISC_LOST_TO_BPF_FILTER = 1 << 15 };

struct recording {
	struct op_input input;
	struct op_run_id id;
	struct op_perf_data_header header;
	struct op_perf_data_run run;
	struct op_perf_data_files files;
	struct op_perf_data_kernel kernel;
	struct op_perf_data_queue queue;
	struct op_deferred_stacks deferred;
	struct op_dict running_names; /* for simpleperf: a pid to the name that the process had */
	struct op_collector *collector;
	struct op_resolver resolver;
	bool is_named; /* every source of names has been read, so emitting need not ask again */

	uint64_t first_time, last_time; /* 0 if no record has one */
	bool has_samples; /* the replay has already met a sample */
	uint64_t lost_in_rings, lost_at_end;
	uint64_t lacking_user_stacks;
	struct op_perf_data_sample decoded;
};

static struct recording *recording_of(struct op_input *input)
{
	return OP_CONTAINER_OF(input, struct recording, input);
}

static bool is_kernels(const struct perf_event_header *record)
{
	return record->type < OP_PERF_RECORD_ATTR;
}

static const struct perf_event_attr *attr_of(const struct recording *recording, uint32_t event)
{
	return &recording->header.events.items[event].attr;
}

static int note_running_name(struct recording *recording, const struct perf_event_header *record,
			     struct op_error *err)
{
	struct op_cursor in = op_perf_data_body(record);
	const uint32_t pid = op_cursor_u32(&in), tid = op_cursor_u32(&in);
	const char *name = op_cursor_string(&in);

	if (in.failed || pid != tid)
		return 0;
	const char **known = op_dict_add(&recording->running_names, &pid, sizeof(pid), NULL);

	if (known && !*known)
		*known = op_arena_strdup(&recording->running_names.arena, name);
	return known && *known ? 0 : op_fail_memory(err);
}

static int survey(void *context, const struct perf_event_header *record, struct op_error *err)
{
	struct recording *recording = context;
	struct op_change change;
	uint32_t generation;
	uint32_t event;

	if (!is_kernels(record))
		return op_perf_data_take_header_record(&recording->header, record, err);
	if (!recording->header.events.len ||
	    (!op_perf_data_event_of(&recording->header, record, &event) &&
	     record->type == PERF_RECORD_SAMPLE))
		return op_fail(err, EBADMSG, "a record belongs to none of its events");
	uint64_t time = op_perf_data_time(attr_of(recording, event), record);

	if (time && (!recording->first_time || time < recording->first_time))
		recording->first_time = time;
	recording->last_time = OP_MAX(recording->last_time, time);
	if (record->type == OP_PERF_RECORD_CALLCHAIN_DEFERRED)
		return op_deferred_stacks_add(&recording->deferred, record, err);
	if (record->type == PERF_RECORD_COMM && !time && recording->header.is_simpleperf)
		return note_running_name(recording, record, err);
	if (record->type == PERF_RECORD_MMAP2 &&
	    op_perf_data_decode_change(attr_of(recording, event), record, &change, &generation))
		return op_perf_data_files_survey(&recording->files, &change.map, generation, err);
	return 0;
}

/*
 * The time by which to sort a record. One without a time gets one that keeps its order in the file.
 */
static uint64_t place_in_time(const struct recording *recording, uint64_t time)
{
	if (time)
		return time;
	if (!recording->last_time)
		return recording->queue.latest + 1;
	return recording->has_samples ? recording->queue.latest : recording->first_time - 1;
}

static int queue_sample(struct recording *recording, uint32_t event, struct op_error *err)
{
	struct op_sample *sample = &recording->decoded.sample;

	OP_TRY(op_perf_data_run_assign(&recording->run, event, err, sample));
	return op_perf_data_queue_sample(&recording->queue, sample, err);
}

/*
 * A sample can carry the counter values of a whole group of events. Queue it once for each event
 * whose counter has moved since its last reading, with the difference as the weight.
 */
static int queue_readings(struct recording *recording, const struct perf_event_attr *attr,
			  struct op_error *err)
{
	uint64_t id;
	uint64_t value;

	while (op_perf_data_next_reading(attr, &recording->decoded.readings, &id, &value)) {
		struct op_perf_data_counter *counter = op_perf_data_counter(&recording->header, id);

		if (!counter)
			return op_fail(err, EBADMSG, "a sample reads none of its events");
		if (value == counter->value)
			continue;
		/* A counter that went down belongs to a new thread, and so started from 0. */
		recording->decoded.sample.weight =
			value > counter->value ? value - counter->value : value;
		counter->value = value;
		OP_TRY(queue_sample(recording, counter->event, err));
	}
	return 0;
}

static int replay_sample(struct recording *recording, uint32_t event,
			 const struct perf_event_header *record, struct op_error *err)
{
	const struct perf_event_attr *attr = attr_of(recording, event);
	struct op_sample *sample = &recording->decoded.sample;

	if (!op_perf_data_decode_sample(attr, record, &recording->deferred, &recording->decoded))
		return op_fail(err, EBADMSG, "a sample is malformed");
	recording->lacking_user_stacks += recording->decoded.lacks_user_stack;
	if (record->type == PERF_RECORD_LOST)
		recording->lost_in_rings =
			op_add_saturating(recording->lost_in_rings, sample->weight);
	/*
	 * perf ends a recording with each event's total of lost samples, without a time. The rings
	 * have already reported most of those, so the totals are kept apart.
	 */
	if (record->type == PERF_RECORD_LOST_SAMPLES && !sample->time) {
		if (!(record->misc & MISC_LOST_TO_BPF_FILTER))
			recording->lost_at_end =
				op_add_saturating(recording->lost_at_end, sample->weight);
		return 0;
	}
	recording->has_samples = true;
	sample->time = place_in_time(recording, sample->time);
	if (op_cursor_left(&recording->decoded.readings))
		return queue_readings(recording, attr, err);
	return queue_sample(recording, event, err);
}

/*
 * For each task that was already running, perf makes up a COMM record, and for a process then its
 * mappings, the program's first. So a process is treated as an exec, and a thread as a fork.
 */
static bool decode_running_task(const struct recording *recording,
				const struct perf_event_header *record, struct op_change *ret)
{
	struct op_cursor in = op_perf_data_body(record);
	uint32_t pid = op_cursor_u32(&in);
	uint32_t tid = op_cursor_u32(&in);

	*ret = (struct op_change){ .kind = pid == tid && !recording->header.is_simpleperf ?
						   OP_CHANGE_EXEC :
						   OP_CHANGE_FORK,
				   .pid = pid,
				   .tid = tid,
				   .parent_pid = pid };
	strncpy(ret->name.text, op_cursor_string(&in), OP_THREAD_NAME_MAX);
	return !in.failed;
}

/*
 * simpleperf lists a running process's mappings first and its name last. So the exec is made up
 * here, when the program's mapping turns up, and dated before all of the process's other records.
 */
static int start_if_program(struct recording *recording, struct op_change map, struct op_error *err)
{
	const char *const *name =
		op_dict_find(&recording->running_names, &map.pid, sizeof(map.pid));
	const struct op_change exec = { OP_CHANGE_EXEC, map.time - 1, map.pid, .tid = map.pid };

	if (!name || !op_simpleperf_is_program(map.map.path, *name))
		return 0;
	map.time = exec.time;
	OP_TRY(op_perf_data_queue_change(&recording->queue, &exec, err));
	return op_perf_data_queue_change(&recording->queue, &map, err);
}

static int replay_change(struct recording *recording, uint32_t event,
			 const struct perf_event_header *record, struct op_error *err)
{
	struct op_change change;
	bool wanted = op_perf_data_decode_change(attr_of(recording, event), record, &change,
						 &recording->files.generation);
	const bool is_made_up = !change.time && !recording->has_samples;

	if (is_made_up && record->type == PERF_RECORD_COMM)
		wanted = decode_running_task(recording, record, &change);
	if (wanted && change.kind == OP_CHANGE_KERNEL_MAP && !change.map.kernel_kind)
		wanted = op_perf_data_kernel_map(&recording->kernel, &change.map);
	if (!wanted)
		return 0;
	change.time = place_in_time(recording, change.time);
	if (is_made_up && change.kind == OP_CHANGE_MAP)
		OP_TRY(start_if_program(recording, change, err));
	return op_perf_data_queue_change(&recording->queue, &change, err);
}

static int replay(void *context, const struct perf_event_header *record, struct op_error *err)
{
	struct recording *recording = context;
	uint32_t event;

	if (record->type == OP_PERF_RECORD_FINISHED_ROUND)
		return op_perf_data_queue_end_round(&recording->queue, err);
	if (!is_kernels(record))
		return 0;
	op_perf_data_event_of(&recording->header, record, &event);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
	case PERF_RECORD_THROTTLE:
		return replay_sample(recording, event, record, err);
	case PERF_RECORD_FORK:
		/*
		 * perf made this fork up for a running process, which must not get its parent's
		 * maps.
		 */
		if (record->misc & PERF_RECORD_MISC_FORK_EXEC)
			return 0;
		return replay_change(recording, event, record, err);
	default:
		return replay_change(recording, event, record, err);
	}
}

static void count_final_losses(struct recording *recording,
			       const struct op_perf_data_options *options)
{
	const uint64_t lost = OP_MAX(recording->lost_at_end, recording->lost_in_rings);

	op_collector_add_fates(
		recording->collector,
		&(struct op_fates){ .events[0].lost = lost - recording->lost_in_rings });
	if (lost)
		op_notify(
			options->notices, "Record with a larger --mmap-pages, or a lower -F.",
			"perf lost %s records of %s; if mappings were among them, some samples are misplaced",
			op_format_count(lost).text, options->name);
}

static void mention_lacking_stacks(const struct recording *recording,
				   const struct op_perf_data_options *options)
{
	if (!recording->lacking_user_stacks)
		return;
	op_notify(options->notices, "Record with --call-graph fp, without defer.",
		  "%s samples of %s are marked as cut: %s",
		  op_format_count(recording->lacking_user_stacks).text, options->name,
		  recording->deferred.is_full ? "it has too many deferred stacks" :
						"their deferred user stacks are not in it");
}

static struct op_image_path *resolve(struct op_resolver *resolver, struct op_maps *maps,
				     const struct op_change *change)
{
	struct recording *recording = OP_CONTAINER_OF(resolver, struct recording, resolver);

	return op_perf_data_files_resolve(&recording->files, maps, change);
}

static int name_keys(struct op_resolver *resolver, const struct op_image *image,
		     const uint64_t *keys, size_t count, struct op_error *err,
		     struct op_name_list *list)
{
	const struct recording *recording = OP_CONTAINER_OF(resolver, struct recording, resolver);
	const struct op_packed_symbols *symbols =
		op_perf_data_kernel_symbols(&recording->kernel, image);

	if (recording->is_named)
		return 0;
	if (!symbols)
		return op_perf_data_files_name_keys(&recording->files, image, keys, count, err,
						    list);
	OP_TRY(op_packed_symbols_name_keys(symbols, keys, count, err, list));
	return 1;
}

static int collect(struct recording *recording, const struct op_perf_data_content *content,
		   const struct op_perf_data_options *options, struct op_error *err)
{
	struct op_perf_data_section records;

	OP_TRY(op_perf_data_read_header(content, &recording->header, err, &records));
	OP_TRY(op_perf_data_digest(content, err, &recording->id));
	/* Idle samples are kept as kernel samples, so that our totals agree with perf report's. */
	const struct op_collector_options settings = { .include_idle = true,
						       .names_threads = true,
						       .salt = op_load_le64(recording->id.bytes),
						       .resolver = &recording->resolver };

	op_perf_data_files_init(&recording->files, &recording->header, options->cache,
				settings.salt);
	recording->resolver = (struct op_resolver){ resolve, name_keys };
	recording->kernel.salt = settings.salt;
	OP_TRY(op_perf_data_walk(content, records, survey, recording, err));
	if (!recording->header.events.len)
		return op_fail(err, EBADMSG, "it describes no event");
	op_perf_data_files_date(&recording->files, recording->last_time, options->written);
	recording->kernel.is_this_boot = recording->files.is_this_boot;

	OP_TRY(op_collector_create(&settings, err, &recording->collector));
	op_perf_data_queue_init(&recording->queue, recording->collector);
	op_perf_data_run_begin(&recording->run);
	OP_TRY(op_perf_data_walk(content, records, replay, recording, err));
	OP_TRY(op_perf_data_queue_finish(&recording->queue, err));
	count_final_losses(recording, options);
	mention_lacking_stacks(recording, options);

	const struct op_maps *maps = op_collector_maps(recording->collector);

	OP_TRY(op_perf_data_kernel_read_symbols(&recording->kernel, maps, err));
	OP_TRY(op_collector_find_names(recording->collector, err));
	recording->is_named = true;
	op_perf_data_mention_unidentified(&maps->images, options->notices);
	OP_TRY(op_perf_data_run_describe(&recording->run, err));
	recording->run.description.run.id = recording->id;
	return 0;
}

static int read_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	const struct recording *recording = recording_of(input);
	const struct op_run *run = &recording->run.description.run;
	const struct op_window window = {
		.range.run = recording->id,
		.start = (int64_t)recording->first_time,
		.end = (int64_t)recording->last_time,
		.utc_offset = recording->header.utc_offset,
	};

	OP_TRY(op_sink_put(sink, run, run, err));
	return op_fates_put_window(op_collector_fates(recording->collector), run, window, sink,
				   err);
}

static int read_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	struct recording *recording = recording_of(input);

	return op_collector_emit(recording->collector, &recording->run.description.run,
				 (struct op_range){ .run = recording->id }, sink, err);
}

static void close_recording(struct op_input *input)
{
	struct recording *recording = recording_of(input);

	op_perf_data_queue_deinit(&recording->queue);
	op_collector_destroy(recording->collector);
	op_deferred_stacks_deinit(&recording->deferred);
	op_dict_deinit(&recording->running_names);
	op_perf_data_kernel_deinit(&recording->kernel);
	op_perf_data_files_deinit(&recording->files);
	op_run_description_deinit(&recording->run.description);
	op_perf_data_header_deinit(&recording->header);
	free(recording);
}

static int explain(int result, const char *name, struct op_error *err)
{
	const struct op_error cause = *err;

	op_error_set(err, 0, "cannot import %s: %s", name, cause.message);
	return op_hint(err, result, "%s",
		       result == -EBADMSG ? "The recording is damaged. Copy or record it again." :
					    cause.hint);
}

int op_perf_data_open(const struct op_perf_data_content *content,
		      const struct op_perf_data_options *options, struct op_error *err,
		      struct op_input **ret)
{
	struct recording *recording = calloc(1, sizeof(*recording));

	if (!recording)
		return op_fail_memory(err);
	op_perf_data_header_init(&recording->header);
	recording->running_names.value_size = sizeof(const char *);
	recording->run.header = recording->kernel.header = &recording->header;
	recording->input = (struct op_input){
		.name = op_arena_strdup(&recording->header.arena, options->name),
		.read_index = read_index,
		.read_data = read_data,
		.close = close_recording,
	};
	int result = recording->input.name ? collect(recording, content, options, err) :
					     op_fail_memory(err);

	if (result < 0) {
		close_recording(&recording->input);
		return explain(result, options->name, err);
	}
	*ret = &recording->input;
	return 0;
}
