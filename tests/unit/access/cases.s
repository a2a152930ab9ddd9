# SPDX-License-Identifier: GPL-2.0-or-later
# Code that is decoded and never run. Each `sample` says what a sample at that place must be given.
# The register whose DWARF number is N holds (N + 1) * 0x100001000, and the pc holds 0.

	.set RAX, 1 * 0x100001000
	.set RDX, 2 * 0x100001000
	.set RCX, 3 * 0x100001000
	.set RBX, 4 * 0x100001000
	.set RSI, 5 * 0x100001000
	.set RDI, 6 * 0x100001000
	.set RBP, 7 * 0x100001000
	.set RSP, 8 * 0x100001000
	.set R8, 9 * 0x100001000
	.set R15, 16 * 0x100001000

	# A pointer to the place would make it a join, so a case has its distance from `case_code`.
	.macro sample what, address=0
.Lsample\@:
	.pushsection .rodata.cases, "a"
	.quad .Lsample\@ - case_code, \address
.Lwhat\@:
	.asciz "\what"
	.zero 16 - (. - .Lwhat\@)
	.popsection
	.endm

	.macro function
	.cfi_startproc
	.endm
	.macro end
	ret
	.cfi_endproc
	.endm
	.macro far_away
	.fill 300, 1, 0xcc
	.endm

	.pushsection .rodata.cases, "a"
	.balign 8
cases:
	.popsection

	.pushsection .text.cases, "ax"
case_code:

# ---- Addresses and directions ----
	function
	sample join
	mov 8(%rdi), %rax
	sample read, "RDI + 8"
	mov %eax, -4(%rbx,%rcx,4)
	sample write, "RBX + RCX * 4 - 4"
	addq $1, (%rsi,%rdx)
	sample read-write, "RSI + RDX"
	cmpb $0, 16(,%r15,8)
	sample read, "R15 * 8 + 16"
	lock xadd %eax, (%r8)
	sample read-write, R8
	vmovups %ymm0, -32(%rbp)
	sample write, "RBP - 32"
	vaddps 128(%rax), %zmm1, %zmm2
	sample read, "RAX + 128"
	mov 4(%edi), %eax
	sample read, 0x6004
	movabs 0x123456789a, %eax
	sample read, 0x123456789a
	mov 0x40(%rip), %rax
	sample read, 0x40
	# The number after a direction is the leeway that a mask leaves.
	vmovdqu8 %zmm0, (%rdi){%k1}
	sample write+63, RDI
	vpmaskmovd (%rsi), %ymm1, %ymm0
	sample read+31, RSI
	push %rbx
	sample write, RSP
	pop %rbx
	sample read, "RSP - 8"
	pushfq
	sample write, RSP
	popfq
	sample read, "RSP - 8"
	leave
	sample read, "RSP - 8"
	end

# ---- Instructions that have no address to give ----
	function
	mov (%rax), %rax
	sample overwritten
	movzbl (%rsi,%rcx), %ecx
	sample overwritten
	mov (%rbx), %bh
	sample overwritten
	mulq (%rdx)
	sample overwritten
	cmpxchg %rbx, (%rax)
	sample overwritten
	cmove (%rdi), %rdi
	sample overwritten
	pop %rsp
	sample overwritten
	lea 8(%rdi), %rax
	sample no-memory
	nopw (%rax,%rax)
	sample no-memory
	prefetcht0 (%rdi)
	sample no-memory
	add %rax, %rbx
	sample no-memory
	mov %fs:0x28, %rax
	sample thread-local
	push (%rdi)
	sample many-addresses
	mov (%rdi), %rcx
	sample many-addresses
	rep stosb
	sample many-addresses
	movsq
	sample many-addresses
	bt %rax, (%rdi)
	sample many-addresses
	mov (%rdi), %rcx
	sample many-addresses
	vpgatherdd %ymm2, (%rdi,%ymm1,4), %ymm0
	sample many-addresses
	end

# ---- Direct jumps ----
	function
	mov (%rdi), %rax
1:	sample join
	mov (%rdi), %rax
	sample read, RDI
	jnz 1b
	sample no-memory
	call *(%rdi)
	sample join
	jmp *(%rdi)
	sample join
	mov (%rdi), %rax
	sample join
	endbr64
	# A constant with the bytes of a call is no call.
	movq $0, -0x18(%rbp)
	sample write, "RBP - 0x18"
	je 2f
	lock
2:	incl (%rdi)
	sample read-write, RDI
	mov (%rdi), %rax
.Lfrom_cold_part:
	sample join
	mov (%rdi), %rax
.Lfrom_call:
	sample join
	mov (%rdi), %rax
.Lfrom_neighbour:
	sample join
	mov (%rdi), %rax
.Lfrom_no_function:
	sample join
	end

	function
	jz .Lfrom_neighbour
	end
	jmp .Lfrom_no_function
	far_away
	function
	jz .Lfrom_cold_part
	call .Lfrom_call
	end

# ---- A switch, of which one case is in another function ----
	function
	lea .Lswitch(%rip), %rdx
	movslq (%rdx,%rdi,4), %rax
	sample read, "RDX + RDI * 4"
	add %rdx, %rax
	jmp *%rax
.Lcase_0:
	mov (%rdi), %rax
.Lcase_1:
	sample join
	end
	far_away
	function
	mov (%rdi), %rax
.Lcase_2:
	sample join
	end

	.pushsection .rodata
	.balign 4
.Lswitch:
	.long .Lcase_0 - .Lswitch, .Lcase_1 - .Lswitch, .Lcase_2 - .Lswitch
	.popsection

# ---- Labels as values ----
	function
	lea .Ltaken(%rip), %rax
	mov (%rdi), %rbx
	sample read, RDI
	jmp *%rax
	jmp *.Llabels(%rip)
	mov (%rdi), %rax
.Ltaken:
	sample join
	mov (%rdi), %rax
.Llisted:
	sample join
	end

	.pushsection .data
	.balign 8
.Llabels:
	.quad .Llisted
	.popsection

	function
	lea 1f(%rip), %rax
	add %rdi, %rax
	mov %rax, %rcx
	jmp *%rcx
1:	mov (%rdi), %rax
	sample computed-jump
	end

# ---- A landing pad ----
	function
	.cfi_personality 0x1b, case_code
	.cfi_lsda 0x1b, .Lexceptions
.Lthrower:
	call *%rax
	mov (%rdi), %rax
	sample read, RDI
	mov (%rdi), %rax
.Llanding_pad:
	sample join
	end

	.pushsection .gcc_except_table, "a"
.Lexceptions:
	.byte 0xff, 0xff, 0x01
	.uleb128 8
	.uleb128 0, 1, 0, 0
	.uleb128 1, 1, .Llanding_pad - .Lthrower, 0
	.popsection

# ---- Finding the instructions ----
	.type has_only_symbol, @function
has_only_symbol:
	mov (%rdi), %rax
	sample read, RDI
	mov (%rdi), %rax
	.type second_entry, @function
second_entry:
	sample join
	ret
	.size has_only_symbol, . - has_only_symbol

	mov (%rdi), %rax
	sample unknown-code
	ret

	function
	mov (%rdi), %rax
	sample unknown-code
	ret
	.byte 0x06
	end

	function
	jz 1f + 1
1:	mov $0x078b4890, %eax
	mov (%rdi), %rax
	sample unknown-code
	end
	.popsection

	.pushsection .rodata.cases, "a"
cases_end:
	.popsection
