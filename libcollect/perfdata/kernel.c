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

/* perf gives the address of one symbol, usually _text, as the offset. Our keys count from _stext.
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
	/* Keys that count from elsewhere must never meet this build's names. */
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

static void move_symbols(struct op_live_image *from, const struct op_images *images)
{
	for (size_t i = 0; i < images->all.len; i++) {
		struct op_live_image *to = images->all.items[i];

		if (to->info.id.kind == OP_ID_BUILD_ID && to->info.kind == from->info.kind &&
		    !to->symbols && op_id_equal(&to->info.id, &from->info.id))
			to->symbols = OP_TAKE(from->symbols);
	}
}

int op_perf_data_kernel_name(struct op_collector *collector, struct op_error *err)
{
	const struct op_image_path *site = collector->kernel_site;
	OP_AUTO(op_kernel_scan_deinit) struct op_kernel_scan scan = { 0 };
	struct op_collector *running;

	if (!site || !is_running(&site->image->info.id))
		return 0;
	/* The symbols are kept by offset, so it does not matter where this boot has put them. */
	OP_TRY(op_collector_create(&(struct op_collector_options){ 0 }, err, &running));
	int result = op_kernel_scan_update(&scan, running, NULL, err);

	for (size_t i = 0; result == 0 && i < running->images.all.len; i++)
		move_symbols(running->images.all.items[i], &collector->images);
	op_collector_destroy(running);
	return result;
}
