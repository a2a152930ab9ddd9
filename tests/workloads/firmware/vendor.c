// SPDX-License-Identifier: GPL-2.0-or-later
/* Compiled without debug information, as a library that comes without source is. */
unsigned vendor_checksum(unsigned value)
{
	for (int i = 0; i < 32; i++)
		value = value >> 1 ^ (value & 1 ? 0xedb88320 : 0);
	return value;
}

__attribute__((section(".ramfunc"))) unsigned flash_write(const volatile unsigned *status)
{
	while (*status & 1)
		;
	return *status;
}
