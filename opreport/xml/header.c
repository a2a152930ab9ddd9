// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes what precedes the samples in --xml: the machine, the options, the events and the classes.
 * xml.h declares its functions.
 */
#include <inttypes.h>

#include "libutil/escape.h"
#include "opreport/common/layout.h"
#include "opreport/xml/xml.h"

void xml_attribute(struct op_buffer *text, const char *name, const char *value)
{
	op_buffer_printf(text, " %s=\"", name);
	op_escape_xml(text, value ?: "");
	op_buffer_printf(text, "\"");
}

static bool is_letter(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

/* Write an attribute that the schema restricts to the characters of an XML name. */
static void print_name(const struct xml *xml, const char *attribute, const char *value,
		       const char *punctuation)
{
	if (!xml->strict) {
		xml_attribute(xml->text, attribute, value);
		return;
	}
	op_buffer_printf(xml->text, " %s=\"%s", attribute, is_letter(*value) ? "" : "_");
	for (const char *at = value; *at; at++) {
		const bool allowed =
			is_letter(*at) || (*at >= '0' && *at <= '9') || strchr(punctuation, *at);

		op_buffer_add(xml->text, allowed ? at : "_", 1);
	}
	op_buffer_printf(xml->text, "\"");
}

static int compare_classes(const void *left, const void *right)
{
	const struct op_class *a = *(const struct op_class *const *)left;
	const struct op_class *b = *(const struct op_class *const *)right;

	/*
	 * The profile's classes are sorted by event already, so their addresses give the order of
	 * events.
	 */
	if (a->event != b->event)
		return OP_COMPARE(a, b);
	return strverscmp(a->labels[OP_AXIS_CPU] ?: "", b->labels[OP_AXIS_CPU] ?: "");
}

bool xml_number_classes(struct xml *xml)
{
	const struct op_class *all = xml->report->profile->classes.items;
	size_t count = xml->report->profile->classes.len, kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (!op_array_push(&xml->classes, &all[i]) ||
		    !op_array_push(&xml->class_numbers, 0))
			return false;
		xml->by_cpu |= all[i].labels[OP_AXIS_CPU] != all[0].labels[OP_AXIS_CPU];
	}
	op_sort(xml->classes.items, count, sizeof(const struct op_class *), compare_classes);
	for (size_t i = 0; i < count; i++) {
		const struct op_class *class = xml->classes.items[i];

		if (!kept || compare_classes(&xml->classes.items[kept - 1], &class))
			xml->classes.items[kept++] = class;
		xml->class_numbers.items[class - all] = kept - 1;
	}
	xml->classes.len = kept;
	return true;
}

static size_t event_number(const struct xml *xml, size_t class_number)
{
	size_t number = 0;

	for (size_t i = 1; i <= class_number; i++)
		number += xml->classes.items[i]->event != xml->classes.items[i - 1]->event;
	return number;
}

static bool has_several_events(const struct xml *xml)
{
	return xml->classes.items[0]->event != xml->classes.items[xml->classes.len - 1]->event;
}

static void print_class_name(const struct xml *xml, struct op_buffer *text, size_t class_number)
{
	if (xml->by_cpu) {
		op_buffer_printf(text, "c");
		op_escape_xml(text, xml->classes.items[class_number]->labels[OP_AXIS_CPU] ?: "all");
	}
	if (has_several_events(xml))
		op_buffer_printf(text, "e%zu", event_number(xml, class_number));
}

void xml_count(const struct xml *xml, struct op_buffer *text, size_t class_number, uint64_t count)
{
	op_buffer_printf(text, "<count");
	if (xml->classes.len > 1) {
		op_buffer_printf(text, " class=\"");
		print_class_name(xml, text, class_number);
		op_buffer_printf(text, "\"");
	}
	op_buffer_printf(text, ">%" PRIu64 "</count>\n", count);
}

static void print_list(struct op_buffer *text, const char *name, const op_strings *items)
{
	if (!items->len)
		return;
	op_buffer_printf(text, " %s=\"", name);
	for (size_t i = 0; i < items->len; i++) {
		op_escape_xml(text, items->items[i]);
		op_buffer_printf(text, i + 1 < items->len ? "," : "\"");
	}
}

static void print_merge(struct op_buffer *text, const struct op_merge *merge)
{
	const char *words[OP_AXIS_CPU + 3];
	op_strings merged = { .items = words };

	for (int axis = 0; axis <= OP_AXIS_CPU; axis++) {
		if (merge->axes[axis])
			words[merged.len++] = op_axes[axis].label;
	}
	if (merge->unit_masks)
		words[merged.len++] = "unitmask";
	if (merge->libraries)
		words[merged.len++] = "lib";
	if (merged.len == OP_COUNT_OF(words))
		xml_attribute(text, "merge", "all");
	else
		print_list(text, "merge", &merged);
}

