// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perfdata/kernel.h"

#include "libcollect/kernel/kernel_scan.h"
#include "libutil/text.h"

#define KERNEL_PATH "[kernel.kallsyms]"

static bool is_running(const struct op_id *id)
{
	struct op_id running;

	return id->len && op_kernel_build_id(&running) && op_id_equal(id, &running);
}

/* How far _stext lies after @symbol in the running kernel. */
static bool measure_to_stext(const char *symbol, uint64_t *ret)
{
	OP_AUTO(fclose_at) FILE *file = fopen("/proc/kallsyms", "re");
	uint64_t from = 0;
	uint64_t to = 0;
	char line[1024];

	while (file && !(from && to) && fgets(line, sizeof(line), file)) {
		const char *space = strrchr(op_trim(line), ' ');

		if (space && !strcmp(space + 1, symbol))
			from = strtoull(line, NULL, 16);
		if (space && !strcmp(space + 1, "_stext"))
			to = strtoull(line, NULL, 16);
	}
	*ret = to - from;
	return from && to >= from;
}

static bool is_x86(const char *arch)
{
	return arch && (!strcmp(arch, "x86_64") || (arch[0] == 'i' && op_has_suffix(arch, "86")));
}

/*
 * perf puts the address of @symbol, usually _text, in the kernel mapping's offset. Our kernel keys
 * count from _stext, so the mapping is made to start there.
 */
static bool map_kernel(const struct op_perf_data_kernel *kernel, const char *symbol,
		       struct op_map *map)
{
	const bool is_stext = !strcmp(symbol, "_stext") ||
			      (!strcmp(symbol, "_text") && is_x86(kernel->header->arch));
	uint64_t distance = 0;

	if (!map->id.len)
		map->id = op_perf_data_build_id(kernel->header, KERNEL_PATH);
	if (!map->id.len && kernel->is_this_boot)
		op_kernel_build_id(&map->id);
	/*
	 * If _stext cannot be located, the keys are offsets from something else. The image then
	 * gets a made-up identity, so that it is never given this build's names at the wrong
	 * offsets.
	 */
	if (!is_stext && !(is_running(&map->id) && measure_to_stext(symbol, &distance))) {
		map->id = op_synthetic_id(OP_KERNEL_NAME, &kernel->salt, 1);
		distance = 0;
	}
	map->start = map->offset ? map->offset + distance : 0;
	map->path = OP_KERNEL_NAME;
	map->kernel_kind = OP_IMAGE_KERNEL;
	return map->start && map->start < map->end;
}

/* The path is "/lib/modules/.../snd-hda.ko.xz", or "[snd_hda]" if perf found no file. */
static bool map_module(struct op_perf_data_kernel *kernel, struct op_map *map)
{
	const char *name = op_skip_prefix(map->path, "[") ?: op_base_name(map->path);

	if (!map->id.len)
		map->id = op_perf_data_build_id(kernel->header, map->path);
	snprintf(kernel->name, sizeof(kernel->name), "%.*s", (int)strcspn(name, ".]"), name);
	for (char *dash = kernel->name; (dash = strchr(dash, '-'));)
		*dash = '_';
	map->path = kernel->name;
	map->kernel_kind = OP_IMAGE_MODULE;
	return map->start && kernel->name[0];
}

bool op_perf_data_kernel_map(struct op_perf_data_kernel *kernel, struct op_map *map)
{
	const char *symbol = op_skip_prefix(map->path, KERNEL_PATH);
	bool known = false;

	if (symbol)
		known = map_kernel(kernel, symbol, map);
	else if (map->path[0] == '/' || map->path[0] == '[')
		known = map_module(kernel, map);
	map->offset = 0;
	return known;
}

/*
 * Keep the symbols of the running kernel and of each module that has a build-id. They are stored by
 * offset, so they also fit a recording in which the code lay at another address.
 */
static int keep_symbols(struct op_change_sink *sink, const struct op_change *change,
			struct op_error *err)
{
	struct op_perf_data_kernel *kernel =
		OP_CONTAINER_OF(sink, struct op_perf_data_kernel, sink);
	const struct op_map *map = &change->map;
	const struct op_running_part part = { map->id, map->kernel_kind, map->symbols->names };

	if (map->id.kind != OP_ID_BUILD_ID || !part.names)
		return 0;
	if (!op_array_push(&kernel->running, part))
		return op_fail_memory(err);
	map->symbols->names = NULL;
	return 0;
}

int op_perf_data_kernel_read_symbols(struct op_perf_data_kernel *kernel, const struct op_maps *maps,
				     struct op_error *err)
{
	const struct op_image_path *recorded = maps->kernel.vmlinux;
	OP_AUTO(op_kernel_scan_deinit) struct op_kernel_scan scan = { 0 };

	if (!recorded || !is_running(&recorded->image->info.id))
		return 0;
	kernel->sink.put = keep_symbols;
	return op_kernel_scan_update(&scan, &kernel->sink, NULL, err);
}

const struct op_packed_symbols *
op_perf_data_kernel_symbols(const struct op_perf_data_kernel *kernel, const struct op_image *image)
{
	for (size_t i = 0; i < kernel->running.len; i++) {
		const struct op_running_part *part = &kernel->running.items[i];

		if (part->kind == image->kind && op_id_equal(&part->id, &image->id))
			return part->names;
	}
	return NULL;
}

void op_perf_data_kernel_deinit(struct op_perf_data_kernel *kernel)
{
	for (size_t i = 0; i < kernel->running.len; i++)
		op_packed_symbols_destroy(kernel->running.items[i].names);
	op_array_deinit(&kernel->running);
}
