// SPDX-License-Identifier: GPL-2.0-or-later
#include "ophelp/cpu_type.h"

#include <strings.h>
#include <sys/utsname.h>

#include "libmachine/event_table.h"
#include "libmachine/machine.h"

/* Each row has OProfile's name for a CPU type, then libpfm4's. */
static const char *const models[][2] = {
	{ "i386/ppro", "ppro" },
	{ "i386/pii", "pii" },
	{ "i386/piii", "p6" },
	{ "i386/p6_mobile", "pm" },
	{ "i386/p4", "netburst" },
	{ "i386/p4-ht", "netburst" },
	{ "i386/core", "coreduo" },
	{ "i386/core_2", "core" },
	{ "i386/atom", "atom" },
	{ "i386/core_i7", "nhm" },
	{ "i386/nehalem", "nhm" },
	{ "i386/westmere", "wsm" },
	{ "i386/sandybridge", "snb" },
	{ "i386/ivybridge", "ivb" },
	{ "i386/haswell", "hsw" },
	{ "i386/broadwell", "bdw" },
	{ "i386/skylake", "skl" },
	{ "i386/silvermont", "slm" },
	{ "i386/goldmont", "glm" },
	{ "i386/knightslanding", "knl" },
	{ "i386/athlon", "amd64_k7" },
	{ "x86-64/hammer", "amd64_k8_revb" },
	{ "x86-64/family10", "amd64_fam10h_barcelona" },
	{ "x86-64/family11h", "amd64_fam11h_turion" },
	{ "x86-64/family12h", "amd64_fam12h_llano" },
	{ "x86-64/family14h", "amd64_fam14h_bobcat" },
	{ "x86-64/family15h", "amd64_fam15h_interlagos" },
	{ "arm/armv7-ca7", "arm_ac7" },
	{ "arm/armv7-ca9", "arm_ac9" },
	{ "arm/armv7-ca15", "arm_ac15" },
	{ "arm/armv8-ca53", "arm_ac53" },
	{ "arm/armv8-ca57", "arm_ac57" },
	{ "ppc64/power7", "power7" },
	{ "ppc64/power8", "power8" },
	{ "ppc64/power9", "power9" },
};

static const char *model_for(const char *word)
{
	for (size_t i = 0; i < OP_COUNT_OF(models); i++) {
		if (!strcasecmp(word, models[i][0]))
			return models[i][1];
	}
	return word;
}

static struct cpu_type this_machine(void)
{
	const struct op_cpu_model model = op_machine_cpu_model();
	struct cpu_type type = { .events = OP_EVENTS_THAT_WORK };
	struct utsname system = { 0 };

	uname(&system);
	snprintf(type.name, sizeof(type.name), "%s", model.name[0] ? model.name : system.machine);
	return type;
}

int cpu_type_choose(const char *word, struct op_error *err, struct cpu_type *ret)
{
	OP_AUTO(op_event_table_close_at) struct op_event_table *table = NULL;
	struct op_error why = { .message = "libpfm4 does not know this CPU" };

	if (!word || !strcasecmp(word, "timer")) {
		*ret = word ? (struct cpu_type){ "CPU with timer interrupt",
						 OP_EVENTS_OF_SOFTWARE } :
			      this_machine();
		return 0;
	}
	const char *model = model_for(word);

	if (setenv("LIBPFM_FORCE_PMU", model, 1) < 0)
		return op_fail_memory(err);
	/* libpfm4 matches a model by prefix, so check that it chose exactly this one. */
	if (op_event_table_open(&why, &table) < 0 ||
	    strcasecmp(op_event_table_model(table).name, model) != 0)
		return op_hint(
			err,
			op_fail(err, EINVAL, "--cpu-type cannot be \"%s\": %s", word, why.message),
			"Give timer, or a model of this architecture, such as i386/skylake, skl or arm_ac53.");
	ret->events = OP_EVENTS_ALL;
	snprintf(ret->name, sizeof(ret->name), "%s", op_event_table_model(table).description);
	return 0;
}
