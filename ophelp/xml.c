// SPDX-License-Identifier: GPL-2.0-or-later
#include "ophelp/xml.h"

#include <inttypes.h>

#include "libutil/cleanup.h"
#include "libutil/escape.h"

static void add_text(struct op_buffer *xml, const char *attribute, const char *text)
{
	op_buffer_printf(xml, " %s=\"", attribute);
	op_escape_xml(xml, text);
	op_buffer_printf(xml, "\"");
}

/* OProfile's word for how an event's masks combine: they are a bitmask if no two share a bit. */
static const char *category_of(const struct op_event_entry *entry)
{
	if (entry->mask_count == 1)
		return "mandatory";
	for (size_t i = 0; i < entry->mask_count; i++) {
		for (size_t j = 0; j < i; j++) {
			const uint64_t a = entry->masks[i].value, b = entry->masks[j].value;

			if (!a || !b || a & b)
				return "exclusive";
		}
	}
	return "bitmask";
}

static void add_masks(struct op_buffer *xml, const struct op_event_entry *entry)
{
	uint64_t defaults = 0;

	for (size_t i = 0; i < entry->mask_count; i++)
		defaults |= entry->masks[i].is_default ? entry->masks[i].value : 0;
	op_buffer_printf(xml, "<unit_masks default=\"%" PRIu64 "\" category=\"%s\">\n", defaults,
			 category_of(entry));
	for (size_t i = 0; i < entry->mask_count; i++) {
		op_buffer_printf(xml, "<unit_mask mask=\"%" PRIu64 "\"", entry->masks[i].value);
		add_text(xml, "name", entry->masks[i].name);
		add_text(xml, "desc", entry->masks[i].description);
		op_buffer_printf(xml, "/>\n");
	}
	op_buffer_printf(xml, "</unit_masks>\n");
}

static void add_event(const struct op_event_entry *entry, void *xml)
{
	op_buffer_printf(xml, "<event");
	add_text(xml, "event_name", entry->name);
	add_text(xml, "desc", entry->description);
	/* The kernel chooses the counter, so every event may take any place in a list. */
	op_buffer_printf(xml, " counter_mask=\"%u\"", (1U << OP_MAX_EVENTS) - 1);
	op_buffer_printf(xml, " min_count=\"%" PRIu64 "\">\n", entry->min_count);
	if (entry->mask_count)
		add_masks(xml, entry);
	op_buffer_printf(xml, "</event>\n");
}

int print_events_xml(const struct cpu_type *cpu, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer xml = { 0 };

	op_buffer_printf(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	op_buffer_printf(&xml, "<help_events schemaversion=\"2.0\">\n<header");
	add_text(&xml, "title", cpu->name);
	op_buffer_printf(&xml, "/>\n");
	OP_TRY(op_event_list(cpu->events, add_event, &xml, err));
	op_buffer_printf(&xml, "</help_events>\n");
	fputs(op_buffer_text(&xml), stdout);
	return xml.failed ? op_fail_memory(err) : 0;
}
