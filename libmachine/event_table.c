// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/event_table.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <perfmon/pfmlib_perf_event.h>
#include <strings.h>

#include "libmachine/pmu.h"
#include "libutil/buffer.h"
#include "libutil/text.h"

#define LIBRARY "libpfm.so.4"
#define LOAD(table, name) \
	((table)->name = (__typeof__(pfm_##name) *)dlsym((table)->library, "pfm_" #name))

/* The installed libpfm4 may be newer than its header, and know more models than PFM_PMU_MAX. */
enum { MAX_MODEL_NUMBERS = 4096 };

struct op_event_table {
	void *library;
	__typeof__(pfm_initialize) *initialize;
	__typeof__(pfm_terminate) *terminate;
	__typeof__(pfm_strerror) *strerror;
	__typeof__(pfm_get_pmu_info) *get_pmu_info;
	__typeof__(pfm_get_event_next) *get_event_next;
	__typeof__(pfm_get_event_info) *get_event_info;
	__typeof__(pfm_get_event_attr_info) *get_event_attr_info;
	__typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
	bool initialized;
	OP_ARRAY(pfm_pmu_info_t)
	models; /* one for each kind of core, then the architectural events */
	struct op_pmus pmus;
	OP_ARRAY(struct op_event_mask) masks; /* of the event that was last read */
};

/* One model's event, with a choice of its masks. */
struct choice {
	struct op_event_entry entry;
	const char *model;
	struct op_buffer masks; /* the masks' names, each preceded by a dot */
	uint64_t value;
};

static void choice_deinit(struct choice *choice)
{
	op_buffer_deinit(&choice->masks);
}

void op_event_table_close(struct op_event_table *table)
{
	if (!table)
		return;
	if (table->initialized)
		table->terminate();
	if (table->library)
		dlclose(table->library);
	op_array_deinit(&table->models);
	op_array_deinit(&table->masks);
	free(table);
}

static bool load(struct op_event_table *table)
{
	table->library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
	return table->library && LOAD(table, initialize) && LOAD(table, terminate) &&
	       LOAD(table, strerror) && LOAD(table, get_pmu_info) && LOAD(table, get_event_next) &&
	       LOAD(table, get_event_info) && LOAD(table, get_event_attr_info) &&
	       LOAD(table, get_os_event_encoding);
}

static int compare_models(const void *left, const void *right)
{
	const pfm_pmu_info_t *a = left;
	const pfm_pmu_info_t *b = right;

	return OP_COMPARE(a->is_dfl, b->is_dfl) ?: OP_COMPARE(a->pmu, b->pmu);
}

int op_event_table_open(struct op_error *err, struct op_event_table **ret)
{
	OP_AUTO(op_event_table_close_at) struct op_event_table *table = calloc(1, sizeof(*table));

	if (!table)
		return op_fail_memory(err);
	if (!load(table))
		return op_fail(err, ENOTSUP, "libpfm4 (" LIBRARY ") is not installed");
	table->initialized = table->initialize() == PFM_SUCCESS;
	for (int number = 0; table->initialized && number < MAX_MODEL_NUMBERS; number++) {
		pfm_pmu_info_t model = { .size = sizeof(model) };

		if (table->get_pmu_info((pfm_pmu_t)number, &model) == PFM_SUCCESS &&
		    model.is_present && model.type == PFM_PMU_TYPE_CORE &&
		    !op_array_push(&table->models, model))
			return op_fail_memory(err);
	}
	if (!table->models.len)
		return op_fail(err, ENOTSUP, "libpfm4 does not know this CPU");
	op_array_sort(&table->models, compare_models);
	op_pmus_find(OP_PMU_DIRECTORY, &table->pmus);
	*ret = OP_TAKE(table);
	return 0;
}

struct op_event_model op_event_table_model(const struct op_event_table *table)
{
	return (struct op_event_model){ table->models.items[0].name, table->models.items[0].desc };
}

static pfm_event_info_t event_at(const struct op_event_table *table, int index)
{
	pfm_event_info_t info = { .size = sizeof(info) };

	if (table->get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
		return (pfm_event_info_t){ .name = "" };
	return info;
}

/* Return libpfm4's index of the event @name in @model, or -1. */
static int find_event(const struct op_event_table *table, size_t model, const char *name)
{
	int index = table->models.items[model].first_event;

	while (index >= 0 && strcasecmp(event_at(table, index).name, name) != 0)
		index = table->get_event_next(index);
	return index;
}

/* The entry is valid until the next one is read. */
static int read_entry(struct op_event_table *table, size_t model, int index, struct op_error *err,
		      struct op_event_entry *ret)
{
	const pfm_event_info_t info = event_at(table, index);
	/* An alias has the masks of the event that it stands for. */
	const int original = info.equiv ? find_event(table, model, info.equiv) : -1;

	if (original >= 0)
		index = original;
	table->masks.len = 0;
	for (int i = 0, count = event_at(table, index).nattrs; i < count; i++) {
		pfm_event_attr_info_t about = { .size = sizeof(about) };

		if (table->get_event_attr_info(index, i, PFM_OS_NONE, &about) != PFM_SUCCESS ||
		    about.type != PFM_ATTR_UMASK)
			continue;
		struct op_event_mask mask = { about.name, about.desc ?: "", about.code,
					      about.is_dfl };

		if (!op_array_push(&table->masks, mask))
			return op_fail_memory(err);
	}
	*ret = (struct op_event_entry){ .name = info.name,
					.description = info.desc ?: "",
					.code = info.code,
					.min_count = OP_MIN_COUNTER_COUNT,
					.masks = table->masks.items,
					.mask_count = table->masks.len };
	return 0;
}

static bool an_earlier_model_has(const struct op_event_table *table, size_t model, const char *name)
{
	while (model--) {
		if (find_event(table, model, name) >= 0)
			return true;
	}
	return false;
}

int op_event_table_list(struct op_event_table *table, op_event_visitor *visit, void *context,
			struct op_error *err)
{
	for (size_t model = 0; model < table->models.len; model++) {
		for (int index = table->models.items[model].first_event; index >= 0;
		     index = table->get_event_next(index)) {
			struct op_event_entry entry;

			OP_TRY(read_entry(table, model, index, err, &entry));
			if (*entry.name && !an_earlier_model_has(table, model, entry.name))
				visit(&entry, context);
		}
	}
	return 0;
}

static int suggest_masks(const struct op_event_entry *entry, struct op_error *err)
{
	if (!entry->mask_count)
		return op_hint(err, -EINVAL, "This event takes only 0 there.");
	return op_hint(err, -EINVAL, "Give a mask such as %s::%s; ophelp lists them all.",
		       entry->name, entry->masks[0].name);
}

static bool choose_by_name(struct choice *choice, const char *names)
{
	for (const char *name = names;; name++) {
		const size_t len = strcspn(name, "+.");
		const struct op_event_mask *mask = choice->entry.masks;
		size_t left = choice->entry.mask_count;

		for (; left && (strncasecmp(mask->name, name, len) != 0 || mask->name[len]); left--)
			mask++;
		if (!left)
			return false;
		op_buffer_printf(&choice->masks, ".%s", mask->name);
		choice->value |= mask->value;
		name += len;
		if (!*name)
			return true;
	}
}

/* Users write 0 for "no mask", so 0 selects the defaults unless a mask has that value. */
static bool choose_masks(struct choice *choice, const char *text)
{
	uint64_t number = 0, known_bits = 0, defaults = 0;
	bool has_zero = false;

	if (*text && !op_parse_u64(text, 0, &number))
		return choose_by_name(choice, text);
	for (size_t i = 0; i < choice->entry.mask_count; i++) {
		const struct op_event_mask *mask = &choice->entry.masks[i];

		/* libpfm4 accepts only 8-bit masks as numbers, so pass a wider one by name. */
		if (number > UINT8_MAX && number == mask->value)
			return choose_by_name(choice, mask->name);
		known_bits |= mask->value;
		defaults |= mask->is_default ? mask->value : 0;
		has_zero |= !mask->value;
	}
	const bool is_given = number || (*text && has_zero);

	choice->value = is_given ? number : defaults;
	if (is_given)
		op_buffer_printf(&choice->masks, ".0x%" PRIx64, number);
	return !(number & ~known_bits);
}

/* Have libpfm4 encode the event with @masks. Returns a PFM_* code, not an errno. */
static int encode(const struct op_event_table *table, const struct choice *choice,
		  const char *masks, struct op_event_variant *ret)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };
	char text[1024];

	if ((size_t)snprintf(text, sizeof(text), "%s::%s%s", choice->model, choice->entry.name,
			     masks) >= sizeof(text))
		return PFM_ERR_TOOMANY;
	int result = table->get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
						  &request);

	*ret = (struct op_event_variant){ .type = attr.type,
					  .config = { attr.config, attr.config1, attr.config2 } };
	return result;
}

/*
 * Does the mask's number alone give the same encoding as its names? Reports identify an event by
 * its name and that number, but a named mask may set other bits too.
 */
static bool mask_value_is_complete(const struct op_event_table *table, const struct choice *choice,
				   const struct op_event_variant *encoding)
{
	struct op_event_variant plain;
	char value[24];

	snprintf(value, sizeof(value), ".0x%" PRIx64, choice->value);
	return encode(table, choice, value, &plain) == PFM_SUCCESS &&
	       !memcmp(plain.config, encoding->config, sizeof(plain.config));
}

static int add_model(struct op_event_table *table, size_t model, int index, const char *mask,
		     struct op_error *err, struct op_event_spec *event)
{
	OP_AUTO(choice_deinit) struct choice choice = { .model = table->models.items[model].name };
	struct op_event_variant encoding;

	OP_TRY(read_entry(table, model, index, err, &choice.entry));
	if (!choose_masks(&choice, mask)) {
		op_error_set(err, 0, "MASK cannot be \"%s\" in the event %s", mask,
			     choice.entry.name);
		return suggest_masks(&choice.entry, err);
	}
	const char *masks = op_buffer_text(&choice.masks);
	int result = choice.masks.failed ? PFM_ERR_NOMEM : encode(table, &choice, masks, &encoding);

	if (result != PFM_SUCCESS) {
		op_error_set(err, 0, "cannot use the event %s%s: %s", choice.entry.name, masks,
			     table->strerror(result));
		return suggest_masks(&choice.entry, err);
	}
	if (!event->variant_count) {
		snprintf(event->name, sizeof(event->name), "%s%s", choice.entry.name,
			 mask_value_is_complete(table, &choice, &encoding) ? "" : masks);
		snprintf(event->description, sizeof(event->description), "%s",
			 choice.entry.description);
		event->type = PERF_TYPE_RAW;
		event->config = encoding.config[0];
		event->unit_mask = choice.value;
	}
	op_pmus_add_encoding(&table->pmus, choice.model, &encoding, event);
	if (event->variant_count)
		return 0;
	return op_hint(err,
		       op_fail(err, ENODEV, "cannot tell which kind of core has the event %s",
			       choice.entry.name),
		       "Use a generic event such as CYCLES, or TIMER.");
}

int op_event_table_encode(struct op_event_table *table, const char *name, const char *mask,
			  struct op_error *err, struct op_event_spec *event)
{
	int result = -ENOENT;

	*event = (struct op_event_spec){ 0 };
	for (size_t model = 0; *name && model < table->models.len; model++) {
		int index = find_event(table, model, name);

		if (index >= 0)
			result = add_model(table, model, index, mask, err, event);
	}
	if (!event->variant_count)
		return result;
	if (event->variant_count < table->pmus.len) {
		const size_t len =
			OP_MIN(strlen(event->description), OP_EVENT_DESCRIPTION_MAX - 64);

		snprintf(event->description + len, sizeof(event->description) - len,
			 "; on only %zu of the %zu kinds of core", event->variant_count,
			 table->pmus.len);
	}
	return 0;
}
