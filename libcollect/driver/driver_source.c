// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/driver/driver_source.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "libcollect/driver/ring.h"
#include "libcollect/ring_size.h"
#include "libutil/cleanup.h"

_Static_assert(OP_MAX_EVENTS <= OPSAMPLE_MAX_EVENTS, "the driver must number every event");
_Static_assert(OP_CPU_WORDS == OPSAMPLE_CPU_WORDS, "the sets of CPUs are copied whole");

struct driver_source {
	struct op_source source;
	const struct op_notices *notices;
	struct op_driver_reader reader;
	uint32_t failed_samplers;
};

static struct driver_source *driver_of(struct op_source *source)
{
	return OP_CONTAINER_OF(source, struct driver_source, source);
}

static struct op_driver_ring *ring_at(const struct op_source *source, size_t index)
{
	return OP_CONTAINER_OF(source->streams.items[index], struct op_driver_ring, stream);
}

static void destroy(struct op_source *source)
{
	struct driver_source *driver = driver_of(source);

	for (size_t i = 0; i < source->streams.len; i++)
		op_driver_ring_unmap(ring_at(source, i));
	op_array_deinit(&source->streams);
	op_driver_files_deinit(&driver->reader.files);
	op_close_at(&driver->reader.files.device);
	free(driver);
}

static bool has_ring(const struct op_source *source, uint32_t cpu)
{
	for (size_t i = 0; i < source->streams.len; i++) {
		if (ring_at(source, i)->cpu == cpu)
			return true;
	}
	return false;
}

/* Map any new rings. The driver makes a CPU's ring when that CPU first samples, perhaps late. */
static int follow_cpus(struct driver_source *driver, struct op_error *err)
{
	struct op_source *source = &driver->source;
	struct opsample_status status;

	if (ioctl(driver->reader.files.device, OPSAMPLE_GET_STATUS, &status) < 0)
		return op_fail_errno(err, "cannot ask the driver for its status");
	if (status.failed_samplers != driver->failed_samplers)
		op_notify(driver->notices, "That CPU's samples are missing from the profile.",
			  "the driver could not start an event on one of the CPUs");
	driver->failed_samplers = status.failed_samplers;

	for (uint32_t cpu = 0; source->streams.len < status.rings && cpu < status.cpu_limit;
	     cpu++) {
		if (has_ring(source, cpu))
			continue;
		if (!op_array_reserve(&source->streams, source->streams.len + 1))
			return op_fail_memory(err);
		struct op_driver_ring *ring = op_driver_ring_map(&driver->reader, cpu);

		if (ring)
			source->streams.items[source->streams.len++] = &ring->stream;
		else if (errno != ENXIO)
			return op_fail_errno(err, "cannot map the driver's ring for CPU %u", cpu);
	}
	return 0;
}

static int enable(struct op_source *source, bool on, struct op_error *err)
{
	struct driver_source *driver = driver_of(source);

	if (ioctl(driver->reader.files.device, on ? OPSAMPLE_START : OPSAMPLE_STOP) < 0)
		return op_fail_errno(err, "cannot %s the driver", on ? "start" : "stop");
	return follow_cpus(driver, err);
}

static bool watch(struct op_source *source, bool changes, OP_UNUSED int64_t wait, op_pollfds *fds)
{
	struct pollfd entry = { .fd = driver_of(source)->reader.files.device,
				.events = changes ? POLLIN | POLLPRI : POLLIN };

	return op_array_push(fds, entry);
}

static void woken(OP_UNUSED struct op_source *source, OP_UNUSED const struct pollfd *fds,
		  OP_UNUSED size_t count)
{
}

static int read_changes(struct op_source *source, struct op_change_sink *sink, struct op_error *err)
{
	struct driver_source *driver = driver_of(source);

	OP_TRY(follow_cpus(driver, err));
	return op_driver_files_update(&driver->reader.files, sink, err);
}

static struct op_event_times read_times(struct op_source *source, uint32_t event)
{
	struct opsample_times times = { 0 };