static void print_options(struct op_buffer *text, const struct options *options)
{
	const struct op_profile_options *profile = &options->shared.profile;
	const op_strings *sessions = &profile->spec->sessions;

	op_buffer_printf(text, "<options");
	if (sessions->len != 1 || strcmp(sessions->items[0], "current") != 0)
		print_list(text, "session", sessions);
	if (options->debug_info)
		xml_attribute(text, "debuginfo", "true");
	if (options->details)
		xml_attribute(text, "details", "true");
	if (profile->exclude_dependent)
		xml_attribute(text, "excludedependent", "true");
	if (options->order.reverse)
		xml_attribute(text, "reversesort", "true");
	print_list(text, "excludesymbols", &profile->excluded_symbols);
	print_list(text, "includesymbols", &profile->included_symbols);
	print_list(text, "imagepath", &options->shared.image_paths);
	print_merge(text, &profile->merge);
	op_buffer_printf(text, "/>\n");
}

static void print_setup(const struct xml *xml)
{
	op_buffer_printf(xml->text, "<setup>\n");
	for (size_t i = 0; i < xml->classes.len; i++) {
		const struct op_profile_event *event = xml->classes.items[i]->event;

		if (i && event == xml->classes.items[i - 1]->event)
			continue;
		op_buffer_printf(xml->text, "<eventsetup id=\"%zu\"", event_number(xml, i));
		print_name(xml, "eventname", event->about.name, ".-:");
		op_buffer_printf(xml->text,
				 " unitmask=\"%" PRIu64 "\" setupcount=\"%" PRIu64 "\"/>\n",
				 event->about.unit_mask,
				 op_event_shown_count(event) ?: op_event_period(event));
	}
	op_buffer_printf(xml->text, "</setup>\n");
}

static void print_classes(const struct xml *xml)
{
	op_buffer_printf(xml->text, "<classes>\n");
	for (size_t i = 0; i < xml->classes.len; i++) {
		const struct op_class *class = xml->classes.items[i];

		op_buffer_printf(xml->text, "<class name=\"");
		print_class_name(xml, xml->text, i);
		op_buffer_printf(xml->text, "\"");
		if (xml->by_cpu && class->labels[OP_AXIS_CPU])
			xml_attribute(xml->text, "cpu", class->labels[OP_AXIS_CPU]);
		if (has_several_events(xml))
			op_buffer_printf(xml->text, " event=\"%zu\"", event_number(xml, i));
		if (class->event->about.unit_mask)
			op_buffer_printf(xml->text, " mask=\"%" PRIu64 "\"",
					 class->event->about.unit_mask);
		op_buffer_printf(xml->text, "/>\n");
	}
	op_buffer_printf(xml->text, "</classes>\n");
}

/* One more than the highest CPU's number, for readers that keep an array of them. */
static uint64_t cpu_limit(const struct xml *xml)
{
	uint64_t highest = 0, cpu;

	for (size_t i = 0; i < xml->classes.len; i++) {
		if (op_parse_u64(xml->classes.items[i]->labels[OP_AXIS_CPU] ?: "", 10, &cpu))
			highest = OP_MAX(highest, cpu);
	}
	return op_add_saturating(highest, 1);
}

void xml_print_header(struct xml *xml)
{
	const struct op_profile *profile = xml->report->profile;
	const struct options *options = xml->report->options;
	struct op_buffer *text = xml->text;

	op_buffer_printf(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	op_buffer_printf(text, "<profile schemaversion=\"3.1\"");
	print_name(xml, "cputype", op_profile_run_label(profile, OP_RUN_ARCH) ?: "unknown", ".-");
	print_name(xml, "processor", op_profile_run_label(profile, OP_RUN_CPU_NAME) ?: "unknown",
		   ".-");
	if (xml->by_cpu)
		op_buffer_printf(text, " separatedcpus=\"%" PRIu64 "\"", cpu_limit(xml));
	op_buffer_printf(text, " mhz=\"%.2f\" title=\"opreport",
			 strtod(op_profile_run_label(profile, OP_RUN_CPU_MHZ) ?: "0", NULL));
	for (char *const *word = options->argv + 1; *word; word++) {
		op_buffer_printf(text, " ");
		op_escape_xml(text, *word);
	}
	op_buffer_printf(text, "\">\n");
	print_options(text, options);
	print_setup(xml);
	if (xml->classes.len > 1)
		print_classes(xml);
}
