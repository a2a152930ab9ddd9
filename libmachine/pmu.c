// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/pmu.h"

#include <ctype.h>
#include <limits.h>
#include <linux/perf_event.h>

#include "libmachine/machine.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum { PMU_TYPE_SHIFT = 32 };

static bool read_attribute(const char *directory, const char *pmu, const char *name, char *line,
			   size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s", directory, pmu, name);
	line[0] = '\0';
	return op_read_first_line(path, line, size) || access(path, R_OK) == 0;
}

static void set_cpus(const char *list, struct op_event_variant *variant)
{
	OP_AUTO(op_array_deinit_at) op_ids cpus = { 0 };

	op_parse_cpu_list(list, NULL, &cpus);
	variant->offline = true;
	for (size_t i = 0; i < cpus.len && cpus.items[i] / 64 < OP_CPU_WORDS; i++) {
		variant->cpus[cpus.items[i] / 64] |= UINT64_C(1) << cpus.items[i] % 64;
		variant->offline = false;
	}
}

/* Read a core's PMU. Other PMUs are skipped: they have a `cpumask` file instead of `cpus`. */
static bool read_pmu(const char *directory, const char *name, struct op_pmu *ret)
{
	char line[4096];
	uint64_t type, level;

	*ret = (struct op_pmu){ .max_precise = -1 };
	if (read_attribute(directory, name, "cpus", line, sizeof(line)))
		set_cpus(line, &ret->variant);
	else if (strcmp(name, "cpu") != 0 && strcmp(name, "cpum_cf") != 0)
		return false;
	if (!read_attribute(directory, name, "type", line, sizeof(line)) ||
	    !op_parse_u64(line, 10, &type))
		return false;
	ret->variant.type = (uint32_t)type;
	if (read_attribute(directory, name, "caps/max_precise", line, sizeof(line)) &&
	    op_parse_u64(line, 10, &level))
		ret->max_precise = (int)OP_MIN(level, (uint64_t)OP_MAX_PRECISE);
	return (size_t)snprintf(ret->name, sizeof(ret->name), "%s", name) < sizeof(ret->name);
}

static int compare_pmus(const void *a, const void *b)
{
	return strcmp(((const struct op_pmu *)a)->name, ((const struct op_pmu *)b)->name);
}

void op_pmus_find(const char *directory, struct op_pmus *ret)
{
	OP_AUTO(closedir_at) DIR *list = opendir(directory);
	const struct dirent *entry;

	ret->len = 0;
	while (list && ret->len < OP_COUNT_OF(ret->items) && (entry = readdir(list)))
		ret->len += read_pmu(directory, entry->d_name, &ret->items[ret->len]);
	op_sort(ret->items, ret->len, sizeof(*ret->items), compare_pmus);
}

bool op_machine_has_pmu(void)
{
	struct op_pmus pmus;

	op_pmus_find(OP_PMU_DIRECTORY, &pmus);
	return pmus.len > 0;
}

/*
 * On Intel, the PMU's type must be in the top half of the config. Arm refuses that before
 * Linux 6.6, so there the CPU chooses: the kernel offers the event to each PMU until that CPU's own
 * accepts.
 */
void op_pmus_add_generic(const struct op_pmus *pmus, struct op_event_spec *event)
{
	for (size_t i = 0; pmus->len > 1 && i < pmus->len; i++) {
		struct op_event_variant variant = pmus->items[i].variant;

		variant.config[0] = event->config;
		if (op_skip_prefix(pmus->items[i].name, "cpu_"))
			variant.config[0] |= (uint64_t)variant.type << PMU_TYPE_SHIFT;
		else
			variant.needs_cpu = true;
		variant.type = PERF_TYPE_HARDWARE;
		event->variants[event->variant_count++] = variant;
	}
}

void op_pmus_add_raw(const struct op_pmus *pmus, struct op_event_spec *event)
{
	for (size_t i = 0; pmus->len > 1 && i < pmus->len; i++) {
		event->variants[i] = pmus->items[i].variant;
		event->variants[event->variant_count++].config[0] = event->config;
	}
}

int op_pmus_max_precise(const struct op_pmus *pmus)
{
	int level = pmus->len ? OP_MAX_PRECISE : -1;

	for (size_t i = 0; i < pmus->len; i++)
		level = OP_MIN(level, pmus->items[i].max_precise);
	return level;
}

static const char *model_number(const char *name)
{
	const char *digits = name + strlen(name);

	while (digits > name && isdigit((unsigned char)digits[-1]))
		digits--;
	return digits;
}

/*
 * Is @encoding meant for @pmu? For Arm, libpfm4 often gives no PMU type, so names are compared: its
 * "arm_ac53" is the kernel's "armv8_cortex_a53".
 */
static bool accepts_encoding(const struct op_pmu *pmu, const char *table,
			     const struct op_event_variant *encoding)
{
	enum { FIRST_MODEL_SPECIFIC_EVENT = 0x40 };

	if (pmu->variant.type == encoding->type)
		return true;
	if (!op_skip_prefix(pmu->name, "armv"))
		return false;
	if (encoding->config[0] < FIRST_MODEL_SPECIFIC_EVENT)
		return true;
	return op_skip_prefix(table, "arm_ac") && strstr(pmu->name, "_cortex_a") &&
	       !strcmp(model_number(table), model_number(pmu->name));
}

static bool has_variant(const struct op_event_spec *event, uint32_t type)
{
	for (size_t i = 0; i < event->variant_count; i++) {
		if (event->variants[i].type == type)
			return true;
	}
	return false;
}

void op_pmus_add_encoding(const struct op_pmus *pmus, const char *table,
			  const struct op_event_variant *encoding, struct op_event_spec *event)
{
	if (pmus->len < 2 && !event->variant_count)
		event->variants[event->variant_count++] = *encoding;
	for (size_t i = 0; pmus->len > 1 && i < pmus->len; i++) {
		struct op_event_variant variant = pmus->items[i].variant;

		memcpy(variant.config, encoding->config, sizeof(variant.config));
		if (accepts_encoding(&pmus->items[i], table, encoding) &&
		    !has_variant(event, variant.type))
			event->variants[event->variant_count++] = variant;
	}
}