	ioctl(driver_of(source)->reader.files.device, OPSAMPLE_GET_TIMES, &times);
	return (struct op_event_times){ times.enabled[event], times.running[event] };
}

static int check_request(const struct op_recorder_options *options,
			 const struct op_event_spec *events, struct op_error *err)
{
	size_t timers = 0;

	if (options->scope != OP_SCOPE_SYSTEM)
		return op_fail(err, EOPNOTSUPP, "the driver samples only the whole system");
	if (options->data_addresses)
		return op_fail(err, EOPNOTSUPP, "the driver records no data addresses");
	if (options->cgroup_count)
		return op_fail(err, EOPNOTSUPP, "the driver cannot limit sampling to cgroups");
	if ((options->separate & OP_SEPARATE_CGROUP) && options->backend == OP_BACKEND_AUTO)
		return op_fail(err, EOPNOTSUPP,
			       "the driver does not record each sample's cgroup in every release");
	if (options->stack_depth && options->unwind == OP_UNWIND_CFI)
		return op_fail(err, EOPNOTSUPP, "the driver follows only frame pointers");
	if (options->stack_depth > OPSAMPLE_MAX_DEPTH)
		return op_fail(err, EOPNOTSUPP, "the driver's stacks have at most %d frames",
			       OPSAMPLE_MAX_DEPTH);
	for (size_t i = 0; i < options->event_count; i++) {
		timers += op_event_is_timer(&events[i]);
		if (op_event_is_hardware(&events[i]) && options->precision > OP_PRECISE_0)
			return op_fail(err, EOPNOTSUPP, "the driver takes no precise samples");
		if (!op_event_is_hardware(&events[i]) && !op_event_is_timer(&events[i]))
			return op_fail(err, EOPNOTSUPP, "the driver cannot sample %s",
				       events[i].name);
	}
	return timers > 1 ? op_fail(err, EOPNOTSUPP, "the driver has only one timer") : 0;
}

static int open_device(struct op_error *err)
{
	OP_AUTO_CLOSE int fd = open(OPSAMPLE_DEVICE, O_RDWR | O_CLOEXEC);
	uint32_t version;

	if (fd < 0 && (errno == ENOENT || errno == ENODEV || errno == ENXIO))
		return op_hint(err, op_fail(err, ENOENT, "the driver is not loaded"),
			       "Load it with opcontrol --init, or use --backend=auto.");
	if (fd < 0 && errno == EBUSY)
		return op_fail(err, EUSERS, "another recording is using the driver");
	if (fd < 0 && (errno == EPERM || errno == EACCES))
		return op_fail(err, EACCES,
			       "the driver is only for root, outside any pid namespace");
	if (fd < 0 || ioctl(fd, OPSAMPLE_GET_VERSION, &version) < 0)
		return op_fail_errno(err, "cannot open the driver at " OPSAMPLE_DEVICE);
	if (version != OPSAMPLE_ABI_VERSION)
		return op_hint(err,
			       op_fail(err, EPROTO, "the driver has interface %u, not %u", version,
				       OPSAMPLE_ABI_VERSION),
			       "Rebuild it from this release, or use --backend=auto.");
	return op_take_fd(&fd);
}

static int add_sampler(struct opsample_config *config, const struct op_event_spec *event,
		       const struct op_event_variant *variant, uint16_t number,
		       struct op_error *err)
{
	if (config->sampler_count == OPSAMPLE_MAX_SAMPLERS)
		return op_fail(err, EOPNOTSUPP,
			       "the driver takes %d events, counting each kind of core apart",
			       OPSAMPLE_MAX_SAMPLERS);
	struct opsample_sampler *sampler = &config->samplers[config->sampler_count++];

	*sampler = (struct opsample_sampler){
		.type = op_event_is_timer(event) ? OPSAMPLE_TYPE_TIMER : variant->type,
		.event = number,
		.modes = (event->kernel ? OPSAMPLE_SAMPLE_KERNEL : 0) |
			 (event->user ? OPSAMPLE_SAMPLE_USER : 0),
		.period = event->count,
	};
	memcpy(sampler->config, variant->config, sizeof(sampler->config));
	memcpy(sampler->cpus, variant->cpus, sizeof(sampler->cpus));
	return 0;
}

