// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/reuse.h"

#include <string.h>

enum { MAX_PERF_ENTRIES = 1024 };

void op_jvm_reuse_init(struct op_jvm_reuse *reuse, const struct op_jvm_version *version,
		       const uint64_t *symbols)
{
	const uint64_t address = symbols[version->code_counter];

	*reuse = (struct op_jvm_reuse){
		.code = { .address = address, .value = address ? version->first_code_count : 0 },
		/* An agent that redefines a class has its old methods freed too. */
		.classes.addend = symbols[OP_JVM_REDEFINITION_COUNT],
		.counts_compilations = !address,
		.counts_markings = address && version->code_counter == OP_JVM_MARKING_COUNT,
	};
}

/* These are the counters that jstat shows. A JVM adds to them as it starts. */
static void find_perf_counters(struct op_jvm_reuse *reuse, struct op_jvm_reader *reader,
			       const struct op_jvm_structs *structs, uint64_t prologue)
{
	struct op_jvm_window window = { .reader = reader };
	const uint64_t count = op_jvm_peek(&window, prologue + structs->perf.entry_count, 4);
	uint64_t entry = prologue + op_jvm_peek(&window, prologue + structs->perf.first_entry, 4);
	char name[32];

	if (count == reuse->searched_entries)
		return;
	for (uint64_t i = 0; i < count && i < MAX_PERF_ENTRIES && !reader->failed; i++) {
		const uint64_t length = op_jvm_peek(&window, entry + structs->perf.entry_length, 4);
		const uint64_t data = op_jvm_peek(&window, entry + structs->perf.entry_data, 4);

		/* An entry is counted before it is filled in, and this offset is written last. */
		if (!data)
			return;
		op_jvm_peek_string(
			&window, entry + op_jvm_peek(&window, entry + structs->perf.entry_name, 4),
			sizeof(name), name);
		if (!strcmp(name, "java.cls.unloadedClasses"))
			reuse->classes.address = entry + data;
		if (reuse->counts_compilations && !strcmp(name, "sun.ci.totalCompiles"))
			reuse->code.address = entry + data;
		entry += length;
	}
	if (!reader->failed)
		reuse->searched_entries = count;
}

static void find_counters(struct op_jvm_reuse *reuse, struct op_jvm_reader *reader,
			  const struct op_jvm_structs *structs)
{
	const uint64_t prologue = op_jvm_number(reader, structs->perf.prologue, 8);

	if (prologue) {
		find_perf_counters(reuse, reader, structs, prologue);
	} else if (reuse->counts_markings && !reader->failed) {
		reuse->classes.address = reuse->code.address;
		reuse->classes.value = reuse->code.value;
		reuse->classes.steady_since = reuse->code.steady_since;
	}
}

static void read_counter(struct op_jvm_counter *counter, struct op_jvm_reader *reader)
{
	if (!counter->address)
		return;
	const uint64_t value = op_jvm_number(reader, counter->address, 8) +
			       (counter->addend ? op_jvm_number(reader, counter->addend, 8) : 0);

	if (!reader->failed && value != counter->value) {
		counter->value = value;
		counter->moves++;
		counter->steady_since = reader->now(reader);
	}
}

void op_jvm_read_counters(struct op_jvm_reuse *reuse, struct op_jvm_reader *reader,
			  const struct op_jvm_structs *structs)
{
	const uint64_t start = reader->now(reader);

	reader->failed = false;
	if (!reuse->code.address || !reuse->classes.address)
		find_counters(reuse, reader, structs);
	read_counter(&reuse->code, reader);
	read_counter(&reuse->classes, reader);
	if (!reader->failed)
		reuse->read_at = start;
}
