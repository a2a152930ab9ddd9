// SPDX-License-Identifier: GPL-2.0-or-later
// switches
//
// Truth: main.main calls each of these for 150 ms of CPU time, through main.repeat:
//
//	main.toC       calls c_burn(), in C, on the thread's own stack
//	main.toClock   reads the clock in the vdso, on that stack too
//	main.toSystem  has the runtime walk its stack, which it does from the system stack
//	main.deep      calls itself 20 times, with frames of 4 KB, and then main.spin
package main

// #include <time.h>
// __attribute__((noinline)) void c_burn(void) { for (volatile int i = 0; i < 200000; i++); }
import "C"

import (
	"runtime"
	"time"
)

var sink int

//go:noinline
func toC() {
	C.c_burn()
}

//go:noinline
func toClock() {
	for i := 0; i < 1000; i++ {
		sink += time.Now().Nanosecond()
	}
}

//go:noinline
func toSystem() {
	var callers [8]uintptr
	for i := 0; i < 1000; i++ {
		sink += runtime.Callers(0, callers[:])
	}
}

//go:noinline
func spin() {
	for i := 0; i < 200000; i++ {
		sink += i
	}
}

//go:noinline
func deep(depth int) {
	var padding [512]int
	padding[depth] = sink
	if depth == 0 {
		spin()
	} else {
		deep(depth - 1)
	}
	sink += padding[sink&511]
}

//go:noinline
func repeat(work func()) {
	for start := C.clock(); C.clock()-start < 150*C.CLOCKS_PER_SEC/1000; {
		work()
	}
}

func main() {
	repeat(toC)
	repeat(toClock)
	repeat(toSystem)
	repeat(func() { deep(20) })
}
