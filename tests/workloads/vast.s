/* SPDX-License-Identifier: GPL-2.0-or-later */
/* 20,000 functions that never run, with 8 MB of code and over 8 MB of .eh_frame. */
	.text
	.rept 20000
	.cfi_startproc
	.rept 10
	.cfi_escape 0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0
	.endr
	.cfi_undefined 3
	.skip 400
	.cfi_endproc
	.endr
	.section .note.GNU-stack, "", %progbits
