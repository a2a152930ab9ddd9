@ SPDX-License-Identifier: GPL-2.0-or-later
@ Vectors, and functions without sizes: one with a type, and one that is only a label.
	.syntax unified
	.cpu cortex-m3
	.thumb
	.section .vectors, "a"
	.word 0x20005000, Reset_Handler
	.space 248

	.text
	.global Reset_Handler, PendSV_Handler, delay_loop
	.thumb_func
Reset_Handler:
	ldr r0, =control_task
	bx r0
	.ltorg
	.thumb_func
PendSV_Handler:
	mrs r0, psp
	stmdb r0!, {r4-r11}
	ldmia r0!, {r4-r11}
	bx lr
delay_loop:
	subs r0, #1
	nop
	bne delay_loop
	bx lr
