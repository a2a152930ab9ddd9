/* SPDX-License-Identifier: GPL-2.0-or-later */
ENTRY(Reset_Handler)
SECTIONS
{
	.vectors FLASH : { *(.vectors) }
	.text : { *(.text*) }
	.ramfunc 0x20000000 : AT(FLASH + 0x1000) { *(.ramfunc) }
	.bss : { *(.bss*) }
	/DISCARD/ : { *(.ARM.exidx*) }
}
