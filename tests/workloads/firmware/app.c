// SPDX-License-Identifier: GPL-2.0-or-later
/* A Cortex-M program that is only ever linked. This part has debug information. */
unsigned vendor_checksum(unsigned value);

volatile unsigned sensor;

static __attribute__((noinline)) unsigned filter(unsigned value)
{
	for (unsigned i = 0; i < sensor; i++)
		value = value * 3 + sensor;
	return value;
}

void control_task(void)
{
	for (;;)
		sensor = vendor_checksum(filter(sensor));
}