static int add_samplers(struct opsample_config *config, const struct op_event_spec *event,
			uint16_t number, struct op_error *err)
{
	const struct op_event_variant plain = { .type = event->type, .config = { event->config } };

	for (size_t i = 0; i < event->variant_count; i++) {
		if (!event->variants[i].offline)
			OP_TRY(add_sampler(config, event, &event->variants[i], number, err));
	}
	return event->variant_count ? 0 : add_sampler(config, event, &plain, number, err);
}

static int configure(struct driver_source *driver, const struct op_recorder_options *options,
		     const struct op_event_spec *events, struct op_error *err)
{
	struct op_driver_reader *reader = &driver->reader;
	struct op_recorder_options unlimited = *options;
	const uint64_t cpus = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	const size_t usual_frames = options->stack_depth ? OP_GUESSED_STACK_DEPTH : 1;
	const size_t usual_areas = options->stack_depth ? 3 : 1;
	const struct op_ring_need need = {
		.events = events,
		.event_count = options->event_count,
		.sample_bytes = sizeof(struct opsample_record) + usual_frames * sizeof(uint64_t) +
				usual_areas * sizeof(struct opsample_area) +
				sizeof(struct opsample_task),
		.least = OPSAMPLE_LEAST_RING_SIZE,
		.most = OPSAMPLE_MOST_RING_SIZE,
	};
	const struct op_ring_size ring = op_ring_size(options, &need);
	struct opsample_config config = {
		.version = OPSAMPLE_ABI_VERSION,
		.flags = OPSAMPLE_DESCRIBE_TASKS |
			 (options->include_idle ? OPSAMPLE_INCLUDE_IDLE : 0),
		.ring_size = ring.bytes,
		.wake_at = ring.wake_at,
		.stack_depth = options->stack_depth,
	};

	unlimited.ring_limit = 0;
	driver->source.wanted_ring_bytes = cpus * op_ring_size(&unlimited, &need).bytes;
	driver->source.ring_bytes = cpus * ring.bytes;
	reader->ring_size = ring.bytes;
	reader->stacks = options->stack_depth > 0;
	reader->event_count = options->event_count;
	for (size_t i = 0; i < options->event_count; i++) {
		reader->periods[i] = events[i].count;
		OP_TRY(add_samplers(&config, &events[i], (uint16_t)i, err));
	}
	if (ioctl(reader->files.device, OPSAMPLE_CONFIGURE, &config) == 0)
		return 0;
	/* The first release's driver refuses that flag. Names then come from /proc. */
	config.flags &= ~OPSAMPLE_DESCRIBE_TASKS;
	if (errno == EINVAL && ioctl(reader->files.device, OPSAMPLE_CONFIGURE, &config) == 0)
		return 0;
	if (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV)
		return op_hint(
			err,
			op_fail(err, ENOENT,
				"the driver finds no counter for one of the events (most virtual machines have no PMU)"),
			"Use TIMER, which works everywhere.");
	return op_fail_errno(err, "the driver refuses these events");
}

int op_driver_source_create(const struct op_recorder_options *options,
			    const struct op_event_spec *events, struct op_error *err,
			    struct op_source **ret)
{
	OP_AUTO_CLOSE int device = open_device(err);

	if (device < 0)
		return device;
	OP_TRY(check_request(options, events, err));
	OP_AUTO_FREE struct driver_source *driver = calloc(1, sizeof(*driver));

	if (!driver)
		return op_fail_memory(err);
	driver->source = (struct op_source){
		.name = "driver",
		.samples_have_mappings = true,
		.enable = enable,
		.watch = watch,
		.woken = woken,
		.read_changes = read_changes,
		.read_times = read_times,
		.destroy = destroy,
	};
	driver->notices = &options->notices;
	driver->reader.files.device = device;
	OP_TRY(configure(driver, options, events, err));
	op_take_fd(&device);
	*ret = &OP_TAKE(driver)->source;
	return 0;
}
